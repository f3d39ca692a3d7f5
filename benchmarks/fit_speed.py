"""What a posterior costs in Python, by model and image size: python -m benchmarks.fit_speed"""

import resource
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from benchmarks import DATA, mock_galaxies, real_galaxies

# isort: split
import numpy as np
from astropy.io import fits

import phi_core
from phi_core.models.psf import MoffatPsf
from phi_core.result import FitResult


def reference_galaxy() -> None:
    image, sigma, psf = (
        fits.getdata(DATA / f"benchmark/{name}.fits") for name in ("image_250", "sigma_250", "psf")
    )
    results = [phi_core.fit(image, sigma=sigma, psf=psf, seed=seed) for seed in range(6)][1:]
    tables, truth = [result.summary() for result in results], real_galaxies.benchmark_truth(DATA, 250)
    miss = max(
        abs(table["median"][name] - value) / table.err[name]
        for table in tables
        for name, value in truth.items()
    )
    print(
        f"reference galaxy, five seeds: at most {max(result.cpu_seconds for result in results):.2f} CPU-s,",
        f"R-hat {max(table.r_hat.max() for table in tables):.4f},",
        f"ESS {min(table.ess.min() for table in tables):.0f},",
        f"at most {miss:.1f} err from the truth",
    )


def fit_mock(kind: str, side: int, seed: int) -> FitResult:
    """Past 250 px the galaxy grows with the image, at the same surface brightness."""
    rng, zoom = np.random.default_rng([seed, side]), side / 250
    model, truth = mock_galaxies.draw(kind, rng)
    truth |= {name: value * zoom for name, value in truth.items() if name.endswith(("_r_e", "_h"))}
    truth |= {name: value * zoom**2 for name, value in truth.items() if name.endswith("_flux")}
    psf = MoffatPsf(mock_galaxies.FWHM, mock_galaxies.BETA).image()
    light = phi_core.render(model, truth | {"x0": side / 2, "y0": side / 2}, psf=psf, shape=(side, side))
    stamp = mock_galaxies.observe(light, rng)
    return phi_core.fit(stamp.image, variance=stamp.variance, psf=psf, model=model)


def mocks(kind: str, side: int, count: int) -> str:
    fit_mock(kind, 100, count)
    seconds, converged = np.transpose([_cost(fit_mock(kind, side, seed)) for seed in range(count)])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    times = f"median {np.median(seconds):.2f}, at most {seconds.max():.2f} CPU-s"
    return f"{count} x {kind}, {side} px: {times}; {converged.sum():.0f} converged; {peak:.0f} MB"


def _cost(result: FitResult) -> tuple[float, bool]:
    return result.cpu_seconds, result.converged


if __name__ == "__main__":
    reference_galaxy()
    cases = [
        ("elliptical", 250, 20),
        ("bulge_disc", 250, 20),
        ("bulge_disc", 800, 3),
        ("bulge_disc", 2500, 1),
    ]
    for case in cases:
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:  # so that each has its own peak memory
            print(fresh.submit(mocks, *case).result(), flush=True)
