"""Real stamps for validation: 229 SDSS spirals, and six GAMA galaxies in SDSS and in KiDS."""

import json
from pathlib import Path

import numpy as np
from astropy.io import fits

from phi_core.imaging.sky import estimate_sky
from phi_core.imaging.stamp import Stamp
from phi_core.result import FitResult

_ELECTRONS_PER_NANOMAGGY = 4.7 / 0.0048  # a typical r-band gain and calibration


def names(data: Path) -> list[str]:
    gama = [f"{path.parent.name}/{path.name[:7]}" for path in sorted(data.glob("cutouts/gama/*/*fitim.fits"))]
    return gama + [path.name.split(".")[0] for path in sorted(data.glob("stamps/spirals/fits/*"))]


def load(data: Path, name: str) -> Stamp:
    return _gama(data, name) if "/" in name else _spiral(data, name)


def shift_in_sigma(first: FitResult, second: FitResult) -> float:
    """The largest difference between two fits' medians, in units of the posterior's half-width."""
    one, other = first.summary(), second.summary()
    shift = one["median"] - other["median"]
    shift = shift.where(~shift.index.str.endswith("_pa"), (shift + 90) % 180 - 90)
    return float((abs(shift) / ((one.hi - one.lo + other.hi - other.lo) / 4)).max())


def benchmark_truth(data: Path, side: int) -> dict[str, float]:
    """The parameters of the GalSim galaxy on which the peers are timed. Its file has angles from +x."""
    given = json.loads((data / f"benchmark/truth_{side}.json").read_text())
    bulge = {
        "bulge_flux": given["Fb"],
        "bulge_r_e": given["Re"],
        "bulge_n": given["n"],
        "bulge_q": given["qb"],
    }
    disc = {"disc_flux": given["Fd"], "disc_h": given["h"], "disc_q": given["qd"]}
    angles = {"bulge_pa": given["pab"] + 90, "disc_pa": given["pad"] + 90}
    return {"x0": given["x0"], "y0": given["y0"], "sky": 0.0} | bulge | disc | angles


def _gama(data: Path, name: str) -> Stamp:
    kinds = ("fitim", "sigma", "segim", "mskim", "psfim")
    image, sigma, segments, bad, psf = (
        fits.getdata(data / f"cutouts/gama/{name}{kind}.fits").astype(float) for kind in kinds
    )
    target = segments[len(image) // 2, image.shape[1] // 2]
    return Stamp(image, sigma**2, (bad != 0) | ~np.isin(segments, (0, target)), psf, zeropoint=0.0)


def _spiral(data: Path, name: str) -> Stamp:
    with fits.open(data / f"stamps/spirals/fits/{name}.fits.gz") as hdus:
        image, mask, psf = (hdus[key].data.astype(float) for key in (0, "MASK", "PSF"))
    variance = estimate_sky(image, mask != 0).sigma ** 2 + np.maximum(image, 0) / _ELECTRONS_PER_NANOMAGGY
    return Stamp(image, variance, mask != 0, psf, zeropoint=22.5)
