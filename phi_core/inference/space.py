"""The prior as the search and the sampler see it: limits and a normalised density over points."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from phi_core.arrays import Array
from phi_core.compiled import kernel
from phi_core.errors import InputError
from phi_core.inference import cuts
from phi_core.inference.coordinates import Coordinates
from phi_core.inference.pixels import Pixels
from phi_core.inference.priors import Prior
from phi_core.models.components import Model, Values, row

NO_ROOM = "the priors leave no room: loosen them, or lift the joint bulge-disc limits with cuts: none"
_NORMALISING_DRAWS = 2**15

LogPrior = Callable[[dict[str, float]], float]


class Space:
    """One model's parameters on one stamp.

    Attributes:
        names: the free parameters.
        widths: for each coordinate, a step that changes an image thoroughly, or half of a narrower prior.
        limits: what each of the `margins` limits.
    """

    def __init__(self, model: Model, prior: Prior, pixels: Pixels, log_prior: LogPrior | None = None) -> None:
        self.model, self.prior, self.names = model, prior, tuple(prior.free)
        self._noise, self._users_log_prior = pixels.unit, log_prior
        self._coordinates = Coordinates(model, prior, pixels)
        marginals = prior.free.values()
        low, high = self._coordinates.plain(np.array([(each.low, each.high) for each in marginals])).T
        centres = [model.suffixes[name] in ("x0", "y0") for name in self.names]
        self.widths = np.minimum(np.where(centres, 2.0, 1.0), (high - low) / 2)
        for q, angle, _ in self._coordinates.ellipses:  # a shear has no edge at q = 1, or at any angle
            self.widths[[q, angle]] = min(1.0, -low[q])
            low[angle], high[angle], high[q] = -np.inf, np.inf, high[q] or np.inf
        self._bounds = np.array([low, high])
        finite = np.isfinite(np.r_[low, high])
        self._box = np.r_[np.eye(len(low)), -np.eye(len(low))][finite]
        self._edges = np.r_[low, -high][finite, None]
        self._joint_limits = (*(cuts.NAMES if prior.cuts != "none" else ()), *prior.limits)
        self.limits = (*np.array(self.names * 2)[finite].tolist(), *self._joint_limits)
        # In the logarithm of x, a density that is uniform in x grows as x.
        self._slopes = 1.0 * (self._coordinates.logarithmic & [not each.log_uniform for each in marginals])
        self._fixed = {name: np.array([value]) for name, value in prior.fixed.items()}
        self._distributions = {
            name: each.distribution for name, each in prior.free.items() if each.distribution
        }

    @property
    def blocks(self) -> list[list[int]]:
        """The coordinates that level one moves together: centres, profiles, shapes, the sky."""
        blocks: dict[tuple[str, str], list[int]] = {}
        for i, name in enumerate(self.names):
            suffix = self.model.suffixes[name]
            kind = {"x0": "centre", "y0": "centre", "q": "shape", "pa": "shape"}.get(suffix, "profile")
            blocks.setdefault((name.removesuffix(suffix), kind), []).append(i)
        return list(blocks.values())

    def values(self, z: Array) -> dict[str, Array]:
        """All of the model's parameters, each of shape (n,)."""
        return self._complete(self._coordinates.decode(z)[1])

    def points(self, values: Values) -> Array:
        """The inverse of `values`."""
        return self._coordinates.encode(np.array([values[name] for name in self.names], dtype=float))

    def draw(self, rng: np.random.Generator, count: int) -> dict[str, Array]:
        """Draws from the prior before its joint factors."""
        return self._complete(
            np.array([each.quantile(rng.random(count)) for each in self.prior.free.values()])
        )

    def _complete(self, table: Array) -> dict[str, Array]:
        values = dict(zip(self.names, table, strict=True))
        for name, value in self._fixed.items():
            values[name] = value.repeat(table.shape[1])
        for name, root in self.prior.tied.items():
            values[name] = values[root]
        for name, formula in self.prior.computed.items():
            values[name] = formula(values)
        return values

    def margins(self, z: Array) -> Array:
        """Distances to the prior's limits, shape (n, len(limits)); one below zero is a limit passed."""
        plain, table, _ = self._coordinates.decode(z)
        return np.concatenate([self._box @ plain - self._edges, self._joint_margins(self._complete(table))]).T

    def _joint_margins(self, values: Values) -> Array:
        margins = np.empty((0, len(values["sky"])))
        if (joint := cuts.CUTS[self.prior.cuts]) and self.model.bulge_and_disc:
            margins = joint.margins(*self.model.bulge_and_disc, values, self._noise)
        if self.prior.limits:
            margins = np.vstack([margins, *(formula(values) for formula in self.prior.limits.values())])
        return margins

    def log_posterior(self, z: Array, log_likelihood: Callable[[Values], Array]) -> Array:
        """ln(prior x likelihood), shape (n,). The likelihood sees only points that the prior allows."""
        plain, table, density = self._coordinates.decode(z)
        values = self._complete(table)
        _apply_marginals(density, plain, self._bounds, self._slopes, self._log_constant)
        for name, distribution in self._distributions.items():
            density += distribution.logpdf(values[name])
        self._apply_joint_factors(density, values)
        allowed = (density > -np.inf).nonzero()[0]
        if allowed.size == density.size:
            return density + log_likelihood(values)
        if allowed.size:
            density[allowed] += log_likelihood(self._complete(table.take(allowed, axis=1)))
        return density

    def _apply_joint_factors(self, log_density: Array, values: Values) -> None:
        """The factors that involve several parameters: the joint limits, and the user's own function."""
        if self._joint_limits:
            _forbid_passed(log_density, self._joint_margins(values))
        if self._users_log_prior:
            for i in np.flatnonzero(log_density > -np.inf):
                log_density[i] += self._users_log_prior(row(values, int(i)))

    @cached_property
    def log_joint_mass(self) -> float:
        """ln of the share of the prior that the joint factors keep, by Monte Carlo with a fixed seed."""
        if not self._joint_limits and not self._users_log_prior:
            return 0.0
        rng, factors = np.random.default_rng(0), np.empty(0)
        while np.isfinite(factors).sum() < 500 and len(factors) < 16 * _NORMALISING_DRAWS:
            factors = np.r_[factors, np.zeros(_NORMALISING_DRAWS)]
            self._apply_joint_factors(factors[-_NORMALISING_DRAWS:], self.draw(rng, _NORMALISING_DRAWS))
        if not (kept := factors[np.isfinite(factors)]).size:
            raise InputError(NO_ROOM)
        return float(np.logaddexp.reduce(kept) - np.log(len(factors)))

    @cached_property
    def _log_constant(self) -> float:
        marginals = self.prior.free.values()
        masses = np.array([each.mass for each in marginals])
        masses[self._coordinates.ellipses[:, 1]] = 180
        jacobians = np.where([each.log_uniform for each in marginals], 1, self._coordinates.units)
        return float(np.log(jacobians / masses).sum() - self.log_joint_mass)


@kernel("void(f8[::1], f8[:, ::1], f8[:, ::1], f8[::1], f8)")
def _apply_marginals(log_density: Array, plain: Array, bounds: Array, slopes: Array, constant: float) -> None:
    for i in range(plain.shape[1]):
        total = log_density[i] + constant
        for j in range(plain.shape[0]):
            total += slopes[j] * plain[j, i] if bounds[0, j] <= plain[j, i] <= bounds[1, j] else -np.inf
        log_density[i] = total


@kernel("void(f8[::1], f8[:, :])")
def _forbid_passed(log_density: Array, margins: Array) -> None:
    for j in range(margins.shape[0]):
        for i in range(margins.shape[1]):
            if not margins[j, i] >= 0:
                log_density[i] = -np.inf
