"""An inverse Fourier transform that does not wrap a galaxy's wings around.

An FFT adds to each pixel the light of a periodic lattice of copies. Here a window splits the transform in
two. The high frequencies fade quickly with distance and go through the FFT. The low ones hold the wings, and
are integrated by Gauss-Legendre quadrature, which has no period.
"""

import numpy as np
import scipy.fft

from phi_core.arrays import Array
from phi_core.compiled import kernel
from phi_core.models.psf import Psf

SPLIT = 15.0
"""The window's scale in radians per period: less would not fade in half a period; more needs more nodes."""

_WINDOW_EDGE = 3.6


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

        high_pass = (1 - _window(self._high_x / scale_x, self._high_y / scale_y)) * self._sampling**2
        low_pass = _window(self._low_x / scale_x, self._low_y / scale_y)
        # The image is real, so the half plane kx > 0 counts twice.
        low_pass *= np.outer(np.r_[_WEIGHTS, _WEIGHTS], _WEIGHTS) * 2 * scale_x * scale_y / (2 * np.pi) ** 2
        self._high_response = _single(psf.transform(self._high_x, self._high_y) * high_pass)
        self._low_response = _single(psf.transform(self._low_x, self._low_y) * low_pass)
        self._row_waves = _single(np.exp(1j * np.outer(np.arange(ny), self._low_y)))
        # As real pairs, the product with a conjugate is the real part of the complex product.
        self._column_waves = _single(np.exp(-1j * np.outer(np.arange(nx), self._low_x))).view(np.float32)

        high, low = np.meshgrid(self._high_x, self._high_y), np.meshgrid(self._low_x, self._low_y)
        self.kx, self.ky = (np.append(*axes).astype(np.float32) for axes in zip(high, low, strict=True))

    def image(self, amplitude: Array, x0: float, y0: float) -> Array:
        """The float32 image of a source at (x0, y0), from its real transform at `kx`, `ky`."""
        (ny, nx), step, split = self._shape, self._sampling, self._high_response.size
        low = _shift(amplitude[split:], self._low_response, self._low_x * x0, self._low_y * y0)
        image = (self._row_waves @ low).view(np.float32) @ self._column_waves.T
        high = _shift(amplitude[:split], self._high_response, self._high_x * x0, self._high_y * y0)
        rows = scipy.fft.ifft(high, axis=0, overwrite_x=True)[: ny * step : step]
        image += scipy.fft.irfft(rows, self._columns, axis=1, overwrite_x=True)[:, : nx * step : step]
        return image


def _single(values: Array) -> Array:
    """In single precision, without the subnormal numbers that would slow every later product."""
    return np.where(abs(values) < 1e-18, 0, values).astype(np.complex64)


@kernel("c8[:, ::1](f4[::1], c8[:, ::1], f8[::1], f8[::1])")
def _shift(amplitude: Array, response: Array, phase_x: Array, phase_y: Array) -> Array:
    out = np.empty_like(response)
    amplitudes = amplitude.reshape(response.shape)
    along_x = np.exp(-1j * phase_x).astype(np.complex64)
    for i in range(response.shape[0]):
        along_y = np.complex64(np.exp(-1j * phase_y[i]))
        for j in range(response.shape[1]):
            out[i, j] = response[i, j] * (along_x[j] * along_y) * amplitudes[i, j]
    return out
