"""Turning a real PSF into the Gaussian that the smoothing assumes."""

import numpy as np
from scipy.fft import fftfreq, irfft2, next_fast_len, rfft2, rfftfreq

from phi_core.arrays import Array
from phi_core.models.psf import Psf

_FLOOR = 1e-3  # where both transforms are below this, the image holds only noise and is left alone


def without_wings(light: Array, psf: Psf, variance: float) -> Array:
    """The image as a round Gaussian PSF of that variance, pixel included, would have shown it.

    Wings spread light over a fixed angle, so if they stayed a galaxy would look larger the farther it is.
    """
    rows, columns = (next_fast_len(side + min(int(psf.radius), side), real=True) for side in light.shape)
    kx, ky = 2 * np.pi * rfftfreq(columns), 2 * np.pi * fftfreq(rows)
    actual = psf.transform(kx, ky)
    wanted = np.outer(np.exp(-variance * ky**2 / 2), np.exp(-variance * kx**2 / 2))
    ratio = (wanted * actual.conj() + _FLOOR**2) / (np.abs(actual) ** 2 + _FLOOR**2)
    matched = irfft2(rfft2(light, (rows, columns)) * ratio, (rows, columns))
    return np.ascontiguousarray(matched[: light.shape[0], : light.shape[1]])
