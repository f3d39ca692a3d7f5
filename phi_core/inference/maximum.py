"""The maximum of the likelihood, which the BIC needs and a posterior's medians are not."""

from typing import NamedTuple

import numpy as np

from phi_core.arrays import Array
from phi_core.inference.compression import CompressedLikelihood, Snapshots
from phi_core.inference.likelihood import BatchedLikelihood, Bins, ExactLikelihood
from phi_core.inference.search import Search, descend, surroundings
from phi_core.inference.space import Space


class Maximum(NamedTuple):
    point: Array  # shape (1, d)
    log_likelihood: float


def snapshots_of_modes(space: Space, exact: ExactLikelihood, found: Search) -> Snapshots:
    """The start of a compression that is finer than the search's, and exact in its linear term."""
    anchor = space.values(found.modes.points[:1])
    x, y = (anchor[name][0] for name in space.model.components[0].centre)
    snapshots = Snapshots(exact, Bins(exact.pixels, (x, y), core=32), anchor, exact_slope=True)
    snapshots.add(space.values(found.modes.points))
    return snapshots


def without_sampling(
    space: Space, exact: ExactLikelihood, found: Search, rng: np.random.Generator
) -> Maximum:
    snapshots = snapshots_of_modes(space, exact, found)
    snapshots.add(
        space.values(
            surroundings(space, found.modes.take(np.array([0, 0, *range(len(found.modes.costs))])), rng)
        )
    )
    return by_descent(space, exact, snapshots.compress(), found.modes.points)


def by_descent(
    space: Space, exact: ExactLikelihood, compressed: CompressedLikelihood, starts: Array
) -> Maximum:
    """Descend on the compressed likelihood; the exact one chooses among the ends and the first start."""
    minima = descend(space, compressed, starts, tolerance=0.005)
    finalists = np.concatenate([minima.points[minima.costs.argsort()[:3]], starts[:1]])
    scores = exact.log_likelihood(space.values(finalists))
    return Maximum(finalists[[scores.argmax()]], float(scores.max()))


def by_simplex(space: Space, log_likelihood: BatchedLikelihood, start: Array, draws: Array) -> Maximum:
    """For a likelihood that is no sum of squares. The draws, shape (n, d), give the simplex its shape."""
    from scipy.optimize import minimize  # slow to import, and seldom needed

    root = np.linalg.cholesky(np.atleast_2d(np.cov(draws.T)))

    def cost(whitened: Array) -> float:
        z = (start + root @ whitened)[None]
        return -log_likelihood(space.values(z))[0] if (space.margins(z) >= 0).all() else np.inf

    options = {"initial_simplex": np.eye(len(start) + 1, len(start)), "fatol": 0.003, "xatol": 0.1}
    best = minimize(cost, 0 * start, method="Nelder-Mead", options=options)
    return Maximum((start + root @ best.x)[None], -float(best.fun))
