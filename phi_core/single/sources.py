"""The components of a GALFIT or Imfit file, in that program's terms, and how those map to ours."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from phi_core.errors import InputError


@dataclass(frozen=True)
class Scale:
    """How one kind of parameter is written in another program: ours = slope × theirs + offset."""

    suffix: str
    slope: float = 1.0
    offset: float = 0.0


X, Y = Scale("x0", offset=-1), Scale("y0", offset=-1)
N, Q, PA, R_E, H, SKY = (Scale(suffix) for suffix in ("n", "q", "pa", "r_e", "h", "sky"))
FLUX = Scale("flux")
# These stand for the flux too, but not linearly.
MAGNITUDE, CENTRAL_INTENSITY, EFFECTIVE_INTENSITY = Scale("mag"), Scale("i_0"), Scale("i_e")


@dataclass(eq=False)
class Parameter:
    """One number as the file gives it. Components that share a centre share these objects."""

    label: str
    scale: Scale
    start: float
    fixed: bool
    low: float = -np.inf
    high: float = np.inf


@dataclass(frozen=True, eq=False)
class Source:
    """A component. `build(name, own_centre=)` makes ours; `parameters` begins with x and y."""

    number: int
    function: str
    build: Any
    parameters: list[Parameter]

    def __str__(self) -> str:
        return f"component {self.number} ({self.function})"

    @property
    def position(self) -> tuple[float, float]:
        """Where it starts, in the image's zero-based pixels."""
        x, y = self.parameters[:2]
        return x.start - 1, y.start - 1


@dataclass(frozen=True)
class Relation:
    """`second` less `first`, or over it, lies between `low` and `high`; if those are equal, it is a tie."""

    label: str
    first: Parameter
    second: Parameter
    is_ratio: bool
    low: float
    high: float


@dataclass(frozen=True)
class Sources:
    """Everything that a file says about its model. With no `sky`, the sky is zero."""

    program: str
    components: list[Source]
    sky: Source | None
    relations: list[Relation] = field(default_factory=list)


@dataclass(frozen=True)
class Line:
    """A line of a text file, without its comment."""

    path: Path
    number: int
    text: str

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.path}, line {self.number}: {problem}")

    def numbers(self, words: list[str], count: int) -> list[float]:
        """The first `count` words."""
        try:
            values = [float(word) for word in words[:count]]
        except ValueError:
            values = []
        if len(values) < count or not np.isfinite(values).all():
            raise self.error(f"expected {count} number{'s' * (count > 1)} in {self.text!r}")
        return values


def read_lines(path: Path, role: str) -> Iterator[Line]:
    """The lines that hold more than a comment. Comments may be in any encoding."""
    if not path.is_file():
        raise InputError(f"the {role} {path} does not exist")
    with path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
        for number, line in enumerate(file, 1):
            if text := line.partition("#")[0].strip():
                yield Line(path, number, text)


def supported(name: str, known: Mapping[str, Any], what: str, line: Line) -> Any:
    if name not in known:
        raise line.error(f"the {what} {name!r} is not supported; these are: {', '.join(known)}")
    return known[name]
