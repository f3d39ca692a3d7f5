"""Quantities that follow from a model's parameters, for each draw."""

from collections.abc import Callable

import numpy as np

from phi_core.arrays import Array
from phi_core.models.components import Exponential, Model, PointSource, Sersic, Values
from phi_core.models.sersic import b_n

_DIRECTIONS = np.arange(8)[:, None] * np.pi / 8


def with_derived(model: Model, values: Values, zeropoint: float | None) -> dict[str, Array]:
    """A batch of parameters and what follows from them. Intensities are flux per pixel, and radii pixels."""
    found = {name: values[name] for name in model.parameters}
    for part in model.components:
        if isinstance(part, Exponential):
            found[f"{part.name}_i_0"] = part.intensity(values, 0.0)
        elif not isinstance(part, PointSource):
            found[f"{part.name}_i_e"] = part.intensity(values, part.half_light_radius(values))
    galaxy = [
        part
        for part in model.components
        if not part.own_centre or (model.bulge_and_disc and part in model.bulge_and_disc)
    ]
    galaxy = galaxy or [model.components[0]]
    found["total_flux"] = sum(part.get(values, "flux") for part in galaxy)
    found["total_r_e"] = _total_half_light_radius(Model(model.name, tuple(galaxy)), values)
    if model.bulge_and_disc:
        found["bulge_to_total"] = values["bulge_flux"] / found["total_flux"]
        found["r_bd"] = _bulge_dominated_radius(*model.bulge_and_disc, values)
    if zeropoint is not None:
        fluxes = {name: flux for name, flux in found.items() if name.endswith("_flux")}
        found |= {
            name.removesuffix("flux") + "mag": zeropoint - 2.5 * np.log10(flux)
            for name, flux in fluxes.items()
        }
    return found


def _total_half_light_radius(model: Model, values: Values) -> Array:
    """The semi-major axis inside which the components, each in its own isophote, hold half of the light."""
    radii = np.array([part.half_light_radius(values) for part in model.components])
    if len(radii) == 1:
        return radii[0]

    def light_outside(r: Array) -> Array:
        return np.sum(
            [part.get(values, "flux") * (0.5 - part.enclosed(values, r)) for part in model.components], axis=0
        )

    return _root(light_outside, np.maximum(radii.min(axis=0), 1e-3), np.maximum(radii.max(axis=0), 1e-3))


def _bulge_dominated_radius(bulge: Sersic, disc: Exponential, values: Values) -> Array:
    """R_BD: the semi-major axis of the ellipse with the second moments of the central region where the bulge
    outshines the disc. It is 0 if the disc wins at the centre, and at most 10 scale lengths.
    """
    dx, dy = np.cos(_DIRECTIONS), np.sin(_DIRECTIONS)
    in_bulge = bulge.elliptical_radius(values, dx, dy) / bulge.half_light_radius(values)
    in_disc = disc.elliptical_radius(values, dx, dy) / disc.get(values, "h")
    n = bulge.n(values)
    b, contrast = b_n(n), np.log(bulge.intensity(values, 0.0) / disc.intensity(values, 0.0))
    # For n > 1 the bulge gains again beyond a turning point, so the first crossing lies inside that.
    convex = np.maximum(n, 1.001)
    turning = (
        np.exp(np.minimum(convex / (convex - 1) * np.log(b * in_bulge / (convex * in_disc)), 50)) / in_bulge
    )
    limit = 10 / in_disc

    def log_ratio(r: Array) -> Array:
        return contrast - b * (r * in_bulge) ** (1 / n) + r * in_disc

    outer = np.where((n > 1) & (log_ratio(np.minimum(turning, limit)) < 0), np.minimum(turning, limit), limit)
    r = _root(log_ratio, 1e-4 * outer, outer)
    elongation = abs((r**4 * np.exp(2j * _DIRECTIONS)).sum(axis=0))
    return np.sqrt(((r**4).sum(axis=0) + elongation) / (r**2).sum(axis=0)) * (contrast > 0)


def _root(falling: Callable[[Array], Array], low: Array, high: Array) -> Array:
    """Where a function turns negative: bisection in ln r, then a linear step to keep it smooth."""
    for _ in range(9):
        middle = np.sqrt(low * high)
        inside = falling(middle) > 0
        low, high = np.where(inside, middle, low), np.where(inside, high, middle)
    at_low, at_high = falling(low), falling(high)
    return low + (high - low) * np.clip(at_low / np.maximum(at_low - at_high, 1e-300), 0, 1)


def unwrap_angles(model: Model, draws: dict[str, Array]) -> dict[str, Array]:
    """Move each angle's draws to within 90 degrees of their circular mean, with the median in [0, 180)."""
    unwrapped = {}
    for name in (name for name, suffix in model.suffixes.items() if suffix == "pa"):
        angles = nearest_angle(
            draws[name], np.degrees(np.angle(np.exp(2j * np.radians(draws[name])).sum())) / 2
        )
        unwrapped[name] = angles - 180 * (np.median(angles) // 180)
    return draws | unwrapped


def nearest_angle(angles: Array, reference: float) -> Array:
    """The same axes' angles, in degrees, within 90 of a reference."""
    return angles - 180 * np.round((angles - reference) / 180)
