"""Levenberg-Marquardt from many starts at once, inside inequality limits. It knows nothing of galaxies."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from phi_core.arrays import Array
from phi_core.compiled import kernel

_DIFFERENCE = 1e-3
_CONTENDING = 30.0
_SLACK = 1e-4
_STIFFNESS = 1e12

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
        matrices, gradients, steps = _damped_steps(hessians, gradients, damping, self.widths)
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
            if not _hold_and_solve(steps, held, before, after, normals, matrices, gradients, self.widths):
                break
            after = self.margins(points + steps)
        return steps, after


@kernel("void(f8[:, ::1], f8[::1])")
def _solve(matrix: Array, vector: Array) -> None:
    """In place, for a positive definite matrix so small that a call of LAPACK would cost more."""
    size = len(vector)
    for i in range(size):
        for row in range(i + 1, size):
            factor = matrix[i, row] / matrix[i, i]
            vector[row] -= factor * vector[i]
            least = 1e-15 * matrix[row, row]  # what rounding leaves of a pivot
            for j in range(row, size):
                matrix[row, j] -= factor * matrix[i, j]
            matrix[row, row] = max(matrix[row, row], least)
    for i in range(size - 1, -1, -1):
        for j in range(i + 1, size):
            vector[i] -= matrix[i, j] * vector[j]
        vector[i] /= matrix[i, i]


@kernel("f8(f8[::1], f8[::1])")
def _length(step: Array, widths: Array) -> float:
    longest = 0.0
    for j in range(len(step)):
        longest = max(longest, abs(step[j]) / widths[j])
    return longest


@kernel("Tuple((f8[:, :, ::1], f8[:, ::1], f8[:, ::1]))(f8[:, :, ::1], f8[:, ::1], f8[::1], f8[::1])")
def _damped_steps(
    hessians: Array, gradients: Array, damping: Array, widths: Array
) -> tuple[Array, Array, Array]:
    """The damped matrices, and the gradients and steps, shortened so that no step exceeds the widths."""
    matrices, gradients, steps = hessians.copy(), gradients.copy(), gradients.copy()
    for i in range(len(steps)):
        for j in range(len(widths)):
            matrices[i, j, j] += damping[i] * hessians[i, j, j] + widths[j] ** -2
        _solve(matrices[i].copy(), steps[i])
        shortening = max(_length(steps[i], widths), 1.0)
        for j in range(len(widths)):
            steps[i, j] /= -shortening
            gradients[i, j] /= shortening
    return matrices, gradients, steps


@kernel("b1(f8[:, ::1], b1[:, ::1], f8[:, :], f8[:, :], f8[:, :, :], f8[:, :, ::1], f8[:, ::1], f8[::1])")
def _hold_and_solve(
    steps: Array,
    held: Array,
    before: Array,
    after: Array,
    normals: Array,
    matrices: Array,
    gradients: Array,
    widths: Array,
) -> bool:
    """Tie each step that passes a limit to it with a stiff spring. Returns whether any did."""
    size, changed = len(widths), False
    for i in range(len(steps)):
        passed, nearest = False, np.inf
        for c in range(held.shape[1]):
            passed |= after[i, c] < 0
            if after[i, c] < 0 and not held[i, c]:
                nearest = min(nearest, before[i, c] / max(before[i, c] - after[i, c], 1e-12))
        if not passed:
            continue
        matrix, forces, changed = matrices[i].copy(), gradients[i].copy(), True
        for c in range(held.shape[1]):
            held[i, c] |= after[i, c] < 0 and before[i, c] <= (nearest + 0.05) * (before[i, c] - after[i, c])
            if held[i, c]:
                shortfall = _SLACK - after[i, c]
                for j in range(size):
                    shortfall += steps[i, j] * normals[i, j, c]
                for j in range(size):
                    forces[j] -= _STIFFNESS * normals[i, j, c] * shortfall
                    for k in range(j, size):
                        matrix[j, k] += _STIFFNESS * normals[i, j, c] * normals[i, k, c]
        _solve(matrix, forces)
        shortening = max(_length(forces, widths) / 2, 1.0)
        for j in range(size):
            steps[i, j] = -forces[j] / shortening
    return changed


def _sum_of_squares(residuals: Array) -> Array:
    return np.einsum("nm,nm->n", residuals, residuals, dtype=float)
