"""Components, and models as lists of them. Most people want `get_model`."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from phi_core.arrays import Array
from phi_core.errors import InputError
from phi_core.models import sersic

Values = Mapping[str, Any]
"""Parameters by name: all numbers, or all arrays of one shape."""

_HALF_LIGHT_SCALE_LENGTHS = float(sersic.b_n(1.0))


@dataclass(frozen=True)
class Component(ABC):
    """Light with elliptical isophotes. Its parameters are named `{name}_{suffix}`.

    It sits at the model's `x0`, `y0` unless `own_centre` gives it `{name}_x0` and `{name}_y0`.
    `ranges` holds the limits of the uniform prior of each parameter that is of no standard kind.
    """

    name: str
    _: KW_ONLY
    own_centre: bool = False
    ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict, hash=False)

    @property
    @abstractmethod
    def suffixes(self) -> tuple[str, ...]:
        """What its parameters are called, apart from the centre."""

    @abstractmethod
    def half_light_radius(self, values: Values) -> Any:
        """Along the major axis, in pixels."""

    @abstractmethod
    def intensity(self, values: Values, r: Any) -> Array:
        """Unconvolved flux per pixel at r pixels along the major axis."""

    @abstractmethod
    def enclosed(self, values: Values, r: Any) -> Array:
        """The fraction of its flux inside the isophote whose semi-major axis is r pixels."""

    @abstractmethod
    def add_transform(self, out: Array, kx: Array, ky: Array, values: Values, unit: float) -> None:
        """Add its Fourier transform about its centre, divided by `unit`, to `out`.

        `values` holds arrays of shape (n,), the wavevectors have shape (m,) and `out` has shape (n, m).
        """

    @property
    def centre(self) -> tuple[str, str]:
        return (f"{self.name}_x0", f"{self.name}_y0") if self.own_centre else ("x0", "y0")

    def get(self, values: Values, suffix: str) -> Any:
        return values[f"{self.name}_{suffix}"]

    def ellipse(self, values: Values) -> tuple[Any, Any]:
        """The axis ratio, and the major axis's angle in degrees anticlockwise from +y."""
        return self.get(values, "q"), self.get(values, "pa")

    def elliptical_radius(self, values: Values, dx: Any, dy: Any) -> Array:
        """The semi-major axis of the isophote at an offset from the centre (Argyle et al. eqs. 3, 4)."""
        q, angle = self.ellipse(values)
        sin, cos = np.sin(np.radians(angle)), np.cos(np.radians(angle))
        return np.hypot(dy * cos - dx * sin, (dx * cos + dy * sin) / q)

    def profile(self, values: Values, x: Any, y: Any) -> Array:
        """Unconvolved flux per pixel at image positions."""
        x0, y0 = (values[name] for name in self.centre)
        return self.intensity(values, self.elliptical_radius(values, x - x0, y - y0))


@dataclass(frozen=True)
class Sersic(Component):
    """A Sérsic profile, whose index is the parameter `n` unless `index` sets it."""

    index: float | None = None

    @property
    def suffixes(self) -> tuple[str, ...]:
        return ("flux", "r_e", *(("n",) if self.index is None else ()), "q", "pa")

    def n(self, values: Values) -> Any:
        return self.get(values, "n") if self.index is None else self.index

    def half_light_radius(self, values: Values) -> Any:
        return self.get(values, "r_e")

    def intensity(self, values: Values, r: Any) -> Array:
        r_e = self.half_light_radius(values)
        scale = self.get(values, "flux") / (self.get(values, "q") * r_e**2)
        return scale * sersic.intensity(r / r_e, self.n(values))

    def enclosed(self, values: Values, r: Any) -> Array:
        return sersic.enclosed(r / self.half_light_radius(values), self.n(values))

    def add_transform(self, out: Array, kx: Array, ky: Array, values: Values, unit: float) -> None:
        shapes = np.empty((5, len(out)))
        shapes[0] = self.get(values, "flux") / unit
        shapes[1] = self.half_light_radius(values)
        shapes[2] = self.n(values)
        shapes[3], shapes[4] = self.ellipse(values)
        sersic.add_transform(out, kx, ky, shapes)


@dataclass(frozen=True)
class Exponential(Sersic):
    """A disc of scale length `h` (Argyle et al. eq. 1)."""

    index: float | None = 1.0

    @property
    def suffixes(self) -> tuple[str, ...]:
        return ("flux", "h", "q", "pa")

    def half_light_radius(self, values: Values) -> Any:
        return _HALF_LIGHT_SCALE_LENGTHS * self.get(values, "h")


@dataclass(frozen=True)
class PointSource(Component):
    """An unresolved source. It has no unconvolved surface brightness to show."""

    @property
    def suffixes(self) -> tuple[str, ...]:
        return ("flux",)

    def ellipse(self, values: Values) -> tuple[Any, Any]:
        return 1.0, 0.0

    def half_light_radius(self, values: Values) -> Any:
        return 0.0 * self.get(values, "flux")

    def intensity(self, values: Values, r: Any) -> Array:
        return np.zeros_like(r * self.get(values, "flux"))

    def enclosed(self, values: Values, r: Any) -> Array:
        return np.ones_like(r * self.get(values, "flux"))

    def add_transform(self, out: Array, kx: Array, ky: Array, values: Values, unit: float) -> None:
        out += (self.get(values, "flux") / unit).astype(np.float32)[:, None]


@dataclass(frozen=True)
class Model:
    """Components that add up, on a flat sky."""

    name: str
    components: tuple[Component, ...]

    def __post_init__(self) -> None:
        names = [component.name for component in self.components]
        if not names or len(set(names)) < len(names):
            raise InputError(f"a model needs components with distinct names, not {names}")

    @cached_property
    def by_centre(self) -> dict[tuple[str, str], list[Component]]:
        """The components, grouped by the names of their centre's coordinates."""
        groups: dict[tuple[str, str], list[Component]] = {}
        for component in self.components:
            groups.setdefault(component.centre, []).append(component)
        return groups

    @cached_property
    def suffixes(self) -> dict[str, str]:
        """Each parameter's name, in order, with the suffix that says what kind of thing it is."""
        centres = {name: name[-2:] for centre in self.by_centre for name in centre}
        shapes = {f"{part.name}_{suffix}": suffix for part in self.components for suffix in part.suffixes}
        return centres | shapes | {"sky": "sky"}

    @property
    def parameters(self) -> tuple[str, ...]:
        return tuple(self.suffixes)

    @cached_property
    def bulge_and_disc(self) -> tuple[Sersic, Exponential] | None:
        """The components of those names, to which the joint priors and ratios apply."""
        named = {component.name: component for component in self.components}
        bulge, disc = named.get("bulge"), named.get("disc")
        return (bulge, disc) if isinstance(bulge, Sersic) and isinstance(disc, Exponential) else None


MODELS = {
    model.name: model
    for model in (
        Model("sersic", (Sersic("sersic"),)),
        Model("bulge_disc", (Sersic("bulge"), Exponential("disc"))),
        Model("exponential", (Exponential("disc"),)),
        Model("de_vaucouleurs", (Sersic("bulge", index=4.0),)),
        Model("de_vaucouleurs_disc", (Sersic("bulge", index=4.0), Exponential("disc"))),
        Model("sersic_nucleus", (Sersic("sersic"), PointSource("nucleus"))),
        Model("bulge_disc_nucleus", (Sersic("bulge"), Exponential("disc"), PointSource("nucleus"))),
    )
}

ModelLike = str | Model | Sequence[Component]


def get_model(model: ModelLike) -> Model:
    """The model of that name, or one made of a list of components."""
    if isinstance(model, Model):
        return model
    if not isinstance(model, str):
        return Model("+".join(component.name for component in model), tuple(model))
    if model not in MODELS:
        raise InputError(f"unknown model {model!r}: choose from {', '.join(MODELS)}")
    return MODELS[model]


def as_batch(values: Values) -> dict[str, Array]:
    """One set of parameters as a batch of one."""
    return {name: np.array([value], dtype=float) for name, value in values.items()}


def row(batch: Values, index: int) -> dict[str, float]:
    """One set of parameters out of a batch."""
    return {name: float(column[index]) for name, column in batch.items()}
