"""How often do the posterior's intervals, and `err`, cover the truth?

Usage: python -m benchmarks.coverage smooth|structured [GALAXIES]

Smooth galaxies are drawn by GalSim. Structured ones have arms, clumps or a real spiral's residuals, and
lie in a flawed image.
"""

import sys
from collections.abc import Iterator
from itertools import count, islice

from benchmarks import DATA, mock_galaxies

# isort: split
import numpy as np
import pandas as pd

from phi_core.api import fit_stamp
from phi_core.imaging.stamp import Stamp
from phi_core.inference.cuts import CUTS
from phi_core.inference.derived import nearest_angle
from phi_core.models.components import MODELS, as_batch

Case = tuple[str, str, dict[str, float], Stamp]
_SKY_NOISE = 6.0


def _inside_prior(kind: str, rng: np.random.Generator) -> tuple[str, dict[str, float]]:
    while True:
        model, truth = mock_galaxies.draw(kind, rng)
        parts = MODELS[model].bulge_and_disc
        if not parts or (CUTS["relaxed"].margins(*parts, as_batch(truth | {"sky": 0}), _SKY_NOISE) > 0).all():
            return model, truth


def smooth(rng: np.random.Generator) -> Iterator[Case]:
    for number in count():
        model, truth = _inside_prior(("elliptical", "bulge_disc")[number % 2], rng)
        if (light := mock_galaxies.by_galsim(truth)) is not None:
            yield model, model, truth, mock_galaxies.observe(light, rng)


def structured(rng: np.random.Generator) -> Iterator[Case]:
    additions = {"arms": mock_galaxies.arms, "clumps": mock_galaxies.clumps}
    additions["residuals"] = lambda truth, rng: mock_galaxies.real_residuals(truth, rng, DATA)
    while True:
        for name, addition in additions.items():
            model, truth = _inside_prior("bulge_disc", rng)
            light = mock_galaxies.smooth(model, truth) + addition(truth, rng)
            yield name, model, truth, mock_galaxies.observe(light, rng, flawed=True)


def score(number: int, case: Case) -> list[dict]:
    kind, model, truth, stamp = case
    result = fit_stamp(stamp, model, seed=number)
    table, rows = result.summary(), []
    for name, value in truth.items():
        median, error = table.loc[name, ["median", "err"]]
        value = nearest_angle(value, median) if name.endswith("_pa") else value
        tail, misses = abs(float((result.posterior[name] < value).mean()) - 0.5), abs(median - value) / error
        covered = {"68%": tail < 0.3413, "95%": tail < 0.475, "1 err": misses < 1, "2 err": misses < 2}
        rows.append({"kind": kind, "parameter": name, "converged": result.converged} | covered)
    return rows


if __name__ == "__main__":
    cases = {"smooth": smooth, "structured": structured}[sys.argv[1]](np.random.default_rng(2))
    cases = islice(cases, int(sys.argv[2]) if sys.argv[2:] else 200)
    table = pd.DataFrame([row for number, case in enumerate(cases) for row in score(number, case)])
    print(table.groupby("kind").size().to_string())
    for grouping in ("parameter", "kind"):
        print(table.groupby(grouping, sort=False).mean(numeric_only=True).round(3))
    print(table.mean(numeric_only=True).round(3).to_string())
