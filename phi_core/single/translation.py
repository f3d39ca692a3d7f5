"""A GALFIT or Imfit file's components, fixed values and limits, as our model and its priors."""

from collections.abc import Callable
from dataclasses import dataclass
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
from phi_core.single.ties import Tie, find_ties, is_tie

_LEAST = {"q": 0.05, "r_e": 0.1, "h": 0.1}  # what a lower limit of zero becomes
_WANDER = 5.0  # pixels that a centre with no limits may move, unless it is the galaxy's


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
    everything = [*found.components, *([found.sky] if found.sky else [])]
    ties = find_ties([each for source in galaxy + everything for each in source.parameters], found.relations)
    names = naming.component_names(found.components, galaxy)
    parts = {
        source: source.build(name, own_centre=not _concentric(source, galaxy[0], ties))
        for source, name in names.items()
    }
    shifts = {sources.X: box.left, sources.Y: box.bottom, sources.MAGNITUDE: zeropoint}
    quantities = {
        source: [
            Quantity(each, _name(each, parts.get(source)), parts.get(source), shifts.get(each.scale) or 0)
            for each in source.parameters
        ]
        for source in everything
    }
    priors = _Priors([each for own in quantities.values() for each in own])
    priors.tie(ties)
    priors.relate([relation for relation in found.relations if not is_tie(relation)])
    priors.bound()
    priors.keep_apart(parts)
    model = naming.as_model(list(parts.values()), found.program.lower())
    spec: dict[str, Any] = {"cuts": "none"} if found.sky else {"cuts": "none", "sky": 0.0}
    spec |= priors.settings | ({"limits": priors.limits} if priors.limits else {})
    if priors.narrowed:
        priors.notes.append(f"Limits narrowed to what can be drawn: {', '.join(priors.narrowed)}.")
    counted = model.bulge_and_disc or ()
    if apart := [
        parts[each].name for each in galaxy if parts[each].own_centre and parts[each] not in counted
    ]:
        priors.notes.append(
            f"Totals leave out {', '.join(apart)}, for want of a centre tied to the galaxy's."
        )
    return Translation(model, spec, names, quantities, priors.notes)


def _name(parameter: Parameter, component: Component | None) -> str:
    suffix = parameter.scale.suffix
    if component is None:
        return suffix
    if suffix in ("x0", "y0"):
        return component.centre[suffix == "y0"]
    return f"{component.name}_{suffix if suffix in component.suffixes else 'flux'}"


def _concentric(source: Source, target: Source, ties: dict[Parameter, Tie]) -> bool:
    return all(
        ties[one] == ties[other] or (one.fixed and other.fixed and one.start == other.start)
        for one, other in zip(source.parameters[:2], target.parameters[:2], strict=True)
    )


class _Priors:
    """Settings by the name of our parameter, and the limits that involve several parameters."""

    def __init__(self, quantities: list[Quantity]) -> None:
        self._of = {each.parameter: each for each in quantities}
        self.settings: dict[str, Any] = {}
        self.limits: dict[str, Callable[[Values], Any]] = {}
        self.notes: list[str] = []
        self.narrowed: list[str] = []

    def tie(self, ties: dict[Parameter, Tie]) -> None:
        for parameter, tie in ties.items():
            follower, leader = self._of[parameter], self._of[tie.leader]
            if follower.name != leader.name:
                alike = tie == Tie(tie.leader) and parameter.scale == tie.leader.scale
                self.settings[follower.name] = (
                    leader.name if alike else partial(_follow, follower, leader, tie)
                )

    def relate(self, relations: list[Relation]) -> None:
        for relation in relations:
            first, second = self._of[relation.first], self._of[relation.second]
            measure = partial(_compare, first, second, relation.is_ratio)
            self.limits[relation.label] = partial(_margin, measure, relation.low, relation.high)
            self.notes.append(_in_words(relation, first, second))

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
                label = name if name in tied else name.removesuffix("flux") + quantity.parameter.scale.suffix
                self.limits[label] = partial(_margin, quantity.theirs, low, high)
            elif np.isfinite(low):
                self._box(quantity, low, high)
            elif name not in tied and name.endswith(("_x0", "_y0")):
                self._box(quantity, quantity.parameter.start - _WANDER, quantity.parameter.start + _WANDER)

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


def _compare(first: Quantity, second: Quantity, is_ratio: bool, values: Values) -> Any:
    one, other = first.theirs(values), second.theirs(values)
    return other / one if is_ratio else other - one


def _follow(follower: Quantity, leader: Quantity, tie: Tie, values: Values) -> Any:
    return follower.ours(tie.slope * leader.theirs(values) + tie.offset, values)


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
