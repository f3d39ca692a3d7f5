"""The Sérsic law (Argyle et al. eq. 2) for unit flux and half-light radius, and its Fourier transform."""

from functools import cache

import numpy as np
from numpy.polynomial import chebyshev
from scipy.special import gammainc, gammaincinv, gammaln, loggamma

from phi_core.arrays import Array
from phi_core.compiled import inline, kernel

INDEX_RANGE = (0.3, 10.0)

# The transform is tabulated evenly in ln n, and in the float32 bits of (k r_e)^2. Those bits are a
# piecewise-linear logarithm that costs nothing to take. A cell holds a parabola, since the kinks of straight
# lines would roughen the likelihood of a bright galaxy.
_ROWS, _NODES = 256, 32
_LN_INDEX_MIN = float(np.log(INDEX_RANGE[0]))
_LN_INDEX_SPAN = float(np.log(INDEX_RANGE[1] / INDEX_RANGE[0]))
_FRACTION_BITS = 18  # leaves 32 cells an octave
_FRACTION_MASK, _FRACTION_UNIT = 2**_FRACTION_BITS - 1, np.float32(2.0**-_FRACTION_BITS)
_U2_MIN, _U2_MAX = np.float32(2.0**-24), np.float32(2.0**28)
_FIRST_CELL, _LAST_CELL = (int(u2.view(np.int32)) >> _FRACTION_BITS for u2 in (_U2_MIN, _U2_MAX))

_INDICES = np.geomspace(*INDEX_RANGE, 1024)
_B = gammaincinv(2 * _INDICES, 0.5)
_LOG_CENTRAL_INTENSITY = 2 * _INDICES * np.log(_B) - gammaln(2 * _INDICES + 1) - np.log(np.pi)
_CONSTANTS = np.array([_INDICES, _B, _LOG_CENTRAL_INTENSITY])
_INVERSE_B1_SQUARED = np.float32(gammaincinv(2, 0.5) ** -2)
_BLOCK = 256  # wavevectors, which then stay in the fastest cache between passes


def constants(n: Array | float) -> Array:
    """b_n, and ln I(0) of a round profile, along a new first axis. They are interpolated to 1e-6."""
    indices = np.array(n, dtype=float)
    return _interpolate(indices.ravel(), _CONSTANTS).reshape(2, *indices.shape)


def b_n(n: Array | float) -> Array:
    """The constant that puts half of the light inside r_e."""
    return constants(n)[0]


def intensity(r: Array | float, n: Array | float) -> Array:
    """Surface brightness of a round profile at r half-light radii."""
    b, log_central_intensity = constants(n)
    return np.exp(log_central_intensity - b * r ** (1 / n))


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
    """For each row and cell: a parabola's three coefficients, each with its change towards the next row."""
    # The transform is so smooth in ln n that a Chebyshev series gives every row from a few.
    nodes = chebyshev.chebpts1(_NODES)
    values = _hankel_transforms(np.exp(_LN_INDEX_MIN + _LN_INDEX_SPAN * (nodes[:, None] + 1) / 2))
    start, middle, end = values[:, :-2:2], values[:, 1::2], values[:, 2::2]
    bend = 2 * (start + end) - 4 * middle
    parabolas = np.stack([start, end - start - bend, bend], axis=2)
    series = chebyshev.chebvander(np.linspace(-1, 1, _ROWS), _NODES - 1)
    rows = series @ np.linalg.inv(chebyshev.chebvander(nodes, _NODES - 1))
    table = np.empty((_ROWS - 1, *parabolas.shape[1:], 2), np.float32)
    for row, weights in zip(table, np.stack([rows[:-1], np.diff(rows, axis=0)], axis=2), strict=True):
        row.reshape(-1, 2)[:] = parabolas.reshape(_NODES, -1).T @ weights
    return table


def _hankel_transforms(n: Array) -> Array:
    """At each cell's ends and middle, by inverting the Mellin transform: a ratio of gamma functions."""
    half_cells = np.arange(2 * _FIRST_CELL, 2 * _LAST_CELL + 3, dtype=np.int32)
    log_u = np.log((half_cells << _FRACTION_BITS - 1).view(np.float32), dtype=float) / 2
    step, per_octave = 0.15, 2 ** (24 - _FRACTION_BITS)
    s = 0.5 + 1j * np.arange(step / 2, 55, step)
    bessel = (s - 1) * np.log(2) + loggamma(s / 2) - loggamma(1 - s / 2)
    moment = n * s * np.log(gammaincinv(2 * n, 0.5)) + loggamma(n * (2 - s)) - gammaln(2 * n)
    mellin = np.exp(bessel + moment) * step / np.pi
    octaves = np.exp(-s * log_u[::per_octave, None])
    within = np.exp(-s[:, None] * (log_u[:per_octave] - log_u[0]))
    return np.concatenate([((mellin * octave) @ within).real for octave in octaves], axis=1)[:, : log_u.size]


@inline
def _position(index: float, rows: int) -> float:
    """Where an index lies among rows that are even in ln n. Written so that NaN is safe."""
    position = (np.log(index) - _LN_INDEX_MIN) / _LN_INDEX_SPAN * (rows - 1)
    return min(position, rows - 1.000001) if position > 0 else 0.0


@kernel("f8[:, ::1](f8[::1], f8[:, ::1])")
def _interpolate(indices: Array, table: Array) -> Array:
    found = np.empty((2, indices.size))
    for i in range(indices.size):
        left = int(_position(indices[i], table.shape[1]))
        share = min(max((indices[i] - table[0, left]) / (table[0, left + 1] - table[0, left]), 0.0), 1.0)
        for j in (1, 2):
            found[j - 1, i] = table[j, left] + share * (table[j, left + 1] - table[j, left])
    return found


@kernel("void(f4[:, ::1], f4[::1], f4[::1], f8[:, ::1], f4[:, :, :, ::1])")
def _add_transform(out: Array, kx: Array, ky: Array, shapes: Array, table: Array) -> None:
    u2 = np.empty(_BLOCK, np.float32)
    bits = u2.view(np.uint32)
    for i in range(out.shape[0]):
        flux, r_e, index, q = np.float32(shapes[0, i]), shapes[1, i], shapes[2, i], shapes[3, i]
        position = _position(index, _ROWS)
        row, share = int(position), np.float32(position - int(position))
        sin, cos = r_e * np.sin(np.radians(shapes[4, i])), r_e * np.cos(np.radians(shapes[4, i]))
        major_x, major_y = np.float32(-sin), np.float32(cos)
        minor_x, minor_y = np.float32(q * cos), np.float32(q * sin)
        for first in range(0, kx.size, _BLOCK):
            count = min(_BLOCK, kx.size - first)
            for j in range(count):
                at = np.uint64(first + j)  # a signed index might wrap, which stops vectorisation
                along, across = major_x * kx[at] + major_y * ky[at], minor_x * kx[at] + minor_y * ky[at]
                value = along * along + across * across
                u2[j] = min(value, _U2_MAX) if value > _U2_MIN else _U2_MIN
            if index == 1:  # an exponential's closed form is five times as fast
                for j in range(count):
                    base = np.float32(1) + _INVERSE_B1_SQUARED * u2[j]
                    out[i, np.uint64(first + j)] += flux / (base * np.sqrt(base))
                continue
            for j in range(count):
                cell = np.uint64((bits[j] >> _FRACTION_BITS) - _FIRST_CELL)
                fraction = np.float32(np.int32(bits[j] & _FRACTION_MASK)) * _FRACTION_UNIT
                level = table[row, cell, 0, 0] + share * table[row, cell, 0, 1]
                slope = table[row, cell, 1, 0] + share * table[row, cell, 1, 1]
                bend = table[row, cell, 2, 0] + share * table[row, cell, 2, 1]
                out[i, np.uint64(first + j)] += flux * (level + fraction * (slope + fraction * bend))
