"""Time PHI and its peers on one bulge+disc galaxy: python -m benchmarks.peers [phi pysersic ...]

With no names, all run, which takes some minutes after the installs. Programs that are not named keep
the times of their last run, marked *. Environments and times are kept in $PHI_PEERS, or the user's cache.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from astropy.io import fits

from benchmarks import DATA
from benchmarks.peers.environments import FOLDER, REQUIREMENTS, python_for

PROGRAMS = ("phi", *REQUIREMENTS)
TASKS = {
    "posterior_cold": "Posterior at 100 px (R-hat < 1.01, ESS >= 400), with compilation",
    "posterior_cached": "The same, as a new process's first fit, with PHI's compiled code on disk",
    "posterior": "The same, without compilation",
    "best_fit_100": "Best fit at 100 px; the peers start near the truth",
    "best_fit_250": "Best fit at 250 px",
    "render_250": "Render at 250 px, with the index changing",
}
_NAMES = {"Fb": "bulge_flux", "Re": "bulge_r_e", "n": "bulge_n", "qb": "bulge_q", "pab": "bulge_pa"}
_NAMES |= {"Fd": "disc_flux", "h": "disc_h", "qd": "disc_q", "pad": "disc_pa"}
_ONE_THREAD = {"XLA_FLAGS": "--xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1"}


def write_case(path: Path) -> None:
    folder = DATA / "benchmark"
    arrays = {file.stem: fits.getdata(file).astype(float) for file in folder.glob("*.fits")}
    for size in (100, 250):
        truth = json.loads((folder / f"truth_{size}.json").read_text())
        truth |= {angle: truth[angle] + 90 for angle in ("pab", "pad")}  # the file's are from +x
        arrays[f"truth_{size}"] = json.dumps({_NAMES.get(name, name): value for name, value in truth.items()})
    np.savez(path, **arrays)


def run(program: str, scratch: Path) -> None:
    python = sys.executable if program == "phi" else python_for(program)
    command = [python, Path(__file__).with_name(f"run_{program}.py"), scratch / "case.npz"]
    environment = os.environ | _ONE_THREAD | {"NUMBA_CACHE_DIR": tempfile.mkdtemp(dir=scratch)}
    lines = []
    for _ in range(2 if program == "phi" else 1):  # the first fills PHI's cache
        lines += subprocess.check_output(command, cwd=scratch, env=environment, text=True).splitlines()
    results = {
        each["task"]: each for each in (json.loads(line) for line in lines if line.startswith('{"task"'))
    }
    (FOLDER / f"{program}.json").write_text(json.dumps(results))


def print_table(fresh: list[str]) -> None:
    saved = {
        name: json.loads(path.read_text()) for name in PROGRAMS if (path := FOLDER / f"{name}.json").exists()
    }
    for task, title in TASKS.items():
        print(f"\n{title}")
        ours = saved.get("phi", {}).get(task)
        for name, result in ((name, results[task]) for name, results in saved.items() if task in results):
            ratio = f"{result['seconds'] / ours['seconds']:7.1f} x" if ours else ""
            label = name + "*" * (name not in fresh)
            print(f"  {label:<11}{result['seconds']:10.4g} CPU-s {ratio:9}  {result['remark']}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="*", default=PROGRAMS, help=", ".join(PROGRAMS))
    programs = parser.parse_args().programs
    if unknown := set(programs) - set(PROGRAMS):
        parser.error(f"unknown program: {', '.join(unknown)}")
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    FOLDER.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        write_case(Path(scratch) / "case.npz")
        for program in programs:
            run(program, Path(scratch))
    print_table(programs)


main()
