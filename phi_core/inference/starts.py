"""Starting points for the search: many ways of sharing the pilot fit's light among a model's components."""

import numpy as np

from phi_core.arrays import Array
from phi_core.errors import InputError
from phi_core.inference.priors import RADII
from phi_core.inference.space import NO_ROOM, Space
from phi_core.models.components import Values


def draw_starts(
    space: Space, pilot: Values, best: Array | None, count: int, rng: np.random.Generator
) -> Array:
    """Up to `count` allowed points. Given the `best` point so far, half keep all of it but one component."""
    spare = 40 * count
    from_prior = space.draw(rng, spare)
    values = from_prior | _scatter(space, pilot, spare, rng)
    if len(space.model.components) > 1:
        if best is not None:
            _keep_most_of(space, space.values(best[None]), values, rng)
        _let_first_stand_alone(space, pilot, values, rng)
    for name, marginal in space.prior.free.items():
        guess = values[name]
        if space.model.suffixes[name] == "pa":
            guess = marginal.low + (guess - marginal.low) % 180
        values[name] = np.where((guess > marginal.low) & (guess < marginal.high), guess, from_prior[name])
    points = np.concatenate([space.points(values), space.points(from_prior)])
    allowed = points[(space.margins(points) > 0).all(axis=1)]
    if not len(allowed):
        raise InputError(NO_ROOM)
    return allowed[:count]


def _scatter(space: Space, pilot: Values, count: int, rng: np.random.Generator) -> dict[str, Array]:
    components = space.model.components
    shares = 0.02 ** rng.random((len(components), count))
    shares /= shares.sum(axis=0)
    pilot_shear = -np.log(pilot["sersic_q"]) * np.exp(2j * np.radians(pilot["sersic_pa"]))
    values = {"sky": np.full(count, pilot["sky"])}
    for component, share in zip(components, shares, strict=True):
        spread = 1 - 0.6 * share  # a faint component could be anything; a bright one resembles the pilot
        shear = pilot_shear * share ** rng.random(count) + 0.5 * spread * (
            rng.normal(size=(count, 2)) @ [1, 1j]
        )
        r_e = pilot["sersic_r_e"] * share**0.4 * np.exp(1.2 * spread * rng.normal(size=count))
        guesses = {
            "flux": pilot["sersic_flux"] * share * np.exp(0.2 * rng.normal(size=count)),
            **{suffix: r_e / (1.0 if suffix == "r_e" else 1.678) for suffix in RADII},
            "n": 0.45 * 17 ** rng.random(count),
            "q": np.exp(-abs(shear)),
            "pa": np.degrees(np.angle(shear)) / 2,
        }
        values |= {f"{component.name}_{suffix}": guess for suffix, guess in guesses.items()}
        for name, axis in zip(component.centre, ("x0", "y0"), strict=True):
            values[name] = pilot[axis] + 0.3 * rng.normal(size=count)
    return values


def _keep_most_of(space: Space, best: Values, values: dict[str, Array], rng: np.random.Generator) -> None:
    components, count = space.model.components, len(values["sky"])
    mutated, redrawn = rng.random(count) < 0.5, rng.integers(len(components), size=count)
    values["sky"] = np.where(mutated, best["sky"], values["sky"])
    for i, component in enumerate(components):
        for name in (f"{component.name}_{suffix}" for suffix in component.suffixes):
            values[name] = np.where(mutated & (redrawn != i), best[name], values[name])


def _let_first_stand_alone(
    space: Space, pilot: Values, values: dict[str, Array], rng: np.random.Generator
) -> None:
    """Make some starts the pilot itself, with the other components too faint to see.

    If one component is enough, that mode holds most of the posterior, but few descents end in it.
    """
    first, *others = space.model.components
    chosen = rng.random(len(values["sky"])) < 0.08
    for suffix in ("flux", "r_e", "n", "q", "pa"):
        values[f"{first.name}_{suffix}"][chosen] = pilot[f"sersic_{suffix}"]
    for component in others:
        values[f"{component.name}_flux"][chosen] = 3e-4 * pilot["sersic_flux"]
        values[f"{component.name}_h"][chosen] = pilot["sersic_r_e"] * 4 ** rng.random(chosen.sum())
