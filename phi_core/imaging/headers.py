"""What a FITS header says about an image: coordinates, scale and zero point."""

import warnings

import numpy as np
from astropy.coordinates import SkyCoord
from astropy.io.fits import Header
from astropy.utils.exceptions import AstropyWarning
from astropy.wcs import WCS
from astropy.wcs.utils import pixel_to_pixel, proj_plane_pixel_area

from phi_core.arrays import Array
from phi_core.errors import InputError


def celestial_wcs(header: Header) -> WCS | None:
    """The header's sky coordinates, or None if it has none."""
    if not str(header.get("CTYPE1", "")).startswith(("RA--", "DEC-", "GLON", "GLAT")):
        return None
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", AstropyWarning)  # old spellings, which astropy mends
        try:
            return WCS(header, naxis=2)
        except ValueError as error:
            raise InputError(f"the image's WCS is invalid: {str(error).strip().splitlines()[-1]}") from error


def pixel_of(wcs: WCS, ra: float, dec: float) -> tuple[float, float]:
    """The zero-based (x, y) of an ICRS position in degrees, whatever the image's own frame."""
    x, y = wcs.world_to_pixel(SkyCoord(ra, dec, unit="deg"))
    return float(x), float(y)


def resample_mask(mask: Array, wcs: WCS, onto: WCS, shape: tuple[int, ...]) -> Array:
    """A mask on another image's pixels, by nearest neighbour. What it does not cover is left unmasked."""
    y, x = np.indices(shape)
    columns, rows = np.nan_to_num(np.rint(pixel_to_pixel(onto, wcs, x, y)), nan=-1).astype(int)
    covered = (rows >= 0) & (rows < mask.shape[0]) & (columns >= 0) & (columns < mask.shape[1])
    return covered & (mask[rows * covered, columns * covered] != 0)


def pixel_scale_of(header: Header, wcs: WCS | None) -> float | None:
    """Arcsec per pixel."""
    return float(3600 * np.sqrt(proj_plane_pixel_area(wcs))) if wcs else _positive(header, "PIXSCALE")


def zeropoint_of(header: Header) -> float | None:
    """The AB magnitude of one unit, where the header leaves no doubt.

    MAGZPT and the like are left alone: some surveys mean them per second, and some on the Vega scale.
    """
    if str(header.get("BUNIT", "")).lower().startswith(("nanomagg", "nmgy")):
        return 22.5
    if flux := _positive(header, "FLUXMAG0"):
        return float(2.5 * np.log10(flux))
    return _positive(header, "MAGZERO") or _positive(header, "PHOTZP")


def _positive(header: Header, key: str) -> float | None:
    value = header.get(key)
    return float(value) if isinstance(value, int | float) and value > 0 else None
