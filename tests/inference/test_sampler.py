"""The sampler on densities whose marginals and normalisations are known."""

import numpy as np
import pytest
from scipy import stats

from phi_core.inference.adaptation import is_flat
from phi_core.inference.sampler import Sampler
from phi_core.inference.walkers import Walkers

LOG_MASS = 7.0
CORRELATED = stats.multivariate_normal([1, -2, 50], [[1, 0.099, 0], [0.099, 0.01, 0], [0, 0, 400]])
NARROW, WIDE = stats.multivariate_normal([-6, 0], 0.01), stats.multivariate_normal([6, 0], 1.0)


def correlated(points):
    return np.atleast_1d(CORRELATED.logpdf(points))


def banana(points):
    return stats.norm.logpdf(points[:, 0]) + stats.norm.logpdf(points[:, 1], points[:, 0] ** 2, 0.3)


def two_modes(points):
    return np.atleast_1d(np.logaddexp(np.log(0.2) + NARROW.logpdf(points), np.log(0.8) + WIDE.logpdf(points)))


def cut_off(points):
    return stats.expon.logpdf(points[:, 0]) + stats.uniform.logpdf(points[:, 1])


# The density, a point in each mode, and a map from its draws to independent uniform numbers.
TARGETS = {
    "correlated": (correlated, [[0, -2, 0]], lambda x: stats.norm.cdf(x, [1, -2, 50], [1, 0.1, 20])),
    "curved": (banana, [[0, 0]], lambda x: stats.norm.cdf(np.c_[x[:, 0], (x[:, 1] - x[:, 0] ** 2) / 0.3])),
    "two modes": (
        two_modes,
        [[-6, 0], [6, 0]],
        lambda x: 0.2 * stats.norm.cdf(x, [-6, 0], 0.1) + 0.8 * stats.norm.cdf(x, [6, 0], 1),
    ),
    "cut off": (cut_off, [[0.01, 0.99]], lambda x: np.c_[stats.expon.cdf(x[:, 0]), x[:, 1]]),
}


def run(target, seed=0):
    density, modes, _ = TARGETS[target]
    size = len(modes[0])
    covariances = np.tile(0.1 * np.eye(size), (len(modes), 1, 1))
    blocks = [[0], list(range(1, size))]
    rng = np.random.default_rng(seed)
    sampler = Sampler(lambda x: density(x) + LOG_MASS, np.array(modes, float), covariances, blocks, rng)
    return sampler, sampler.sample(
        lambda points: {str(i): column for i, column in enumerate(points.T)}, attempts=5
    )


def least_p_value(target, chains):
    uniform = TARGETS[target][2](chains.points[:, ::2].reshape(-1, chains.points.shape[2]))
    return min(stats.kstest(column, "uniform").pvalue for column in uniform.T)


@pytest.mark.parametrize("target", TARGETS)
def test_recovers_the_distribution_and_its_evidence(target):
    _, chains = run(target)
    assert chains.diagnostics.converged
    assert least_p_value(target, chains) > 1e-3
    assert chains.log_evidence == pytest.approx(LOG_MASS, abs=0.05)


def test_every_chain_weighs_the_two_modes_rightly():
    _, chains = run("two modes", seed=1)
    assert (chains.points[..., 0] < 0).mean(axis=1) == pytest.approx(0.2, abs=0.08)


@pytest.mark.parametrize("target", ["correlated", "curved", "two modes"])
def test_a_sampler_without_the_hastings_correction_fails(target, monkeypatch):
    jump = Walkers.jump
    monkeypatch.setattr(
        Walkers, "jump", lambda self, _, x, density, __: jump(self, self.densities, x, density, density)
    )
    assert least_p_value(target, run(target)[1]) < 1e-3


def test_the_levels_run_in_order_and_stop_by_their_own_rules():
    sampler, _ = run("correlated")
    assert list(dict.fromkeys(sampler.trace.levels)) == ["one", "transition", "two", "tuning"]
    assert sampler.trace.capped == []


def test_a_density_that_never_settles_is_capped_and_not_converged():
    rng = np.random.default_rng(0)
    sampler = Sampler(lambda x: x[:, 0].copy(), np.zeros((1, 1)), np.ones((1, 1, 1)), [[0]], rng)
    assert "transition" in sampler.trace.capped
    assert not sampler.sample(lambda points: {"x": points[:, 0]}, attempts=1).diagnostics.converged


def test_flatness_needs_five_values_without_a_trend():
    assert is_flat([1.0, 1.2, 0.9, 1.1, 1.0], 0)
    assert not is_flat([1.0, 1.0, 1.0, 1.0], 0)
    assert not is_flat([1.0, 2.1, 2.9, 4.0, 5.1], 0.1)
