"""Which of our components stands for each of a GALFIT or Imfit file's, and what it is called."""

import math

from phi_core.models.components import MODELS, Component, Exponential, Model, PointSource
from phi_core.single.sources import Source

_SAME_GALAXY = 3.0  # pixels between starting positions


def nearest(components: list[Source], point: tuple[float, float]) -> list[Source]:
    """The components of the galaxy that lies nearest to a point; the others are its neighbours."""
    target = min(components, key=lambda source: math.dist(source.position, point))
    return [source for source in components if together(source, target)]


def together(first: Source, second: Source) -> bool:
    return math.dist(first.position, second.position) <= _SAME_GALAXY


def component_names(components: list[Source], galaxy: list[Source]) -> dict[Source, str]:
    """The galaxy's components take the built-in models' names where those fit. The rest are numbered."""
    kinds = {source: _kind(source.build("any")) for source in components}
    extended = sorted(kinds[source] for source in galaxy if kinds[source] != "nucleus")
    if extended == ["disc", "sersic"]:
        kinds |= {source: "bulge" for source in galaxy if kinds[source] == "sersic"}
    own = [kinds[source] for source in galaxy]
    return {
        source: kind
        if source in galaxy and own.count(kind) == 1
        else f"{source.function.lower()}{source.number}"
        for source, kind in kinds.items()
    }


def _kind(component: Component) -> str:
    return {PointSource: "nucleus", Exponential: "disc"}.get(type(component), "sersic")


def as_model(components: list[Component], name: str) -> Model:
    """The built-in model with these components, whose results need nothing else to be read, or a new one."""
    same = (model for model in MODELS.values() if set(model.components) == set(components))
    return next(same, None) or Model(name, tuple(components))
