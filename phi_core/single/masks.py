"""The user's mask: a FITS mask, a segmentation map, DS9 regions or GALFIT's list of pixels."""

from pathlib import Path

import numpy as np
from scipy import ndimage

from phi_core.arrays import Array
from phi_core.errors import InputError
from phi_core.imaging.extent import climb
from phi_core.imaging.sky import estimate_sky, smooth
from phi_core.pipeline.masks import read_regions
from phi_core.pipeline.targets.roles import FITS_NAME
from phi_core.single.frame import Frame
from phi_core.single.sources import read_lines
from phi_core.single.target import Position, holds

_FAINT_RIM = 0.1  # of the peak: a segment ends below this, and a masked core above it


def read_mask(name: str, frame: Frame) -> tuple[Array, Array]:
    """The mask's values in the frame's window, and the pixels that it spares from automatic masking."""
    box = frame.window
    nothing = np.zeros(box.shape, bool)
    if FITS_NAME.search(name):
        return frame.read(name, "mask"), nothing
    lines = list(read_lines(Path(name), "mask file"))
    if lines and not lines[0].text[0].isdecimal():
        return read_regions(Path(name), box, frame.wcs)
    listed = nothing.copy()
    for line in lines:
        x, y = (round(value) - 1 for value in line.numbers(line.text.split(), 2))
        if holds(box, (x, y)):
            listed[y - box.bottom, x - box.left] = True
    return listed, nothing


def without_target(labels: Array, image: Array, bad: Array, near: Position) -> tuple[Array, float]:
    """The pixels to ignore, and the galaxy's own label if `labels` is a segmentation map, or else 0.

    It is one if the label at `near` covers a source out to its faint outskirts, which no mask would do.
    """
    at = round(near[1]), round(near[0])
    if not (label := labels[at]) or np.isnan(label):
        return labels != 0, 0
    pieces, _ = ndimage.label(labels == label)
    own = pieces == pieces[at]
    light = smooth(image - estimate_sky(image, bad).level, ~bad, 2.0)
    x, y = climb(light, *near)
    rim = ndimage.binary_dilation(own) & (labels == 0) & ~bad
    if not own[round(y), round(x)] or (
        rim.any() and np.median(light[rim]) > _FAINT_RIM * light[round(y), round(x)]
    ):
        return labels != 0, 0
    border = np.r_[own[0], own[-1], own[:, 0], own[:, -1]]
    if border.mean() > 0.5:
        raise InputError(
            "the mask covers the galaxy and most of the image's edge: it must be non-zero on pixels to ignore"
        )
    return (labels != 0) & (labels != label), float(label)
