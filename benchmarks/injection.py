"""Flux and size errors of mock galaxies injected into real frames, from the stamp stages alone.

    python -m benchmarks.injection

Each mock lands at a random place, whatever is there already, and is cut out, masked and weighted as a real
galaxy is. A plain least-squares Sérsic fit with a free sky then measures it.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import least_squares

from benchmarks import DATA
from phi_core.imaging.cutout import Box, Exposure, place_stamp
from phi_core.imaging.extent import NothingThere
from phi_core.imaging.moffat import moffat_from_stars
from phi_core.imaging.segmentation import segment
from phi_core.imaging.weights import build_variance
from phi_core.models.psf import ImagePsf
from phi_core.models.render import Renderer
from phi_core.sdss.field import PIXEL_SCALE, Field
from phi_core.sdss.frame import read_frame
from phi_core.sdss.noise import chip_noise
from phi_core.simulate.galaxies import nanomaggies

FIELDS = [
    (94, 1, 12),
    (1006, 6, 11),
    (1043, 5, 25),
    (1302, 4, 169),
    (1992, 1, 87),
    (3184, 2, 169),
    (3918, 3, 213),
    (4894, 1, 124),
]
SIZE = 401
LIMITS = {
    "sersic_flux": (1, 1e6),
    "sersic_r_e": (0.3, 300),
    "sersic_n": (0.4, 8),
    "sersic_q": (0.05, 1),
    "sersic_pa": (-360, 540),
    "x0": (0, SIZE),
    "y0": (0, SIZE),
    "sky": (-1, 1),
}


def draw(rng: np.random.Generator) -> dict[str, float]:
    return {
        "sersic_flux": nanomaggies(rng.uniform(14.5, 17.5)),
        "sersic_r_e": rng.uniform(1.5, 6) / PIXEL_SCALE,
        "sersic_n": np.exp(rng.uniform(np.log(0.7), np.log(6))),
        "sersic_q": rng.uniform(0.3, 0.99),
        "sersic_pa": rng.uniform(0, 180),
        "x0": SIZE // 2 + rng.uniform(-0.5, 0.5),
        "y0": SIZE // 2 + rng.uniform(-0.5, 0.5),
        "sky": 0.0,
    }


def inject(
    frame: Exposure, truth: dict[str, float], psf: ImagePsf, box: Box, rng: np.random.Generator
) -> Exposure:
    light = Renderer(psf, box.shape).image("sersic", truth).clip(0)
    per_flux = frame.per_flux.take(box.left + np.arange(SIZE), mode="clip")
    image = box.cut(frame.image, 0) + rng.poisson(light / per_flux) * per_flux
    return replace(
        frame,
        image=image,
        bad=box.cut(frame.bad, True),
        variance=box.cut(frame.variance, 1),
        per_flux=per_flux,
    )


def measure(scene: Exposure, truth: dict[str, float], psf: ImagePsf) -> dict:
    placed = place_stamp(scene, truth["x0"], truth["y0"], SIZE)
    box = placed.box
    image, bad = box.cut(scene.image, 0), box.cut(scene.bad, True)
    found = segment(image, bad, (placed.centre[0] - box.left, placed.centre[1] - box.bottom), psf.fwhm)
    sigma = np.sqrt(build_variance(image, bad, box.cut(scene.variance, 1), scene.per_flux.mean()))
    used = ~bad & ~found.mask
    renderer = Renderer(psf, box.shape)
    start = truth | {"x0": truth["x0"] - box.left, "y0": truth["y0"] - box.bottom}
    offset = np.array([name == "sky" for name in LIMITS])  # as the steps of the derivatives are relative

    def residuals(values: np.ndarray) -> np.ndarray:
        return ((renderer.image("sersic", dict(zip(LIMITS, values - offset, strict=True))) - image) / sigma)[
            used
        ]

    bounds = np.array(list(LIMITS.values())).T + offset
    first = [start[name] for name in LIMITS] + offset
    best = least_squares(
        residuals, first, bounds=bounds, diff_step=3e-4, x_scale="jac", ftol=1e-6, max_nfev=30
    ).x
    return {
        "flux": best[0] / truth["sersic_flux"] - 1,
        "r_e": best[1] / truth["sersic_r_e"] - 1,
        "flags": ",".join(placed.flags + found.flags),
    }


def scenes(mirror: Path, field: Field, count: int) -> Iterator[tuple[Exposure, dict[str, float], ImagePsf]]:
    fpm = mirror / field.fpm("r")
    frame = read_frame(mirror / field.frame("r"), *chip_noise(field, "r"), fpm if fpm.exists() else None)
    psf = ImagePsf(moffat_from_stars(frame.stars.nearest(1024, 744).images)[0].image())
    rng = np.random.default_rng(field)
    for _ in range(count):
        truth, box = draw(rng), Box.around(rng.uniform(30, 2018), rng.uniform(30, 1459), SIZE)
        yield inject(frame, truth, psf, box, rng), truth, psf


def errors(mirror: Path, fields: list[tuple[int, int, int]], count: int) -> pd.DataFrame:
    rows = []
    for field in fields:
        for scene, truth, psf in scenes(mirror, Field(*field), count):
            try:
                rows.append(truth | measure(scene, truth, psf))
            except NothingThere:  # under a far brighter source: its row would say so
                rows.append(truth | {"flux": np.nan, "r_e": np.nan, "flags": "no_source"})
    table = pd.DataFrame(rows)
    return table.assign(
        silently_wrong=(table[["flux", "r_e"]].abs().max(axis=1) > 0.2) & (table["flags"] == "")
    )


def main() -> None:
    table = errors(DATA / "sdss", FIELDS, 40)
    for name, error in table[["flux", "r_e"]].items():
        print(f"{name}: median error {error.median():+.2%}, median |error| {error.abs().median():.2%}")
    print(f"flagged: {(table['flags'] != '').mean():.1%} of {len(table)}")
    print(f"wrong by over 20% and not flagged: {table['silently_wrong'].mean():.1%}")


if __name__ == "__main__":
    main()
