"""Adaptive moments: the elliptical Gaussian that best fits a galaxy."""

from math import atan2, ceil, exp, floor, hypot, sqrt
from typing import NamedTuple

from phi_core.arrays import Array
from phi_core.compiled import inline, kernel
from phi_core.errors import InputError

_SMALLEST = 0.25  # variance, in pixels²
_REACH = 5.0  # of the weight, in standard deviations
_MAX_STEPS = 100
_Symmetric = tuple[float, float, float]  # xx, xy, yy


class Moments(NamedTuple):
    """A centre and covariance, in pixels."""

    x: float
    y: float
    xx: float
    xy: float
    yy: float

    @property
    def angle(self) -> float:
        """Of the major axis, in radians anticlockwise from +x."""
        return atan2(2 * self.xy, self.xx - self.yy) / 2

    @property
    def variances(self) -> tuple[float, float]:
        """Along the major and minor axes."""
        mean, spread = (self.xx + self.yy) / 2, hypot((self.xx - self.yy) / 2, self.xy)
        return mean + spread, mean - spread

    def widened(self, variance: float) -> "Moments":
        return Moments(self.x, self.y, self.xx + variance, self.xy, self.yy + variance)


@kernel("f8(UniTuple(f8, 5), UniTuple(f8, 5))")
def change(new: tuple[float, ...], old: tuple[float, ...]) -> float:
    """The largest difference between two sets of moments, as a fraction of the size."""
    size = (new[2] + new[4]) / 2
    shape = max(abs(new[2] - old[2]), abs(new[3] - old[3]), abs(new[4] - old[4]))
    return max(hypot(new[0] - old[0], new[1] - old[1]) / sqrt(size), shape / size)


@kernel("UniTuple(f8, 6)(f8[:, ::1], f8, f8, f8, f8, f8)")
def weighted_sums(image: Array, x0: float, y0: float, xx: float, xy: float, yy: float) -> tuple[float, ...]:
    """Sums of the image times a Gaussian of unit peak times 1, dx, dy, dx², dx dy and dy²."""
    s = sx = sy = sxx = sxy = syy = 0.0
    row_variance = xx - xy * xy / yy
    curvature = exp(-1 / row_variance)
    height = _REACH * sqrt(yy)
    for row in range(max(0, ceil(y0 - height)), min(image.shape[0], floor(y0 + height) + 1)):
        dy = row - y0
        middle = x0 + xy / yy * dy
        width = sqrt(max(_REACH**2 - dy * dy / yy, 0.0) * row_variance)
        first = max(0, ceil(middle - width))
        # Along a row the ratio of neighbouring weights is geometric, so no pixel needs an exponential.
        weight = exp(-0.5 * (dy * dy / yy + (first - middle) ** 2 / row_variance))
        ratio = exp(-(first - middle + 0.5) / row_variance)
        r = rx = rxx = 0.0
        dx = first - x0
        for value in image[row, first : max(first, floor(middle + width) + 1)]:
            light = weight * value
            r, rx, rxx = r + light, rx + light * dx, rxx + light * dx * dx
            weight, ratio, dx = weight * ratio, ratio * curvature, dx + 1
        s, sx, sy = s + r, sx + rx, sy + r * dy
        sxx, sxy, syy = sxx + rxx, sxy + rx * dy, syy + r * dy * dy
    return s, sx, sy, sxx, sxy, syy


@inline
def _sandwich(outer: _Symmetric, inner: _Symmetric) -> _Symmetric:
    """The matrix product outer · inner · outer."""
    (a, b, c), (p, q, r) = outer, inner
    return (
        a * a * p + 2 * a * b * q + b * b * r,
        a * b * p + (a * c + b * b) * q + b * c * r,
        b * b * p + 2 * b * c * q + c * c * r,
    )


@inline
def _step(image: Array, moments: tuple[float, ...], blur: float) -> tuple[float, tuple[float, ...]]:
    """(weighted flux, better moments). Smoothing the image is the same as widening the weight."""
    x, y, xx, xy, yy = moments
    total, sx, sy, sxx, sxy, syy = weighted_sums(image, x, y, xx + blur, xy, yy + blur)
    dx, dy = sx / total, sy / total
    # The weight times the inverse of the widened weight carries moments over to the smoothed image.
    k = blur / ((xx + blur) * (yy + blur) - xy * xy)
    a, b, c = 1 - k * (yy + blur), k * xy, 1 - k * (xx + blur)
    p, q, r = _sandwich((a, b, c), (sxx / total - dx * dx, sxy / total - dx * dy, syy / total - dy * dy))
    measured = (p + blur * a, q + blur * b, r + blur * c)
    # The solution has weight = 2 measured. Taking 4 measured² / weight doubles that step, and stays positive.
    k = 4 / (xx * yy - xy * xy)
    xx, xy, yy = _sandwich(measured, (k * yy, -k * xy, k * xx))
    # Noise or a hot pixel could shrink the weight to nothing.
    lift = max(_SMALLEST + abs(blur) - (xx + yy) / 2 + hypot((xx - yy) / 2, xy), 0.0)
    return total, (x + 2 * (a * dx + b * dy), y + 2 * (b * dx + c * dy), xx + lift, xy, yy + lift)


@kernel("UniTuple(f8, 5)(f8[:, ::1], UniTuple(f8, 5), f8, f8)")
def _solve(image: Array, moments: tuple[float, ...], blur: float, tolerance: float) -> tuple[float, ...]:
    for _ in range(_MAX_STEPS):
        previous = moments
        total, moments = _step(image, previous, blur)
        if not total > 0:
            raise InputError("the flux around the galaxy's centre is not positive")
        if not moments[2] + moments[4] < max(image.shape) ** 2:
            raise InputError("the adaptive moments grow without limit: there is no galaxy, or only sky")
        if change(moments, previous) < tolerance:
            break
    return moments


def adaptive_moments(image: Array, start: Moments, blur: float, tolerance: float = 1e-5) -> Moments:
    """Moments of the image as if smoothed by a Gaussian of variance `blur`: the solution nearest `start`."""
    return Moments(*_solve(image, tuple(start), blur, tolerance))
