"""Simulation-based calibration: are the truth's ranks uniform when galaxies are drawn from the prior in use?

Usage: python -m benchmarks.calibration MODEL [GALAXIES] [PRESET]
"""

import sys

import benchmarks  # noqa: F401

# isort: split
import pandas as pd
from scipy import stats

from tests.inference import mocks

if __name__ == "__main__":
    model, count, preset = [*sys.argv[1:], *["sersic", "300", "default"][len(sys.argv) - 1 :]]
    ranks, converged = [], 0
    for seed in range(int(count)):
        found, result = mocks.ranks_of_truth(model, seed, preset)
        ranks.append(found)
        converged += result.converged
        extreme = [name for name, rank in found.items() if not 0.001 < rank < 0.999]
        print(
            seed,
            f"{result.cpu_seconds:.1f} s",
            *result.flags,
            *(f"extreme:{name}" for name in extreme),
            flush=True,
        )
    p_values = pd.DataFrame(ranks).apply(lambda column: stats.kstest(column, "uniform").pvalue)
    print(p_values.round(3).to_string())
    print(f"{converged} of {count} converged; family-wise p = {min(1, len(p_values) * p_values.min()):.3f}")
