"""Chains that move together, so that one call of the log density serves them all."""

from collections.abc import Callable

import numpy as np

from phi_core.arrays import Array
from phi_core.compiled import kernel

LogProb = Callable[[Array], Array]
"""From points (n, d) to their log densities (n,), which are -inf where the prior forbids them."""


class Walkers:
    def __init__(self, log_prob: LogProb, points: Array, rng: np.random.Generator) -> None:
        self.log_prob, self.points, self.rng = log_prob, points.copy(), rng
        self.densities = log_prob(points)

    def step(self, offsets: Array, log_hastings: Array | float = 0.0) -> Array:
        """One Metropolis step (Argyle et al. eq. 11), corrected for any asymmetry. Returns who moved."""
        proposals = self.points + offsets
        densities = self.log_prob(proposals)
        accepted = densities + log_hastings > self.densities - self.rng.standard_exponential(len(offsets))
        self.points[accepted], self.densities[accepted] = proposals[accepted], densities[accepted]
        return accepted

    def jump(self, own_log_weights: Array, proposals: Array, densities: Array, log_weights: Array) -> int:
        """Successive Metropolis-Hastings steps to independent proposals, shape (n, m, d).

        A log weight is ln(target / proposal density). Returns how many steps were accepted.
        """
        last = np.full(len(proposals), -1)
        accepted = _follow(
            own_log_weights, log_weights, self.rng.standard_exponential(log_weights.shape), last
        )
        moved = np.flatnonzero(last >= 0)
        self.points[moved], self.densities[moved] = (
            proposals[moved, last[moved]],
            densities[moved, last[moved]],
        )
        return int(accepted)


@kernel("i8(f8[::1], f8[:, ::1], f8[:, ::1], i8[::1])")
def _follow(current: Array, log_weights: Array, allowances: Array, last: Array) -> int:
    accepted = 0
    for i in range(log_weights.shape[0]):
        log_weight = current[i]
        for j in range(log_weights.shape[1]):
            if log_weights[i, j] > log_weight - allowances[i, j]:
                log_weight, last[i] = log_weights[i, j], j
                accepted += 1
    return accepted
