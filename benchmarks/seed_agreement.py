"""Whether seeds agree on real galaxies, how faithful the compression is, and what a fit costs.

Usage: python -m benchmarks.seed_agreement [--model NAME] [--seeds N] [--every N] [NAME ...]
"""

import argparse

from benchmarks import DATA, real_galaxies

# isort: split
import numpy as np
import pandas as pd

from phi_core.api import fit_stamp


def compare(name: str, model: str, seeds: int) -> dict:
    stamp = real_galaxies.load(DATA, name)
    fits = [fit_stamp(stamp, model, seed=seed) for seed in range(seeds)]
    found = {
        "shift": max(real_galaxies.shift_in_sigma(fits[0], other) for other in fits[1:]),
        "evidence": np.ptp([each.log_evidence for each in fits]),
        "bic": np.ptp([each.bic for each in fits]),
        "converged": sum(each.converged for each in fits),
        "scatter": fits[0].compression_error,
        "seconds": fits[0].cpu_seconds,
        "rounds": fits[0].facts["search_rounds"],
    }
    print(
        f"{name:19} {stamp.image.shape[0]:4} px",
        *(f"{key} {value:.3g}" for key, value in found.items()),
        flush=True,
    )
    return found


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=real_galaxies.names(DATA))
    parser.add_argument("--model", default="bulge_disc")
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--every", type=int, default=1)
    options = parser.parse_args()
    table = pd.DataFrame(
        [compare(name, options.model, options.seeds) for name in options.names[:: options.every]]
    )
    agree, converged = (table["shift"] < 0.5) & (table.evidence < 0.5), table.converged == options.seeds
    print(f"{agree.sum()} of {len(table)} agree; {converged.sum()} converge with every seed;", end=" ")
    print(f"{(converged & ~agree).sum()} converge and disagree")
    print(table[["scatter", "seconds"]].quantile([0.5, 0.95, 0.99, 1]).round(3))
