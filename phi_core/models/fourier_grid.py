"""An inverse Fourier transform that does not wrap a galaxy's wings around.

An FFT adds to each pixel the light of a periodic lattice of copies. Here a window splits the transform in
two. The high frequencies fade quickly with distance and go through the FFT. The low ones hold the wings, and
are integrated by Gauss-Legendre quadrature, which has no period.
"""

from functools import cache

import numpy as np
import scipy.fft

from phi_core.arrays import Array
from phi_core.compiled import kernel
from phi_core.models.psf import Psf

SPLIT = 15.0
"""The window's scale in radians per period: less would not fade in half a period; more needs more nodes."""

_WINDOW_EDGE = 3.6
_STRIP = 2**17  # numbers; a large image is transformed in strips that stay in the cache


def _half_axis(nodes: int = 26) -> tuple[Array, Array]:
    """Nodes and weights in units of the window's scale, crowded at 0, where a large galaxy's transform is."""
    t, weights = np.polynomial.legendre.leggauss(nodes)
    t = (t + 1) / 2
    return _WINDOW_EDGE * t**1.5, _WINDOW_EDGE * 0.75 * np.sqrt(t) * weights


_NODES, _WEIGHTS = _half_axis()


def _window(x: Array, y: Array) -> Array:
    r2 = np.minimum(x**2 + y[:, None] ** 2, 40.0)
    return np.exp(-r2) * (1 + r2)


class FourierGrid:
    """Wavevectors `kx`, `ky` at which to take a transform, and the way back to a convolved image.

    The image has `ny` rows and `nx` columns. The FFT's periods must be at least twice the distance from a
    source to any pixel.
    """

    def __init__(self, psf: Psf, ny: int, nx: int, period_y: int, period_x: int) -> None:
        self._shape, self._sampling = (ny, nx), psf.sampling
        self._columns = period_x * self._sampling
        scale_y, scale_x = SPLIT / period_y, SPLIT / period_x
        self._high_y = 2 * np.pi * np.fft.fftfreq(period_y * self._sampling, 1 / self._sampling)
        self._high_x = 2 * np.pi * np.fft.rfftfreq(self._columns, 1 / self._sampling)
        self._low_y, self._low_x = scale_y * np.r_[-_NODES, _NODES], scale_x * _NODES

        low_pass = _window(self._low_x / scale_x, self._low_y / scale_y)
        # The image is real, so the half plane kx > 0 counts twice.
        low_pass *= np.outer(np.r_[_WEIGHTS, _WEIGHTS], _WEIGHTS) * 2 * scale_x * scale_y / (2 * np.pi) ** 2
        self._low_response = _single(psf.transform(self._low_x, self._low_y) * low_pass)
        self._row_waves = _single(np.exp(1j * np.outer(np.arange(ny), self._low_y)))
        self._mixing, self._column_basis = _column_waves(nx, self._low_x)

        blocks, self._high_responses = [(self._low_x, self._low_y)], []
        response = _single(psf.transform(self._high_x, self._high_y))
        for columns in _strips(self._high_x.size, self._high_y.size):
            kx, ky = self._high_x[columns], self._high_y
            high_pass = (1 - _window(kx / scale_x, ky / scale_y)) * self._sampling**2
            self._high_responses.append((columns, _single(response[:, columns] * high_pass)))
            blocks.append((kx, ky))
        self.kx = np.concatenate([np.tile(kx, ky.size) for kx, ky in blocks], dtype=np.float32)
        self.ky = np.concatenate([np.repeat(ky, kx.size) for kx, ky in blocks], dtype=np.float32)

    def image(self, amplitude: Array, x0: float, y0: float) -> Array:
        """The float32 image of a source at (x0, y0), from its real transform at `kx`, `ky`."""
        (ny, nx), step, start = self._shape, self._sampling, self._low_response.size
        low = _shift(amplitude[:start], self._low_response, self._low_x, self._low_y, x0, y0)
        low = (self._row_waves @ low).view(np.float32) @ self._mixing
        high = np.empty((ny, self._high_x.size), np.complex64)
        for columns, response in self._high_responses:
            strip = _shift(amplitude[start:], response, self._high_x[columns], self._high_y, x0, y0)
            high[:, columns] = scipy.fft.ifft(strip, axis=0, overwrite_x=True)[: ny * step : step]
            start += response.size
        image = np.empty(self._shape, np.float32)
        for rows in _strips(ny, self._columns):
            part = np.matmul(low[rows], self._column_basis, out=image[rows])
            part += scipy.fft.irfft(high[rows], self._columns, overwrite_x=True)[:, : nx * step : step]
        return image


def _column_waves(nx: int, kx: Array) -> tuple[Array, Array]:
    """The low frequencies' waves along a row, as two factors with shapes (2 len(kx), r) and (r, nx).

    They are so alike that half as many mixtures of them do, which halves an image's largest product.
    """
    # As real pairs, the product with a conjugate is the real part of the complex product.
    waves = np.exp(-1j * np.outer(np.arange(nx), kx)).view(float).T
    weighted = waves * np.repeat(_window(_NODES, np.zeros(1)), 2)[:, None]
    powers, axes = np.linalg.eigh(weighted @ weighted.T)
    basis = np.linalg.qr(weighted.T @ axes[:, powers > 1e-13 * powers[-1]]).Q
    return (waves @ basis).astype(np.float32), basis.T.astype(np.float32, order="C")


@cache
def _strips(lines: int, length: int) -> list[slice]:
    count = max(_STRIP // length // 16, 1) * 16
    return [slice(first, first + count) for first in range(0, lines, count)]


def _single(values: Array) -> Array:
    """In single precision, without the subnormal numbers that would slow every later product."""
    return np.where(abs(values) < 1e-18, 0, values).astype(np.complex64)


@kernel("c8[:, ::1](f4[::1], c8[:, ::1], f8[::1], f8[::1], f8, f8)")
def _shift(amplitude: Array, response: Array, kx: Array, ky: Array, x0: float, y0: float) -> Array:
    """The first of the amplitudes, times the response and the phases of a source at (x0, y0)."""
    out, along_x = np.empty_like(response), np.empty(kx.size, np.complex64)
    for j in range(kx.size):
        along_x[j] = complex(np.cos(kx[j] * x0), -np.sin(kx[j] * x0))
    for i in range(ky.size):
        along_y = np.complex64(complex(np.cos(ky[i] * y0), -np.sin(ky[i] * y0)))
        for j in range(kx.size):
            out[i, j] = response[i, j] * (along_x[j] * along_y) * amplitude[np.uint64(i * kx.size + j)]
    return out
