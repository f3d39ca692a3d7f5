"""fpM files, which mark the pixels of a frame that are not data."""

from pathlib import Path

import numpy as np
from astropy.io import fits

from phi_core.arrays import Array

PLANES = (
    *("INTERP", "SATUR", "NOTCHECKED", "OBJECT", "BRIGHTOBJECT"),
    *("BINOBJECT", "CATOBJECT", "SUBTRACTED", "GHOST", "CR"),
)
_BAD_PLANES = ("INTERP", "SATUR", "GHOST", "CR")


def read_bad_pixels(path: Path, shape: tuple[int, ...]) -> Array:
    """True on the interpolated, saturated, ghost and cosmic-ray pixels of a frame of `shape`."""
    bad = np.zeros(shape, bool)
    with fits.open(path) as hdus:
        for plane in _BAD_PLANES:
            table = hdus[PLANES.index(plane) + 1]
            for spans in table.data["s"] if table.header["NAXIS2"] else ():
                for row, first, last in np.frombuffer(spans.tobytes(), ">i2").reshape(-1, 3).tolist():
                    if 0 <= row < shape[0]:
                        bad[row, max(first, 0) : max(last + 1, 0)] = True
    return bad
