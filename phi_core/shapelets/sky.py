"""The noise of a stamp, and any sky that was left in it."""

from math import ceil

import numpy as np

from phi_core.arrays import Array

_FRAME_WIDTH = 0.03  # of the stamp's side
_INNER_INSET = 0.15


def leftover_sky(image: Array, mask: Array) -> tuple[float, float]:
    """(level, noise per pixel) from the stamp's border. The level is zero unless the border shows otherwise.

    A galaxy's wings reach the border too, and subtracting them would bias it. But wings fall outwards,
    by half or more from an inner frame to the outer one, while the sky is flat.
    """
    outer, inner = (_frame(image, mask, inset) for inset in (0.0, _INNER_INSET))
    if min(outer.size, inner.size) < 2:
        return 0.0, 0.0
    level, noise = _clipped(outer)
    wings = 2 * max(_clipped(inner)[0] - level, 0.0)
    error = 4 * noise / np.sqrt(outer.size)
    return (0.0 if -error <= level <= wings + error else level), noise


def _frame(image: Array, mask: Array, inset: float) -> Array:
    """The unmasked pixels of a rectangular frame, `inset` of the way in from each side."""
    (top, rows), (left, columns) = ((int(inset * n), ceil(_FRAME_WIDTH * n)) for n in image.shape)
    inside = np.s_[top : image.shape[0] - top, left : image.shape[1] - left]
    sides = (np.s_[:rows], np.s_[-rows:], np.s_[rows:-rows, :columns], np.s_[rows:-rows, -columns:])
    return np.concatenate([image[inside][side][~mask[inside][side]] for side in sides], dtype=float)


def _clipped(values: Array) -> tuple[float, float]:
    """The mean within three standard deviations of the median, and that deviation, from percentiles."""
    values = np.sort(values)
    tail = int(0.16 * values.size)
    median, sigma = values[values.size // 2], (values[-1 - tail] - values[tail]) / 2
    return float(values[np.abs(values - median) <= 3 * sigma].mean()), float(sigma)
