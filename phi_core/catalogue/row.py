"""The few numbers of a fit that leave the worker: all that the catalogue needs, without the chains."""

from typing import TYPE_CHECKING, Any

import numpy as np

from phi_core.models.psf import as_psf

if TYPE_CHECKING:
    from astropy.wcs import WCS

    from phi_core.result import FitResult

# The change in (east, north), in arcsec, for one pixel along x and along y.
JACOBIAN = ("east_per_x", "north_per_x", "east_per_y", "north_per_y")
CALIBRATION = ("pixel_scale", "zeropoint", "psf_fwhm")


def fit_row(result: "FitResult") -> dict[str, Any]:
    """A flat dict of plain values, in pixels and the image's units. What is unknown is NaN."""
    summary = result.summary()
    stamp = result.data
    row: dict[str, Any] = {
        "converged": bool(result.converged),
        "flags": ",".join(result.flags),
        "n_pixels": int(result.n_pixels),
    }
    numbers = {
        "bic": result.bic,
        "bic_penalty": result.bic_penalty,
        "log_evidence": result.log_evidence,
        "reduced_chi2": result.reduced_chi2,
        "compression_error": result.compression_error,
        "cpu_seconds": result.cpu_seconds,
        "max_r_hat": summary["r_hat"].max(),
        "min_ess": summary["ess"].min(),
        "pixel_scale": stamp.pixel_scale,
        "zeropoint": stamp.zeropoint,
        "psf_fwhm": as_psf(stamp.psf).fwhm,
    }
    for name, values in summary.to_dict("index").items():
        numbers[name] = values["median"]
        numbers |= {f"{name}_{statistic}": values[statistic] for statistic in ("lo", "hi", "err")}
    numbers |= {f"{name}_best": value for name, value in result.best_fit.items()}
    numbers |= local_sky(stamp.wcs, numbers["x0"], numbers["y0"])
    return row | {name: np.nan if value is None else float(value) for name, value in numbers.items()}


def local_sky(wcs: "WCS | None", x: float, y: float) -> dict[str, float]:
    """The ICRS position of a pixel in degrees, and the WCS's Jacobian there."""
    names = ("ra", "dec", *JACOBIAN)
    if wcs is None or not wcs.has_celestial:
        return dict.fromkeys(names, np.nan)
    points = wcs.celestial.pixel_to_world([x, x + 1, x], [y, y, y + 1]).icrs
    centre, steps = points[0], points[1:]
    length = centre.separation(steps).arcsec
    bearing = centre.position_angle(steps).rad
    jacobian = np.column_stack([length * np.sin(bearing), length * np.cos(bearing)])
    return dict(zip(names, (centre.ra.deg, centre.dec.deg, *jacobian.ravel()), strict=True))
