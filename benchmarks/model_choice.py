"""Calibrate the ΔBIC threshold on one set of mocks, and score it and the Bayes factor on another.

Usage: python -m benchmarks.model_choice [GALAXIES OF EACH KIND IN EACH SET]
"""

import sys

from benchmarks import mock_galaxies

# isort: split
import numpy as np
import pandas as pd

from phi_core.api import fit_stamp
from phi_core.inference.comparison import delta_bic_threshold

# The simulator's kind whose ranges are used, whether its bulge is kept, and whether it has arms.
KINDS = {
    "elliptical": ("elliptical", False, False),
    "bulgeless": ("bulge_disc", False, False),
    "bulgeless, inclined": ("edge_on", False, False),
    "bulgeless, armed": ("bulge_disc", False, True),
    "bulge+disc": ("bulge_disc", True, False),
    "bulge+disc, inclined": ("edge_on", True, False),
    "bulge+disc, armed": ("bulge_disc", True, True),
}


def measure(kind: str, rng: np.random.Generator) -> dict:
    ranges, two, armed = KINDS[kind]
    model, truth = mock_galaxies.draw(ranges, rng)
    light = mock_galaxies.smooth(model, truth | ({} if two else {"bulge_flux": 0.0}))
    stamp = mock_galaxies.observe(light + (mock_galaxies.arms(truth, rng) if armed else 0), rng)
    single, double = (fit_stamp(stamp, name) for name in ("sersic", "bulge_disc"))
    found = {
        "delta_bic": single.bic - double.bic,
        "log_bayes_factor": double.log_evidence - single.log_evidence,
    }
    print(
        kind, *(f"{value:.1f}" for value in found.values()), single.converged and double.converged, flush=True
    )
    called = found["delta_bic"] > delta_bic_threshold(double.bic_penalty - single.bic_penalty)
    return {"kind": kind, "by ΔBIC": called} | found


def mocks(kinds: list[str], count: int, seed: int) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    return pd.DataFrame([measure(kind, rng) for _ in range(count) for kind in kinds])


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 20
    training = mocks([kind for kind, (_, two, _) in KINDS.items() if not two], count, seed=1)
    print(f"95% of {len(training)} single components have ΔBIC below {training.delta_bic.quantile(0.95):.1f}")
    scored = mocks([*KINDS, "bulge+disc", "bulge+disc"], count, seed=2)
    scored["by Bayes factor"] = scored.log_bayes_factor > 0
    shares = scored.drop(columns=["delta_bic", "log_bayes_factor"]).groupby("kind", sort=False)
    print("share called two-component:", shares.mean().round(3).assign(galaxies=shares.size()), sep="\n")
