import tracemalloc

import numpy as np
import pytest

from phi_core.errors import InputError
from phi_core.population.pca import Features, principal_components
from phi_core.shapelets.basis import mirror


def sample(size, seed=0):
    coefficients = np.random.default_rng(seed).normal(size=(size, 91)) * 0.1 * 0.8 ** np.arange(91)
    return coefficients + np.eye(91)[0]


def test_components_are_those_of_an_uncentred_svd():
    coefficients = sample(500)
    _, singular, directions = np.linalg.svd(coefficients, full_matrices=False)
    basis = principal_components(np.array_split(coefficients, 7))
    np.testing.assert_allclose(np.abs(basis.components @ directions[:9].T), np.eye(9), atol=1e-8)
    np.testing.assert_allclose(basis.variance_share, singular**2 / (singular**2).sum(), atol=1e-12)


def test_signs_are_fixed_as_in_the_paper():
    flatness = np.random.default_rng(0).uniform(0, 0.5, 500)
    coefficients = sample(500) * [1, *[0.01] * 90] + np.outer(flatness, np.eye(91)[3] - 0.3 * np.eye(91)[5])
    basis = principal_components([coefficients])
    scores = basis.project(coefficients)
    assert (scores[:, 0] > 0).all()
    assert np.corrcoef(scores[:, 1], flatness)[0, 1] < -0.9
    np.testing.assert_allclose(
        principal_components([-coefficients[::-1]]).components, basis.components, atol=1e-6
    )


def test_memory_does_not_grow_with_the_sample():
    tracemalloc.start()
    principal_components(sample(500, seed) for seed in range(100))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 6 * 500 * 91 * 8


def test_a_small_or_repeated_sample_gives_the_components_that_it_spans():
    assert len(principal_components([sample(4)] * 10).components) == 4


@pytest.mark.parametrize("chunks", [[], [np.zeros((3, 91))], [np.full((3, 91), np.nan)]])
def test_empty_or_nan_samples_are_refused(chunks):
    with pytest.raises(InputError, match="coefficients"):
        principal_components(chunks)


def test_even_features_ignore_flips_and_dimensionless_ones_ignore_size():
    coefficients, scales = sample(5), np.arange(1.0, 6)
    even, dimensionless = Features(even_only=True), Features(dimensionless=True)
    np.testing.assert_array_equal(even.of(mirror(coefficients, -1, 1), scales), even.of(coefficients, scales))
    assert np.count_nonzero(even.of(coefficients, scales)[0]) == 28
    np.testing.assert_allclose(
        dimensionless.of(coefficients / 3, 3 * scales), dimensionless.of(coefficients, scales)
    )
