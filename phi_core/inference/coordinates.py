"""The coordinates in which a fit moves.

A point is a row of `z`, shape (n, d). Fluxes, radii and indices are logarithmic. An ellipse is the shear
(ρ cos 2θ, ρ sin 2θ) and its radius is circularised, which makes the image a smooth function of `z` even for a
round galaxy. ρ is about η = -ln q, but grows as √η near zero: a prior that is uniform in q would otherwise
have an infinite density there, on which chains stick.

Between points and parameters lie "plain" coordinates, shape (d, n): each parameter, or its logarithm, in a
convenient unit and with no mixing.
"""

import numpy as np

from phi_core.arrays import Array
from phi_core.compiled import kernel
from phi_core.inference.pixels import Pixels
from phi_core.inference.priors import RADII, Prior
from phi_core.models.components import Model

_LOGARITHMIC = ("flux", "n", "q", *RADII)
_NO_RADIUS = -1
_SOFTENING = 0.06  # η = √(ρ² + this²) - this


class Coordinates:
    """The map between points and a prior's free parameters.

    Attributes:
        logarithmic: whether each plain coordinate is a logarithm.
        units: what each parameter is divided by.
        ellipses: rows of the indices of q, the angle and the radius, wherever the first two form a shear.
    """

    def __init__(self, model: Model, prior: Prior, pixels: Pixels) -> None:
        suffixes = np.array([model.suffixes[name] for name in prior.free])
        units = {"flux": pixels.unit, "sky": pixels.unit, "pa": np.degrees(1)}
        for component in model.components:
            units |= {suffix: (high - low) / 3 for suffix, (low, high) in component.ranges.items()}
        self.logarithmic = np.isin(suffixes, _LOGARITHMIC)
        self.units = np.array([units.get(suffix, 1.0) for suffix in suffixes])
        self.ellipses = _find_ellipses(model, prior)
        self._origins = pixels.pedestal * (suffixes == "sky")

    def plain(self, table: Array) -> Array:
        """From the free parameters, shape (d, n)."""
        plain = (table - self._origins[:, None]) / self.units[:, None]
        plain[self.logarithmic] = np.log(plain[self.logarithmic])
        return plain

    def encode(self, table: Array) -> Array:
        """Points from the free parameters."""
        plain = self.plain(table)
        for q, angle, radius in self.ellipses:
            if radius != _NO_RADIUS:
                plain[radius] += plain[q] / 2
            shear = np.sqrt(plain[q] * (plain[q] - 2 * _SOFTENING)) * np.exp(2j * plain[angle])
            plain[q], plain[angle] = shear.real, shear.imag
        return plain.T.copy()

    def decode(self, z: Array) -> tuple[Array, Array, Array]:
        """The plain coordinates, the free parameters, and ln |∂plain/∂z| of each point."""
        return _decode(z, self.ellipses, self.logarithmic, self.units, self._origins)


def _find_ellipses(model: Model, prior: Prior) -> Array:
    index, ellipses = {name: i for i, name in enumerate(prior.free)}, []
    for component in model.components:
        q, angle = f"{component.name}_q", f"{component.name}_pa"
        if q in index and angle in index and prior.free[angle].is_any_angle:
            radii = (index[name] for suffix in RADII if (name := f"{component.name}_{suffix}") in index)
            ellipses.append((index[q], index[angle], next(radii, _NO_RADIUS)))
    return np.array(ellipses, dtype=np.int64).reshape(-1, 3)


@kernel("Tuple((f8[:, ::1], f8[:, ::1], f8[::1]))(f8[:, :], i8[:, ::1], b1[::1], f8[::1], f8[::1])")
def _decode(
    z: Array, ellipses: Array, logarithmic: Array, units: Array, origins: Array
) -> tuple[Array, Array, Array]:
    count, size = z.shape
    plain, table, log_jacobian = np.empty((size, count)), np.empty((size, count)), np.zeros(count)
    for i in range(count):
        for j in range(size):
            plain[j, i] = z[i, j]
        for q, angle, radius in ellipses:
            softened = np.sqrt(z[i, q] ** 2 + z[i, angle] ** 2 + _SOFTENING**2)
            plain[q, i], plain[angle, i] = (
                min(_SOFTENING - softened, 0.0),
                np.arctan2(z[i, angle], z[i, q]) / 2,
            )
            log_jacobian[i] -= np.log(2 * softened)
            if radius != _NO_RADIUS:
                plain[radius, i] -= plain[q, i] / 2
        for j in range(size):
            scaled = np.exp(min(max(plain[j, i], -40.0), 40.0)) if logarithmic[j] else plain[j, i]
            table[j, i] = scaled * units[j] + origins[j]
    return plain, table, log_jacobian
