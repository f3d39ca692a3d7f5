"""Cutting a galaxy, and what later stages need with it, out of a larger image."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from astropy.wcs import WCS, Sip
from scipy import ndimage

from phi_core.arrays import Array
from phi_core.imaging.extent import measure_extent
from phi_core.imaging.stars import Stars, find_stars


@dataclass(frozen=True, eq=False)
class Exposure:
    """A whole image from any survey.

    Attributes:
        image: pixel values, (ny, nx).
        bad: true where a pixel holds no usable data.
        wcs: celestial coordinates, if known.
        variance: of each pixel, if known: the sky's alone where `per_flux` is given, otherwise all of it.
        per_flux: the variance that a unit of light adds, for each column.
    """

    image: Array
    bad: Array
    wcs: WCS | None = None
    variance: Array | None = None
    per_flux: Array | None = None

    @cached_property
    def stars(self) -> Stars:
        return find_stars(self.image, self.bad)


def missing_pixels(image: Array) -> Array:
    """Those that are not numbers, or in a patch of zeros, with which mosaics fill what they lack."""
    return ~np.isfinite(image) | ndimage.binary_opening(image == 0, np.ones((5, 5)))


@dataclass(frozen=True)
class Box:
    """A stamp's place in its exposure: its first column and row, which may be negative, and its shape."""

    left: int
    bottom: int
    shape: tuple[int, int]

    @classmethod
    def around(cls, x: float, y: float, size: int) -> "Box":
        return cls(round(x) - size // 2, round(y) - size // 2, (size, size))

    def cut(self, array: Array, fill: float) -> Array:
        """This part of an array that is the shape of the exposure, with `fill` beyond its edges."""
        bottom, left = max(self.bottom, 0), max(self.left, 0)
        inside = array[bottom : max(self.bottom + self.shape[0], 0), left : max(self.left + self.shape[1], 0)]
        stamp = np.full(self.shape, fill, array.dtype.newbyteorder("="))
        stamp[bottom - self.bottom :, left - self.left :][: inside.shape[0], : inside.shape[1]] = inside
        return stamp

    def cut_wcs(self, wcs: WCS) -> WCS:
        """The exposure's coordinates, for the stamp's pixels."""
        moved = wcs.deepcopy()
        moved.wcs.crpix -= (self.left, self.bottom)
        if sip := wcs.sip:
            moved.sip = Sip(sip.a, sip.b, sip.ap, sip.bp, sip.crpix - (self.left, self.bottom))
        return moved


@dataclass(frozen=True)
class Placement:
    """The stamp's box, the galaxy's centre (x, y) in the exposure, and what to flag."""

    box: Box
    centre: tuple[float, float]
    flags: tuple[str, ...]


def place_stamp(exposure: Exposure, x: float, y: float, max_size: int, box: Box | None = None) -> Placement:
    """Find the galaxy at (x, y) and fit a square around it, unless its `box` is already decided."""
    extent = measure_extent(exposure.image, exposure.bad, x, y, max_size // 2)
    if box is None:
        size = 2 * min(round(extent.half_size), (max_size - 1) // 2) + 1
        is_smaller = exposure.image.size <= size**2 and max(exposure.image.shape) <= max_size
        box = Box(0, 0, exposure.image.shape) if is_smaller else Box.around(extent.x, extent.y, size)
    centre, reach = np.array([extent.x, extent.y]), np.array(extent.reach)
    raised = {
        "off_centre": not extent.on_peak,
        "at_edge": (np.minimum(centre, exposure.image.shape[::-1] - centre - 1) < 0.7 * reach).any(),
        "larger_than_stamp": (np.array(box.shape[::-1]) / 2 < 0.9 * reach).any(),
    }
    return Placement(box, (extent.x, extent.y), tuple(name for name, applies in raised.items() if applies))
