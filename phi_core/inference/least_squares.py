"""Levenberg-Marquardt from many starts at once, inside inequality limits. It knows nothing of galaxies."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from phi_core.arrays import Array
from phi_core.inference.damped_steps import damped_steps, hold_and_solve

_DIFFERENCE = 1e-3
_CONTENDING = 30.0

Batched = Callable[[Array], Array]


class Minima(NamedTuple):
    """Points (n, d), their sums of squares (n,), and their precision matrices (n, d, d)."""

    points: Array
    costs: Array
    precisions: Array

    def take(self, index: Array) -> "Minima":
        return Minima(self.points[index], self.costs[index], self.precisions[index])


def jacobian(function: Batched, points: Array, at_points: Array, widths: Array) -> Array:
    """Forward differences of a function from (n, d) to (n, m), with shape (n, d, m)."""
    steps = _DIFFERENCE * widths
    moved = function((points[:, None] + np.diag(steps)).reshape(-1, len(steps))).reshape(*points.shape, -1)
    moved -= at_points[:, None]
    moved /= steps[:, None].astype(moved.dtype)
    return moved


@dataclass(frozen=True)
class LeastSquares:
    """A sum of squares to minimise.

    Attributes:
        residuals: from points (n, d) to (n, m).
        margins: from points to (n, c), all of which must stay positive.
        widths: the largest step worth taking in each coordinate.
    """

    residuals: Batched
    margins: Batched
    widths: Array

    def minimise(self, starts: Array, tolerance: float, iterations: int) -> Minima:
        """Descend from allowed points until a step gains less than `tolerance`."""
        points, residuals = starts.copy(), self.residuals(starts)
        costs = _sum_of_squares(residuals)
        hessians, gradients = np.empty((*points.shape, points.shape[1])), np.empty(points.shape)
        damping = np.full(len(points), 1e-3)
        active = moved = np.arange(len(points))
        for _ in range(iterations):
            if moved.size:
                slopes = jacobian(self.residuals, points[moved], residuals[moved], self.widths).astype(float)
                hessians[moved] = slopes @ slopes.mT
                gradients[moved] = np.matvec(slopes, residuals[moved])
            trials, allowed = self._step(points[active], hessians[active], gradients[active], damping[active])
            trial_residuals = self.residuals(trials)
            gains = np.where(allowed, costs[active] - _sum_of_squares(trial_residuals), -np.inf)
            better = gains > 0
            moved = active[better]
            points[moved], residuals[moved] = trials[better], trial_residuals[better]
            costs[moved] -= gains[better]
            # A start that is far behind the best one is not worth following in small steps.
            worthwhile = tolerance + 0.01 * (costs[active] - costs.min() - _CONTENDING).clip(0)
            finished = ((abs(gains) < worthwhile) & (damping[active] < 0.01)) | (damping[active] > 10)
            damping[active] = np.where(better, damping[active] / 6, np.maximum(damping[active] * 8, 1e-5))
            active, moved = active[~finished], active[better & ~finished]
            if not active.size:
                break
        return Minima(points, costs, hessians + np.diag(self.widths**-2))

    def _step(self, points: Array, hessians: Array, gradients: Array, damping: Array) -> tuple[Array, Array]:
        """Damped steps that slide along the limits that they meet, and which end inside all limits."""
        matrices, gradients, steps = damped_steps(hessians, gradients, damping, self.widths)
        after = self.margins(points + steps)
        blocked = np.flatnonzero((after < 0).any(axis=1))
        if blocked.size:
            arguments = (points, matrices, gradients, steps, after)
            steps[blocked], after[blocked] = self._slide(*(each[blocked] for each in arguments))
        allowed = after.min(axis=1, initial=np.inf) >= 0
        return points + steps * allowed[:, None], allowed

    def _slide(
        self, points: Array, matrices: Array, gradients: Array, steps: Array, after: Array
    ) -> tuple[Array, Array]:
        """Hold the limits that are met, nearest first, and solve again, correcting for their curvature."""
        before = self.margins(points)
        normals = jacobian(self.margins, points, before, self.widths)
        held = np.zeros(after.shape, bool)
        for _ in range(5):
            if not hold_and_solve(steps, held, before, after, normals, matrices, gradients, self.widths):
                break
            after = self.margins(points + steps)
        return steps, after


def _sum_of_squares(residuals: Array) -> Array:
    return np.einsum("nm,nm->n", residuals, residuals, dtype=float)
