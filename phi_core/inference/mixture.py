"""A mixture of Student-t distributions: the proposal for jumps between modes, and for the evidence."""

import numpy as np
from scipy.special import gammaln

from phi_core.arrays import Array
from phi_core.compiled import kernel

_FREEDOM = 6
_BLOCK = 64  # points, which the innermost loops run over
_DRAWS_PER_INDEPENDENT = 4


class Mixture:
    """Weights (k,), means (k, d) and scale matrices (k, d, d)."""

    def __init__(self, weights: Array, means: Array, scales: Array) -> None:
        self.weights, self.means, self.scales = weights / weights.sum(), means, scales
        self.roots = np.linalg.cholesky(scales)
        size = means.shape[1]
        self._whiteners = np.linalg.inv(self.roots)
        shape = gammaln((_FREEDOM + size) / 2) - gammaln(_FREEDOM / 2) - size / 2 * np.log(_FREEDOM * np.pi)
        log_heights = np.log(self.weights) + shape - np.log(self.roots.diagonal(axis1=1, axis2=2)).sum(axis=1)
        self._log_unit = log_heights.max()
        self._heights = np.exp(log_heights - self._log_unit)

    def _evaluate(self, points: Array) -> tuple[Array, Array]:
        return _shares_and_log_density(points, self.means, self._whiteners, self._heights, self._log_unit)

    def log_density(self, points: Array) -> Array:
        return self._evaluate(points)[1]

    def shares(self, points: Array) -> Array:
        """Each member's share of the density at each point, shape (k, n)."""
        return self._evaluate(points)[0]

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        counts = rng.multinomial(count, self.weights)
        spherical = rng.standard_normal((count, self.means.shape[1]))
        spherical *= np.sqrt(_FREEDOM / rng.chisquare(_FREEDOM, (count, 1)))
        members = zip(np.split(spherical, counts.cumsum()[:-1]), self.means, self.roots, strict=True)
        in_order = np.concatenate([mean + part @ root.T for part, mean, root in members])
        return in_order.take(rng.permutation(count), axis=0)

    def refit(self, points: Array, iterations: int = 4) -> "Mixture":
        """Expectation-maximisation from this mixture. A member that gets few points stays much as it was."""
        mixture, inertia = self, _DRAWS_PER_INDEPENDENT * self.means.shape[1] / 2
        for _ in range(iterations):
            shares = mixture.shares(points)
            counts = shares.sum(axis=1)
            means = (shares @ points + inertia * self.means) / (counts + inertia)[:, None]
            scatters = np.array([_scatter(points, *member) for member in zip(means, shares, strict=True)])
            scales = (scatters + inertia * self.scales) / (counts + inertia)[:, None, None]
            # The floor lets chains find their way back to a mode that they all left too soon.
            mixture = Mixture(np.maximum(counts, 0.01 * len(points)), means, scales)
        return mixture

    def with_members_at(self, points: Array) -> "Mixture":
        """Add light members, shaped like the ones nearest to each point."""
        scales = np.concatenate([self.scales, 0.5 * self.scales[self.shares(points).argmax(axis=0)]])
        return Mixture(np.r_[self.weights, np.full(len(points), 0.02)], np.r_[self.means, points], scales)

    def split(self, count: int, widths: Array) -> "Mixture":
        """Halve up to `count` of the heaviest members along their longest axes, in units of `widths`."""
        chosen = np.argsort(-self.weights)[
            : np.clip(count, 0, (self.weights > 0.4 * self.weights.max()).sum())
        ]
        lengths, axes = np.linalg.eigh(self.scales[chosen] / np.outer(widths, widths))
        offsets = 0.7 * np.sqrt(lengths[:, -1:]) * axes[:, :, -1] * widths
        weights, means, scales = self.weights.copy(), self.means.copy(), self.scales.copy()
        weights[chosen] /= 2
        means[chosen] -= offsets
        scales[chosen] -= offsets[:, None] * offsets[..., None]
        twins = (weights[chosen], means[chosen] + 2 * offsets, scales[chosen])
        return Mixture(*(np.concatenate(pair) for pair in zip((weights, means, scales), twins, strict=True)))


def _scatter(points: Array, mean: Array, shares: Array) -> Array:
    near = np.flatnonzero(shares > 1e-3)
    offsets = (points.take(near, axis=0) - mean) * np.sqrt(shares[near, None])
    return offsets.T @ offsets


@kernel("Tuple((f8[:, ::1], f8[::1]))(f8[:, :], f8[:, :], f8[:, :, ::1], f8[::1], f8)")
def _shares_and_log_density(
    points: Array, means: Array, whiteners: Array, heights: Array, log_unit: float
) -> tuple[Array, Array]:
    count, size = points.shape
    shares, totals = np.empty((len(heights), count)), np.zeros(count)
    block, scratch = np.empty((size, _BLOCK)), np.empty((3, _BLOCK))
    for first in range(0, count, _BLOCK):
        length = min(_BLOCK, count - first)
        for i in range(length):
            for j in range(size):
                block[j, i] = points[first + i, j]
        for member in range(len(heights)):
            whitened, distances, terms = scratch[0], scratch[1], scratch[2]
            distances[:length] = 0
            for row in range(size):
                whitened[:length] = 0
                for j in range(row + 1):
                    factor, mean = whiteners[member, row, j], means[member, j]
                    for i in range(length):
                        whitened[i] += factor * (block[j, i] - mean)
                for i in range(length):
                    distances[i] += whitened[i] ** 2
            # The density falls as a whole power of this square root, which is far cheaper than exp and log.
            for i in range(length):
                distances[i], terms[i] = 1 / np.sqrt(1 + distances[i] / _FREEDOM), heights[member]
            for _ in range(_FREEDOM + size):
                for i in range(length):
                    terms[i] *= distances[i]
            for i in range(length):
                shares[member, first + i] = max(terms[i], 1e-290)
                totals[first + i] += shares[member, first + i]
    for member in range(len(heights)):
        for i in range(count):
            shares[member, i] /= totals[i]
    for i in range(count):
        totals[i] = np.log(totals[i]) + log_unit
    return shares, totals
