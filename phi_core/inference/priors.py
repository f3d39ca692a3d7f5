"""What users may say about priors, and the proper prior that it means for one model on one stamp."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from phi_core.arrays import Array
from phi_core.errors import InputError
from phi_core.inference.cuts import CUTS
from phi_core.inference.pixels import Pixels
from phi_core.models.components import MODELS, Model, Values
from phi_core.models.render import check_range, drawable_range

PriorSpec = str | Mapping[str, Any]
"""A preset's name, or a mapping from parameters to a number (fixed), a pair (bounds), a name (tied), a
distribution or a `Formula`. It may also hold "preset", "cuts", and "limits", which names
formulae that must stay positive.
"""

Formula = Callable[[Values], Array]
"""A function of a batch of parameters."""

RADII = ("r_e", "h", "r_s")
_LOG_UNIFORM = ("flux", *RADII)
_PRESETS = {"default": ("relaxed", 0.05), "paper": ("paper", 0.2)}  # cuts, least axis ratio
_TAIL = 1e-9


@dataclass(frozen=True)
class Marginal:
    """One free parameter's prior: uniform, log-uniform, or a SciPy distribution, between limits."""

    low: float
    high: float
    log_uniform: bool = False
    distribution: Any = None

    def quantile(self, p: Array) -> Array:
        if self.distribution is not None:
            return np.asarray(self.distribution.ppf(self.distribution.cdf(self.low) + p * self.mass))
        if self.log_uniform:
            return self.low * (self.high / self.low) ** p
        return self.low + p * (self.high - self.low)

    @property
    def mass(self) -> float:
        """What its unnormalised density (1, 1/x or the distribution's) integrates to."""
        if self.distribution is not None:
            return float(self.distribution.cdf(self.high) - self.distribution.cdf(self.low))
        return float(np.log(self.high / self.low)) if self.log_uniform else self.high - self.low

    @property
    def is_any_angle(self) -> bool:
        """Whether, as an angle's prior, it is uniform over whole half turns."""
        return self.distribution is None and abs(self.mass / 180 - max(round(self.mass / 180), 1)) < 1e-9

    def describe(self) -> dict[str, Any]:
        limits = {"low": self.low, "high": self.high}
        if self.distribution is None:
            return {"density": "log-uniform" if self.log_uniform else "uniform"} | limits
        arguments = [
            *map(str, self.distribution.args),
            *(f"{k}={v}" for k, v in self.distribution.kwds.items()),
        ]
        return {"density": f"{self.distribution.dist.name}({', '.join(arguments)})"} | limits


@dataclass(frozen=True)
class Prior:
    """Every parameter of a model, as free, fixed, tied or computed from those, and the joint limits."""

    free: dict[str, Marginal]
    fixed: dict[str, float]
    tied: dict[str, str]
    computed: dict[str, Formula]
    cuts: str
    limits: dict[str, Formula]

    def describe(self) -> dict[str, Any]:
        free = {name: marginal.describe() for name, marginal in self.free.items()}
        formulae = {"computed": list(self.computed), "limits": list(self.limits)}
        return {"free": free, "fixed": self.fixed, "tied": self.tied, "cuts": self.cuts} | formulae


@dataclass(frozen=True)
class Choices:
    """A checked `PriorSpec`."""

    preset: str
    cuts: str
    limits: dict[str, Formula]
    settings: dict[str, float | str | Marginal | Formula]


def check_priors(spec: PriorSpec, model: Model | None = None) -> Choices:
    """Check a specification. It may name parameters of any built-in model, so that one serves several."""
    if not isinstance(spec, str | Mapping):
        raise InputError(f"priors must be a preset's name or a mapping, not {spec!r}")
    given: dict[str, Any] = {"preset": spec} if isinstance(spec, str) else dict(spec)
    preset = _one_of("prior preset", given.pop("preset", "default"), _PRESETS)
    cuts = _one_of("set of cuts", given.pop("cuts", _PRESETS[preset][0]), CUTS)
    limits = given.pop("limits", {})
    if not isinstance(limits, Mapping) or not all(map(callable, limits.values())):
        raise InputError(
            "limits in the priors must map names to functions; bound one parameter with [low, high]"
        )
    suffixes = {
        name: suffix
        for known in (*MODELS.values(), model)
        if known
        for name, suffix in known.suffixes.items()
    }
    settings = {
        _one_of("parameter in the priors", name, suffixes): _setting(name, suffixes, value)
        for name, value in given.items()
    }
    return Choices(preset, cuts, dict(limits), settings)


def _one_of(what: str, name: Any, known: Mapping[str, Any]) -> str:
    if not isinstance(name, str) or name not in known:
        raise InputError(f"unknown {what}, {name!r}: choose from {', '.join(known)}")
    return name


def _setting(name: str, suffixes: Mapping[str, str], value: Any) -> float | str | Marginal | Formula:
    suffix = suffixes[name]
    if isinstance(value, str):
        return _one_of(f"parameter to tie {name} to", value, suffixes)
    if isinstance(value, Real):
        return _allowed(name, suffix, value)
    if isinstance(value, Mapping):
        value = _distribution(name, dict(value))
    if hasattr(value, "logpdf") and hasattr(value, "dist"):
        lowest, highest = drawable_range(suffix)
        lowest = 1e-6 * abs(value.ppf(0.99)) if suffix == "flux" else lowest
        low, high = float(max(value.ppf(_TAIL), lowest)), float(min(value.ppf(1 - _TAIL), highest))
        if not low < high:
            raise InputError(f"the distribution for {name} is invalid, or lies outside what {name} can be")
        return Marginal(low, high, distribution=value)
    if callable(value) and not hasattr(value, "rvs"):
        return value
    if not isinstance(value, list | tuple | np.ndarray) or len(value) != 2:
        raise InputError(f"the prior for {name} must be a number, [low, high], a name or a distribution")
    low, high = (_allowed(name, suffix, limit) for limit in value)
    if not low < high:
        raise InputError(f"the lower limit of {name} must be below the upper, not [{low:g}, {high:g}]")
    return Marginal(low, high, suffix in _LOG_UNIFORM)


def _allowed(name: str, suffix: str, value: Any) -> float:
    try:
        number = float(value)
    except (TypeError, ValueError):
        raise InputError(f"the limits of {name} must be numbers, not {value!r}") from None
    check_range(name, suffix, number)
    if suffix == "flux" and number <= 0:
        raise InputError(f"{name} must be positive, not {number:g}")
    return number


def _distribution(name: str, arguments: dict[str, Any]) -> Any:
    import scipy.stats  # half a second, which most fits need not pay

    family = getattr(scipy.stats, str(arguments.pop("distribution", None)), None)
    if not isinstance(family, scipy.stats.rv_continuous):
        raise InputError(f"the prior for {name} needs `distribution`: a continuous one's name in scipy.stats")
    try:
        return family(**{key: float(value) for key, value in arguments.items()})
    except (TypeError, ValueError) as error:
        raise InputError(f"the distribution for {name} has wrong arguments: {error}") from error


def build_prior(
    model: Model, choices: Choices, pixels: Pixels, centre: Mapping[str, Marginal], angle: float
) -> Prior:
    """Fill in what the user left open.

    Args:
        centre: the priors of "x0" and "y0".
        angle: the middle of the half turn that position angles span, in degrees.
    """
    spread = 10 + 2 * np.ptp(np.percentile(pixels.data[pixels.weight > 0], [5, 95]))
    sky = pixels.pedestal + pixels.unit * float(spread) * np.array([-1, 1])
    defaults = {
        **centre,
        **dict.fromkeys(RADII, Marginal(0.1, float(max(pixels.data.shape)), log_uniform=True)),
        "flux": Marginal(pixels.unit, 1e6 * pixels.unit * pixels.data.size, log_uniform=True),
        "n": Marginal(0.4, 8.0),
        "q": Marginal(_PRESETS[choices.preset][1], 1.0),
        "pa": Marginal(angle - 90, angle + 90),
        "sky": Marginal(*sky.tolist()),
    }
    for component in model.components:
        defaults |= {suffix: Marginal(*limits) for suffix, limits in component.ranges.items()}
    settings = {name: choices.settings.get(name, defaults[suffix]) for name, suffix in model.suffixes.items()}
    roots = {name: _root(name, settings, model) for name in settings}
    free = {name: setting for name, setting in settings.items() if isinstance(setting, Marginal)}
    if not free:
        raise InputError("every parameter is fixed, so there is nothing to fit")
    fixed = {name: value for name, root in roots.items() if isinstance(value := settings[root], float)}
    tied = {name: root for name, root in roots.items() if root != name and root in free}
    computed = {name: formula for name, root in roots.items() if callable(formula := settings[root])}
    return Prior(
        free, fixed, tied, computed, choices.cuts if model.bulge_and_disc else "none", choices.limits
    )


def _root(name: str, settings: Mapping[str, Any], model: Model) -> str:
    """The parameter at the end of a chain of ties."""
    root = name
    for _ in settings:
        if root not in settings:
            raise InputError(f"{name} is tied to {root}, which the model {model.name} does not have")
        if not isinstance(settings[root], str):
            kinds = {model.suffixes[name], model.suffixes[root]}
            if len(kinds) > 1 and not kinds <= set(RADII):
                raise InputError(f"{name} cannot be tied to {root}, which is another kind of quantity")
            return root
        root = settings[root]
    raise InputError(f"{name} is tied in a circle")
