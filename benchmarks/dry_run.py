"""A dry run of 100,000 targets in 33,000 fields: python -m benchmarks.dry_run"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.processes import PHI, measure


def random_targets(count: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    field = rng.integers(count // 3, size=count)
    return pd.DataFrame(
        {
            "id": [f"G{number}" for number in range(count)],
            "ra": rng.uniform(120, 240, count),
            "dec": rng.uniform(0, 60, count),
            "redshift": rng.uniform(0.02, 0.1, count),
            "run": 1000 + field // 3000,
            "camcol": 1 + field // 500 % 6,
            "field": 11 + field % 500,
        }
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        random_targets(100_000).to_csv(folder / "targets.csv", index=False)
        print(measure(PHI, "run", "-n", "--targets", "targets.csv", "--sdss-root", ".", cwd=folder))


if __name__ == "__main__":
    main()
