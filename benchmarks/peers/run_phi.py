"""PHI with its defaults, no starting values, and the sky held at zero as in the others' fits."""

import importlib
import os
from pathlib import Path

from case import ARRAYS, describe_posterior, report, time_best_fit, time_render, timed

import phi_core

# The others' imports are not timed either. PHI's own are, since it compiles as it is imported.
for library in ("numba", "pandas", "scipy.fft", "scipy.ndimage", "scipy.special", "xarray", "zarr"):
    importlib.import_module(library)


def _fit(size, seed=0):
    image, sigma = ARRAYS[f"image_{size}"], ARRAYS[f"sigma_{size}"]
    return phi_core.fit(image, sigma=sigma, psf=ARRAYS["psf"], sky=0.0, seed=seed)


def optimise(size):
    """The best fit comes with the posterior, whose cost is included."""
    result = _fit(size)
    return result.model_image(), result.best_fit["bulge_n"]


def posterior(seed):
    result = _fit(100, seed)
    table = result.summary()
    return describe_posterior(result.posterior["bulge_n"].values, table["ess"].min(), table["r_hat"].max())


if not any(Path(os.environ["NUMBA_CACHE_DIR"]).iterdir()):
    report("posterior_cold", *timed(posterior, 0))
else:
    report("posterior_cached", *timed(posterior, 0))
    runs = sorted(timed(posterior, seed) for seed in range(1, 8))
    report("posterior", *runs[len(runs) // 2])
    time_best_fit(optimise)
    time_render(lambda values: phi_core.render("bulge_disc", values, psf=ARRAYS["psf"], shape=(250, 250)))
