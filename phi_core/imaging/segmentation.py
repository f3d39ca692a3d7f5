"""Masks that cover stars and neighbours, with their wings, and leave the galaxy's own arms alone.

The target is modelled by its median on ellipses and subtracted. What remains is foreign if it lies
outside the galaxy, or if it stands far above both the galaxy and the galaxy's own lumpiness at that
radius and has no twin on the far side. Each foreign source is then profiled in the same way, and masked
for as far as it matters beside the sky noise and the target's light.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import ndimage

from phi_core.arrays import Array
from phi_core.imaging.detection import detect
from phi_core.imaging.extent import climb
from phi_core.imaging.isophotes import (
    Ellipse,
    half_turn,
    measure_ellipse,
    median_profile,
    whole,
    window_around,
)
from phi_core.imaging.sky import estimate_sky, smooth

Position = tuple[float, float]

# Brightnesses are in units of the sky's noise in one pixel.
_DETECTION = 3.3  # times the scatter of the smoothed residual
_OUTSKIRTS = 0.5  # the target's light beyond which a source is taken to be foreign
_FAINTEST_WING = 0.2
_WING_SHARE = 0.04  # of the target's light in a pixel, that a neighbour may add unmasked
_MOST_LIGHT_MASKED = 0.4
_MOST_SKY_MASKED = 0.7
_BLENDED_SHARE = 0.04
_UNEVEN_SHARE = 0.08
_SKY_BLOCK = 24  # pixels


@dataclass(frozen=True, eq=False)
class Segmentation:
    """The pixels that belong to other sources, and what the result should be flagged for."""

    mask: Array
    flags: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class _Target:
    """The target's smooth `light`, each pixel's elliptical `radii`, and its Petrosian `radius`."""

    ellipse: Ellipse
    light: Array
    radii: Array
    radius: float


def segment(
    image: Array, bad: Array, centre: Position, psf_fwhm: float, others: Sequence[Position] = ()
) -> Segmentation:
    """Mask everything but the galaxy at `centre` (x, y).

    Args:
        image: the stamp, in any unit, with or without its sky.
        bad: true on pixels that hold no data. They are not repeated in the result.
        centre: the target's position in pixels.
        psf_fwhm: the seeing in pixels.
        others: positions of galaxies known to be separate from the target.
    """
    sky = estimate_sky(image, bad)
    signal = np.where(bad, np.nan, (image - sky.level) / sky.sigma).astype(np.float32)
    foreign, mask = np.zeros_like(signal), np.zeros_like(bad)
    for _ in range(2):  # the second model of the target is free of what the first one revealed
        target = _model_target(signal - foreign, mask, centre, _smoothing(psf_fwhm))
        sources = _foreign_sources(signal, target, mask, psf_fwhm, others)
        foreign = _model_sources(signal - target.light, sources)
        mask = _cover(foreign, target, bad, psf_fwhm)
    return Segmentation(mask & ~bad, _flags(signal, foreign, target, mask | bad))


def _smoothing(psf_fwhm: float) -> float:
    """The sigma of a filter that is about matched to a star."""
    return max(psf_fwhm / 3, 1.0)


def _model_target(signal: Array, mask: Array, centre: Position, width: float) -> _Target:
    ellipse = measure_ellipse(smooth(signal, np.isfinite(signal), width), *centre, threshold=1.5)
    radii = ellipse.radii(whole(signal))
    profile = median_profile(np.where(mask, np.nan, signal), radii)
    level = np.where(profile.radius <= profile.reach(0), profile.level.clip(0), 0)
    return _Target(ellipse, np.interp(radii, profile.radius, level), radii, profile.petrosian_radius)


def _foreign_sources(
    signal: Array, target: _Target, mask: Array, psf_fwhm: float, others: Sequence[Position]
) -> list[tuple[Ellipse, float]]:
    """The shape of each source that is not part of the target, and how far it may reach; brightest first."""
    usable, width = np.isfinite(signal), _smoothing(psf_fwhm)
    residual = smooth(signal - target.light, usable, width)
    rings = median_profile(np.where(mask | ~usable, np.nan, residual), target.radii)
    lumpiness = np.interp(target.radii, rings.radius, rings.scatter).clip(1 / (3.5 * width))
    found = np.sort(detect(residual, _DETECTION, lumpiness)[0], order="peak")[::-1]
    star, other = _classify(residual, target, lumpiness, width, (found["ypeak"], found["xpeak"]))
    for x, y in _peaks_near(others, smooth(signal, usable, width), target):
        other |= np.hypot(found["xpeak"] - x, found["ypeak"] - y) < 3 * width
    sources = []
    for source, is_other in zip(found[star | other], other[star | other], strict=True):
        x, y = climb(residual, source["xpeak"], source["ypeak"])
        if is_other:
            shape = Ellipse(x, y, max(float(source["b"] / source["a"]), 0.2), float(source["theta"]))
            sources.append((shape, max(10 * float(source["a"]), 3 * psf_fwhm)))
        else:  # its own outline would take in the arm that it sits on, so its reach is a star's
            sources.append((Ellipse(x, y), 1.2 * psf_fwhm * float(source["peak"] / _FAINTEST_WING) ** 0.25))
    return sources


def _classify(
    residual: Array, target: _Target, lumpiness: Array, width: float, peak: tuple[Array, Array]
) -> tuple[Array, Array]:
    """Which of the residual's peaks (rows, columns) are stars, and which are other foreign sources."""
    height, beneath = residual[peak], target.light[peak]
    opposite = np.nan_to_num(half_turn(residual, target.ellipse.x, target.ellipse.y))
    facing = (opposite[window_around(x, y, 1, residual.shape)].max() for y, x in zip(*peak, strict=True))
    has_twin = np.fromiter(facing, float) > 0.4 * height
    is_nucleus = np.hypot(peak[1] - target.ellipse.x, peak[0] - target.ellipse.y) < 3 * width
    sharp = smooth(residual, np.isfinite(residual), 2 * width)[peak] < 0.55 * height
    significance = np.where(has_twin | is_nucleus, 0, height / lumpiness[peak])
    star = sharp & (significance > 6) & (height > 0.5 * beneath)
    companion = ~sharp & (significance > 10) & (height > 2 * beneath)
    outside = (beneath < _OUTSKIRTS) & (target.radii[peak] > 1.3 * target.radius) & ~is_nucleus
    return star, companion | outside


def _peaks_near(others: Sequence[Position], smoothed: Array, target: _Target) -> list[Position]:
    """The known galaxies that lie in the stamp, each moved to its peak unless that is the target's."""
    peaks = []
    for x, y in others:
        if 0 <= round(x) < smoothed.shape[1] and 0 <= round(y) < smoothed.shape[0]:
            peak = climb(smoothed, x, y)
            own_peak = np.hypot(peak[0] - target.ellipse.x, peak[1] - target.ellipse.y) > 3
            peaks.append(peak if own_peak else (x, y))
    return peaks


def _model_sources(residual: Array, sources: list[tuple[Ellipse, float]]) -> Array:
    """The summed light of the sources, each from its median profile after the brighter ones are gone."""
    light = np.zeros_like(residual)
    for ellipse, reach in sources:
        window = window_around(ellipse.x, ellipse.y, reach, residual.shape)
        radii = ellipse.radii(window)
        remainder = np.where(radii < reach, residual[window] - light[window], np.nan)
        if np.isfinite(remainder).any():
            profile = median_profile(remainder, radii)
            level = np.minimum.accumulate(profile.level).clip(0)
            # What never fades is a background beneath the source, not its wing.
            light[window] += np.interp(radii, profile.radius, level - level[-1], right=0)
    return light


def _cover(foreign: Array, target: _Target, bad: Array, psf_fwhm: float) -> Array:
    """Mask where foreign light matters, tolerating more only where too little galaxy or sky would be left."""
    body = target.radii < 2 * target.radius
    light = target.light * body * ~bad
    excess = foreign / np.maximum(_FAINTEST_WING, _WING_SHARE * target.light)
    core = Ellipse(target.ellipse.x, target.ellipse.y).radii(whole(bad)) < psf_fwhm
    spared = core & (foreign < target.light)
    around = ~body & ~bad

    @cache
    def mask(step: int) -> Array:
        return ndimage.binary_dilation(excess > 2**step) & ~spared

    def widest(worth: Array, most: float) -> Array:
        return mask(next((step for step in range(5) if worth[mask(step)].sum() <= most * worth.sum()), 5))

    return np.where(body, widest(light, _MOST_LIGHT_MASKED), widest(around, _MOST_SKY_MASKED))


def _flags(signal: Array, foreign: Array, target: _Target, ignored: Array) -> tuple[str, ...]:
    # A bright nucleus makes the Petrosian radius far smaller than the galaxy.
    body = (target.radii < 2 * target.radius) | (target.light > _OUTSKIRTS)
    light = target.light[body].sum()
    raised = {
        "blended": foreign[body & ~ignored].sum() > _BLENDED_SHARE * target.light[body & ~ignored].sum()
        or np.nansum(signal[body & ignored]) > 0.25 * np.nansum(signal[body]),
        "uneven_sky": _unevenness(signal - target.light, ~ignored & ~body) * body.sum()
        > _UNEVEN_SHARE * light,
        "heavily_masked": target.light[body & ignored].sum() > 0.3 * light,
    }
    return tuple(name for name, applies in raised.items() if applies)


def _unevenness(residual: Array, sky: Array) -> float:
    """The scatter between blocks of sky, beyond what their noise explains."""
    rows, columns = np.nonzero(sky)
    block = rows // _SKY_BLOCK * sky.shape[1] + columns // _SKY_BLOCK
    counts, sums = np.bincount(block), np.bincount(block, residual[sky])
    filled = counts > _SKY_BLOCK**2 / 3
    if filled.sum() < 4:
        return 0.0
    return float(np.sqrt((np.var(sums[filled] / counts[filled]) - np.mean(1 / counts[filled])).clip(0)))
