"""A model's Fourier transform at a hundred or so wavevectors, which pin down a family of similar images."""

import numpy as np

from phi_core.arrays import Array
from phi_core.compiled import inline, kernel
from phi_core.inference.likelihood import ExactLikelihood
from phi_core.models.components import Values

_GOLDEN_TURN = np.pi * (np.sqrt(5) - 1) / 2
_ODD_STRIDE = 3  # a centre moves little, so the imaginary part needs fewer wavevectors
_SINE_SERIES = tuple(np.float32((-1) ** k / np.prod(np.arange(1.0, 2 * k + 2))) for k in range(5, -1, -1))


class Features:
    """The transform on a spiral of wavevectors, scaled by Parseval's theorem so that distance is about χ."""

    def __init__(self, exact: ExactLikelihood, near: Values) -> None:
        """`near` is one set of parameters, whose centres become the origins of phase."""
        self._model, self._pixels, self._near = exact.model, exact.pixels, near
        psf = exact.renderer.psf
        count = 75 if len(self._model.components) == 1 else 120
        k = np.geomspace(1.5 / max(exact.renderer.shape), min(9 / psf.fwhm, np.pi * psf.sampling), count)
        angle = _GOLDEN_TURN * np.arange(count)
        response = np.maximum(abs(psf.transform(k, np.zeros(1))[0]), 0.02)
        scale = response * k * np.sqrt(np.log(k[1] / k[0]) / (2 * np.pi))
        odd_first = np.argsort(np.arange(count) % _ODD_STRIDE, kind="stable")
        spiral = np.array([k * np.cos(angle), k * np.sin(angle), scale], np.float32)
        self._kx, self._ky, self._scale = spiral.take(odd_first, axis=1)
        self._per_centre = count + count // _ODD_STRIDE
        self._sky_scale = np.sqrt(self._pixels.count) / self._pixels.unit

    def __call__(self, values: Values) -> Array:
        """Float32 features of a batch, shape (n, m)."""
        groups, kx, ky, count = self._model.by_centre, self._kx, self._ky, len(values["sky"])
        features = np.empty((count, len(groups) * self._per_centre + 1), np.float32)
        for i, ((x, y), components) in enumerate(groups.items()):
            amplitude = np.zeros((count, kx.size), np.float32)
            for component in components:
                component.add_transform(amplitude, kx, ky, values, self._pixels.unit)
            dx, dy = values[x] - self._near[x], values[y] - self._near[y]
            _write_shifted(features, i * self._per_centre, amplitude, self._scale, kx, ky, dx, dy)
        features[:, -1] = (values["sky"] - self._pixels.pedestal) * self._sky_scale
        return features


@inline
def _sine(angle: np.float32) -> np.float32:
    """To single precision. Unlike the library's, it vectorises."""
    half_turns = np.rint(angle * np.float32(1 / np.pi))
    rest, series = angle - half_turns * np.float32(np.pi), np.float32(0)
    for coefficient in _SINE_SERIES:
        series = series * (rest * rest) + coefficient
    return -rest * series if np.int32(half_turns) & 1 else rest * series


@kernel("void(f4[:, ::1], i8, f4[:, ::1], f4[::1], f4[::1], f4[::1], f8[::1], f8[::1])")
def _write_shifted(
    features: Array, first: int, amplitude: Array, scale: Array, kx: Array, ky: Array, dx: Array, dy: Array
) -> None:
    """From column `first`: the real parts of transforms moved by (dx, dy), then the first imaginary parts."""
    for i in range(len(features)):
        x, y = np.float32(dx[i]), np.float32(dy[i])
        for j in range(kx.size):
            half = _sine(np.float32(0.5) * (x * kx[j] + y * ky[j]))
            cosine = np.float32(1) - np.float32(2) * half * half
            features[i, np.uint64(first + j)] = amplitude[i, j] * scale[j] * cosine
        for j in range(kx.size // _ODD_STRIDE):
            sine = _sine(x * kx[j] + y * ky[j])
            features[i, np.uint64(first + kx.size + j)] = amplitude[i, j] * scale[j] * sine
