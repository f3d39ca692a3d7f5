"""How much to smooth a galaxy so that it is seen like every other."""

from dataclasses import dataclass
from math import inf, isnan, log, sqrt

from phi_core.errors import InputError
from phi_core.imaging.cosmology import Cosmology
from phi_core.shapelets.settings import ShapeletSettings

FWHM_PER_SIGMA = sqrt(8 * log(2))
PIXEL_VARIANCE = 1 / 12
# Below 900 km/s a redshift measures a galaxy's own motion, or a star.
REDSHIFT_RANGE = (0.003, 10.0)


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


def match_resolution(
    psf_fwhm: float,
    pixel_scale: float,
    redshift: float | None,
    settings: ShapeletSettings,
    cosmology: Cosmology,
) -> Resolution:
    """Angles are in arcsec. Raises InputError if the galaxy cannot be brought to the common resolution."""
    for name, value in (("psf_fwhm", psf_fwhm), ("pixel_scale", pixel_scale)):
        if value is None or not 0 < value < inf:
            raise InputError(f"{name} must be a positive number of arcsec, not {value}")
    if settings.resolution_arcsec is None:
        per_arcsec = float(cosmology.kpc_per_arcsec(_checked(redshift)))
        rebinning = float(cosmology.kpc_per_arcsec(settings.reference_redshift)) / per_arcsec
        fwhm = settings.resolution_kpc
    else:
        per_arcsec, rebinning, fwhm = 1.0, 1.0, settings.resolution_arcsec
    if psf_fwhm * per_arcsec > fwhm:
        raise InputError(
            f"the PSF's FWHM of {psf_fwhm * per_arcsec:.3g} {settings.unit} exceeds "
            f"the common resolution of {fwhm:g} {settings.unit}"
        )
    pixel_size = pixel_scale * per_arcsec
    seeing = (psf_fwhm / pixel_scale / FWHM_PER_SIGMA) ** 2
    common = (fwhm / pixel_size / FWHM_PER_SIGMA) ** 2
    return Resolution(seeing, common, common - seeing + (rebinning**2 - 1) * PIXEL_VARIANCE, pixel_size)


def _checked(redshift: float | None) -> float:
    if redshift is None or isnan(redshift):
        raise InputError("no redshift: give one, or set resolution_arcsec for a common angular resolution")
    low, high = REDSHIFT_RANGE
    if not low <= redshift <= high:
        raise InputError(f"redshift {redshift:g} is outside {low:g} to {high:g}, so it gives no distance")
    return redshift
