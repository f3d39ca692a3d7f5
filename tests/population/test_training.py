import numpy as np
import pandas as pd
import pytest
from scipy.stats import multivariate_normal

from benchmarks.shapelet_mocks import KINDS, PIXEL_SCALE, draw_survey_mock
from phi_core import decompose_shapelets
from phi_core.errors import InputError
from phi_core.population.pca import principal_components
from phi_core.population.summaries import purity, types_against_classes
from phi_core.population.training import bootstrap_stability, train_mixture

WEIGHTS = np.array([0.2, 0.5, 0.3])
MEANS = np.array([[8.0, 0, 0], [4, 5, 0], [0, 0, 4]])
COVARIANCES = np.array([np.eye(3), [[1, 0.8, 0], [0.8, 1, 0], [0, 0, 0.5]], np.diag([0.3, 2, 1])])
UNITS = np.array([1, 1e-2, 1e-5])  # real scores span decades too


def known_mixture(size):
    rng = np.random.default_rng(0)
    parts = zip(WEIGHTS, MEANS, COVARIANCES, strict=True)
    return np.vstack([rng.multivariate_normal(mean, cov, int(w * size)) for w, mean, cov in parts]) * UNITS


@pytest.mark.parametrize("size", [1500, 8000])
def test_a_known_mixture_is_recovered_with_classes_in_order_of_a1(size):
    mixture = train_mixture(known_mixture(size), restarts=2).mixture
    np.testing.assert_allclose(mixture.weights, WEIGHTS, atol=0.01)
    np.testing.assert_allclose(mixture.means / UNITS, MEANS, atol=0.2)
    np.testing.assert_allclose(mixture.covariances / np.outer(UNITS, UNITS), COVARIANCES, atol=0.25)


def test_memberships_and_bic_agree_with_scipy():
    scores = known_mixture(600) / UNITS * [1, 2, 5]
    training = train_mixture(scores, restarts=2)
    mixture = training.mixture
    parts = zip(mixture.weights, mixture.means, mixture.covariances, strict=True)
    densities = np.transpose([w * multivariate_normal(mean, cov).pdf(scores) for w, mean, cov in parts])
    np.testing.assert_allclose(
        mixture.memberships(scores), densities / densities.sum(axis=1)[:, None], atol=1e-12
    )
    assert training.bic[3] == pytest.approx(-2 * np.log(densities.sum(axis=1)).sum() + 29 * np.log(600))
    assert np.isfinite(mixture.memberships(1e6 * scores)).all()


def test_one_gaussian_is_one_class():
    assert len(train_mixture(np.random.default_rng(1).normal(size=(500, 9)), restarts=2).mixture.weights) == 1


def test_duplicates_and_a_wild_outlier_change_nothing():
    scores = known_mixture(600)
    spoilt = np.vstack([scores, np.repeat(scores[:1], 100, axis=0), 1e4 * UNITS])
    clean, other = (train_mixture(each, restarts=2).mixture for each in (scores, spoilt))
    np.testing.assert_array_equal(other.means, clean.means)


@pytest.mark.parametrize("size", [1, 2, 9, 30])
def test_a_tiny_sample_gets_one_class(size):
    scores = np.random.default_rng(size).normal(size=(size, min(size, 9)))
    np.testing.assert_array_equal(train_mixture(scores).mixture.memberships(scores), np.ones((size, 1)))


@pytest.mark.parametrize("scores", [np.empty((0, 9)), np.full((50, 9), np.nan)])
def test_no_galaxies_or_nan_scores_are_refused(scores):
    with pytest.raises(InputError, match="at least one galaxy"):
        train_mixture(scores)


def test_bootstrap_tells_real_classes_from_arbitrary_ones():
    scores = known_mixture(600)
    mixture = train_mixture(scores, restarts=2).mixture
    assert min(bootstrap_stability(scores, mixture, 3, restarts=2)) > 0.95
    featureless = np.random.default_rng(0).normal(MEANS.mean(axis=0), 3, scores.shape) * UNITS
    assert max(bootstrap_stability(featureless, mixture, 3, restarts=2)) < 0.6


def test_3000_mock_galaxies_fall_into_pure_classes_that_ignore_flips():
    rng = np.random.default_rng(0)
    mocks = [draw_survey_mock(kind, rng, side=80) for kind in KINDS * 750]

    def coefficients(mocks, flip):
        results = (decompose_shapelets(flip(m.image), m.psf_fwhm, PIXEL_SCALE, m.redshift) for m in mocks)
        return np.array([result.coefficients for result in results])

    upright = coefficients(mocks, np.asarray)
    basis = principal_components([upright])
    mixture = train_mixture(basis.project(upright), restarts=2).mixture
    classes = mixture.classes(basis.project(upright))
    assert purity(types_against_classes(pd.Series([mock.kind for mock in mocks]), pd.Series(classes))) >= 0.85
    flipped = coefficients(mocks[:200], np.fliplr)
    np.testing.assert_array_equal(mixture.classes(basis.project(flipped)), classes[:200])
