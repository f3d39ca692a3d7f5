"""How much to smooth a galaxy so that it is seen like every other."""

from dataclasses import dataclass
from math import inf, isnan, log, nan, sqrt
from typing import Any

from phi_core.errors import InputError
from phi_core.imaging.cosmology import Cosmology
from phi_core.shapelets.settings import ShapeletSettings

FWHM_PER_SIGMA = sqrt(8 * log(2))
PIXEL_VARIANCE = 1 / 12
# Below 900 km/s a redshift measures a galaxy's own motion, or a star.
REDSHIFT_RANGE = (0.003, 10.0)


class LeftOut(InputError):
    """A galaxy that cannot be brought to the common resolution. `status` names the cause in a word."""

    def __init__(self, message: str, status: str = "") -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class Resolution:
    """Gaussian variances in the stamp's pixels squared, and the size of a pixel in kpc or arcsec.

    `seeing` is β² and `common` is β0². `blur` takes the stamp from one to the other (eq. 17), and
    includes the blur of rebinning it to the reference redshift.
    """

    seeing: float
    common: float
    blur: float
    pixel_size: float
    beyond_reference: bool


def match_resolution(
    psf_fwhm: float | None,
    pixel_scale: float | None,
    redshift: float | None,
    settings: ShapeletSettings,
    cosmology: Cosmology,
) -> Resolution:
    """`psf_fwhm` and `pixel_scale` are in arcsec."""
    pixel_scale, psf_fwhm = _angle("pixel_scale", pixel_scale), _angle("psf_fwhm", psf_fwhm)
    if settings.resolution_arcsec is None:
        per_arcsec = float(cosmology.kpc_per_arcsec(_checked(redshift)))
        rebinning = float(cosmology.kpc_per_arcsec(settings.reference_redshift)) / per_arcsec
        fwhm = settings.resolution_kpc
    else:
        per_arcsec, rebinning, fwhm = 1.0, 1.0, settings.resolution_arcsec
    if psf_fwhm * per_arcsec > fwhm:
        raise LeftOut(
            f"the PSF's FWHM of {psf_fwhm * per_arcsec:.3g} {settings.unit} exceeds "
            f"the common resolution of {fwhm:g} {settings.unit}",
            "psf_too_wide",
        )
    pixel_size = pixel_scale * per_arcsec
    seeing = (psf_fwhm / pixel_scale / FWHM_PER_SIGMA) ** 2
    common = (fwhm / pixel_size / FWHM_PER_SIGMA) ** 2
    blur = common - seeing + (rebinning**2 - 1) * PIXEL_VARIANCE
    beyond_reference = settings.unit == "kpc" and _checked(redshift) > settings.reference_redshift
    return Resolution(seeing, common, blur, pixel_size, beyond_reference)


def _angle(name: str, value: float | None) -> float:
    if value is None or not 0 < value < inf:
        raise InputError(f"{name} must be a positive number of arcsec, not {value}")
    return float(value)


def _checked(redshift: Any) -> float:
    try:
        redshift = float(redshift)
    except (TypeError, ValueError):  # None, or a table's own mark of a missing value
        redshift = nan
    if isnan(redshift):
        raise LeftOut(
            "no redshift: give one, or set resolution_arcsec for a common angular resolution", "no_redshift"
        )
    low, high = REDSHIFT_RANGE
    if not low <= redshift <= high:
        raise LeftOut(
            f"redshift {redshift:g} is outside {low:g} to {high:g}, so it gives no distance", "bad_redshift"
        )
    return redshift
