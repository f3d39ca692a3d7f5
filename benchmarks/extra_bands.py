"""What an extra band costs beside the fits, on mock galaxies: python -m benchmarks.extra_bands [COUNT]"""

import sys
import tempfile
from pathlib import Path

from benchmarks.processes import PHI, measure, science_seconds


def main(count: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        settings = ["--config", f"simulate={{galaxies: {count}}}", "extra_bands=[g,i]"]
        measure(PHI, "run", "--cores", 1, "--until", "bands", *settings, cwd=Path(name))
        fits, bands = (science_seconds(Path(name, "out"), rule) / count for rule in ("fit", "bands"))
    each = bands / 2
    print(f"CPU-s a galaxy, for both models: {fits:.3f} to fit, {each:.3f} an extra band ({each / fits:.0%})")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 40)
