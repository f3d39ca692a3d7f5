"""Which galaxy in an image is meant, and which pixels to fit around it."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from phi_core.arrays import Array
from phi_core.errors import InputError
from phi_core.imaging.centring import central_galaxy
from phi_core.imaging.cutout import Box
from phi_core.imaging.headers import pixel_of
from phi_core.pipeline.targets.positions import as_degrees
from phi_core.single.request import Request

if TYPE_CHECKING:
    from astropy.wcs import WCS

Position = tuple[float, float]

LARGEST_CUTOUT = 1000  # pixels a side; a larger image is a field, of which only a part is fitted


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


def galaxy_near_middle(image: Array, bad: Array, fwhm: float) -> Position:
    """Of a large image, only the inner part is searched."""
    everything = Box(0, 0, image.shape)
    inner = overlap(Box.around(*middle(everything), LARGEST_CUTOUT + 1), everything)
    x, y = central_galaxy(inner.cut(image, 0), inner.cut(bad, True), fwhm)
    return x + inner.left, y + inner.bottom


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
