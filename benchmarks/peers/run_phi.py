"""PHI with its defaults, no starting values, and the sky held at zero as in the others' fits."""

import importlib
import os
from pathlib import Path

from case import ARRAYS, describe_posterior, report, time_best_fit, time_render, timed

import phi_core

# The others' imports are not timed either. PHI's own are, since it compiles as it is imported.
for library in ("numba", "pandas", "scipy.fft", "scipy.ndimage", "scipy.special", "xarray", "zarr"):
    importlib.import_module(library)


def optimise(size):
    best = phi_core.best_fit(
        ARRAYS[f"image_{size}"], sigma=ARRAYS[f"sigma_{size}"], psf=ARRAYS["psf"], sky=0.0
    )
    return phi_core.render("bulge_disc", best, psf=ARRAYS["psf"], shape=(size, size)), best["bulge_n"]


def posterior(seed):
    result = phi_core.fit(
        ARRAYS["image_100"], sigma=ARRAYS["sigma_100"], psf=ARRAYS["psf"], sky=0.0, seed=seed
    )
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
