import arviz
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter

from phi_core.inference.diagnostics import diagnose


def autoregressive(correlation, seed, length=250):
    return lfilter([1], [1, -correlation], np.random.default_rng(seed).standard_normal((4, length)))


@given(st.floats(-0.3, 0.9), st.integers(0, 999), st.sampled_from([250, 401]))
def test_agrees_with_arviz_even_on_skewed_draws_with_ties(correlation, seed, length):
    draws = np.exp(autoregressive(correlation, seed, length).round(1))
    found = diagnose({"x": draws})
    assert found.r_hat["x"] == pytest.approx(arviz.rhat(draws), rel=1e-6)
    assert found.ess["x"] == pytest.approx(arviz.ess(draws), rel=0.01)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda draws: draws + np.array([[1], [0], [0], [0]]),
        lambda draws: draws * np.array([[3], [1], [1], [1]]),
        lambda draws: draws + (np.arange(250) < 25),
        lambda draws: draws[:, :1] + 0 * draws,
    ],
    ids=["shifted chain", "wider chain", "burn-in left in", "stuck"],
)
def test_a_spoilt_run_is_not_converged(spoil):
    draws = autoregressive(0, seed=1)
    assert diagnose({"x": draws}).converged
    assert not diagnose({"x": spoil(draws)}).converged


def test_geweke_scores_of_stationary_chains_are_standard_normal():
    scores = list(diagnose({str(seed): autoregressive(0.4, seed) for seed in range(300)}).geweke.values())
    assert np.std(scores) == pytest.approx(1, abs=0.12)
