"""A real run of mock galaxies on 2 cores: python -m benchmarks.survey [COUNT]

Science is the CPU time inside the per-galaxy functions, saving a fit included, as the rules' logs count it.
Making the mock survey stands in for the download, and is left out.
"""

import sys
import tempfile
import threading
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

from benchmarks.processes import PHI, measure, science_seconds
from phi_core.pipeline import layout
from phi_core.pipeline.registry import STAMP_RULES

CORES = 2


def _watch_workers(memory: dict[int, list[float]], finished: threading.Event) -> None:
    while not finished.wait(5):
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                if "--multiprocessing-fork" in process.cmdline() and "fit" in process.parent().cmdline():
                    memory[process.pid].append(process.memory_info().rss / 1e6)


def _print_disk(out: Path, count: int) -> None:
    files = [path for path in out.rglob("*") if path.is_file() and not path.is_relative_to(out / "mock")]
    parts = {str(part): out / part for part in (layout.CHAINS, layout.STORE, layout.REPORT.parent)}
    for name, folder in (parts | {"everything": out}).items():
        sizes = [path.stat().st_size for path in files if path.is_relative_to(folder)]
        print(f"{name:13} {len(sizes) / count:5.2f} files {sum(sizes) / count / 1000:6.1f} kB a galaxy")


def main(count: int) -> None:
    memory: dict[int, list[float]] = defaultdict(list)
    finished = threading.Event()
    with tempfile.TemporaryDirectory() as name:
        folder, out = Path(name), Path(name, "out")
        run = [PHI, "run", "--cores", CORES, "--config", f"simulate={{galaxies: {count}}}"]
        measure(*run, "--until", "simulate", cwd=folder)
        threading.Thread(target=_watch_workers, args=(memory, finished), daemon=True).start()
        cost = measure(*run, cwd=folder)
        finished.set()
        print(cost, *(line for line in (folder / "transcript.txt").open() if " galaxies: " in line))
        science = {rule: science_seconds(out, rule) for rule in (*STAMP_RULES, "fit", "shapelets")}
        for rule, seconds in science.items():
            print(f"{rule:13} {seconds / count:6.3f} CPU-s a galaxy")
        total = sum(science.values())
        print(
            f"science is {total / cost.cpu:.1%} of the CPU time, {total / cost.wall / CORES:.1%} of the cores"
        )
        for samples in memory.values():
            print("worker MB, by quarter:", [round(np.median(part)) for part in np.array_split(samples, 4)])
        _print_disk(out, count)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
