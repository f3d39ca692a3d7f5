"""Estimates of the galaxy's light under masked pixels. Leaving them at zero would dent the coefficients."""

from math import cos, floor, hypot, sin, sqrt

import numpy as np
from scipy.optimize import nnls

from phi_core.arrays import Array
from phi_core.compiled import inline, kernel
from phi_core.shapelets.moments import Moments

# Profiles are tabulated in equal steps of sqrt(radius): finely in the core, where they bend.
_STEPS = 12.0
_WIDTH_RATIO = 1.5  # between successive Gaussians of the profile
_CORE, _STRIDE = 24, 3  # beyond this many pixels, every third row and column is enough for the profile
_Ellipse = tuple[float, float, float, float, float]  # x, y, and the quadratic form that gives radius²


def fill_masked(image: Array, mask: Array, shape: Moments, seeing: float) -> None:
    """Replace the image's masked pixels, in place.

    Each gets the mean profile on ellipses of the given centre and shape, plus the departure from that
    profile of the pixels beside it or, in a wider hole, of the point opposite it through the centre.
    `seeing` is the PSF's variance in pixels², which limits how sharply a masked core is continued.
    """
    major, minor = shape.widened(max(seeing - shape.variances[1], 0.0)).variances
    c, s, stretch = cos(shape.angle), sin(shape.angle), major / minor - 1
    ellipse = (shape.x, shape.y, 1 + stretch * s * s, -2 * stretch * s * c, 1 + stretch * c * c)
    farthest = hypot(image.shape[0] + abs(shape.y), image.shape[1] + abs(shape.x)) * sqrt(major / minor)
    rings = _ring_sums(image, mask, ellipse, int(_STEPS * sqrt(farthest)) + 2)
    _fill(image, mask, ellipse, _smooth_profile(rings, sqrt(seeing * major / minor)))


def _smooth_profile(rings: Array, narrowest: float) -> Array:
    """A sum of positive Gaussians fitted to the rings, at the inner edge of each ring."""
    count, squared_radius, light = rings[:, rings[0] > 0]
    steps = np.log(max(sqrt(squared_radius[-1] / count[-1]) / narrowest, 2.0)) / np.log(_WIDTH_RATIO)
    variances = (narrowest * _WIDTH_RATIO ** np.arange(steps)) ** 2
    # A Gaussian that lies wholly under the mask could take any amplitude.
    variances = variances[variances >= min(squared_radius[0] / count[0] / 2, variances[-1])]
    design = np.exp(-0.5 * (squared_radius / count)[:, None] / variances) * np.sqrt(count)[:, None]
    amplitudes, _ = nnls(design, light / np.sqrt(count), maxiter=100 * variances.size)
    radii = (np.arange(rings.shape[1]) / _STEPS) ** 2
    return np.exp(-0.5 * radii[:, None] ** 2 / variances) @ amplitudes


@inline
def _squared_radius(ellipse: _Ellipse, column: int, row: int) -> float:
    dx, dy = column - ellipse[0], row - ellipse[1]
    return max(ellipse[2] * dx * dx + ellipse[3] * dx * dy + ellipse[4] * dy * dy, 0.0)


@inline
def _add(sums: Array, squared_radius: float, value: float) -> None:
    ring = int(_STEPS * sqrt(sqrt(squared_radius)))
    sums[ring, 0] += 1
    sums[ring, 1] += squared_radius
    sums[ring, 2] += value


@kernel("f8[:, ::1](f8[:, ::1], b1[:, ::1], UniTuple(f8, 5), i8)")
def _ring_sums(image: Array, mask: Array, ellipse: _Ellipse, size: int) -> Array:
    """The number of unmasked pixels in each ring, and their summed radius² and light."""
    sums = np.zeros((size, 3))
    x, y = round(ellipse[0]), round(ellipse[1])
    for row in range(image.shape[0]):
        for column in range(x % _STRIDE, image.shape[1], _STRIDE) if (row - y) % _STRIDE == 0 else range(0):
            if max(abs(row - y), abs(column - x)) > _CORE and not mask[row, column]:
                _add(sums, _squared_radius(ellipse, column, row), image[row, column])
        for column in range(max(x - _CORE, 0), min(x + _CORE + 1, image.shape[1])):
            if abs(row - y) <= _CORE and not mask[row, column]:
                _add(sums, _squared_radius(ellipse, column, row), image[row, column])
    return sums.T.copy()


@inline
def _model(profile: Array, ellipse: _Ellipse, column: int, row: int) -> float:
    position = _STEPS * sqrt(sqrt(_squared_radius(ellipse, column, row)))
    ring = int(position)
    return profile[ring] + (position - ring) * (profile[ring + 1] - profile[ring])


@inline
def _departure(
    image: Array, mask: Array, ellipse: _Ellipse, profile: Array, x: float, y: float, reach: int
) -> tuple[float, float]:
    """Image minus profile, summed with a tent-shaped weight about (x, y); and the weight left unmasked."""
    total = weights = 0.0
    for row in range(max(floor(y) + 1 - reach, 0), min(floor(y) + 1 + reach, image.shape[0])):
        for column in range(max(floor(x) + 1 - reach, 0), min(floor(x) + 1 + reach, image.shape[1])):
            if not mask[row, column]:
                weight = (reach - abs(column - x)) * (reach - abs(row - y)) / reach**4
                total += weight * (image[row, column] - _model(profile, ellipse, column, row))
                weights += weight
    return total, weights


@kernel("void(f8[:, ::1], b1[:, ::1], UniTuple(f8, 5), f8[::1])")
def _fill(image: Array, mask: Array, ellipse: _Ellipse, profile: Array) -> None:
    for row in range(image.shape[0]):
        for column in range(image.shape[1]):
            if mask[row, column]:
                total, weight = _departure(image, mask, ellipse, profile, column, row, 2)
                if weight < 0.3:
                    x, y = 2 * ellipse[0] - column, 2 * ellipse[1] - row
                    opposite, opposite_weight = _departure(image, mask, ellipse, profile, x, y, 1)
                    total, weight = total + opposite, weight + opposite_weight
                image[row, column] = _model(profile, ellipse, column, row) + total / max(weight, 0.2)
