"""A global search for every mode that matters, with no starting values from the user.

Each round descends from the modes known so far and from fresh, independent starts, on a likelihood compressed
from everything rendered so far, and then renders where it arrived. The search ends when rounds agree.
"""

from dataclasses import dataclass

import numpy as np

from phi_core.arrays import Array
from phi_core.inference.compression import CompressedLikelihood, Snapshots
from phi_core.inference.least_squares import LeastSquares, Minima
from phi_core.inference.likelihood import Bins, ExactLikelihood
from phi_core.inference.pixels import Pixels
from phi_core.inference.space import Space
from phi_core.inference.starts import draw_starts
from phi_core.models.components import Values
from phi_core.models.render import Renderer

_MAX_ROUNDS = 14
_MAX_MODES = 8
_SAME_MODE = 5.0**2  # squared Mahalanobis distance
_SAME_COST = 2.0
_RELEVANT = 40.0  # χ² above the best, with room for what binning and a mode's volume can change


@dataclass(frozen=True)
class Search:
    """The modes, best first; the likelihood that found them; and whether the last rounds agreed."""

    modes: Minima
    likelihood: CompressedLikelihood
    rounds: int
    settled: bool


def descend(space: Space, likelihood: CompressedLikelihood, starts: Array, tolerance: float) -> Minima:
    """The local minima of χ² below each start."""
    solver = LeastSquares(lambda z: likelihood.residuals(space.values(z)), space.margins, space.widths)
    found = solver.minimise(starts, tolerance, iterations=25)
    return found._replace(costs=found.costs + likelihood.constant)


def search(
    space: Space, pixels: Pixels, renderer: Renderer, pilot: Values, rng: np.random.Generator
) -> Search:
    fresh, agreements = (8, 1) if len(space.model.components) == 1 else (32, 2)
    starts = draw_starts(space, pilot, None, 2 * fresh, rng)
    exact = ExactLikelihood(pixels, space.model, renderer, space.values(starts), leak=np.inf)
    bins = Bins(pixels, (pilot["x0"], pilot["y0"]), core=16)
    snapshots = Snapshots(exact, bins, space.values(starts[:1]), exact_slope=False)
    snapshots.add(space.values(starts))
    starts, record, agreed, rounds = starts[:fresh], np.inf, 0.0, 0
    while True:
        found, faithful = _round(space, snapshots, starts, keep=fresh // 2)
        # A round that promised more than it rendered is weaker evidence that nothing better exists.
        agreed = agreed + (1 if faithful else 0.5) if abs(found.costs[0] - record) < _SAME_COST else 0
        record, rounds = found.costs[0], rounds + 1
        if agreed >= agreements or rounds == _MAX_ROUNDS:
            modes = _heaviest(found.take(found.costs < record + _RELEVANT), _MAX_MODES)
            return Search(modes, snapshots.compress(), rounds, settled=agreed >= agreements)
        snapshots.add(space.values(surroundings(space, found, rng)))
        # A search that is still finding things after several rounds is a hard one, and gets more starts.
        more = draw_starts(space, pilot, found.points[0], fresh * (1 + rounds // 4), rng)
        starts = np.concatenate([found.points, more])


def _round(space: Space, snapshots: Snapshots, starts: Array, keep: int) -> tuple[Minima, bool]:
    """The distinct minima in order of their rendered χ², and whether the compression foresaw the best."""
    found = _heaviest(_distinct(descend(space, snapshots.compress(), starts, tolerance=0.2)), keep)
    actual = snapshots.add(space.values(found.points))
    faithful = abs(actual.min() - found.costs.min()) < _SAME_COST
    return found._replace(costs=actual).take(actual.argsort()), bool(faithful)


def _distinct(found: Minima) -> Minima:
    """The best of each group of minima that lie within one another's errors, best first."""
    offsets = found.points - found.points[:, None]
    distances = np.vecdot(offsets @ found.precisions, offsets)
    kept: list[int] = []
    for i in found.costs.argsort():
        if (distances[kept, i] > _SAME_MODE).all():
            kept.append(i)
    return found.take(np.array(kept))


def _heaviest(found: Minima, limit: int) -> Minima:
    """The first minimum, and the others with most posterior mass by Laplace's approximation.

    A mode in which one component is too faint to see fits no better, but is far wider than the rest.
    """
    lightness = found.costs + np.linalg.slogdet(found.precisions).logabsdet
    return found.take(np.r_[0, 1 + lightness[1:].argsort()][:limit])


def surroundings(space: Space, found: Minima, rng: np.random.Generator) -> Array:
    """Points a few sigma from the better minima, to teach the compression their surroundings."""
    size = len(space.names)
    owners = np.repeat(
        np.arange(len(found.points)), np.maximum(size // (1 + np.arange(len(found.points))), 1)
    )
    precisions = found.precisions[owners] / 9 + np.diag((0.15 * space.widths) ** -2)
    roots = np.linalg.cholesky(np.linalg.inv(precisions))
    return found.points[owners] + np.matvec(roots, rng.normal(size=(len(owners), size)))
