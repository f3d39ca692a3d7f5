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

    def step(self, proposals: Array, log_hastings: Array | float = 0.0) -> Array:
        """One Metropolis step (Argyle et al. eq. 11), corrected for any asymmetry. Returns who moved."""
        densities = self.log_prob(proposals)
        weights = densities + log_hastings
        return self.jump(self.densities, proposals[:, None], densities[:, None], weights[:, None])

    def jump(self, own_log_weights: Array, proposals: Array, densities: Array, log_weights: Array) -> Array:
        """Successive Metropolis-Hastings steps to proposals (n, m, d). Returns how many each walker took.

        A log weight is ln(target / proposal density).
        """
        allowances = self.rng.standard_exponential(log_weights.shape)
        return _follow(
            self.points, self.densities, own_log_weights, proposals, densities, log_weights, allowances
        )


@kernel("i8[::1](f8[:, :], f8[:], f8[:], f8[:, :, :], f8[:, :], f8[:, :], f8[:, :])")
def _follow(
    points: Array,
    densities: Array,
    own_log_weights: Array,
    proposals: Array,
    proposed_densities: Array,
    log_weights: Array,
    allowances: Array,
) -> Array:
    accepted = np.zeros(len(points), np.int64)
    for i in range(len(points)):
        log_weight, last = own_log_weights[i], 0
        for j in range(log_weights.shape[1]):
            if log_weights[i, j] > log_weight - allowances[i, j]:
                log_weight, last = log_weights[i, j], j
                accepted[i] += 1
        if accepted[i]:
            densities[i] = proposed_densities[i, last]
            for k in range(points.shape[1]):
                points[i, k] = proposals[i, last, k]
    return accepted
