"""A mixture of Student-t distributions: the proposal for jumps between modes, and for the evidence."""

import numpy as np
from scipy.special import gammaln

from phi_core.arrays import Array

_FREEDOM = 6.0
_DRAWS_PER_INDEPENDENT = 4


class Mixture:
    """Weights (k,), means (k, d) and scale matrices (k, d, d)."""

    def __init__(self, weights: Array, means: Array, scales: Array) -> None:
        self.weights, self.means, self.scales = weights / weights.sum(), means, scales
        self.roots = np.linalg.cholesky(scales)
        size = means.shape[1]
        whiteners = np.linalg.inv(self.roots)
        self._whitener = whiteners.reshape(-1, size).T.copy()
        self._whitened_means = np.matvec(whiteners, means)
        self._power = (_FREEDOM + size) / 2
        shape = gammaln(self._power) - gammaln(_FREEDOM / 2) - size / 2 * np.log(_FREEDOM * np.pi)
        self._log_heights = (
            np.log(self.weights) + shape - np.log(self.roots.diagonal(axis1=1, axis2=2)).sum(axis=1)
        )

    def _log_terms(self, points: Array) -> Array:
        whitened = (points @ self._whitener).reshape(len(points), *self.means.shape)
        whitened -= self._whitened_means
        return self._log_heights - self._power * np.log1p(
            np.einsum("nkd,nkd->nk", whitened, whitened) / _FREEDOM
        )

    def log_density(self, points: Array) -> Array:
        terms = np.ascontiguousarray(self._log_terms(points).T)
        top = terms.max(axis=0)
        return top + np.log(np.exp(terms - top).sum(axis=0))

    def log_shares(self, points: Array) -> Array:
        """ln of each member's share of the density at each point, shape (n, k)."""
        terms = self._log_terms(points)
        return terms - np.logaddexp.reduce(terms, axis=1, keepdims=True)

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        counts = rng.multinomial(count, self.weights)
        spherical = rng.standard_normal((count, self.means.shape[1]))
        spherical *= np.sqrt(_FREEDOM / rng.chisquare(_FREEDOM, (count, 1)))
        members = zip(np.split(spherical, counts.cumsum()[:-1]), self.means, self.roots, strict=True)
        return np.concatenate([mean + part @ root.T for part, mean, root in members])[rng.permutation(count)]

    def refit(self, points: Array, iterations: int = 4) -> "Mixture":
        """Expectation-maximisation from this mixture. A member that gets few points stays much as it was."""
        mixture, inertia = self, _DRAWS_PER_INDEPENDENT * self.means.shape[1] / 2
        for _ in range(iterations):
            terms = mixture._log_terms(points)
            shares = np.exp(terms - terms.max(axis=1, keepdims=True))
            shares /= shares.sum(axis=1, keepdims=True)
            counts = shares.sum(axis=0)
            means = (shares.T @ points + inertia * self.means) / (counts + inertia)[:, None]
            scatters = np.array(
                [_scatter(points, mean, share) for mean, share in zip(means, shares.T, strict=True)]
            )
            scales = (scatters + inertia * self.scales) / (counts + inertia)[:, None, None]
            # The floor lets chains find their way back to a mode that they all left too soon.
            mixture = Mixture(np.maximum(counts, 0.01 * len(points)), means, scales)
        return mixture

    def with_members_at(self, points: Array) -> "Mixture":
        """Add light members, shaped like the ones nearest to each point."""
        scales = np.concatenate([self.scales, 0.5 * self.scales[self._log_terms(points).argmax(axis=1)]])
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
    near = shares > 1e-3
    offsets = (points[near] - mean) * np.sqrt(shares[near, None])
    return offsets.T @ offsets
