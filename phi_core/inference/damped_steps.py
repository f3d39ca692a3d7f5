"""The linear algebra of a batch of Levenberg-Marquardt steps: n points, d coordinates and c limits."""

import numpy as np

from phi_core.arrays import Array
from phi_core.compiled import kernel

_SLACK = 1e-4
_STIFFNESS = 1e12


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
def damped_steps(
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
def hold_and_solve(
    steps: Array,
    held: Array,
    before: Array,
    after: Array,
    normals: Array,
    matrices: Array,
    gradients: Array,
    widths: Array,
) -> bool:
    """Tie each step that passes a limit to it with a stiff spring. Returns whether any did.

    `before` and `after` are the margins (n, c) at each end of a step, and `normals` their slopes (n, d, c).
    `steps` and `held` are updated in place.
    """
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
