"""The Cartesian and polar shapelet bases. Equation numbers are those of Kelly & McKay (2004).

Cartesian coefficients are ordered by n1 + n2, then by n2; polar ones by n, then by m. Functions of
coefficients work along the last axis. `scale` is γ, in the unit of the coordinates.
"""

from functools import cache
from math import comb, exp, factorial, isqrt, pi, sqrt

import numpy as np
from scipy.special import eval_genlaguerre

from phi_core.arrays import Array
from phi_core.compiled import kernel
from phi_core.errors import InputError


@cache
def indices(order: int) -> tuple[Array, Array]:
    """(n1, n2) of every Cartesian state with n1 + n2 <= order; n1 counts nodes along x."""
    total, n2 = np.tril_indices(order + 1)
    return total - n2, n2


def polar_indices(order: int) -> tuple[Array, Array]:
    """(n, m) of every polar state with n <= order (eq. 11)."""
    n_left, n_right = indices(order)
    return n_right + n_left, n_right - n_left


def order_of(coefficients: Array) -> int:
    size = np.shape(coefficients)[-1]
    order = (isqrt(8 * size + 1) - 3) // 2
    if (order + 1) * (order + 2) != 2 * size:
        raise InputError(f"{size} coefficients are not a whole order: order 12, for example, has 91")
    return order


def hermite_functions(order: int, x: Array, scale: float = 1.0, blur: float = 0.0) -> Array:
    """B_0 to B_order at x (eqs. 1 and 2), of shape (order + 1, len(x)).

    With `blur`, they are convolved with a Gaussian of that variance, which only changes the constants
    of the recurrence.
    """
    return _hermite_functions(order, np.array(x, float), scale, 1 + blur / scale**2)


@kernel("f8[:, ::1](i8, f8[::1], f8, f8)")
def _hermite_functions(order: int, x: Array, scale: float, widening: float) -> Array:
    values = np.zeros((order + 1, x.size))
    for i in range(x.size):
        u = x[i] / scale
        if u * u < 400 * widening:  # farther out, subnormal numbers would slow every product
            values[0, i] = exp(-u * u / (2 * widening)) / sqrt(sqrt(pi) * scale * widening)
    for n in range(order):
        raising, lowering = sqrt(2 / (n + 1)) / (widening * scale), sqrt(n / (n + 1)) * (2 / widening - 1)
        for i in range(x.size):
            values[n + 1, i] = raising * x[i] * values[n, i] - lowering * values[n - 1, i]
    return values


def project(image: Array, x: Array, y: Array, order: int, scale: float, blur: float = 0.0) -> Array:
    """Coefficients (eq. 7) of an image of pixel fluxes, smoothed by a Gaussian of variance `blur`.

    Smoothing the basis in place of the image (eq. 17) gives the same integral without resampling, and
    keeps it accurate where γ is too small for the bare basis to be orthogonal on the pixels.
    """
    n1, n2 = indices(order)
    along_x, along_y = (hermite_functions(order, axis, scale, blur) for axis in (x, y))
    return (along_y @ image @ along_x.T)[n2, n1]


def reconstruct(coefficients: Array, x: Array, y: Array, scale: float = 1.0) -> Array:
    """Surface brightness (eq. 6) on the grid of x and y, of shape (len(y), len(x))."""
    order = order_of(coefficients)
    n1, n2 = indices(order)
    square = np.zeros((order + 1, order + 1))
    square[n2, n1] = coefficients
    return hermite_functions(order, y, scale).T @ square @ hermite_functions(order, x, scale)


def reconstruct_polar(polar: Array, x: Array, y: Array, scale: float = 1.0) -> Array:
    """The sum of polar states (eqs. 10 and 12) on the grid of x and y: complex, but real for a galaxy."""
    z = (np.asarray(x) + 1j * np.asarray(y)[:, None]) / scale
    r2 = np.abs(z) ** 2
    image = np.zeros_like(z)
    for coefficient, n, m in zip(polar, *polar_indices(order_of(polar)), strict=True):
        p = (n - abs(m)) // 2
        norm = (-1) ** p * sqrt(factorial(p) / (pi * factorial(p + abs(m))))
        image += coefficient * norm * (z if m > 0 else z.conj()) ** abs(m) * eval_genlaguerre(p, abs(m), r2)
    return image * np.exp(-r2 / 2) / scale


@cache
def _moments(order: int) -> Array:
    """The integrals of 1, x and y over each state of unit scale, of shape (3, states)."""
    zeroth = np.array([sqrt(2 * sqrt(pi) * comb(n, n // 2) / 2**n) * (n % 2 == 0) for n in range(order + 2)])
    first = np.sqrt(2 * np.arange(1, order + 2)) * zeroth[1:]
    n1, n2 = indices(order)
    return np.array([zeroth[n1] * zeroth[n2], first[n1] * zeroth[n2], zeroth[n1] * first[n2]])


def flux(coefficients: Array, scale: float = 1.0) -> Array:
    """The integral of the reconstruction (eq. 8)."""
    return scale * (coefficients @ _moments(order_of(coefficients))[0])


def centroid(coefficients: Array, scale: float = 1.0) -> Array:
    """(x, y) of the reconstruction's centre of light (eq. 9)."""
    moments = coefficients @ _moments(order_of(coefficients)).T
    return scale * moments[..., 1:] / moments[..., :1]


def _overlap(n1: int, n2: int, n_left: int, n_right: int) -> complex:
    """<n1, n2 | n_left, n_right> for states of equal order (eq. 14)."""
    terms = sum((-1) ** j * comb(n_right, j) * comb(n_left, n1 - j) for j in range(n1 + 1))
    norm = factorial(n1) * factorial(n2) / (factorial(n_right) * factorial(n_left) * 2 ** (n1 + n2))
    return sqrt(norm) * terms * 1j ** ((n_right - n_left + n1) % 4)


@cache
def _conversion(order: int) -> Array:
    states = np.transpose(indices(order)).tolist()
    return np.array([[_overlap(*a, *b) if sum(a) == sum(b) else 0 for b in states] for a in states], complex)


def to_polar(coefficients: Array) -> Array:
    """Complex polar coefficients of the same image."""
    return coefficients @ _conversion(order_of(coefficients)).conj()


def from_polar(polar: Array) -> Array:
    """Cartesian coefficients of a real image."""
    return (polar @ _conversion(order_of(polar)).T).real


def rotate(coefficients: Array, angle: float) -> Array:
    """Coefficients of the image turned anticlockwise by `angle` radians."""
    _, m = polar_indices(order_of(coefficients))
    return from_polar(to_polar(coefficients) * np.exp(-1j * m * angle))


def mirror(coefficients: Array, x_sign: int, y_sign: int) -> Array:
    """Coefficients of the image with each axis whose sign is -1 reversed."""
    n1, n2 = indices(order_of(coefficients))
    return coefficients * x_sign**n1 * y_sign**n2
