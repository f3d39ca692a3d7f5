"""Levels one and two of the sampler of Argyle et al., and the transition between them.

The paper adapts one chain. Here a population does, with a group of walkers in each mode, so an iteration
count is reached in that many fewer calls of the log density.
"""

from dataclasses import dataclass, field

import numpy as np

from phi_core.arrays import Array
from phi_core.inference.mixture import Mixture
from phi_core.inference.walkers import LogProb, Walkers

WALKERS = 96
TRACED = 4
_TESTED_WINDOWS = 5
_MAX_WINDOWS = 15
_T_CRITICAL = 2.353  # Student's t with three degrees of freedom, at p = 0.1


@dataclass
class Trace:
    """The first few walkers after each step, that step's level, and the levels that reached their cap."""

    points: list[Array] = field(default_factory=list)
    levels: list[str] = field(default_factory=list)
    capped: list[str] = field(default_factory=list)

    def record(self, level: str, walkers: Walkers) -> None:
        self.points.append(walkers.points[:TRACED].copy())
        self.levels.append(level)


def is_flat(history: list[Array], negligible: Array | float) -> bool:
    """Whether the slopes through the last five values are insignificant, or too small to matter."""
    if len(history) < _TESTED_WINDOWS:
        return False
    time = np.arange(_TESTED_WINDOWS) - (_TESTED_WINDOWS - 1) / 2
    values = np.array(history[-_TESTED_WINDOWS:]).reshape(_TESTED_WINDOWS, -1)
    slopes = time @ values / (time @ time)
    scatter = ((values - values.mean(axis=0) - np.outer(time, slopes)) ** 2).sum(axis=0) / (
        _TESTED_WINDOWS - 2
    )
    return bool((abs(slopes) <= np.maximum(_T_CRITICAL * np.sqrt(scatter / (time @ time)), negligible)).all())


class Adaptation:
    """Walkers dispersed about some modes, and what they learn of each.

    Args:
        modes: a point in each mode, shape (k, d).
        covariances: rough covariances about them, shape (k, d, d).
        blocks: the coordinates that level one moves together.
    """

    def __init__(
        self,
        log_prob: LogProb,
        modes: Array,
        covariances: Array,
        blocks: list[list[int]],
        rng: np.random.Generator,
    ) -> None:
        self.trace, self._rng = Trace(), rng
        self._groups = np.arange(WALKERS) % len(modes)
        self._members = (
            np.equal.outer(np.arange(len(modes)), self._groups) / np.bincount(self._groups)[:, None]
        )
        self._modes, self._covariances = modes, covariances
        self._blocks = np.array([np.isin(np.arange(modes.shape[1]), block) for block in blocks])
        self._conditional_sigmas = np.linalg.inv(covariances).diagonal(axis1=1, axis2=2)[self._groups] ** -0.5
        self._block_scales = 2.38 / np.sqrt(self._blocks.sum(axis=1))
        self.walkers = Walkers(log_prob, self._disperse(log_prob), rng)

    def run(self) -> Mixture:
        """Adapt, and return each mode's mean and covariance."""
        self._level_one()
        self._transition()
        return self._level_two()

    def _gaussian_steps(self, roots: Array) -> Array:
        """`roots` are the Cholesky factors of each mode's covariance."""
        return np.matvec(roots[self._groups], self._rng.standard_normal((WALKERS, roots.shape[1])))

    def _disperse(self, log_prob: LogProb) -> Array:
        """Wider than the posterior, but drawn closer where that leaves the prior or a curved valley."""
        centres, roots = self._modes[self._groups], np.linalg.cholesky(self._covariances)
        floor = log_prob(self._modes)[self._groups] - 3 * centres.shape[1]
        points, waiting = centres.copy(), np.arange(WALKERS)
        for spread in 1.5 * 0.8 ** np.arange(25):
            trials = (centres + spread * self._gaussian_steps(roots))[waiting]
            good = log_prob(trials) > floor[waiting]
            points[waiting[good]], waiting = trials[good], waiting[~good]
            if not waiting.size:
                break
        return points

    def _blocked_steps(self, level: str, iterations: int) -> Array:
        """About `iterations` proposals for each block. Returns each block's acceptance rate."""
        count, choices, accepted = len(self._blocks), [], []
        for call in range(-(-iterations * count // WALKERS)):
            chosen = (self._rng.permutation(WALKERS) + call) % count
            sigmas = (self._blocks * self._block_scales[:, None])[chosen] * self._conditional_sigmas
            offsets = sigmas * self._rng.standard_normal(sigmas.shape)
            accepted.append(self.walkers.step(self.walkers.points + offsets))
            choices.append(chosen)
            self.trace.record(level, self.walkers)
        return np.bincount(np.ravel(choices), np.ravel(accepted)) / np.bincount(np.ravel(choices))

    def _level_one(self) -> None:
        """Scale each block's steps until all rates stay in their windows over 100, 200 and 400 iterations."""
        scalar = self._blocks.sum(axis=1)[:, None] == 1
        low, target, high = np.where(scalar, (0.28, 0.44, 0.60), (0.15, 0.25, 0.40)).T
        lengths = [100, 200, 400]
        for _ in range(_MAX_WINDOWS):
            rates = self._blocked_steps("one", lengths[0])
            if ((low < rates) & (rates < high)).all():
                lengths.pop(0)
            if not lengths:
                return
            self._block_scales *= np.clip(rates / target, 1 / np.e, np.e) ** 0.8
        self.trace.capped.append("one")

    def _transition(self) -> None:
        """With the steps frozen, wait until the mean log density stops climbing."""
        means = []
        for _ in range(_MAX_WINDOWS):
            self._blocked_steps("transition", 200 // len(self._blocks))
            means.append(self.walkers.densities.mean())
            if is_flat(means, negligible=0.1):
                return
        self.trace.capped.append("transition")

    def _level_two(self, window: int = 12) -> Mixture:
        """Propose from each mode's running covariance until every mean squared jump is flat."""
        size = self._modes.shape[1]
        scales = np.full(len(self._modes), 2.38**2 / size)
        history, jumps = [self.walkers.points.copy()], []
        for _ in range(_MAX_WINDOWS):
            roots = self._moments(history).roots * np.sqrt(scales)[:, None, None]
            accepted = []
            for _ in range(window):
                accepted.append(self.walkers.step(self.walkers.points + self._gaussian_steps(roots)))
                history.append(self.walkers.points.copy())
                self.trace.record("two", self.walkers)
            # A curved or cut posterior accepts too little at 2.38²/d.
            scales *= np.clip(self._members @ np.mean(accepted, axis=0) / 0.23, 0.3, 1.5)
            jumps.append((np.diff(history[-window - 1 :], axis=0) ** 2).mean(axis=(0, 1)))
            if is_flat(jumps, negligible=0.15 * jumps[-1]):
                break
        else:
            self.trace.capped.append("two")
        return self._moments(history[len(history) // 3 :])

    def _moments(self, history: list[Array]) -> Mixture:
        """Each group's mean and covariance. A little of the rough covariance keeps a young one invertible."""
        points = np.array(history[::-3])
        groups = [
            points[:, i :: len(self._modes)].reshape(-1, points.shape[2]) for i in range(len(self._modes))
        ]
        rough = points.shape[2] / (points.shape[2] + len(groups[0]))
        measured = np.array([np.atleast_2d(np.cov(group.T)) for group in groups])
        means = np.array([group.mean(axis=0) for group in groups])
        return Mixture(np.ones(len(groups)), means, (1 - rough) * measured + rough * self._covariances)
