"""A galaxy's shape and light profile, measured with medians so that neighbours hardly matter."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from phi_core.arrays import Array
from phi_core.imaging.sky import median

_PETROSIAN_RATIO = 0.2


@dataclass(frozen=True)
class Ellipse:
    """A centre in pixels, an axis ratio, and the major axis's `angle` in radians from +x."""

    x: float
    y: float
    q: float = 1.0
    angle: float = 0.0

    def radii(self, window: tuple[slice, slice]) -> Array:
        """The semi-major axis of the similar ellipse through each pixel of `window`."""
        rows, columns = np.ogrid[window]
        dx, dy = (columns - self.x).astype(np.float32), (rows - self.y).astype(np.float32)
        cos, sin = float(np.cos(self.angle)), float(np.sin(self.angle))
        return np.sqrt((dx * cos + dy * sin) ** 2 + (dy * (cos / self.q) - dx * (sin / self.q)) ** 2)


@dataclass(frozen=True, eq=False)
class Profile:
    """The median `level` of the `pixels` in elliptical annuli of mean `radius`."""

    radius: Array
    level: Array
    pixels: Sequence[Array] = ()

    @property
    def scatter(self) -> Array:
        """A standard deviation for each annulus, from the median absolute deviation."""
        return 1.4826 * np.array(
            [median(abs(each - mid)) for each, mid in zip(self.pixels, self.level, strict=True)]
        )

    def reach(self, level: float) -> float:
        """The radius at which the light first falls below `level`, or the last one measured."""
        below = np.flatnonzero(self.level < level)
        return float(self.radius[below[0] if below.size else -1])

    @property
    def petrosian_radius(self) -> float:
        """Where the surface brightness first falls to a fifth of its mean further in."""
        radius, level, enclosed = self._growth()
        return Profile(radius, level - _PETROSIAN_RATIO * enclosed / np.cumsum(radius)).reach(0)

    @property
    def concentration(self) -> float:
        """The ratio of the radii that hold 90% and 50% of the light within two Petrosian radii."""
        radius, _, enclosed = self._growth()
        enclosed = np.maximum.accumulate(enclosed[radius <= 2 * self.petrosian_radius])
        half, most = np.interp(np.array([0.5, 0.9]) * enclosed[-1], enclosed, radius[: enclosed.size])
        return float(most / half)

    def _growth(self) -> tuple[Array, Array, Array]:
        """Finely spaced radii, the level at each, and the light within each in arbitrary units."""
        radius = np.arange(0.25, self.radius[-1] + 0.5, 0.5)
        level = np.interp(radius, self.radius, self.level)
        return radius, level, np.cumsum(level * radius)


def whole(image: Array) -> tuple[slice, slice]:
    return slice(0, image.shape[0]), slice(0, image.shape[1])


def window_around(x: float, y: float, radius: float, shape: tuple[int, ...]) -> tuple[slice, slice]:
    """The rows and columns of an image of `shape` that lie within `radius` of a position."""
    row, column, half = round(y), round(x), int(np.ceil(radius))
    return (
        slice(max(row - half, 0), min(row + half + 1, shape[0])),
        slice(max(column - half, 0), min(column + half + 1, shape[1])),
    )


def median_profile(image: Array, radii: Array) -> Profile:
    """Profile an image, NaN where unusable, in annuli that widen from one pixel by 12% each."""
    usable = np.isfinite(image)
    radii, values = radii[usable], image[usable]
    annulus = (np.log1p(radii / 7) / np.log(1.12)).astype(np.uint8)
    counts = np.bincount(annulus)
    filled = counts > 0
    groups = np.split(values[np.argsort(annulus, kind="stable")], np.cumsum(counts[filled])[:-1])
    level = np.array([median(group) for group in groups])
    return Profile(np.bincount(annulus, radii)[filled] / counts[filled], level, groups)


def half_turn(image: Array, x: float, y: float) -> Array:
    """The image rotated by 180 degrees about a position; NaN where it has no opposite pixel."""
    for axis, centre in enumerate((y, x)):
        opposite = 2 * centre - np.arange(image.shape[axis])
        below, above = (
            image.take(each(opposite).astype(int), axis, mode="clip") for each in (np.floor, np.ceil)
        )
        shares = np.where((opposite >= 0) & (opposite <= opposite.size - 1), opposite % 1, np.nan)
        image = below + np.expand_dims(shares, 1 - axis).astype(image.dtype) * (above - below)
    return image


def measure_ellipse(smoothed: Array, x: float, y: float, threshold: float) -> Ellipse:
    """The shape of the light above `threshold` that is joined to (x, y) and symmetric about it."""
    symmetric = np.fmin(smoothed, half_turn(smoothed, x, y))
    near = symmetric[window_around(x, y, 2, smoothed.shape)]
    threshold = min(threshold, 0.3 * near.max(initial=0, where=np.isfinite(near)))
    labels, _ = ndimage.label(~(symmetric <= threshold))
    rows, columns = np.nonzero((labels == labels[round(y), round(x)]) & (symmetric > threshold))
    if threshold <= 0 or rows.size < 10:
        return Ellipse(x, y)
    offsets = np.stack([columns - x, rows - y])
    weight = np.log(symmetric[rows, columns] / threshold)
    (minor, major), axes = np.linalg.eigh((offsets * weight) @ offsets.T)
    return Ellipse(x, y, max(float(np.sqrt(max(minor, 0) / major)), 0.1), float(np.arctan2(*axes[::-1, 1])))
