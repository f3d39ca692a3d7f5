"""The user's mask: a FITS mask, a segmentation map, DS9 regions or GALFIT's list of pixels."""

from pathlib import Path

import numpy as np
from scipy import ndimage

from phi_core.arrays import Array
from phi_core.errors import InputError
from phi_core.imaging.isophotes import window_around
from phi_core.imaging.sky import estimate_sky, smooth
from phi_core.pipeline.inputs.masks import read_regions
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


def galaxy_label(labels: Array, image: Array, bad: Array, galaxy: Position, near: Position) -> float:
    """The galaxy's own label if `labels` is a segmentation map, and 0 if it is a mask.

    `galaxy` is the source found around `near` without the mask. A segment covers it out to its faint
    outskirts, unlike the mask of a nucleus, and leaves nothing else there to fit, unlike that of a neighbour.
    """
    peak, aim = ((round(y), round(x)) for x, y in (galaxy, near))
    if not (label := labels[peak]) or np.isnan(label):
        return 0
    pieces, _ = ndimage.label(labels == label)
    own = pieces == pieces[peak]
    if own[aim] and np.r_[own[0], own[-1], own[:, 0], own[:, -1]].mean() > 0.5 and _is_binary(labels):
        raise InputError(
            "the mask covers the galaxy and most of the image's edge: it must be non-zero on pixels to ignore"
        )
    sky = estimate_sky(image, bad)
    light, free = smooth(image - sky.level, ~bad, 2.0) / sky.sigma, (labels == 0) & ~bad
    if own[aim]:
        rim = light[ndimage.binary_dilation(own) & free]
        return label if not rim.size or np.median(rim) < max(_FAINT_RIM * light[peak], 2) else 0
    around = window_around(*near, min(image.shape) / 4, image.shape)
    return 0 if (light[around][free[around]] > 3).any() else label


def _is_binary(labels: Array) -> bool:
    return len(np.unique(labels)) <= 2
