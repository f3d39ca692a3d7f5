"""The decomposition of one galaxy, as in section 4 of Kelly & McKay (2004)."""

from itertools import product
from math import dist, isfinite, sqrt
from typing import Any

import numpy as np

from phi_core.arrays import Array
from phi_core.errors import InputError
from phi_core.imaging.cosmology import Cosmology
from phi_core.models.psf import Psf, as_psf
from phi_core.shapelets import basis
from phi_core.shapelets.moments import Moments
from phi_core.shapelets.preparation import Galaxy, prepare
from phi_core.shapelets.resolution import Resolution, match_resolution
from phi_core.shapelets.result import Shapelets
from phi_core.shapelets.settings import ShapeletSettings

_RECENTRINGS = 2
_LOPSIDED_LIMIT = 0.2
_FILLED_LIMIT = 0.25
_TRUNCATED_LIMIT = 0.03


def decompose_shapelets(
    image: Array,
    psf_fwhm: float | None = None,
    pixel_scale: float | None = None,
    redshift: float | None = None,
    mask: Array | None = None,
    *,
    psf: Array | Psf | None = None,
    centre: tuple[float, float] | None = None,
    sky: float | None = None,
    cosmology: Cosmology | None = None,
    **settings: Any,
) -> Shapelets:
    """Decompose a galaxy at a common resolution, with unit flux and its major axis along x.

    Args:
        image: of shape (ny, nx), in any unit.
        psf_fwhm: the seeing, in arcsec. Without `psf`, the PSF is taken to be Gaussian.
        pixel_scale: arcsec per pixel.
        redshift: not needed if `resolution_arcsec` is set.
        mask: true or non-zero on bad pixels and neighbours. Pixels that are not finite are masked too.
        psf: an image of the PSF, in place of `psf_fwhm`. Its wings are then corrected for.
        centre: roughly where the galaxy is, as (x, y); by default the middle of the image.
        sky: the level to subtract; by default whatever the border shows to be left.
        cosmology: by default flat, with H0 = 70 and a matter density of 0.3.
        **settings: the fields of `ShapeletSettings`, such as `order` and `resolution_kpc`.

    Raises:
        InputError: with the reason why this galaxy cannot be decomposed.
    """
    chosen = ShapeletSettings(**settings)
    psf = None if psf is None else as_psf(psf)
    if psf and pixel_scale and psf_fwhm is None:
        psf_fwhm = psf.fwhm * pixel_scale
    resolution = match_resolution(psf_fwhm, pixel_scale, redshift, chosen, cosmology or Cosmology())
    image, mask = _pixels(image, mask)
    centre = _position(centre, image.shape)
    if sky is not None and not isfinite(sky):
        raise InputError(f"sky must be a finite number, not {sky}")
    if chosen.preset == "paper":
        galaxy = prepare(image, mask, centre, sky, resolution, blur=0.0, psf=None)
    else:
        galaxy = prepare(image, mask, centre, sky, resolution, resolution.blur, psf)
    return _decompose(galaxy, resolution, chosen)


def _decompose(galaxy: Galaxy, resolution: Resolution, chosen: ShapeletSettings) -> Shapelets:
    moments, scale = galaxy.moments, _scale(galaxy.moments, resolution, chosen)
    coefficients, middle, ran_away = _recentred(galaxy, chosen.order, scale, resolution.blur)
    flux = float(basis.flux(coefficients, scale))
    coefficients = basis.rotate(coefficients, -moments.angle) / (flux * resolution.pixel_size)
    signs = (1, 1) if chosen.preset == "paper" else _standard_signs(coefficients)
    major, minor = moments.variances
    doubts = _doubts(galaxy, scale, flux) | {
        "runaway_centroid": ran_away,
        "lopsided": _asymmetry(coefficients) > _LOPSIDED_LIMIT,
        "off_centre": galaxy.offset > 2 * sqrt(major),
        "beyond_reference_redshift": resolution.beyond_reference,
    }
    return Shapelets(
        coefficients=basis.mirror(coefficients, *signs),
        scale=scale * resolution.pixel_size,
        unit=chosen.unit,
        flux=flux,
        centre=tuple((middle - galaxy.origin).tolist()),
        angle=moments.angle,
        signs=signs,
        axis_ratio=sqrt(minor / major),
        sky=galaxy.sky,
        flags=tuple(name for name, raised in doubts.items() if raised),
        light=galaxy.light[galaxy.stamp],
        resolution=resolution,
    )


def _pixels(image: Array, mask: Array | None) -> tuple[Array, Array]:
    pixels = np.asarray(image)
    if pixels.ndim != 2 or pixels.size == 0:
        raise InputError(f"the image must have two dimensions, but its shape is {pixels.shape}")
    bad = ~np.isfinite(pixels, order="C")
    if np.ma.isMaskedArray(image):
        bad |= np.ma.getmaskarray(image)
    if mask is not None:
        if np.shape(mask) != pixels.shape:
            raise InputError(f"the mask's shape {np.shape(mask)} is not the image's, {pixels.shape}")
        bad |= np.asarray(mask, bool)
    if bad.all():
        raise InputError("every pixel is masked or not finite")
    return pixels, bad


def _position(centre: tuple[float, float] | None, shape: tuple[int, ...]) -> tuple[float, float]:
    x, y = ((shape[1] - 1) / 2, (shape[0] - 1) / 2) if centre is None else centre
    if not (-0.5 <= x <= shape[1] - 0.5 and -0.5 <= y <= shape[0] - 0.5):
        raise InputError(f"the centre ({x:g}, {y:g}) is outside the image")
    return float(x), float(y)


def _scale(moments: Moments, resolution: Resolution, settings: ShapeletSettings) -> float:
    """γ′ in pixels, from eq. 15."""
    squared = settings.scale_factor**2 * (moments.xx + moments.yy)
    if settings.preset == "paper":
        squared += resolution.common - resolution.seeing
    return sqrt(max(squared, resolution.common))


def _recentred(galaxy: Galaxy, order: int, scale: float, blur: float) -> tuple[Array, Array, bool]:
    """(coefficients about the centroid of eq. 9, that centre, whether it ran away and was given up)."""

    def project(centre: Array) -> Array:
        x, y = (np.arange(n) - middle for n, middle in zip(galaxy.light.shape[::-1], centre, strict=True))
        return basis.project(galaxy.light, x, y, order, scale, blur)

    centre = start = np.array(galaxy.moments[:2])
    coefficients = first = project(start)
    if not basis.flux(first) > 0:
        raise InputError("the shapelet flux is not positive: the sky may be oversubtracted")
    for _ in range(_RECENTRINGS):
        centre = centre + basis.centroid(coefficients, scale)
        coefficients = project(centre)
        if not (dist(centre, start) < scale and basis.flux(coefficients) > 0):
            return first, start, True
    return coefficients, centre, False


def _standard_signs(coefficients: Array) -> tuple[int, int]:
    """Of the four flips that keep the major axis along x, the one whose odd states are most positive.

    An image and its mirror or half-turn then have the same coefficients.
    """
    power = coefficients * np.abs(coefficients)
    flips = product((1, -1), (1, -1))
    return max(flips, key=lambda signs: basis.mirror(power, *signs).sum())


def _asymmetry(coefficients: Array) -> float:
    """The share of the vector's length that a half-turn reverses."""
    odd = (coefficients - basis.mirror(coefficients, -1, -1)) / 2
    return sqrt(odd @ odd / (coefficients @ coefficients))


def _doubts(galaxy: Galaxy, scale: float, flux: float) -> dict[str, bool]:
    """Whether much of the light within reach of the shapelets was estimated, or lies beyond the stamp."""
    light, (x, y), reach = galaxy.light, galaxy.moments[:2], 5 * scale
    near = tuple(slice(max(round(middle - reach), 0), round(middle + reach) + 1) for middle in (y, x))
    edges = (
        (light[0, near[1]], y),
        (light[-1, near[1]], light.shape[0] - 1 - y),
        (light[near[0], 0], x),
        (light[near[0], -1], light.shape[1] - 1 - x),
    )
    # Light is taken to fade beyond an edge within about one scale length.
    missing = sum(edge.sum() * np.clip(reach - distance, 0, scale) for edge, distance in edges)
    return {
        "mostly_filled": light[near][galaxy.filled[near]].sum() > _FILLED_LIMIT * flux,
        "truncated": missing > _TRUNCATED_LIMIT * flux,
    }
