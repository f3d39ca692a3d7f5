"""Convergence tests: rank-normalised split R-hat and bulk ESS (Vehtari et al. 2021), and Geweke's z."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from phi_core.arrays import Array

MAX_R_HAT = 1.01
MIN_ESS = 400.0
_MAX_GEWEKE = 4.0  # about twenty quantities are tested, so 3 would fail one good fit in twenty


@dataclass(frozen=True)
class Diagnostics:
    """Each statistic for each quantity that varies."""

    r_hat: dict[str, float]
    ess: dict[str, float]
    geweke: dict[str, float]

    @property
    def converged(self) -> bool:
        return bool(self.r_hat) and all(
            self.r_hat[name] < MAX_R_HAT
            and self.ess[name] >= MIN_ESS
            and abs(self.geweke[name]) < _MAX_GEWEKE
            for name in self.r_hat
        )


def diagnose(draws: Mapping[str, Array]) -> Diagnostics:
    """Test quantities of shape (chain, draw)."""
    names = [name for name, values in draws.items() if np.ptp(values) > 0]
    if not names:
        return Diagnostics({}, {}, {})
    whole = np.array([draws[name] for name in names], dtype=float)
    half = whole.shape[2] // 2
    split = np.concatenate([whole[..., :half], whole[..., -half:]], axis=1)
    bulk = _normal_scores(split)
    tails = _normal_scores(abs(split - np.median(split, axis=(1, 2), keepdims=True)))
    with np.errstate(divide="ignore", invalid="ignore"):  # a stuck chain has no variance
        r_hat, ess = np.fmax(_r_hat(bulk), _r_hat(tails)), _ess(bulk)
        statistics = (r_hat, ess, _geweke(_normal_scores(whole), ess))
    return Diagnostics(*(dict(zip(names, values.tolist(), strict=True)) for values in statistics))


def _normal_scores(draws: Array) -> Array:
    scores = []
    for values in draws:
        _, inverse, ties = np.unique(values, return_inverse=True, return_counts=True)
        ranks = ties.cumsum() - (ties - 1) / 2
        scores.append(ndtri((ranks - 3 / 8) / (values.size + 1 / 4))[inverse])
    return np.array(scores)


def _variances(draws: Array) -> tuple[Array, Array]:
    """Within chains, and of the posterior as all the chains together estimate it."""
    within = draws.var(axis=2, ddof=1).mean(axis=1)
    return within, within * (1 - 1 / draws.shape[2]) + draws.mean(axis=2).var(axis=1, ddof=1)


def _r_hat(draws: Array) -> Array:
    within, total = _variances(draws)
    return np.sqrt(total / within)


def _ess(draws: Array) -> Array:
    """Autocorrelations are summed in pairs while those stay positive and falling (Geyer 1992)."""
    length, size = draws.shape[2], draws[0].size
    power = abs(np.fft.rfft(draws - draws.mean(axis=2, keepdims=True), 2 * length)) ** 2
    covariances = np.fft.irfft(power.mean(axis=1))[:, : (length - 1) // 2 * 2] / length
    within, total = _variances(draws)
    correlations = 1 - (within[:, None] - covariances) / total[:, None]
    correlations[:, 0] = 1
    pairs = correlations[:, ::2] + correlations[:, 1::2]
    kept = np.logical_and.accumulate(pairs > 0, axis=1)
    kept[:, -1] = False
    next_even = correlations[np.arange(len(draws)), 2 * kept.sum(axis=1)].clip(0)
    time = 2 * (np.minimum.accumulate(pairs, axis=1) * kept).sum(axis=1) - 1 + next_even
    return size / np.maximum(time, 1 / np.log10(size))


def _geweke(draws: Array, ess: Array) -> Array:
    """The mean of the chains' first tenth less that of their last half, in standard errors."""
    length = draws.shape[2]
    first, last = draws[..., : length // 10], draws[..., length // 2 :]
    variance = draws.var(axis=(1, 2)) / ess * (length / first.shape[2] + length / last.shape[2])
    return (first.mean(axis=(1, 2)) - last.mean(axis=(1, 2))) / np.sqrt(variance)
