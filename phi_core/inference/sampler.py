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
from phi_core.inference.walkers import LogProb, Walkers

CHAINS, DRAWS = TRACED, 250
_MAX_MEMBERS = 24
_BATCH = 1024

Monitor = Callable[[Array], dict[str, Array]]
"""From points (n, d) to the named quantities, each (n,), that must converge."""


@dataclass(frozen=True)
class Chains:
    """Level three's draws: `points` has shape (chain, draw, d), and the others (chain, draw)."""

    points: Array
    log_prob: Array
    quantities: dict[str, Array]
    diagnostics: Diagnostics
    log_evidence: float
    log_evidence_error: float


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
        self.mixture = adaptation.run()
        self.walkers, self.trace, self._rng = adaptation.walkers, adaptation.trace, rng
        self._jump_rate, self._step_scale = 0.2, 2.0 / np.sqrt(modes.shape[1])
        self._widths = np.sqrt(covariances.diagonal(axis1=1, axis2=2).max(axis=0))

    def retarget(self, log_prob: LogProb) -> None:
        """Carry on with a closer approximation of the same density."""
        self.walkers = Walkers(log_prob, self.walkers.points, self._rng)

    def sample(self, monitor: Monitor, attempts: int = 4) -> Chains:
        """Tune the jumps and run level three, with more effort each time until the chains converge."""
        for attempt in range(attempts):
            self.tune(effort=2**attempt)
            chains = self.level_three(monitor, effort=2**attempt)
            if chains.diagnostics.converged:
                break
        return chains

    def tune(self, effort: int) -> None:
        """Refit the mixture to the walkers, and add members while that makes jumps succeed more often."""
        self._jump_rate = 0.0
        for _ in range(6):
            points, _, _, (jump_rate, step_rate) = self._advance(self.walkers, 16 * effort, jumps=4, steps=2)
            self.trace.record("tuning", self.walkers)
            self._step_scale *= np.clip(step_rate / 0.2, 0.5, 1.5) ** 0.7
            easy = jump_rate > 0.3 and effort == 1
            stalled = jump_rate < 1.15 * self._jump_rate
            if not easy:
                room = min(
                    _MAX_MEMBERS - len(self.mixture.weights), (self.mixture.weights > 0.1 / effort).sum()
                )
                self.mixture = self.mixture.split(room, self._widths)
            self.mixture = self.mixture.refit(points[2:].reshape(-1, points.shape[2]))
            self._jump_rate = jump_rate
            if DEBUG:
                print("tune", effort, len(self.mixture.weights), round(jump_rate, 3), round(step_rate, 3))
            if easy or stalled:
                return

    def level_three(self, monitor: Monitor, effort: float) -> Chains:
        """Frozen proposals, and chains that start from walkers chosen at random."""
        starts = self._rng.choice(self.walkers.points, CHAINS, replace=False)
        jumps = int(np.ceil(effort * min(5 / max(self._jump_rate, 1e-3), 50)))
        burn_in = DRAWS // 25
        walkers = Walkers(self.walkers.log_prob, starts, self._rng)
        points, densities, log_weights, _ = self._advance(
            walkers, burn_in + DRAWS, jumps, int(np.ceil(effort**0.5))
        )
        points, densities = points[burn_in:].swapaxes(0, 1), densities[burn_in:].T
        flat = points.reshape(CHAINS * DRAWS, -1)
        quantities = {name: values.reshape(CHAINS, DRAWS) for name, values in monitor(flat).items()}
        weights = np.exp(log_weights - log_weights.max())
        log_evidence = float(np.log(weights.mean()) + log_weights.max())
        error = float(weights.std() / weights.mean() / np.sqrt(weights.size))
        if DEBUG:
            dd = diagnose(quantities)
            print(
                "three",
                jumps,
                round(log_evidence, 2),
                round(error, 3),
                max(dd.r_hat.values()),
                min(dd.ess.values()),
            )
        return Chains(points, densities, quantities, diagnose(quantities), log_evidence, error)

    def _advance(
        self, walkers: Walkers, cycles: int, jumps: int, steps: int
    ) -> tuple[Array, Array, Array, tuple[float, float]]:
        """Cycles of jumps and steps.

        Returns the points and log densities after each cycle, the log weights of all the proposed jumps, and
        the acceptance rates of jumps and of steps.
        """
        count, size = walkers.points.shape
        proposals = self.mixture.draw(self._rng, cycles * count * jumps)
        batches = np.array_split(proposals, 1 + len(proposals) // _BATCH)
        targets = np.concatenate([walkers.log_prob(batch) for batch in batches])
        log_weights = targets - np.concatenate([self.mixture.log_density(batch) for batch in batches])
        proposals = proposals.reshape(cycles, count, jumps, size)
        targets, log_weights = (
            targets.reshape(cycles, count, jumps),
            log_weights.reshape(cycles, count, jumps),
        )
        offsets = self.mixture.steps(self._rng, cycles * steps * count).reshape(cycles, steps, count, size)
        offsets *= self._step_scale * np.exp(0.5 * self._rng.standard_normal((cycles, steps, count, 1)))

        points, densities = np.empty((cycles, count, size)), np.empty((cycles, count))
        jumped = stepped = 0
        for cycle in range(cycles):
            own = walkers.densities - self.mixture.log_density(walkers.points)
            jumped += walkers.jump(proposals[cycle], targets[cycle], log_weights[cycle], own)
            stepped += sum(walkers.step(offset).sum() for offset in offsets[cycle])
            points[cycle], densities[cycle] = walkers.points, walkers.densities
        return points, densities, log_weights, (jumped / targets.size, stepped / offsets[..., 0].size)


DEBUG = False
