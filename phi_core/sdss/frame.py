"""Corrected frames: calibrated, sky-subtracted images, with what it takes to restore their noise."""

import io
from pathlib import Path

import indexed_bzip2
import numpy as np
from astropy.io import fits

from phi_core.arrays import Array
from phi_core.imaging.cutout import Exposure
from phi_core.imaging.headers import celestial_wcs
from phi_core.sdss.fpm import read_bad_pixels

_AB_OFFSET = {"u": -0.04, "z": 0.02}
_BLIND_COLUMNS = 2  # at the left edge of some chips
_LOWEST_SATURATION = 27_000  # counts; the chips differ, and only an fpM says which pixels saturated


def ab_zeropoint(band: str) -> float:
    """The AB magnitude of one nanomaggy."""
    return 22.5 + _AB_OFFSET.get(band, 0.0)


def unpack(content: bytes) -> bytes:
    """Undo a frame's bzip2. On a busy machine the standard library takes ten times as long."""
    try:
        with indexed_bzip2.open(io.BytesIO(content), parallelization=1) as file:
            return file.read()
    except RuntimeError as error:
        raise ValueError(f"damaged bzip2 data: {error}") from error


def read_frame(path: Path, gain: float, dark_variance: float, fpm: Path | None = None) -> Exposure:
    """A frame in nanomaggies, with the variance of its sky and the bad pixels of its `fpm` file."""
    with fits.open(io.BytesIO(unpack(path.read_bytes()))) as hdus:
        image, calibration = hdus[0].data.astype(np.float32), hdus[1].data.astype(np.float32)
        grid = hdus[2].data[0]
        sky = _interpolate(_interpolate(grid["ALLSKY"].T, grid["XINTERP"]).T, grid["YINTERP"])
        wcs = celestial_wcs(hdus[0].header)
    bad = read_bad_pixels(fpm, image.shape) if fpm else _surely_bad(image / calibration + sky)
    variance = sky * (calibration**2 / np.float32(gain))
    variance += np.float32(dark_variance) * calibration**2
    return Exposure(image, bad | ~(np.isfinite(image) & (variance > 0)), wcs, variance, calibration / gain)


def _surely_bad(counts: Array) -> Array:
    """What can be told without an fpM: pixels that may be saturated, and the columns that see no light."""
    return (counts > _LOWEST_SATURATION) | (np.arange(counts.shape[1]) < _BLIND_COLUMNS)


def _interpolate(grid: Array, positions: Array) -> Array:
    """Rows at fractional `positions`, linearly between the grid's and held at its ends."""
    positions = positions.clip(0, len(grid) - 1)
    below = np.minimum(positions.astype(int), len(grid) - 2)
    grid = np.ascontiguousarray(grid, np.float32)
    rows = np.diff(grid, axis=0)[below]
    rows *= (positions - below).astype(np.float32)[:, None]
    rows += grid[below]
    return rows
