"""Drives `phi` as a user does, in processes of its own."""

import os
import re
import signal
import subprocess
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

PHI = Path(sys.executable).with_name("phi")
QUICK = Path(__file__).with_name("quick.yaml")
PATIENCE = 900  # seconds; only ever reached by a run that hangs


def phi(*arguments, **options):
    command = [PHI, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, check=False, **options)


@dataclass
class Run:
    """One command line, to be typed again and again."""

    out: Path
    targets: Path
    root: Path | str
    transcript: Path | None = None  # of the runs that are started in the background
    configfile: Path = Path(__file__).parent / "quick.yaml"
    environment: dict = field(default_factory=dict)

    def command(self, *flags):
        names = ["--targets", self.targets, "--sdss-root", self.root, "--out", self.out, "--cores", "2"]
        return ["run", "--configfile", str(self.configfile), *map(str, names), *map(str, flags)]

    def attempt(self, *flags):
        return phi(*self.command(*flags), cwd=self.targets.parent, env=os.environ | self.environment)

    def finish(self, *flags):
        """Run to a successful end, and return what was printed."""
        done = self.attempt(*flags)
        assert done.returncode == 0, done.stderr[-4000:]
        return done.stdout + done.stderr

    def start(self, *flags):
        with self.transcript.open("w") as transcript:
            return subprocess.Popen(
                [PHI, *self.command(*flags)],
                cwd=self.targets.parent,
                env=os.environ | self.environment,
                stdout=transcript,
                stderr=transcript,
                start_new_session=True,
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
            )

    def would_run(self, *flags):
        return set(re.findall(r"^(?:local)?rule (\w+):", self.finish("-n", *flags), flags=re.MULTILINE)) - {
            "all"
        }

    def fits(self):
        """Each finished fit, with the time at which it was written."""
        return {path.name: path.stat().st_mtime_ns for path in self.out.glob("store/chains/*/[!.]*.zip")}

    def computed(self, rule):
        """How many items the latest jobs of a rule computed."""
        logs = [*self.out.glob(f"logs/{rule}.log"), *self.out.glob(f"logs/{rule}/*.log")]
        return sum(int(re.findall(r": computed (\d+)", log.read_text())[-1]) for log in logs)

    def catalogue(self):
        return pd.read_parquet(self.out / "catalogue.parquet")


def wait_for(condition, process):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert process.poll() is None, "the run ended first"
        assert time.monotonic() < deadline
        time.sleep(0.02)


def assert_same_catalogue(run, reference):
    pd.testing.assert_frame_equal(run.catalogue(), reference.catalogue(), check_exact=True)
