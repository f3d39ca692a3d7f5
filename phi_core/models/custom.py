"""A component with a radial profile that the user writes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from scipy.special import jv

from phi_core.arrays import Array
from phi_core.errors import InputError
from phi_core.models.components import Component, Values

_RADII = np.geomspace(1e-4, 1e3, 400)
_STEP = float(np.log(_RADII[1] / _RADII[0]))
_WAVENUMBERS = np.geomspace(1e-4, 1e4, 1200)


@dataclass(frozen=True, eq=False)
class Profile(Component):
    """Any smooth radial profile, with the parameters `flux`, `r_s`, `q`, `pa` and those in `ranges`.

    Attributes:
        function: `function(r, **own)` is proportional to the surface brightness at r scale radii `r_s`. It
            must broadcast over arrays. Light beyond 1,000 scale radii is ignored.
    """

    function: Callable[..., Array]

    def __post_init__(self) -> None:
        if taken := set(self.ranges) & {"flux", "r_s", "r_e", "h", "n", "q", "pa", "x0", "y0", "sky"}:
            raise InputError(f"a profile's own parameters cannot be called {', '.join(sorted(taken))}")

    @property
    def suffixes(self) -> tuple[str, ...]:
        return ("flux", "r_s", *self.ranges, "q", "pa")

    def _rings(self, values: Values) -> Array:
        """Unnormalised flux in the ring at each of `_RADII`, along a last axis."""
        own = {name: np.asarray(self.get(values, name))[..., None] for name in self.ranges}
        return self.function(_RADII, **own) * (2 * np.pi * _STEP * _RADII**2)

    def _shares(self, values: Values) -> Array:
        rings = self._rings(values)
        return rings / rings.sum(axis=-1, keepdims=True)

    def half_light_radius(self, values: Values) -> Any:
        shares = self._shares(values)
        inside = np.clip((0.5 - shares.cumsum(axis=-1)) / np.maximum(shares, 1e-300) + 1, 0, 1)
        return self.get(values, "r_s") * _RADII[0] * np.exp(_STEP * (inside.sum(axis=-1) - 0.5))

    def intensity(self, values: Values, r: Any) -> Array:
        r_s, own = self.get(values, "r_s"), {name: self.get(values, name) for name in self.ranges}
        total = self._rings(values).sum(axis=-1) * self.get(values, "q") * r_s**2
        return self.get(values, "flux") * self.function(r / r_s, **own) / total

    def enclosed(self, values: Values, r: Any) -> Array:
        scaled = np.asarray(r / self.get(values, "r_s"))[..., None]
        return (self._shares(values) * np.clip(np.log(scaled / _RADII) / _STEP + 0.5, 0, 1)).sum(axis=-1)

    def add_transform(self, out: Array, kx: Array, ky: Array, values: Values, unit: float) -> None:
        table = np.broadcast_to(self._shares(values) @ _ring_transforms(), (len(out), _WAVENUMBERS.size))
        r_s, q, angle, flux = (self.get(values, suffix)[:, None] for suffix in ("r_s", "q", "pa", "flux"))
        sin, cos = np.sin(np.radians(angle)), np.cos(np.radians(angle))
        u = r_s * np.hypot(ky * cos - kx * sin, q * (kx * cos + ky * sin))
        position = np.log(np.clip(u, _WAVENUMBERS[0], _WAVENUMBERS[-2]) / _WAVENUMBERS[0])
        left, fraction = np.divmod(position / np.log(_WAVENUMBERS[1] / _WAVENUMBERS[0]), 1)
        low, high = (np.take_along_axis(table, left.astype(int) + offset, axis=1) for offset in (0, 1))
        out += flux / unit * (low + fraction * (high - low))


@cache
def _ring_transforms() -> Array:
    """J0(k r), faded out before the rings are too far apart to follow it. A smooth profile cancels there."""
    phase = np.outer(_RADII, _WAVENUMBERS)
    return jv(0, np.minimum(phase, 200)) * np.exp(-((np.minimum(phase * _STEP / 2.5, 2)) ** 8))
