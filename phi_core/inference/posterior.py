"""Sample on a compressed likelihood, check the draws against the exact one, and repair a failure."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from phi_core.arrays import Array
from phi_core.errors import InputError
from phi_core.inference import maximum
from phi_core.inference.adaptation import Trace
from phi_core.inference.likelihood import BatchedLikelihood, ExactLikelihood
from phi_core.inference.sampler import Chains, Monitor, Sampler
from phi_core.inference.search import Search
from phi_core.inference.space import Space

_GOOD_SCATTER = 0.12
_WORST_SCATTER = 0.3
_CHECKED_DRAWS = 24
_ATTEMPTS = 8


@dataclass(frozen=True)
class Posterior:
    """`compression_error` is the scatter, over the draws, of the exact ln L less the one that was sampled."""

    chains: Chains
    trace: Trace
    best: maximum.Maximum
    compression_error: float


def sample_compressed(
    space: Space, exact: ExactLikelihood, found: Search, monitor: Monitor, rng: np.random.Generator
) -> Posterior:
    sampler = _start_sampler(space, found, found.likelihood.log_likelihood, rng)
    snapshots, draws = maximum.snapshots_of_modes(space, exact, found), sampler.walkers.points.copy()
    batch = 16 + 7 * len(space.names)
    if len(found.modes.points) > 2:  # a sprawling posterior, of which the walkers have yet to see much
        snapshots.add(space.values(_spread(draws, space, rng)))
        sampler.tune()
        draws = sampler.walkers.points
    lessons = _spread(draws[:batch], space, rng)
    for _ in range(_ATTEMPTS):
        snapshots.add(space.values(lessons))
        compressed = snapshots.compress()
        sampler.retarget(partial(space.log_posterior, log_likelihood=compressed.log_likelihood))
        chains = sampler.attempt(monitor)
        draws = rng.permutation(chains.pooled)
        checked = space.values(draws[:_CHECKED_DRAWS])
        errors = exact.log_likelihood(checked) - compressed.log_likelihood(checked)
        faithful = errors.std() < _GOOD_SCATTER
        if faithful and chains.diagnostics.converged:
            break
        # Where chains stick, the compression may have invented a peak.
        lessons = np.concatenate(
            [chains.gaps, _spread(draws[: batch // 4 if faithful else batch], space, rng)]
        )
    # Chains that failed on the fast likelihood would fail on the slow one too, many minutes later.
    if errors.std() > _WORST_SCATTER and chains.diagnostics.converged:
        sampler.retarget(partial(space.log_posterior, log_likelihood=exact.log_likelihood))
        return _finish_exactly(space, sampler, exact.log_likelihood, monitor)
    starts = np.concatenate([found.modes.points, chains.pooled[np.argsort(-chains.log_prob.ravel())[:40:10]]])
    chains = replace(chains, log_evidence=chains.log_evidence + float(errors.mean()))
    return Posterior(
        chains, sampler.trace, maximum.by_descent(space, exact, compressed, starts), float(errors.std())
    )


def sample_exactly(
    space: Space, found: Search, log_likelihood: BatchedLikelihood, monitor: Monitor, rng: np.random.Generator
) -> Posterior:
    """Sample any likelihood, starting from the modes of the Gaussian one."""
    return _finish_exactly(space, _start_sampler(space, found, log_likelihood, rng), log_likelihood, monitor)


def _start_sampler(
    space: Space, found: Search, log_likelihood: BatchedLikelihood, rng: np.random.Generator
) -> Sampler:
    log_prob = partial(space.log_posterior, log_likelihood=log_likelihood)
    modes = found.modes.take(log_prob(found.modes.points) > -np.inf)
    if not modes.costs.size:
        raise InputError(
            "log_prior or log_likelihood is -inf or NaN wherever the image is fitted best; "
            "put hard limits in `priors`, where the search can see them"
        )
    return Sampler(log_prob, modes.points, np.linalg.inv(modes.precisions), space.blocks, rng)


def _finish_exactly(
    space: Space, sampler: Sampler, log_likelihood: BatchedLikelihood, monitor: Monitor
) -> Posterior:
    chains = sampler.sample(monitor, attempts=2)
    best = maximum.by_simplex(space, log_likelihood, chains.pooled[chains.log_prob.argmax()], chains.pooled)
    return Posterior(chains, sampler.trace, best, 0.0)


def _spread(draws: Array, space: Space, rng: np.random.Generator) -> Array:
    """Draws pushed away from their neighbours, so that the compression also holds in the tails."""
    scaled = (draws - draws.mean(axis=0)) / np.maximum(draws.std(axis=0), 1e-12)
    distances = ((scaled - scaled[:, None]) ** 2).sum(axis=2)
    neighbours = draws[distances.argsort(axis=1)[np.arange(len(draws)), rng.integers(1, 8, len(draws))]]
    pushed = draws + rng.uniform(0, 2, (len(draws), 1)) * (draws - neighbours)
    return np.where((space.margins(pushed) > -0.2).all(axis=1, keepdims=True), pushed, draws)
