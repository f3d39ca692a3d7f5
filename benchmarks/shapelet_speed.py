"""CPU time of a decomposition, and of the classes of 100,000 galaxies: python -m benchmarks.shapelet_speed"""

import time
import timeit
from functools import partial

import numpy as np

from benchmarks.shapelet_mocks import KINDS, PIXEL_SCALE, draw_mock
from phi_core import decompose_shapelets
from phi_core.models.psf import GaussianPsf
from phi_core.population.pca import principal_components
from phi_core.population.training import bootstrap_stability, train_mixture

SIDE = 250
GALAXIES = 100_000


def time_decompositions(rng: np.random.Generator) -> None:
    rows, columns = np.indices((SIDE, SIDE))
    milliseconds: dict[str, list[float]] = {}
    for mock in (draw_mock(kind, rng, SIDE) for kind in KINDS * 10):
        stars = [*rng.uniform(0, SIDE, (6, 2)), SIDE / 2 + rng.choice([-15, 15], 2)]
        mask = np.any([np.hypot(columns - x, rows - y) < 8 for x, y in stars], axis=0)
        psf = GaussianPsf(mock.psf_fwhm / PIXEL_SCALE).image()
        cases = {
            "plain": {},
            "masked": {"mask": mask},
            "masked, with a PSF image": {"mask": mask, "psf": psf},
        }
        for name, keywords in cases.items():
            call = partial(
                decompose_shapelets, mock.image, mock.psf_fwhm, PIXEL_SCALE, mock.redshift, **keywords
            )
            seconds = timeit.repeat(call, timer=time.process_time, number=10, repeat=3)
            milliseconds.setdefault(name, []).append(100 * min(seconds))
    for name, values in milliseconds.items():
        print(f"{SIDE} px, {name}: median {np.median(values):.1f} ms, slowest {max(values):.1f} ms")


def time_population(rng: np.random.Generator) -> None:
    """The sample is made of blends of pairs of mock galaxies of one kind, so no two rows are alike."""
    mocks = [draw_mock(kind, rng) for kind in KINDS * 100]
    parents = np.array(
        [decompose_shapelets(m.image, m.psf_fwhm, PIXEL_SCALE, m.redshift).coefficients for m in mocks]
    )
    first = rng.integers(len(parents), size=GALAXIES)
    second = (first + len(KINDS) * rng.integers(1, 100, GALAXIES)) % len(parents)
    coefficients = parents[first] + rng.random((GALAXIES, 1)) * (parents[second] - parents[first])
    started = time.process_time()
    scores = principal_components(np.array_split(coefficients, 25)).project(coefficients)
    print(f"{GALAXIES} galaxies: PCA after {time.process_time() - started:.1f} s")
    training = train_mixture(scores)
    print(f"k = {len(training.mixture.weights)} after {time.process_time() - started:.1f} s")
    bootstrap_stability(scores, training.mixture, 5)
    print(f"five bootstraps after {time.process_time() - started:.1f} s")


if __name__ == "__main__":
    time_decompositions(np.random.default_rng(0))
    time_population(np.random.default_rng(1))
