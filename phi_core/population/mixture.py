"""Shapelet classes as a mixture of Gaussians in the scores (Kelly & McKay, eqs. 19 and 20)."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from phi_core.arrays import Array


@dataclass(frozen=True, eq=False)
class Mixture:
    """Weights τ (classes,), means (classes, scores) and covariances (classes, scores, scores)."""

    weights: Array
    means: Array
    covariances: Array

    def memberships(self, scores: Array) -> Array:
        """The probability of each class, of shape (galaxies, classes)."""
        roots = np.linalg.cholesky(self.covariances)
        distances = [
            np.square(np.linalg.solve(root, (scores - mean).T)).sum(axis=0)
            for mean, root in zip(self.means, roots, strict=True)
        ]
        log_peaks = np.log(self.weights) - np.log(np.diagonal(roots, axis1=1, axis2=2)).sum(axis=1)
        return softmax(log_peaks - 0.5 * np.transpose(distances), axis=1)

    def classes(self, scores: Array) -> Array:
        """Each galaxy's likeliest class, counted from 1."""
        return self.memberships(scores).argmax(axis=1) + 1
