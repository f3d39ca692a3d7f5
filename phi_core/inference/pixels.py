"""A stamp's usable pixels, in units of their own noise, so that nothing depends on the image's units."""

from dataclasses import dataclass

import numpy as np

from phi_core.arrays import Array
from phi_core.errors import InputError
from phi_core.imaging.stamp import Stamp

MAX_PIXELS = 3000**2
MIN_PIXELS = 50
_MAX_CONTRAST = 1e7  # beyond it, single precision's rounding exceeds the noise


@dataclass(frozen=True, eq=False)
class Pixels:
    """Data and weights, float32 of shape (ny, nx), and zero where masked.

    Attributes:
        data: (image - pedestal) / unit.
        weight: unit² / variance.
        unit: the median noise, in the image's units.
        pedestal: the median pixel, in the image's units.
        count: the number of usable pixels.
        log_norm: ln L + χ²/2 (Argyle et al. eq. 8).
    """

    data: Array
    weight: Array
    unit: float
    pedestal: float
    count: int
    log_norm: float

    @classmethod
    def of(cls, stamp: Stamp) -> "Pixels":
        """Pixels with no finite value or no positive, finite variance count as masked."""
        _check_shapes(stamp)
        usable = ~stamp.mask & np.isfinite(stamp.image) & np.isfinite(stamp.variance) & (stamp.variance > 0)
        if usable.sum() < MIN_PIXELS:
            raise InputError(
                f"only {usable.sum()} of {usable.size} pixels are unmasked, finite and have a positive "
                f"variance; a fit needs {MIN_PIXELS} (a mask is true on the pixels to ignore)"
            )
        values, variance = stamp.image[usable].astype(float), stamp.variance[usable].astype(float)
        unit, pedestal = float(np.sqrt(np.median(variance))), float(np.median(values))
        if (abs(values - pedestal) > _MAX_CONTRAST * np.sqrt(variance)).any():
            raise InputError(
                f"a pixel lies over {_MAX_CONTRAST:g} sigma from the rest: mask it, or check the noise map"
            )
        data, weight = np.zeros((2, *usable.shape), np.float32)
        data[usable], weight[usable] = (values - pedestal) / unit, unit**2 / variance
        return cls(data, weight, unit, pedestal, len(values), float(-np.log(2 * np.pi * variance).sum() / 2))


def _check_shapes(stamp: Stamp) -> None:
    shape = stamp.image.shape
    if len(shape) != 2:
        raise InputError(f"the image must be 2-D, not of shape {shape}")
    if stamp.image.size > MAX_PIXELS:
        raise InputError(
            f"the image has {shape[1]} x {shape[0]} pixels, and the limit is 3000 x 3000: cut or bin it"
        )
    for name, array in (("noise map", stamp.variance), ("mask", stamp.mask)):
        if array.shape != shape:
            raise InputError(f"the {name} has shape {array.shape}, but the image has shape {shape}")
