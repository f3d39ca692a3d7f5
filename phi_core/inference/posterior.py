"""Sample on a compressed likelihood, check the draws against the exact one, and repair what fails the check."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from phi_core.arrays import Array
from phi_core.inference.adaptation import Trace
from phi_core.inference.compression import CompressedLikelihood, Snapshots
from phi_core.inference.likelihood import Bins, ExactLikelihood
from phi_core.inference.sampler import Chains, Monitor, Sampler
from phi_core.inference.search import Search, descend
from phi_core.inference.space import Space
from phi_core.inference.walkers import LogProb
from phi_core.models.components import Values

GOOD_SCATTER = 0.12
WORST_SCATTER = 0.3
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


def start_sampler(space: Space, found: Search, density: LogProb, rng: np.random.Generator) -> Sampler:
    return Sampler(density, found.modes.points, np.linalg.inv(found.modes.precisions), space.blocks, rng)


def sample_compressed(
    space: Space, exact: ExactLikelihood, found: Search, monitor: Monitor, rng: np.random.Generator
) -> Posterior:
    log_norm = exact.pixels.log_norm
    sampler = start_sampler(space, found, log_prob(space, found.likelihood, log_norm), rng)
    anchor = space.values(found.modes.points[:1])
    centre = (anchor[name][0] for name in space.model.components[0].centre)
    snapshots = Snapshots(
        exact, Bins(exact.pixels, (next(centre), next(centre)), 32), anchor, exact_slope=True
    )
    snapshots.add(space.values(found.modes.points))
    draws = sampler.walkers.points[: 8 * len(space.names)]
    for _ in range(_REBUILDS):
        snapshots.add(space.values(_spread(draws, space, rng)))
        compressed = snapshots.compress()
        sampler.retarget(log_prob(space, compressed, log_norm))
        chains = sampler.sample(monitor)
        draws = rng.permutation(chains.points.reshape(-1, len(space.names)))
        checked = space.values(draws[:_CHECKED_DRAWS])
        errors = (compressed.chi2(checked) - exact.chi2(checked)) / 2
        if DEBUG:
            print("check", len(snapshots), errors.mean().round(2), errors.std().round(3))
        if errors.std() < GOOD_SCATTER:
            break
        draws = draws[: 8 * len(space.names)]
    scatter, offset = float(errors.std()), float(errors.mean())
    if scatter > WORST_SCATTER:
        sampler.retarget(log_prob(space, exact, log_norm))
        chains, scatter, offset = sampler.level_three(monitor, effort=1), 0.0, 0.0
    points = chains.points.reshape(-1, len(space.names))
    starts = np.concatenate([found.modes.points, points[np.argsort(-chains.log_prob.ravel())[:40:10]]])
    candidates = descend(space, compressed, starts, tolerance=0.005)
    finalists = np.concatenate([candidates.points[candidates.costs.argsort()[:3]], found.modes.points[:1]])
    chi2 = exact.chi2(space.values(finalists))
    chains = replace(chains, log_evidence=chains.log_evidence + offset)
    return Posterior(chains, sampler.trace, finalists[[chi2.argmin()]], log_norm - chi2.min() / 2, scatter)


def _spread(draws: Array, space: Space, rng: np.random.Generator) -> Array:
    """Draws pushed outwards, so that the compression also holds in the posterior's tails."""
    scaled = (draws - draws.mean(axis=0)) / np.maximum(draws.std(axis=0), 1e-12)
    distances = ((scaled - scaled[:, None]) ** 2).sum(axis=2)
    neighbours = draws[distances.argsort(axis=1)[np.arange(len(draws)), rng.integers(1, 8, len(draws))]]
    pushed = draws + rng.uniform(0, 1, (len(draws), 1)) * (draws - neighbours)
    return np.where((space.margins(pushed) > -0.2).all(axis=1, keepdims=True), pushed, draws)


DEBUG = False


def sample_exactly(
    space: Space,
    found: Search,
    log_likelihood: Callable[[Values], Array],
    monitor: Monitor,
    rng: np.random.Generator,
) -> Posterior:
    """Sample any likelihood, starting from the modes of the Gaussian one."""
    sampler = start_sampler(space, found, lambda z: space.log_posterior(z, log_likelihood), rng)
    chains = sampler.sample(monitor, attempts=2)
    points = chains.points.reshape(-1, len(space.names))
    start, root = points[chains.log_prob.argmax()], np.linalg.cholesky(np.atleast_2d(np.cov(points.T)))

    def cost(whitened: Array) -> float:
        z = (start + root @ whitened)[None]
        return -log_likelihood(space.values(z))[0] if (space.margins(z) >= 0).all() else np.inf

    from scipy.optimize import minimize

    simplex = np.eye(len(start) + 1, len(start))
    best = minimize(
        cost,
        0 * start,
        method="Nelder-Mead",
        options={"initial_simplex": simplex, "fatol": 0.01, "xatol": 0.1},
    )
    return Posterior(chains, sampler.trace, (start + root @ best.x)[None], -best.fun, 0.0)
