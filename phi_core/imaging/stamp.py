"""One galaxy's pixels, with everything needed to fit them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from phi_core.arrays import Array

if TYPE_CHECKING:
    from astropy.wcs import WCS

    from phi_core.models.psf import Psf


@dataclass(frozen=True, eq=False)
class Stamp:
    """An image of shape (ny, nx) and its calibration.

    Attributes:
        image: pixel values, in any unit.
        variance: their variance, in that unit squared. Masked pixels may hold anything.
        mask: true on pixels to ignore.
        psf: an image that includes the pixel, as a star's does, or one of `phi_core.models.psf`.
        wcs: celestial coordinates of the stamp's own pixels.
        zeropoint: AB magnitude of a flux of one unit.
        pixel_scale: arcsec per pixel.
        psf_error: standard error of the PSF's width, as a fraction of it.
    """

    image: Array
    variance: Array
    mask: Array
    psf: "Array | Psf"
    wcs: "WCS | None" = None
    zeropoint: float | None = None
    pixel_scale: float | None = None
    psf_error: float = 0.0
