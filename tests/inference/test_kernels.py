"""The compiled kernels against the slow, obvious formulae."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import logsumexp, softmax

from phi_core.inference.damped_steps import damped_steps
from phi_core.inference.features import _write_shifted
from phi_core.inference.mixture import Mixture
from phi_core.inference.shaped_step import shaped_step
from phi_core.inference.walkers import Walkers


def covariances(rng, count, size):
    factors = rng.normal(size=(count, size, size + 3)) * 10 ** rng.uniform(-2, 2, (count, size, 1))
    return factors @ factors.mT


@given(st.integers(1, 13), st.integers(1, 5), st.integers(2, 150))
def test_the_mixtures_density_and_shares_are_scipys(size, members, count):
    rng = np.random.default_rng([size, members, count])
    weights, means = rng.dirichlet(np.ones(members)), rng.normal(size=(members, size))
    scales = covariances(rng, members, size) + 0.1 * np.eye(size)
    mixture = Mixture(weights, means, scales)
    points = mixture.draw(rng, count)
    terms = [
        np.log(weight) + stats.multivariate_t(mean, scale, df=6).logpdf(points)
        for weight, mean, scale in zip(weights, means, scales, strict=True)
    ]
    np.testing.assert_allclose(mixture.log_density(points), logsumexp(terms, axis=0), atol=1e-6)
    np.testing.assert_allclose(mixture.shares(points), softmax(terms, axis=0), atol=1e-6)


def test_shaped_steps_keep_a_density_although_their_sizes_differ_from_place_to_place():
    rng = np.random.default_rng(0)
    mixture = Mixture(np.ones(2), np.array([[-0.5], [1.0]]), np.array([[[0.02]], [[2.0]]]))
    walkers = Walkers(lambda x: -(x[:, 0] ** 2) / 2, rng.normal(size=(20_000, 1)), rng)
    assert sum(shaped_step(walkers, mixture, 1.0) for _ in range(30)).mean() > 10
    assert stats.kstest(walkers.points[:, 0], "norm").pvalue > 0.01


@given(st.integers(1, 14))
def test_a_damped_step_is_lapacks(size):
    rng = np.random.default_rng(size)
    hessians, gradients = covariances(rng, 3, size), rng.normal(size=(3, size))
    matrices, shortened, steps = damped_steps(hessians, gradients, np.full(3, 1e-3), np.full(size, 0.5))
    np.testing.assert_allclose(steps, -np.linalg.solve(matrices, shortened[..., None])[..., 0], rtol=1e-7)
    assert abs(steps).max() <= 0.5 + 1e-12


def test_features_have_the_phases_of_a_moved_source():
    rng = np.random.default_rng(0)
    (kx, ky, scale), amplitude = rng.uniform(-3, 3, (3, 30)).astype("f4"), rng.random((50, 30), "f4")
    (dx, dy), features = rng.normal(0, 3, (2, 50)), np.zeros((50, 42), "f4")
    _write_shifted(features, 2, amplitude, scale, kx, ky, dx, dy)
    moved = amplitude * scale * np.exp(1j * (np.outer(dx, kx) + np.outer(dy, ky)))
    assert features == pytest.approx(np.c_[np.zeros((50, 2)), moved.real, moved.imag[:, :10]], abs=2e-5)
