"""The three-level adaptive Metropolis sampler of Argyle et al. It knows only a log density.

Level three freezes what the first two learnt. Between its random-walk steps it proposes independent jumps
from a mixture fitted to the walkers. These carry chains between modes in the right proportions, and as
importance samples they also give the evidence.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from phi_core.arrays import Array
from phi_core.inference.adaptation import TRACED, Adaptation
from phi_core.inference.diagnostics import Diagnostics, diagnose
from phi_core.inference.shaped_step import shaped_step
from phi_core.inference.walkers import LogProb, Walkers

CHAINS, DRAWS = TRACED, 250
_MAX_MEMBERS = 24
_POINTS_PER_MEMBER = 25  # and per dimension; with fewer, a member's tails are too light
_BURN_IN = 10
_GAPS = 32
_SCOUTS = 8
_BATCH = 1024
_MAX_EFFORT = 16

Monitor = Callable[[Array], dict[str, Array]]
"""From points (n, d) to the named quantities, each (n,), that must converge."""


@dataclass(frozen=True)
class Chains:
    """Level three's draws, with dimensions (chain, draw).

    `gaps` are the proposals at which the jumps' mixture most underrated the target.
    """

    points: Array
    log_prob: Array
    quantities: dict[str, Array]
    diagnostics: Diagnostics
    log_evidence: float
    log_evidence_error: float
    gaps: Array

    @property
    def pooled(self) -> Array:
        return self.points.reshape(-1, self.points.shape[2])


@dataclass(frozen=True)
class _Run:
    """Walkers after each cycle, with dimensions (cycle, walker), and every jump proposed to them."""

    points: Array
    densities: Array
    proposals: Array
    log_weights: Array
    jump_rate: float
    step_rate: float

    @property
    def gaps(self) -> Array:
        """The proposals at which the mixture most underrates the target, worst first."""
        worst = np.argpartition(-self.log_weights, _GAPS)[:_GAPS]
        return self.proposals[worst[np.argsort(-self.log_weights[worst])]]


class Sampler:
    """Runs levels one and two on construction. See `Adaptation` for the arguments."""

    def __init__(
        self,
        log_prob: LogProb,
        modes: Array,
        covariances: Array,
        blocks: list[list[int]],
        rng: np.random.Generator,
    ) -> None:
        adaptation = Adaptation(log_prob, modes, covariances, blocks, rng)
        self._mixture = adaptation.run()
        self.walkers, self.trace, self._rng = adaptation.walkers, adaptation.trace, rng
        self._effort, self._jump_rate, self._step_scale = 1, 0.2, 2.0 / np.sqrt(modes.shape[1])
        self._pool = np.empty((0, modes.shape[1]))
        self._widths = np.sqrt(covariances.diagonal(axis1=1, axis2=2).max(axis=0))

    def retarget(self, log_prob: LogProb) -> None:
        """Carry on with a closer approximation of the same density."""
        self.walkers = Walkers(log_prob, self.walkers.points, self._rng)

    def sample(self, monitor: Monitor, attempts: int) -> Chains:
        """Attempt until the chains converge."""
        for _ in range(attempts):
            if (chains := self.attempt(monitor)).diagnostics.converged:
                break
        return chains

    def attempt(self, monitor: Monitor) -> Chains:
        """Tune the jumps and run level three. After a failure, the next attempt makes twice the effort."""
        self.tune()
        chains = self._level_three(monitor)
        if not chains.diagnostics.converged:
            self._explore_gaps(chains.gaps, new_members=3)
            self._effort = min(2 * self._effort, _MAX_EFFORT)
        return chains

    def tune(self) -> None:
        """Refit the mixture to the walkers, and add members while that makes jumps succeed more often."""
        self._jump_rate = 0.0
        for _ in range(6):
            run = self._advance(self.walkers, cycles=8 + 8 * self._effort, jumps=4, steps=2)
            self.trace.record("tuning", self.walkers)
            self._step_scale *= np.clip(run.step_rate / 0.2, 0.5, 1.5) ** 0.7
            # The older a point, the likelier that its walker had not yet found its way between the modes.
            self._pool = np.concatenate([self._pool[len(self._pool) // 4 :], *run.points[2:]])
            easy, stalled = run.jump_rate > 0.3, run.jump_rate < 1.15 * self._jump_rate
            if not easy or self._effort > 1:
                affordable = min(len(self._pool) // (_POINTS_PER_MEMBER * self._pool.shape[1]), _MAX_MEMBERS)
                self._mixture = self._mixture.split(affordable - len(self._mixture.weights), self._widths)
            self._mixture, self._jump_rate = self._mixture.refit(self._pool), run.jump_rate
            if easy or stalled:
                return
            self._explore_gaps(run.gaps, new_members=1)

    def _explore_gaps(self, gaps: Array, new_members: int) -> None:
        """Chains stick in the gaps, so send a few walkers there, and cover them with new members."""
        self._mixture = self._mixture.with_members_at(gaps[:new_members])
        points = self.walkers.points.copy()
        points[TRACED + self._rng.choice(len(points) - TRACED, _SCOUTS, replace=False)] = gaps[:_SCOUTS]
        self.walkers = Walkers(self.walkers.log_prob, points, self._rng)

    def _level_three(self, monitor: Monitor) -> Chains:
        """Frozen proposals, and chains that start from walkers chosen at random."""
        chains = Walkers(
            self.walkers.log_prob, self._rng.choice(self.walkers.points, CHAINS, replace=False), self._rng
        )
        jumps = int(np.ceil(self._effort**0.7 * 5 / max(self._jump_rate, 0.1)))
        run = self._advance(chains, _BURN_IN + DRAWS, jumps, steps=self._effort)
        points, densities = run.points[_BURN_IN:].swapaxes(0, 1), run.densities[_BURN_IN:].T
        flat = monitor(points.reshape(CHAINS * DRAWS, -1))
        quantities = {name: values.reshape(CHAINS, DRAWS) for name, values in flat.items()}
        weights = np.exp(run.log_weights - run.log_weights.max())
        log_evidence = float(np.log(weights.mean()) + run.log_weights.max())
        error = float(weights.std() / weights.mean() / np.sqrt(weights.size))
        return Chains(points, densities, quantities, diagnose(quantities), log_evidence, error, run.gaps)

    def _advance(self, walkers: Walkers, cycles: int, jumps: int, steps: int) -> _Run:
        """Cycles of jumps, then random-walk steps. Jumps ignore the state, so all are evaluated at once."""
        count, size = walkers.points.shape
        proposals = self._mixture.draw(self._rng, cycles * count * jumps)
        batches = np.array_split(proposals, 1 + len(proposals) // _BATCH)
        targets = np.concatenate([walkers.log_prob(batch) for batch in batches])
        log_weights = targets - np.concatenate([self._mixture.log_density(batch) for batch in batches])
        by_cycle = (
            each.reshape(cycles, count, jumps, *each.shape[1:]) for each in (proposals, targets, log_weights)
        )

        points, densities = np.empty((cycles, count, size)), np.empty((cycles, count))
        jumped, stepped = np.zeros((2, count), int)
        for cycle, offered in enumerate(zip(*by_cycle, strict=True)):
            jumped += walkers.jump(walkers.densities - self._mixture.log_density(walkers.points), *offered)
            for _ in range(steps):
                stepped += shaped_step(walkers, self._mixture, self._step_scale)
            points[cycle], densities[cycle] = walkers.points, walkers.densities
        return _Run(
            points,
            densities,
            proposals,
            log_weights,
            jumped.sum() / targets.size,
            stepped.mean() / (cycles * steps),
        )
