"""Distances in a flat universe of matter and a cosmological constant."""

from dataclasses import dataclass

import numpy as np

from phi_core.arrays import Array
from phi_core.errors import InputError

_SPEED_OF_LIGHT = 299_792.458  # km/s
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(32)


@dataclass(frozen=True)
class Cosmology:
    """Hubble's constant in km/s/Mpc, and the matter density.

    Astropy gives the same distances, but importing its cosmology would cost every worker a second.
    """

    h0: float = 70.0
    omega_m: float = 0.3

    def __post_init__(self) -> None:
        if not (0 < self.h0 < np.inf and 0 <= self.omega_m <= 1):
            raise InputError(f"cosmology needs h0 > 0 and omega_m in 0 to 1, not {self.h0}, {self.omega_m}")

    def comoving_distance(self, redshift: float | Array) -> Array:
        """In Mpc; NaN unless the redshift is positive."""
        z = np.where(np.asarray(redshift) > 0, redshift, np.nan)
        expansion = np.sqrt(self.omega_m * (1 + z[..., None] * (_NODES + 1) / 2) ** 3 + 1 - self.omega_m)
        return _SPEED_OF_LIGHT / self.h0 * z / 2 * (_WEIGHTS / expansion).sum(axis=-1)

    def kpc_per_arcsec(self, redshift: float | Array) -> Array:
        """Proper size of one arcsecond."""
        return self.comoving_distance(redshift) / (1 + redshift) * 1000 * np.radians(1 / 3600)

    def distance_modulus(self, redshift: float | Array) -> Array:
        return 5 * np.log10(self.comoving_distance(redshift) * (1 + redshift)) + 25
