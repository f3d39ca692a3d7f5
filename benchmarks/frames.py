"""From real .bz2 frames to their stamps, beside decompression alone: python -m benchmarks.frames

The stamps' time is what the logs of the four stamp rules count, without the start of each job.
"""

import bz2
import tempfile
import time
from pathlib import Path

from benchmarks import DATA
from benchmarks.processes import PHI, measure, science_seconds
from phi_core.pipeline.batches import FIELD
from phi_core.pipeline.registry import STAMP_RULES
from phi_core.pipeline.storage.tables import read_sample
from phi_core.sdss.field import Field
from phi_core.sdss.frame import unpack


def main() -> None:
    mirror = DATA.resolve() / "sdss"
    with tempfile.TemporaryDirectory() as name:
        out, sources = Path(name, "out"), ["--targets", mirror.parent / "targets.csv", "--sdss-root", mirror]
        measure(PHI, "run", *sources, "--out", out, "--cores", 1, "--until", "weights", cwd=Path(name))
        seconds = {rule: science_seconds(out, rule) for rule in STAMP_RULES}
        targets = read_sample(out, FIELD)
    frames = [(mirror / Field(*row).frame("r")).read_bytes() for row in targets.drop_duplicates().to_numpy()]
    print(f"{len(frames)} frames with {len(targets)} galaxies. CPU-s a frame:")
    print(*(f"{rule} {each / len(frames):.3f}" for rule, each in seconds.items()), sep=", ")
    for name, decompress in (("Python's bz2", bz2.decompress), ("indexed-bzip2, as PHI reads them", unpack)):
        started = time.process_time()
        for frame in frames:
            decompress(frame)
        alone = time.process_time() - started
        ratio = sum(seconds.values()) / alone
        print(f"{name}: {alone / len(frames):.3f}; the stamps take {ratio:.2f} times that")


if __name__ == "__main__":
    main()
