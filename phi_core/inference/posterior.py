"""Sample on a compressed likelihood, check the draws against the exact one, and repair what fails the check."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from phi_core.arrays import Array
from phi_core.errors import InputError
from phi_core.inference.adaptation import Trace
from phi_core.inference.compression import CompressedLikelihood, Snapshots
from phi_core.inference.likelihood import Bins, ExactLikelihood
from phi_core.inference.sampler import Chains, Monitor, Sampler
from phi_core.inference.search import Search, descend
from phi_core.inference.space import Space
from phi_core.inference.walkers import LogProb
from phi_core.models.components import Values

BatchedLikelihood = Callable[[Values], Array]

_GOOD_SCATTER = 0.12
_WORST_SCATTER = 0.3
_CHECKED_DRAWS = 24
_REBUILDS = 4


@dataclass(frozen=True)
class Posterior:
    """Attributes:
    best: the point of greatest likelihood, shape (1, d).
    compression_error: the scatter over the draws of the exact ln L less the one sampled.
    """

    chains: Chains
    trace: Trace
    best: Array
    max_log_likelihood: float
    compression_error: float


def log_prob(space: Space, likelihood: CompressedLikelihood | ExactLikelihood, log_norm: float) -> LogProb:
    return lambda z: space.log_posterior(z, lambda values: log_norm - likelihood.chi2(values) / 2)


def sample_compressed(
    space: Space, exact: ExactLikelihood, found: Search, monitor: Monitor, rng: np.random.Generator
) -> Posterior:
    log_norm, size = exact.pixels.log_norm, len(space.names)
    sampler = _start_sampler(space, found, log_prob(space, found.likelihood, log_norm), rng)
    snapshots, draws = _snapshots_of_modes(space, exact, found), sampler.walkers.points
    for _ in range(_REBUILDS):
        snapshots.add(space.values(_spread(draws[: 16 + 7 * size], space, rng)))
        compressed = snapshots.compress()
        sampler.retarget(log_prob(space, compressed, log_norm))
        chains = sampler.sample(monitor)
        draws = rng.permutation(chains.points.reshape(-1, size))
        checked = space.values(draws[:_CHECKED_DRAWS])
        errors = (compressed.chi2(checked) - exact.chi2(checked)) / 2
        if errors.std() < _GOOD_SCATTER:
            break
    if errors.std() > _WORST_SCATTER:
        sampler.retarget(log_prob(space, exact, log_norm))
        return _with_simplex_best(
            space,
            sampler,
            sampler.sample(monitor, attempts=1),
            lambda values: log_norm - exact.chi2(values) / 2,
        )
    starts = np.concatenate(
        [found.modes.points, chains.points.reshape(-1, size)[np.argsort(-chains.log_prob.ravel())[:40:10]]]
    )
    minima = descend(space, compressed, starts, tolerance=0.005)
    finalists = np.concatenate([minima.points[minima.costs.argsort()[:3]], found.modes.points[:1]])
    chi2 = exact.chi2(space.values(finalists))
    chains = replace(chains, log_evidence=chains.log_evidence + float(errors.mean()))
    return Posterior(
        chains, sampler.trace, finalists[[chi2.argmin()]], log_norm - chi2.min() / 2, float(errors.std())
    )


def sample_exactly(
    space: Space, found: Search, log_likelihood: BatchedLikelihood, monitor: Monitor, rng: np.random.Generator
) -> Posterior:
    """Sample any likelihood, starting from the modes of the Gaussian one."""
    sampler = _start_sampler(space, found, lambda z: space.log_posterior(z, log_likelihood), rng)
    return _with_simplex_best(space, sampler, sampler.sample(monitor, attempts=2), log_likelihood)


def _start_sampler(space: Space, found: Search, density: LogProb, rng: np.random.Generator) -> Sampler:
    if not (allowed := density(found.modes.points) > -np.inf).any():
        raise InputError(
            "log_prior or log_likelihood is -inf or NaN wherever the image is fitted best; "
            "put hard limits in `priors`, where the search can see them"
        )
    modes = found.modes.take(allowed)
    return Sampler(density, modes.points, np.linalg.inv(modes.precisions), space.blocks, rng)


def _snapshots_of_modes(space: Space, exact: ExactLikelihood, found: Search) -> Snapshots:
    anchor = space.values(found.modes.points[:1])
    x, y = (anchor[name][0] for name in space.model.components[0].centre)
    snapshots = Snapshots(exact, Bins(exact.pixels, (x, y), core=32), anchor, exact_slope=True)
    snapshots.add(space.values(found.modes.points))
    return snapshots


def _spread(draws: Array, space: Space, rng: np.random.Generator) -> Array:
    """Draws pushed away from their neighbours, so that the compression also holds in the posterior's tails."""
    scaled = (draws - draws.mean(axis=0)) / np.maximum(draws.std(axis=0), 1e-12)
    distances = ((scaled - scaled[:, None]) ** 2).sum(axis=2)
    neighbours = draws[distances.argsort(axis=1)[np.arange(len(draws)), rng.integers(1, 8, len(draws))]]
    pushed = draws + rng.uniform(0, 2, (len(draws), 1)) * (draws - neighbours)
    return np.where((space.margins(pushed) > -0.2).all(axis=1, keepdims=True), pushed, draws)


def _with_simplex_best(
    space: Space, sampler: Sampler, chains: Chains, log_likelihood: BatchedLikelihood
) -> Posterior:
    """Complete a run on an uncompressed likelihood with its maximum, found from the best draw."""
    from scipy.optimize import minimize  # slow to import, and seldom needed

    points = chains.points.reshape(-1, len(space.names))
    start, root = points[chains.log_prob.argmax()], np.linalg.cholesky(np.atleast_2d(np.cov(points.T)))

    def cost(whitened: Array) -> float:
        z = (start + root @ whitened)[None]
        return -log_likelihood(space.values(z))[0] if (space.margins(z) >= 0).all() else np.inf

    options = {"initial_simplex": np.eye(len(start) + 1, len(start)), "fatol": 0.003, "xatol": 0.1}
    best = minimize(cost, 0 * start, method="Nelder-Mead", options=options)
    return Posterior(chains, sampler.trace, (start + root @ best.x)[None], -best.fun, 0.0)
