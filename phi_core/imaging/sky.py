"""The level and noise of the sky, measured in an image that also holds sources."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from phi_core.arrays import Array
from phi_core.errors import InputError

_LAG = 3  # pixels this far apart are independent, even in a resampled image
_FEWEST_PIXELS = 50


@dataclass(frozen=True, eq=False)
class Sky:
    """The background `level`, its `sigma` in one pixel, and the `blank` pixels that gave them."""

    level: float
    sigma: float
    blank: Array


def estimate_sky(image: Array, mask: Array) -> Sky:
    """Measure the sky away from sources and from the pixels that `mask` marks."""
    usable = ~mask & np.isfinite(image)
    if usable.sum() < _FEWEST_PIXELS:
        raise InputError(f"only {usable.sum()} pixels are usable: the rest are masked or not numbers")
    sigma = pixel_noise(image, usable)
    smoothed = smooth(image, usable, 2.0)
    blank = usable
    for _ in range(4):
        sources = smoothed > np.median(smoothed[blank]) + 0.5 * sigma
        remaining = usable & ~ndimage.maximum_filter(sources, 5)
        if remaining.sum() < max(_FEWEST_PIXELS, 0.1 * usable.sum()):
            break
        blank = remaining
    values = image[blank].astype(float)
    level = values[np.abs(values - np.median(values)) <= 4 * sigma].mean()
    return Sky(float(level), pixel_noise(image, blank), blank)


def pixel_noise(image: Array, usable: Array) -> float:
    """The scatter of one pixel, from differences between `usable` pixels, which cancel smooth light."""
    values = np.where(usable, image, np.nan).astype(float)
    across, down = values[:, _LAG:] - values[:, :-_LAG], values[_LAG:] - values[:-_LAG]
    steps = np.abs(np.concatenate([across.ravel(), down.ravel()]))
    steps = steps[np.isfinite(steps)]
    if not steps.any():
        raise InputError("the image is constant wherever it is not masked, so its noise cannot be measured")
    # The median only sets the clip: in whole counts it is too coarse to be the answer.
    kept = steps[steps <= 4 * 1.4826 * np.median(steps[steps > 0])]
    return float(np.sqrt(np.mean(kept**2) / 2))


def smooth(image: Array, usable: Array, width: float) -> Array:
    """A Gaussian average of `width` (sigma, pixels) over the usable pixels; NaN far from any."""
    weight = ndimage.gaussian_filter(usable.astype(np.float32), width, mode="constant")
    total = ndimage.gaussian_filter(np.where(usable, image, 0).astype(np.float32), width, mode="constant")
    return total / np.where(weight > 1e-3, weight, np.nan)
