"""Unsaturated, isolated stars, picked out of an image by their common size."""

from dataclasses import dataclass

import numpy as np
import sep
from scipy.spatial import KDTree

from phi_core.arrays import Array
from phi_core.imaging.detection import detect

FEWEST_STARS, MOST_STARS = 5, 10
_BIN = 2  # pixels; detecting in bins both filters the image and saves most of the time
_CLOSE_BY = 250  # pixels, over which a PSF hardly changes
_FAINTEST_PEAK = 20  # times the sky noise


@dataclass(frozen=True, eq=False)
class Stars:
    """`positions` (n, 2) as (x, y), and odd, square `images` (n, m, m) that are NaN where unusable."""

    positions: Array
    images: Array

    def nearest(self, x: float, y: float) -> "Stars":
        """The ten nearest stars or, where more are close by, the brightest of those. None is at (x, y)."""
        distance = np.hypot(*(self.positions - (x, y)).T)
        order = np.argsort(distance)
        order = order[distance[order] > self.images.shape[-1] / 2]
        near = order[: max(MOST_STARS, np.sum(distance[order] < _CLOSE_BY))]
        chosen = near[np.argsort(-np.nanmax(self.images[near], axis=(1, 2)))[:MOST_STARS]]
        return Stars(self.positions[chosen], self.images[chosen])


NO_STARS = Stars(np.empty((0, 2)), np.empty((0, 1, 1), np.float32))


def find_stars(image: Array, bad: Array) -> Stars:
    """The stars that are fit to measure a PSF on. `bad` should mark saturated pixels, where known."""
    if min(image.shape) < 2 * _BIN:
        return NO_STARS
    pixels = np.where(bad, 0, image).astype(np.float32, order="C", copy=False)
    counts = sum(_interleaved(~bad), np.float32(0))
    binned = sum(_interleaved(pixels)) / np.maximum(counts, 1)
    background = sep.Background(binned, mask=counts == 0, bw=32, bh=32)
    if not (noise := _BIN * background.globalrms) > 0:
        return NO_STARS
    sky = background.back()
    found, labels = detect(np.where(counts > 0, (binned - sky) / noise, 0), threshold=2.5, least_area=2)
    for axis in "xy":
        found[axis] = _BIN * (found[axis] + 0.5) - 0.5
    index = np.flatnonzero((found["peak"] > _FAINTEST_PEAK / 1.5) & (found["b"] > 0.6 * found["a"]))
    for part, usable in zip(_interleaved(pixels), _interleaved(~bad), strict=True):
        part -= sky * usable
    aperture = np.full(index.size, 4 * _BIN * np.percentile(found["b"][index], 25) if index.size else 0)
    radius, _ = sep.flux_radius(pixels, found["x"][index], found["y"][index], aperture, 0.5)
    size = _stellar_radius(radius)
    if size is None:
        return NO_STARS
    half = int(np.ceil(5.5 * size))
    index = index[np.abs(radius / size - 1) < 0.15]
    cuts = {k: _cut_star(image, bad, labels, found[k], k + 1, half) for k in _isolated(found, index, half)}
    kept = {k: cut for k, cut in cuts.items() if cut is not None}
    if not kept:
        return NO_STARS
    return Stars(np.stack([found["x"], found["y"]], axis=1)[list(kept)], np.stack(list(kept.values())))


def _interleaved(image: Array) -> list[Array]:
    """Views that hold each bin's first pixel, its second, and so on."""
    ny, nx = (side - side % _BIN for side in image.shape)
    return [image[row:ny:_BIN, column:nx:_BIN] for row in range(_BIN) for column in range(_BIN)]


def _stellar_radius(radii: Array) -> float | None:
    """The half-light radius of the smallest tight group of sources: galaxies are larger and vary."""
    sizes = np.sort(np.log(radii[radii > 0.75]))  # cosmic rays and hot pixels are smaller still
    ends = np.searchsorted(sizes, sizes + 0.12)
    members = ends - np.arange(sizes.size)
    if members.max(initial=0) < 3:
        return None
    first = int(np.argmax(members >= max(3, 0.6 * members.max())))
    if first > members[first]:  # so many smaller sources that this group must be galaxies
        return None
    return float(np.exp(np.median(sizes[first : ends[first]])))


def _isolated(found: Array, index: Array, half: int) -> list[int]:
    """Those of the indexed sources that have no neighbour with a tenth of their light."""
    positions = np.stack([found["x"], found["y"]], axis=1)
    groups = KDTree(positions).query_ball_point(positions[index], 1.2 * half)
    flux = found["flux"]
    return [k for k, group in zip(index, groups, strict=True) if flux[group].sum() < 1.1 * flux[k]]


def _cut_star(image: Array, bad: Array, labels: Array, star: np.void, label: int, half: int) -> Array | None:
    """A star's pixels, or None if it is at an edge or has bad pixels in its core."""
    row, column = round(star["y"]), round(star["x"])
    if not (half <= row < _BIN * len(labels) - half and half <= column < _BIN * labels.shape[1] - half):
        return None
    window = np.s_[row - half : row + half + 1, column - half : column + half + 1]
    owners = labels[tuple(each // _BIN for each in np.ogrid[window])]
    unusable = bad[window] | ((owners != 0) & (owners != label))
    core = slice(half - half // 3, half + half // 3 + 1)
    pixels = np.where(unusable, np.nan, image[window]).astype(np.float32)
    if unusable[core, core].any() or _is_flat_topped(pixels):
        return None
    return pixels


def _is_flat_topped(pixels: Array) -> bool:
    """Whether five pixels share the peak, as they do in a saturated star."""
    floor = np.nanmedian(pixels)
    return bool(np.sum(pixels - floor > 0.98 * (np.nanmax(pixels) - floor)) >= 5)
