"""Runs a command and measures it."""

import os
import re
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

PHI = Path(sys.executable).with_name("phi")


class Cost(NamedTuple):
    wall: float
    cpu: float  # with its children's
    peak_mb: float  # of its largest process

    def __str__(self) -> str:
        return f"{self.wall:7.1f} s  {self.cpu:7.1f} CPU-s  {self.peak_mb:5.0f} MB"


def measure(*command: object, cwd: Path) -> Cost:
    started = time.monotonic()
    with (cwd / "transcript.txt").open("w") as transcript:
        process = subprocess.Popen(list(map(str, command)), cwd=cwd, stdout=transcript, stderr=transcript)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit((cwd / "transcript.txt").read_text()[-3000:])
    return Cost(time.monotonic() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000)


def science_seconds(out: Path, rule: str) -> float:
    """The CPU time inside a rule's per-galaxy function, as its logs count it."""
    logs = [*out.glob(f"logs/{rule}.log"), *out.glob(f"logs/{rule}/*.log")]
    return sum(float(seconds) for log in logs for seconds in re.findall(r"([\d.]+) CPU-s", log.read_text()))
