"""Point-spread functions. Each includes the detector's pixel, and sums to one."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import gammaln, kv

from phi_core.arrays import Array
from phi_core.errors import InputError

_NEGLIGIBLE_POWER = 2e-4
_MAX_SAMPLING = 6


class Psf(ABC):
    """What the renderer needs of a PSF. Lengths are in image pixels."""

    fwhm: float

    @property
    @abstractmethod
    def radius(self) -> float:
        """The distance beyond which it holds no light that matters."""

    @abstractmethod
    def transform(self, kx: Array, ky: Array) -> Array:
        """Its Fourier transform on the grid of wavevectors in radians per pixel, shape (len(ky), len(kx))."""

    @property
    def sampling(self) -> int:
        """How many times Nyquist's frequency its transform reaches."""
        k = np.pi * np.arange(1, _MAX_SAMPLING)
        # The pixel has a null at every second multiple, so look a little beyond each as well.
        power = abs(self.transform(np.r_[k, k + np.pi / 3], np.zeros(1))).reshape(2, -1).max(axis=0)
        return 1 + int((power > _NEGLIGIBLE_POWER).sum())

    def image(self) -> Array:
        """A star of unit flux on the central pixel of an odd square."""
        half = int(np.ceil(self.radius))
        modes = (4 * half + 1) * self.sampling
        k = 2 * np.pi * self.sampling * np.fft.fftfreq(modes)
        waves = np.exp(1j * np.outer(np.arange(-half, half + 1), k)) * self.sampling / modes
        star = (waves @ self.transform(k, k) @ waves.T).real
        return star / star.sum()


def _pixel(k: Array) -> Array:
    return np.sinc(k / (2 * np.pi))


def _check_fwhm(fwhm: float) -> None:
    if not 0.3 <= fwhm <= 200:
        raise InputError(f"a PSF's FWHM must lie between 0.3 and 200 pixels, not {fwhm}")


@dataclass(frozen=True)
class GaussianPsf(Psf):
    """A round Gaussian, with its FWHM before the pixel is applied."""

    fwhm: float

    def __post_init__(self) -> None:
        _check_fwhm(self.fwhm)

    @property
    def radius(self) -> float:
        return 2.5 * self.fwhm + 1

    def transform(self, kx: Array, ky: Array) -> Array:
        variance = self.fwhm**2 / (8 * np.log(2))
        return np.outer(*(np.exp(-variance * k**2 / 2) * _pixel(k) for k in (ky, kx)))


@dataclass(frozen=True)
class MoffatPsf(Psf):
    """A round, untruncated Moffat, (1 + r²/α²)^-β, with its FWHM before the pixel is applied."""

    fwhm: float
    beta: float = 3.0

    def __post_init__(self) -> None:
        _check_fwhm(self.fwhm)
        if not 1.1 <= self.beta <= 30:
            raise InputError(f"a Moffat's beta must lie between 1.1 and 30, not {self.beta}")

    @property
    def _alpha(self) -> float:
        return float(self.fwhm / (2 * np.sqrt(2 ** (1 / self.beta) - 1)))

    @property
    def radius(self) -> float:
        return float(min(self._alpha * 1e6 ** (0.5 / self.beta), 12 * self.fwhm) + 1)

    def transform(self, kx: Array, ky: Array) -> Array:
        order = self.beta - 1
        u = np.maximum(self._alpha * np.hypot(kx, ky[:, None]), 1e-8)
        optics = 2 * np.exp(order * np.log(u / 2) - gammaln(order)) * kv(order, u)
        return optics * np.outer(_pixel(ky), _pixel(kx))


class ImagePsf(Psf):
    """An image of a star, centred on the array's centre and interpolated with sinc.

    With `oversampling`, its pixels are that many times finer than the image's, and are summed into them.
    """

    def __init__(self, array: Any, oversampling: int = 1) -> None:
        pixels = np.array(array, dtype=float)
        if pixels.ndim != 2 or not pixels.size:
            raise InputError(f"a PSF must be a 2-D image, not an array of shape {pixels.shape}")
        if not np.isfinite(pixels).all():
            raise InputError("the PSF holds NaN or infinite pixels")
        if pixels.sum() <= 0:
            raise InputError("the PSF's pixels must have a positive sum")
        if oversampling < 1 or oversampling != int(oversampling):
            raise InputError(f"a PSF's oversampling must be a positive whole number, not {oversampling}")
        pixels /= pixels.sum()
        pixels[abs(pixels) < 1e-30] = 0  # subnormal numbers slow arithmetic a hundredfold
        self.array = pixels
        self.oversampling = int(oversampling)
        self.fwhm = _width_at_half_maximum(pixels) / self.oversampling

    @cached_property
    def _offsets(self) -> list[Array]:
        return [(np.arange(size) - (size - 1) / 2) / self.oversampling for size in self.array.shape]

    @property
    def radius(self) -> float:
        y, x = self._offsets
        lit = abs(self.array) > 1e-6 * self.array.max()
        return float(np.maximum(abs(x), abs(y)[:, None])[lit].max() + 0.5)

    @property
    def sampling(self) -> int:
        return 1 if self.oversampling == 1 else min(self.oversampling, super().sampling)

    def transform(self, kx: Array, ky: Array) -> Array:
        rows, columns = (
            np.exp(-1j * np.outer(k, offsets)) * self._summing(k)[:, None]
            for k, offsets in zip((ky, kx), self._offsets, strict=True)
        )
        return rows @ (self.array @ columns.T)

    def _summing(self, k: Array) -> Array:
        fine_pixels = (np.arange(self.oversampling) + 0.5) / self.oversampling - 0.5
        return np.cos(np.outer(k, fine_pixels)).mean(axis=1)

    def image(self) -> Array:
        return self.array if self.oversampling == 1 else super().image()


def _width_at_half_maximum(pixels: Array) -> float:
    """The diameter of a circle with the area that lies above half of the interpolated peak."""
    offsets, step = np.linspace(-1, 1, 101, retstep=True)
    reach = 1 + np.sqrt((pixels > pixels.max() / 2).sum())
    peak = np.unravel_index(pixels.argmax(), pixels.shape)
    rows, columns = (
        np.sinc((at + reach * offsets)[:, None] - np.arange(size))
        for at, size in zip(peak, pixels.shape, strict=True)
    )
    fine = rows @ pixels @ columns.T
    return float(2 * reach * step * np.sqrt((fine > fine.max() / 2).sum() / np.pi))


class WidenedPsf(Psf):
    """Another PSF, stretched by a factor."""

    def __init__(self, psf: Psf, factor: float) -> None:
        self._psf, self._factor, self.fwhm = psf, factor, factor * psf.fwhm

    @property
    def radius(self) -> float:
        return self._factor * self._psf.radius

    @property
    def sampling(self) -> int:
        return self._psf.sampling

    def transform(self, kx: Array, ky: Array) -> Array:
        return self._psf.transform(self._factor * kx, self._factor * ky)


def as_psf(psf: Any) -> Psf:
    """A PSF, from one of these classes or from an image."""
    return psf if isinstance(psf, Psf) else ImagePsf(psf)
