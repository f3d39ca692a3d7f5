"""Which source is meant, in an image that comes with no position."""

import math

import numpy as np
from scipy import ndimage

from phi_core.arrays import Array
from phi_core.imaging.extent import climb, require_pixels
from phi_core.imaging.isophotes import Ellipse, median_profile, whole
from phi_core.imaging.sky import estimate_sky, smooth

_MOST_STARS = 4
_STELLAR_WING = 0.05  # of its peak, two FWHM out: a star has less


def central_galaxy(image: Array, bad: Array, fwhm: float | None = None) -> tuple[float, float]:
    """The (x, y) of the source nearest the middle.

    A star gives way to a galaxy nearby, unless it is at the very middle. Without the PSF's `fwhm`, in
    pixels, the first source's own width stands in for it.
    """
    first = position = _central_source(image, bad)
    middle = (image.shape[1] - 1) / 2, (image.shape[0] - 1) / 2
    light, hidden = smooth(image - estimate_sky(image, bad).level, ~bad, 1.0), bad

    def peak(position: tuple[float, float]) -> float:
        return light[round(position[1]), round(position[0])]

    fwhm = fwhm or 2 * median_profile(light, Ellipse(*first).radii(whole(image))).reach(peak(first) / 2) - 2
    if math.dist(first, middle) < 2 * fwhm:
        return first
    for _ in range(_MOST_STARS):
        radii = Ellipse(*position).radii(whole(image))
        ring = light[(abs(radii - 2 * fwhm - 1) < 1) & ~bad]
        if not ring.size or np.median(ring) > _STELLAR_WING * peak(position):
            return position
        hidden = hidden | (radii < 4 * fwhm)
        position = climb(light, *_central_source(image, hidden))
        if peak(position) < 0.02 * peak(first) or math.dist(position, middle) > min(image.shape) / 4:
            break
    return first


def _central_source(image: Array, bad: Array) -> tuple[float, float]:
    """The (x, y) of what is extended, bright and near the middle."""
    middle = Ellipse((image.shape[1] - 1) / 2, (image.shape[0] - 1) / 2)
    require_pixels(~bad, middle.x, middle.y)
    sky = estimate_sky(image, bad)
    smoothed = smooth((image - sky.level) / sky.sigma, ~bad, 1.2)
    starless = ndimage.grey_opening(np.nan_to_num(smoothed), int(np.clip(min(image.shape) // 25, 3, 15)))
    starless = ndimage.gaussian_filter(starless, 2.0)
    # The logarithm keeps a bright neighbour from outweighing a galaxy that is nearer the middle.
    score = np.log1p(starless.clip(0)) / (1 + (10 * middle.radii(whole(image)) / min(image.shape)) ** 2)
    row, column = np.unravel_index(score.argmax(), image.shape)
    return climb(smoothed, *climb(starless, float(column), float(row)))
