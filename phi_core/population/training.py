"""Fitting the mixture, choosing its number of classes, and testing how stable they are."""

import warnings
from dataclasses import dataclass

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

from phi_core.arrays import Array
from phi_core.errors import InputError
from phi_core.population.mixture import Mixture

_SEARCH_SIZE = 5000  # restarts see at most this many galaxies; the best is then refined on them all
_OUTLIER_DISTANCE = 10.0  # in the sample's standard deviations
_PATIENCE = 3  # stop adding classes after this many have failed to lower the BIC


@dataclass(frozen=True, eq=False)
class Training:
    """The mixture of lowest BIC, with classes in falling order of mean a1, and the BIC of each k tried."""

    mixture: Mixture
    bic: dict[int, float]


def most_classes(galaxies: int, dimensions: int) -> int:
    """How many classes a sample can support: on average, each needs twice what a covariance does."""
    return max(galaxies // (2 * (dimensions + 1)), 1)


def train_mixture(scores: Array, max_classes: int = 12, restarts: int = 8, seed: int = 0) -> Training:
    """Fit scores of shape (galaxies, dimensions). Repeated rows count once."""
    points, spread = _standardised(scores)
    if len(points) == 1:
        covariance = np.diag(spread**2)
        return Training(Mixture(np.ones(1), points * spread, covariance[None]), {})
    fits, bic = {}, {}
    for k in range(1, min(max_classes, most_classes(*points.shape)) + 1):
        if fit := _best_fit(points, spread, k, restarts, np.random.default_rng([seed, k])):
            fits[k], bic[k] = fit, float(fit.bic(points) + 2 * len(points) * np.log(spread).sum())
        best = min(bic, key=bic.__getitem__)
        if k - best >= _PATIENCE:
            break
    return Training(_in_scores(fits[best], spread), bic)


def bootstrap_stability(
    scores: Array, mixture: Mixture, repeats: int, restarts: int = 8, seed: int = 0
) -> list[float]:
    """Adjusted Rand indices between the mixture's classes and as many fitted afresh to resampled galaxies."""
    points, spread = _standardised(scores)
    classes, rng = mixture.classes(points * spread), np.random.default_rng(seed)
    k = len(mixture.weights)
    fits = (
        _best_fit(rng.choice(points, len(points)), spread, k, restarts, rng) for _ in range(repeats * (k > 1))
    )
    return [float(adjusted_rand_score(classes, fit.predict(points))) if fit else 0.0 for fit in fits]


def _standardised(scores: Array) -> tuple[Array, Array]:
    """(distinct rows in units of each score's spread, that spread), less outliers that would take a class."""
    if len(scores) == 0 or not np.isfinite(scores).all():
        raise InputError("classes need at least one galaxy, and scores that are finite")
    rows = scores[np.sort(np.unique(scores, axis=0, return_index=True)[1])]
    floor = 1e-12 * np.abs(rows).max()
    distances = np.linalg.norm((rows - rows.mean(axis=0)) / np.maximum(rows.std(axis=0), floor), axis=1)
    rows = rows[distances < _OUTLIER_DISTANCE + np.sqrt(rows.shape[1])]
    spread = np.maximum(rows.std(axis=0), floor)
    return rows / spread, spread


def _best_fit(
    points: Array, spread: Array, k: int, restarts: int, rng: np.random.Generator
) -> GaussianMixture | None:
    """The likeliest of several EM runs; None if each left a class too few galaxies for its covariance."""
    subset = rng.choice(points, _SEARCH_SIZE, replace=False) if len(points) > _SEARCH_SIZE else points
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        # Starts range from the scores as they are, where a1 decides, to scores that all count equally.
        powers = np.linspace(1, 0, restarts if k > 1 else 1)
        runs = [_start(subset, (spread / spread.max()) ** power, k, rng).fit(subset) for power in powers]
        sound = [run for run in runs if k == 1 or run.weights_.min() * len(subset) > points.shape[1] + 1]
        best = max(sound, key=lambda run: run.lower_bound_, default=None)
        return best.set_params(warm_start=True, tol=1e-4).fit(points) if best else None


def _start(points: Array, metric: Array, k: int, rng: np.random.Generator) -> GaussianMixture:
    """A mixture that begins at the k-means clusters of the points stretched by `metric`."""
    clusters = KMeans(k, n_init=1, random_state=rng.integers(2**31)).fit(points * metric)
    # Added to every class's variances, as a share of the sample's. Small samples need more to be repeatable.
    regularisation = max(3 / len(points), 1e-3)
    precision = np.diag(metric**2) / (clusters.inertia_ / points.size + regularisation * metric.min() ** 2)
    return GaussianMixture(
        k,
        reg_covar=regularisation,
        max_iter=300,
        weights_init=np.full(k, 1 / k),
        means_init=clusters.cluster_centers_ / metric,
        precisions_init=np.array([precision] * k),
    )


def _in_scores(fit: GaussianMixture, spread: Array) -> Mixture:
    order = np.argsort(-fit.means_[:, 0])
    covariances = fit.covariances_[order] * np.outer(spread, spread)
    return Mixture(fit.weights_[order], fit.means_[order] * spread, covariances)
