"""The coordinates in which a fit moves, and the prior's density in them.

A point is a row of `z`, shape (n, d). Fluxes, radii and indices are logarithmic. An ellipse is the shear
(η cos 2θ, η sin 2θ) with η = -ln q, and its radius is circularised, which makes the image a smooth function of
`z` even for a round galaxy. Jacobians keep the stated prior.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from phi_core.arrays import Array
from phi_core.errors import InputError
from phi_core.inference import cuts
from phi_core.inference.pixels import Pixels
from phi_core.inference.priors import RADII, Marginal, Prior
from phi_core.models.components import Model, Values, row

_LOGARITHMIC = ("flux", "n", "q", *RADII)
_NORMALISING_DRAWS = 2**15

LogPrior = Callable[[dict[str, float]], float]


class Space:
    """Maps between points and named parameters.

    Between the two lie "plain" coordinates, shape (d, n): one for each free parameter, with no mixing.

    Attributes:
        names: the free parameters.
        widths: for each coordinate, a step that changes an image thoroughly, if the prior allows one so large.
        limits: what each of the `margins` limits.
    """

    def __init__(self, model: Model, prior: Prior, pixels: Pixels, log_prior: LogPrior | None = None) -> None:
        self.model, self.prior, self.names = model, prior, tuple(prior.free)
        self._noise, self._users_log_prior = pixels.unit, log_prior
        suffixes = np.array([model.suffixes[name] for name in self.names])
        units = {"flux": pixels.unit, "sky": pixels.unit, "pa": np.degrees(1)}
        for component in model.components:
            units |= {suffix: (high - low) / 3 for suffix, (low, high) in component.ranges.items()}
        self._log = np.flatnonzero(np.isin(suffixes, _LOGARITHMIC))
        self._unit = np.array([[units.get(suffix, 1.0)] for suffix in suffixes])
        self._origin = pixels.pedestal * (suffixes == "sky")[:, None]
        self._ellipses = self._find_ellipses()

        low, high = self._to_plain(np.array([(each.low, each.high) for each in prior.free.values()])).T
        self.widths = np.minimum(np.where(np.isin(suffixes, ("x0", "y0")), 2.0, 1.0), (high - low) / 2)
        for q, angle, _ in self._ellipses:
            self.widths[angle] = self.widths[q] = min(1.0, -low[q])
            low[angle], high[angle] = -np.inf, np.inf
            high[q] = np.inf if high[q] == 0 else high[q]
        self._limited = np.r_[np.flatnonzero(np.isfinite(low)), np.flatnonzero(np.isfinite(high))]
        self._sides = np.where(np.arange(len(self._limited)) < np.isfinite(low).sum(), 1.0, -1.0)[:, None]
        self._edges = np.r_[low[np.isfinite(low)], high[np.isfinite(high)]][:, None]
        self.limits = (*(self.names[i] for i in self._limited), *(cuts.NAMES if prior.cuts != "none" else ()))
        self._slopes = np.zeros(len(self.names))
        self._slopes[self._log] = [not prior.free[self.names[i]].log_uniform for i in self._log]

    def _find_ellipses(self) -> list[tuple[int, int, int | None]]:
        """Indices of q, angle and radius wherever q is free and the angle is free to turn."""
        index, ellipses = {name: i for i, name in enumerate(self.names)}, []
        for component in self.model.components:
            q, angle = f"{component.name}_q", self.prior.free.get(f"{component.name}_pa")
            if (
                q in index
                and angle
                and angle.distribution is None
                and np.isclose(angle.mass % 180, (0, 180)).any()
            ):
                radii = [index[name] for suffix in RADII if (name := f"{component.name}_{suffix}") in index]
                ellipses.append((index[q], index[f"{component.name}_pa"], radii[0] if radii else None))
        return ellipses

    @property
    def blocks(self) -> list[list[int]]:
        """The coordinates that the sampler's first level moves together: centres, profiles, shapes, the sky."""
        blocks: dict[tuple[str, str], list[int]] = {}
        for i, name in enumerate(self.names):
            suffix = self.model.suffixes[name]
            kind = {"x0": "centre", "y0": "centre", "q": "shape", "pa": "shape"}.get(suffix, "profile")
            blocks.setdefault((name.removesuffix(suffix), kind), []).append(i)
        return list(blocks.values())

    def _to_plain(self, table: Array) -> Array:
        plain = (table - self._origin) / self._unit
        plain[self._log] = np.log(plain[self._log])
        return plain

    def _unmix(self, z: Array) -> Array:
        plain = z.T.copy()
        for q, angle, radius in self._ellipses:
            shear = np.hypot(plain[q], plain[angle])
            plain[angle] = np.arctan2(plain[angle], plain[q]) / 2
            plain[q] = -shear
            if radius is not None:
                plain[radius] += shear / 2
        return plain

    def _name(self, plain: Array) -> dict[str, Array]:
        table = plain.copy()
        table[self._log] = np.exp(np.clip(plain[self._log], -40, 40))
        return self._complete(table * self._unit + self._origin)

    def _complete(self, table: Array) -> dict[str, Array]:
        values = dict(zip(self.names, table, strict=True))
        values |= {name: np.full(table.shape[1], value) for name, value in self.prior.fixed.items()}
        return values | {name: values[root] for name, root in self.prior.tied.items()}

    def values(self, z: Array) -> dict[str, Array]:
        """All of the model's parameters, each of shape (n,)."""
        return self._name(self._unmix(z))

    def points(self, values: Values) -> Array:
        """The inverse of `values`."""
        plain = self._to_plain(np.array([values[name] for name in self.names], dtype=float))
        for q, angle, radius in self._ellipses:
            if radius is not None:
                plain[radius] += plain[q] / 2
            plain[q], plain[angle] = (
                -plain[q] * np.cos(2 * plain[angle]),
                -plain[q] * np.sin(2 * plain[angle]),
            )
        return plain.T.copy()

    def margins(self, z: Array) -> Array:
        """Distances to the prior's limits, shape (n, len(limits)); one below zero is a limit passed."""
        plain = self._unmix(z)
        return np.concatenate([self._box_margins(plain), self._cut_margins(self._name(plain))]).T

    def _box_margins(self, plain: Array) -> Array:
        return (plain[self._limited] - self._edges) * self._sides

    def _cut_margins(self, values: Values) -> Array:
        if (joint := cuts.CUTS[self.prior.cuts]) is None or self.model.bulge_and_disc is None:
            return np.empty((0, len(values["sky"])))
        return joint.margins(*self.model.bulge_and_disc, values, self._noise)

    def log_posterior(self, z: Array, log_likelihood: Callable[[Values], Array]) -> Array:
        """ln(prior x likelihood), shape (n,). The likelihood sees only points that the prior allows."""
        plain = self._unmix(z)
        density = np.full(len(z), -np.inf)
        inside = np.flatnonzero((self._box_margins(plain) >= 0).all(axis=0))
        plain = plain[:, inside]
        values = self._name(plain)
        log_prior = self._slopes @ plain + self._log_joint(values) + self._log_constant
        for q, _, _ in self._ellipses:
            log_prior -= np.log(np.maximum(-2 * plain[q], 1e-12))
        for name, marginal in self.prior.free.items():
            if marginal.distribution is not None:
                log_prior += marginal.distribution.logpdf(values[name])
        if (allowed := log_prior > -np.inf).any():
            kept = values if allowed.all() else {name: column[allowed] for name, column in values.items()}
            density[inside[allowed]] = log_prior[allowed] + log_likelihood(kept)
        return density

    def _log_joint(self, values: Values) -> Array:
        """The factors that involve several parameters: the cuts, and the user's own function."""
        joint = np.where((self._cut_margins(values) >= 0).all(axis=0), 0.0, -np.inf)
        if self._users_log_prior:
            for i in np.flatnonzero(joint == 0):
                joint[i] = self._users_log_prior(row(values, i))
        return joint

    def draw(self, rng: np.random.Generator, count: int) -> dict[str, Array]:
        """Draws from the prior before its joint factors."""
        return self._complete(
            np.array([each.quantile(rng.random(count)) for each in self.prior.free.values()])
        )

    @cached_property
    def log_joint_mass(self) -> float:
        """ln of the share of the prior that the joint factors keep, by Monte Carlo with a fixed seed."""
        if self.prior.cuts == "none" and not self._users_log_prior:
            return 0.0
        rng, factors = np.random.default_rng(0), np.empty(0)
        while np.isfinite(factors).sum() < 500 and len(factors) < 16 * _NORMALISING_DRAWS:
            factors = np.r_[factors, self._log_joint(self.draw(rng, _NORMALISING_DRAWS))]
        if not np.isfinite(factors).any():
            raise InputError(
                "the priors leave no room: loosen them, or lift the bulge-disc limits with cuts: none"
            )
        return float(np.logaddexp.reduce(factors) - np.log(len(factors)))

    @cached_property
    def _log_constant(self) -> float:
        turning = {angle for _, angle, _ in self._ellipses}
        marginals = [
            Marginal(0, 180) if i in turning else self.prior.free[name] for i, name in enumerate(self.names)
        ]
        jacobians = [
            1.0 if each.log_uniform else unit for each, unit in zip(marginals, self._unit[:, 0], strict=True)
        ]
        return float(
            np.log(np.divide(jacobians, [each.mass for each in marginals])).sum() - self.log_joint_mass
        )
