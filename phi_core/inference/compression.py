"""A likelihood that costs microseconds whatever the image's size.

An image is linear in the galaxy's Fourier transform, and a family of similar galaxies is pinned down by that
transform at a hundred or so wavevectors. Regressing rendered snapshots on those features φ turns χ² into
|R (φ - φ0) - y|² plus a constant.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_triangular
from scipy.linalg.blas import strmm

from phi_core.arrays import Array
from phi_core.inference.features import Features
from phi_core.inference.likelihood import Bins, ExactLikelihood
from phi_core.models.components import Values, row

_RIDGES = 3e-5 * 4.0 ** np.arange(5)  # from the features' relative precision upwards


@dataclass(frozen=True, eq=False)
class CompressedLikelihood:
    """χ² = |(features - origin) @ factor - target|² + constant."""

    features: Features
    origin: Array
    factor: Array
    target: Array
    constant: float
    log_norm: float

    def residuals(self, values: Values) -> Array:
        """Shape (n, m). Their squares sum to χ² less a constant."""
        features = self.features(values)
        features -= self.origin
        residuals = strmm(1.0, self.factor.T, features.T, overwrite_b=True).T  # the factor is triangular
        residuals -= self.target
        return residuals

    def log_likelihood(self, values: Values) -> Array:
        residuals = self.residuals(values)
        squares = np.vecdot(residuals, residuals).astype(float)
        return self.log_norm - self.constant / 2 - squares / 2


class Snapshots:
    """Rendered models, kept as binned differences from an anchor, from which to compress a likelihood.

    With `exact_slope`, the term of χ² that is linear in the model comes from every pixel, and binning touches
    only the curvature. That needs an anchor that fits well. Without it, χ² is that of the binned image.
    """

    def __init__(self, exact: ExactLikelihood, bins: Bins, anchor: Values, exact_slope: bool) -> None:
        self._exact, self._bins, self._exact_slope = exact, bins, exact_slope
        self._features = Features(exact, row(anchor, 0))
        self._residual = next(exact.residuals(anchor))
        self._binned = exact.binned(self._residual, bins).astype(float)
        self._anchor_chi2 = exact.product(self._residual, self._residual)
        self._phi = self._features(anchor)
        self._changes = [np.zeros((1, len(self._binned)))]
        self._gram, self._slopes = np.zeros((1, 1)), np.zeros(1)

    def __len__(self) -> int:
        return len(self._slopes)

    @property
    def _chi2(self) -> Array:
        return self._anchor_chi2 - 2 * self._slopes + self._gram.diagonal()

    def add(self, values: Values) -> Array:
        """Render a batch, and return its χ²."""
        new, slopes = np.empty((len(values["sky"]), len(self._binned))), []
        for binned, residual in zip(new, self._exact.residuals(values), strict=True):
            change = np.subtract(self._residual, residual, out=residual)
            binned[:] = self._exact.binned(change, self._bins)
            if self._exact_slope:
                slopes.append(self._exact.product(change, self._residual))
        across = np.hstack([new @ earlier.T for earlier in self._changes])
        self._gram = np.block([[self._gram, across.T], [across, new @ new.T]])
        self._changes.append(new)
        self._slopes = np.r_[self._slopes, slopes if self._exact_slope else new @ self._binned]
        self._phi = np.concatenate([self._phi, self._features(values)])
        return self._chi2[-len(new) :]

    def compress(self) -> CompressedLikelihood:
        """Ridge regression about the best snapshot, most faithful where the fit is good."""
        chi2 = self._chi2
        best = chi2.argmin()
        overlaps = self._gram[best] - self._gram[best, best]
        gram = self._gram - self._gram[best] - overlaps[:, None]
        slopes = self._slopes - self._slopes[best] - overlaps
        weights = (chi2 - chi2[best] + 30) ** -0.5
        design = (self._phi - self._phi[best]).astype(float) * weights[:, None]
        ridge, inverse = _cross_validated_inverse(design, slopes * weights)
        solver = inverse @ design.T * weights
        # A direction that no snapshot has seen costs its Parseval length, so that no search can hide in it.
        curvature = solver @ gram @ solver.T + ridge * inverse
        curvature[np.diag_indices_from(curvature)] += 1e-10 * curvature.trace()
        factor = np.linalg.cholesky(curvature)
        target = solve_triangular(factor, solver @ slopes, lower=True)
        factor, target = factor.astype(np.float32), target.astype(np.float32)
        constant = float(chi2[best] - target.astype(float) @ target)
        return CompressedLikelihood(
            self._features, self._phi[best], factor, target, constant, self._exact.pixels.log_norm
        )


def _cross_validated_inverse(design: Array, outcomes: Array) -> tuple[float, Array]:
    """The ridge that best predicts each outcome from the others, and the inverse normal matrix with it.

    A compact posterior needs hardly any. A faint component that takes any shape outruns the features, and
    with too little the regression invents peaks.
    """
    strengths, axes = np.linalg.eigh(design.T @ design)
    rotated, ridges = design @ axes, _RIDGES**2 * len(design)
    inverses = 1 / (strengths.clip(0) + ridges[:, None])
    misses = outcomes - (inverses * (outcomes @ rotated)) @ rotated.T
    best = abs(misses / np.maximum(1 - inverses @ (rotated**2).T, 1e-9)).mean(axis=1).argmin()
    return float(ridges[best]), (axes * inverses[best]) @ axes.T
