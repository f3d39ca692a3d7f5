"""The level and noise of the sky, measured in an image that also holds sources."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from phi_core.arrays import Array
from phi_core.errors import InputError

_LAG = 3  # pixels this far apart are independent, even in a resampled image
_FEWEST_PIXELS = 50
_BAND = 16  # rows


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
        sources = smoothed > _rough_median(smoothed[blank]) + 0.5 * sigma
        remaining = usable & ~_grown(_grown(sources).T).T
        if remaining.sum() < max(_FEWEST_PIXELS, 0.1 * usable.sum()):
            break
        blank = remaining
    values = image[blank].astype(float)
    level = values[np.abs(values - _rough_median(values)) <= 4 * sigma].mean()
    return Sky(float(level), pixel_noise(image, blank), blank)


def _grown(mask: Array) -> Array:
    """By two rows each way."""
    grown = mask.copy(order="K")
    for step in (1, 2):
        grown[step:] |= mask[:-step]
        grown[:-step] |= mask[step:]
    return grown


def pixel_noise(image: Array, usable: Array) -> float:
    """The scatter of one pixel, from differences between `usable` pixels, which cancel smooth light."""
    values = np.where(usable, image, np.nan).astype(float, copy=False)
    across, down = values[:, _LAG:] - values[:, :-_LAG], values[_LAG:] - values[:-_LAG]
    squares = np.concatenate([across.ravel(), down.ravel()]) ** 2
    if not (varied := squares[(squares > 0) & (squares < np.inf)]).size:
        raise InputError("the image is constant wherever it is not masked, so its noise cannot be measured")
    # The median only sets the clip: in whole counts it is too coarse to be the answer.
    return float(np.sqrt(squares[squares <= (4 * 1.4826) ** 2 * _rough_median(varied)].mean() / 2))


def median(values: Array) -> float:
    """Of finite values in one dimension. The checks in `numpy.median` cost more than a small array does."""
    ordered = np.sort(values)
    return (ordered[(values.size - 1) // 2] + ordered[values.size // 2]) / 2


def _rough_median(values: Array) -> float:
    """From a few thousand values, which is enough to set a threshold."""
    return median(values[:: 1 + values.size // 3000])


def smooth(image: Array, usable: Array, width: float) -> Array:
    """A Gaussian average of `width` (sigma, pixels) over the usable pixels; NaN far from any."""
    weight, total = (
        _blur_and_turn(_blur_and_turn(each, width), width) for each in (usable, np.where(usable, image, 0))
    )
    return np.divide(total, np.where(weight > 1e-3, weight, np.nan), order="C")


def _blur_and_turn(image: Array, width: float) -> Array:
    """Blur the columns, with zeros beyond the edges, and transpose.

    As a product of matrices, band by band, it takes a third of the time of SciPy's filter.
    """
    band, (height, columns) = _gaussian_band(width), image.shape
    reach = (band.shape[1] - _BAND) // 2
    padded = np.zeros((height + -height % _BAND + 2 * reach, columns), np.float32)
    padded[reach : reach + height] = image
    windows = sliding_window_view(padded, band.shape[1], axis=0)[::_BAND].mT
    return (band @ windows).reshape(-1, columns)[:height].T


@lru_cache(maxsize=16)
def _gaussian_band(width: float) -> Array:
    reach = round(4 * width)
    offsets = np.arange(-reach, _BAND + reach) - np.arange(_BAND)[:, None]
    weights = np.exp(-0.5 * (offsets / width) ** 2) * (abs(offsets) <= reach)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
