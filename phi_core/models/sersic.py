"""The Sérsic law (Argyle et al. eq. 2) for unit flux and half-light radius, and its Fourier transform."""

from functools import cache

import numpy as np
from scipy.special import gammainc, gammaincinv, gammaln, loggamma

from phi_core.arrays import Array
from phi_core.compiled import kernel

INDEX_RANGE = (0.3, 10.0)

# The transform is tabulated evenly in ln n, and in the float32 bits of (k r_e)^2. Those bits are a
# piecewise-linear logarithm that costs nothing to take. A cell holds a parabola, since the kinks of straight
# lines would roughen the likelihood of a bright galaxy.
_ROWS = 256
_LN_INDEX_MIN = float(np.log(INDEX_RANGE[0]))
_LN_INDEX_STEP = float(np.log(INDEX_RANGE[1] / INDEX_RANGE[0]) / (_ROWS - 1))
_FRACTION_BITS = 18  # leaves 32 cells an octave
_FRACTION_MASK, _FRACTION_UNIT = 2**_FRACTION_BITS - 1, np.float32(2.0**-_FRACTION_BITS)
_U2_MIN, _U2_MAX = np.float32(2.0**-24), np.float32(2.0**28)
_FIRST_CELL, _LAST_CELL = (int(u2.view(np.int32)) >> _FRACTION_BITS for u2 in (_U2_MIN, _U2_MAX))

_INDICES = np.geomspace(*INDEX_RANGE, 1024)
_B = gammaincinv(2 * _INDICES, 0.5)
_LOG_CENTRAL_INTENSITY = 2 * _INDICES * np.log(_B) - gammaln(2 * _INDICES + 1) - np.log(np.pi)


def b_n(n: Array | float) -> Array:
    """The constant that puts half of the light inside r_e, interpolated to 1e-6."""
    return np.asarray(np.interp(n, _INDICES, _B))


def log_central_intensity(n: Array | float) -> Array:
    """ln I(0) of a round profile."""
    return np.asarray(np.interp(n, _INDICES, _LOG_CENTRAL_INTENSITY))


def intensity(r: Array | float, n: Array | float) -> Array:
    """Surface brightness of a round profile at r half-light radii."""
    return np.exp(log_central_intensity(n) - b_n(n) * r ** (1 / n))


def enclosed(r: Array | float, n: Array | float) -> Array:
    """The fraction of the flux inside r half-light radii."""
    return gammainc(2 * n, b_n(n) * r ** (1 / n))


def add_transform(out: Array, kx: Array, ky: Array, shapes: Array) -> None:
    """Add the Fourier transforms of n elliptical profiles, centred on the origin, to `out`.

    Args:
        out: float32, shape (n, m).
        kx, ky: float32 wavevectors in radians per pixel, shape (m,).
        shapes: shape (5, n): flux, major-axis r_e in pixels, index, axis ratio, angle in degrees from +y.
    """
    _add_transform(out, kx, ky, shapes, _table())


@cache
def _table() -> Array:
    """The Hankel transform, by inverting its Mellin transform, which is a ratio of gamma functions."""
    n = np.geomspace(*INDEX_RANGE, _ROWS)[:, None]
    half_cells = np.arange(2 * _FIRST_CELL, 2 * _LAST_CELL + 3, dtype=np.int32)
    u2 = (half_cells << _FRACTION_BITS - 1).view(np.float32)
    step = 0.15
    s = 0.5 + 1j * np.arange(step / 2, 55, step)
    bessel = (s - 1) * np.log(2) + loggamma(s / 2) - loggamma(1 - s / 2)
    moment = n * s * np.log(gammaincinv(2 * n, 0.5)) + loggamma(n * (2 - s)) - gammaln(2 * n)
    mellin = np.exp(bessel + moment) * step / np.pi
    u = np.sqrt(u2.astype(float))
    phase = np.outer(s.imag, np.log(u))
    return ((mellin.real @ np.cos(phase) + mellin.imag @ np.sin(phase)) / np.sqrt(u)).astype(np.float32)


@kernel("void(f4[:, ::1], f4[::1], f4[::1], f8[:, ::1], f4[:, ::1])")
def _add_transform(out: Array, kx: Array, ky: Array, shapes: Array, table: Array) -> None:
    u2 = np.empty(kx.size, np.float32)
    bits = u2.view(np.uint32)
    for i in range(out.shape[0]):
        flux, r_e, index, q, angle = shapes[:, i]
        position = (np.log(index) - _LN_INDEX_MIN) / _LN_INDEX_STEP
        position = min(position, _ROWS - 1.000001) if position > 0 else 0.0  # written so that NaN is safe
        row = int(position)
        below, above, total = table[row], table[row + 1], out[i]
        flux_above = np.float32(flux * (position - row))
        flux_below = np.float32(flux) - flux_above
        sin, cos = r_e * np.sin(np.radians(angle)), r_e * np.cos(np.radians(angle))
        major_x, major_y = np.float32(-sin), np.float32(cos)
        minor_x, minor_y = np.float32(q * cos), np.float32(q * sin)
        for j in range(kx.size):
            along, across = major_x * kx[j] + major_y * ky[j], minor_x * kx[j] + minor_y * ky[j]
            value = along * along + across * across
            u2[j] = min(value, _U2_MAX) if value > _U2_MIN else _U2_MIN
        for j in range(kx.size):
            start = np.uint64(2 * ((bits[j] >> _FRACTION_BITS) - _FIRST_CELL))
            middle, end = start + np.uint64(1), start + np.uint64(2)
            fraction = np.float32(np.int32(bits[j] & _FRACTION_MASK)) * _FRACTION_UNIT
            at_start = flux_below * below[start] + flux_above * above[start]
            rise = flux_below * below[end] + flux_above * above[end] - at_start
            half_rise = flux_below * below[middle] + flux_above * above[middle] - at_start
            bend = np.float32(4) * half_rise - np.float32(2) * rise
            total[j] += at_start + fraction * (rise + (np.float32(1) - fraction) * bend)
