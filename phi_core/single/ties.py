"""Groups of parameters that a constraints file joins, so that one of them sets the rest."""

from typing import NamedTuple

from phi_core.single import sources
from phi_core.single.sources import Parameter, Relation

_AS_GOOD_AS_TIED = 0.02  # pixels


class Tie(NamedTuple):
    """A parameter is `slope` × `leader` + `offset`."""

    leader: Parameter
    slope: float = 1.0
    offset: float = 0.0


def is_tie(relation: Relation) -> bool:
    """People also tie centres with limits a thousandth of a pixel apart, too close to sample between."""
    is_shift = relation.first.scale in (sources.X, sources.Y) and not relation.is_ratio
    return relation.high - relation.low <= _AS_GOOD_AS_TIED * is_shift


def find_ties(parameters: list[Parameter], relations: list[Relation]) -> dict[Parameter, Tie]:
    """Each parameter's tie. A group's leader is a fixed member, or else its first, and is tied to itself."""
    ties: dict[Parameter, Tie] = {}
    for leader in sorted(parameters, key=lambda each: not each.fixed):
        ties.setdefault(leader, Tie(leader))
        while reached := [
            each for each in relations if is_tie(each) and (each.first in ties) != (each.second in ties)
        ]:
            relation = reached[0]
            value = (relation.low + relation.high) / 2
            slope, offset = (value, 0.0) if relation.is_ratio else (1.0, value)
            if known := ties.get(relation.first):
                ties[relation.second] = Tie(leader, slope * known.slope, slope * known.offset + offset)
            else:
                known = ties[relation.second]
                ties[relation.first] = Tie(leader, known.slope / slope, (known.offset - offset) / slope)
    return ties
