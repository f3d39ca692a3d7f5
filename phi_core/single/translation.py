"""A GALFIT or Imfit file's components, fixed values and limits, as our model and its priors."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np

from phi_core.errors import InputError
from phi_core.imaging.cutout import Box
from phi_core.models.components import Component, Model, Values
from phi_core.models.render import drawable_range
from phi_core.single import naming, sources
from phi_core.single.quantities import Quantity
from phi_core.single.sources import Parameter, Relation, Source, Sources

_LEAST = {"q": 0.05, "r_e": 0.1, "h": 0.1}  # what a lower limit of zero becomes
_WANDER = 5.0  # pixels that a centre with no limits may move, unless it is the galaxy's
_AS_GOOD_AS_TIED = 0.02  # pixels


@dataclass(frozen=True)
class Translation:
    """The model, its priors for `fit_stamp`, each source's name and parameters, and assumptions."""

    model: Model
    priors: dict[str, Any]
    names: dict[Source, str]
    quantities: dict[Source, list[Quantity]]
    notes: list[str]


def galaxy_in(found: Sources, box: Box) -> list[Source]:
    """The components of the galaxy nearest to the middle of the fitted region."""
    return naming.nearest(found.components, (box.left + box.shape[1] / 2, box.bottom + box.shape[0] / 2))


def translate(found: Sources, box: Box, zeropoint: float | None) -> Translation:
    """`box` is the stamp's place in the image, to which the file's positions refer."""
    galaxy = galaxy_in(found, box)
    relations = [_tightened(relation) for relation in found.relations]
    names = naming.component_names(found.components, galaxy)
    parts = {
        source: source.build(name, own_centre=not _concentric(source, galaxy[0], relations))
        for source, name in names.items()
    }
    shifts = {sources.X: box.left, sources.Y: box.bottom, sources.MAGNITUDE: zeropoint}
    quantities = {
        source: [
            Quantity(each, _name(each, parts.get(source)), parts.get(source), shifts.get(each.scale) or 0)
            for each in source.parameters
        ]
        for source in (*found.components, *([found.sky] if found.sky else []))
    }
    priors = _Priors([each for own in quantities.values() for each in own])
    priors.relate(relations)
    priors.bound()
    priors.keep_apart(parts)
    if not found.sky:
        priors.settings["sky"] = 0.0
    if priors.narrowed:
        priors.notes.append(f"Limits narrowed to what can be drawn: {', '.join(priors.narrowed)}.")
    model = naming.as_model(list(parts.values()), found.program.lower())
    spec = {"cuts": "none", **priors.settings} | ({"limits": priors.limits} if priors.limits else {})
    return Translation(model, spec, names, quantities, priors.notes)


def _name(parameter: Parameter, component: Component | None) -> str:
    suffix = parameter.scale.suffix
    if component is None:
        return suffix
    if suffix in ("x0", "y0"):
        return component.centre[suffix == "y0"]
    return f"{component.name}_{suffix if suffix in component.suffixes else 'flux'}"


def _tightened(relation: Relation) -> Relation:
    """People tie centres with limits a thousandth of a pixel apart, which no sampler could move within."""
    if relation.first.scale in (sources.X, sources.Y) and relation.high - relation.low <= _AS_GOOD_AS_TIED:
        middle = (relation.low + relation.high) / 2
        return relation if relation.is_ratio else replace(relation, low=middle, high=middle)
    return relation


def _is_equality(relation: Relation) -> bool:
    return relation.low == relation.high == float(relation.is_ratio)


def _concentric(source: Source, target: Source, relations: list[Relation]) -> bool:
    pairs = [{each.first, each.second} for each in relations if _is_equality(each)]

    def same(one: Parameter, other: Parameter) -> bool:
        equal = {one}
        for _ in pairs:
            equal = equal.union(*(pair for pair in pairs if pair & equal))
        return other in equal or (one.fixed and other.fixed and one.start == other.start)

    return all(map(same, source.parameters[:2], target.parameters[:2]))


class _Priors:
    """Settings by the name of our parameter, and the limits that involve several parameters."""

    def __init__(self, quantities: list[Quantity]) -> None:
        self._of = {each.parameter: each for each in quantities}
        self.settings: dict[str, Any] = {}
        self.limits: dict[str, Callable[[Values], Any]] = {}
        self.notes: list[str] = []
        self.narrowed: list[str] = []

    def relate(self, relations: list[Relation]) -> None:
        for relation in relations:
            first, second = self._of[relation.first], self._of[relation.second]
            if first.name == second.name:
                continue
            if relation.low < relation.high:
                self._limit(relation.label, partial(_compare, first, second, relation.is_ratio), relation)
                self.notes.append(_in_words(relation, first, second))
            elif second.name in self.settings or (second.parameter.fixed and not first.parameter.fixed):
                inverse = 1 / relation.low if relation.is_ratio else -relation.low
                self._tie(first, second, replace(relation, low=inverse, high=inverse))
            else:
                self._tie(second, first, relation)

    def _tie(self, follower: Quantity, leader: Quantity, relation: Relation) -> None:
        if follower.name in self.settings:
            raise InputError(f"the constraint '{relation.label}' ties {follower.name} twice: join the lines")
        if _is_equality(relation) and follower.parameter.scale == leader.parameter.scale:
            self.settings[follower.name] = leader.name
        else:
            self.settings[follower.name] = partial(_follow, follower, leader, relation)

    def bound(self) -> None:
        """Fix or limit each parameter. Several of the file's may be one of ours, if they are tied."""
        tied = set(self.settings)
        for name in dict.fromkeys(each.name for each in self._of.values()):
            own = [each for each in self._of.values() if each.name == name]
            low, high = max(each.parameter.low for each in own), min(each.parameter.high for each in own)
            quantity = next((each for each in own if each.parameter.fixed), own[0])
            if name not in tied and (quantity.parameter.fixed or low == high):
                value = quantity.parameter.start if quantity.parameter.fixed else low
                fixed = partial(quantity.ours, value)
                self.settings[name] = fixed if quantity.is_intensity else float(fixed({}))
            elif np.isfinite(low) and (name in tied or quantity.is_intensity):
                self._limit(name if name in tied else _intensity_name(quantity), quantity.theirs, (low, high))
            elif np.isfinite(low):
                self._box(quantity, low, high)
            elif name not in tied and name.endswith(("_x0", "_y0")):
                self._box(quantity, quantity.parameter.start - _WANDER, quantity.parameter.start + _WANDER)

    def _limit(self, label: str, measure: Callable[[Values], Any], bounds: Any) -> None:
        low, high = bounds if isinstance(bounds, tuple) else (bounds.low, bounds.high)
        self.limits[label] = partial(_margin, measure, low, high)

    def _box(self, quantity: Quantity, low: float, high: float) -> None:
        name, suffix = quantity.name, quantity.parameter.scale.suffix
        if low > high:
            raise InputError(f"the limits on {name} exclude one another")
        if suffix == "pa" and high - low >= 180:
            return
        asked = sorted(float(quantity.ours(limit, {})) for limit in (low, high))
        least, most = drawable_range(suffix)
        floor = _LEAST.get(suffix, least) if asked[0] < least else asked[0]
        floor = 1e-6 * asked[1] if suffix == "flux" and floor <= 0 else floor
        self.settings[name] = kept = [floor, min(asked[1], most)]
        if kept != asked:
            self.narrowed.append(f"{name} {kept[0]:g} to {kept[1]:g}")

    def keep_apart(self, parts: dict[Source, Component]) -> None:
        """Like components of one galaxy could swap roles between draws, which only their starts prevent."""
        for one, other in combinations(parts, 2):
            if one.function != other.function or not naming.together(one, other):
                continue
            sizes = [
                each for each in (*one.parameters, *other.parameters) if each.scale.suffix in ("r_e", "h")
            ]
            held = any(each.fixed for each in (*one.parameters[2:], *other.parameters[2:]))
            if sizes and not held and sizes[0].start != sizes[1].start:
                small, large = (self._of[each] for each in sorted(sizes, key=lambda each: each.start))
                self.limits[f"{small.name}_order"] = partial(_log_ratio, small.name, large.name)
                self.notes.append(f"{small.name} stays below {large.name}, as it starts.")


def _intensity_name(quantity: Quantity) -> str:
    return quantity.name.removesuffix("flux") + quantity.parameter.scale.suffix


def _compare(first: Quantity, second: Quantity, is_ratio: bool, values: Values) -> Any:
    one, other = first.theirs(values), second.theirs(values)
    return other / one if is_ratio else other - one


def _follow(follower: Quantity, leader: Quantity, relation: Relation, values: Values) -> Any:
    lead = leader.theirs(values)
    return follower.ours(lead * relation.low if relation.is_ratio else lead + relation.low, values)


def _margin(measure: Callable[[Values], Any], low: float, high: float, values: Values) -> Any:
    """The distance to the nearer limit: logarithmic if they are for a positive quantity."""
    value = measure(values)
    if low < 0:
        return np.minimum(value - low, high - value) / (high - low)
    value = np.maximum(value, 1e-300)
    return np.minimum(np.log(high / value), np.log(value / low) if low else np.inf)


def _log_ratio(small: str, large: str, values: Values) -> Any:
    return np.log(values[large] / values[small])


def _in_words(relation: Relation, first: Quantity, second: Quantity) -> str:
    one, other = (
        f"{each.component.name if each.component else ''} {each.parameter.label}" for each in (first, second)
    )
    operator = "/" if relation.is_ratio else "-"
    return (
        f"'{relation.label}' keeps {other} {operator} {one} between {relation.low:g} and {relation.high:g}."
    )
