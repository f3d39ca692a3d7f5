"""Which galaxy in an image is meant, and which pixels to fit around it."""

import math
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from phi_core.arrays import Array
from phi_core.errors import InputError
from phi_core.imaging.cutout import Box
from phi_core.imaging.extent import central_source, climb
from phi_core.imaging.headers import pixel_of
from phi_core.imaging.isophotes import Ellipse, whole
from phi_core.imaging.sky import estimate_sky, smooth
from phi_core.pipeline.targets.positions import as_degrees
from phi_core.single.request import Request

if TYPE_CHECKING:
    from astropy.wcs import WCS

Position = tuple[float, float]

LARGEST_CUTOUT = 1000  # pixels a side; a larger image is a field, of which only a part is fitted
_MOST_STARS = 4
_STELLAR_WING = 0.05  # of its peak, two FWHM out: a star has less


def given_position(request: Request, wcs: "WCS | None") -> Position | None:
    """In the image's zero-based pixels."""
    if request.radec is None:
        return request.xy
    if wcs is None:
        raise InputError(f"{request.image} has no WCS, so give the position with --xy")
    ra, dec = (
        as_degrees(pd.Series([text], dtype=str), is_ra).iloc[0]
        for text, is_ra in zip(request.radec, (True, False), strict=True)
    )
    if np.isnan([ra, dec]).any():
        raise InputError(f"--radec {' '.join(request.radec)} is neither degrees nor hh:mm:ss ±dd:mm:ss")
    return pixel_of(wcs, ra, dec)


def central_galaxy(image: Array, bad: Array, fwhm: float) -> Position:
    """The source nearest the middle. A star gives way to a galaxy nearby, unless it is at the very middle."""
    everything = Box(0, 0, image.shape)
    inner = overlap(Box.around(*middle(everything), LARGEST_CUTOUT + 1), everything)
    x, y = _past_stars(inner.cut(image, 0), inner.cut(bad, True), fwhm)
    return x + inner.left, y + inner.bottom


def _past_stars(image: Array, bad: Array, fwhm: float) -> Position:
    first = position = central_source(image, bad)
    centre = middle(Box(0, 0, image.shape))
    if math.dist(first, centre) < 2 * fwhm:
        return first
    light, hidden = smooth(image - estimate_sky(image, bad).level, ~bad, 1.0), bad
    for _ in range(_MOST_STARS):
        radii = Ellipse(*position).radii(whole(image))
        ring = light[(abs(radii - 2 * fwhm - 1) < 1) & ~bad]
        if not ring.size or np.median(ring) > _STELLAR_WING * light[round(position[1]), round(position[0])]:
            return position
        hidden = hidden | (radii < 4 * fwhm)
        position = climb(light, *central_source(image, hidden))
        faint = light[round(position[1]), round(position[0])] < 0.02 * light[round(first[1]), round(first[0])]
        if faint or math.dist(position, centre) > min(image.shape) / 4:
            break
    return first


def overlap(box: Box, other: Box) -> Box:
    left, bottom = max(box.left, other.left), max(box.bottom, other.bottom)
    right = min(box.left + box.shape[1], other.left + other.shape[1])
    top = min(box.bottom + box.shape[0], other.bottom + other.shape[0])
    return Box(left, bottom, (max(top - bottom, 0), max(right - left, 0)))


def inside(box: Box, position: Position) -> Position:
    """A position in the box's own pixels."""
    return position[0] - box.left, position[1] - box.bottom


def holds(box: Box, position: Position) -> bool:
    x, y = inside(box, position)
    return -0.5 < x < box.shape[1] - 0.5 and -0.5 < y < box.shape[0] - 0.5


def middle(box: Box) -> Position:
    return box.left + (box.shape[1] - 1) / 2, box.bottom + (box.shape[0] - 1) / 2
