"""Locks that the kernel lifts when their owner dies, so that none ever needs lifting by hand."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from phi_core.errors import InputError
from phi_core.pipeline import layout

RUN = Path("run")


def _lock(out: Path, name: Path) -> FileLock:
    path = out / layout.LOCKS / f"{name}.lock"
    path.parent.mkdir(parents=True, exist_ok=True)
    return FileLock(path)


@contextmanager
def run_lock(out: Path) -> Iterator[None]:
    """Keep other runs, and `phi clean`, out of this folder."""
    owner = out / layout.LOCKS / "owner"
    try:
        held = _lock(out, RUN).acquire(timeout=1)  # `phi status` may be looking at it
    except Timeout:
        who = owner.read_text() if owner.exists() else "just started"
        raise InputError(f"another run is using {out} ({who}); wait for it or use another folder") from None
    with held:
        with suppress(OSError):  # `phi clean` has to work on a full disk
            owner.write_text(f"process {os.getpid()} on {socket.gethostname()}")
        yield


@contextmanager
def job_lock(out: Path, part: Path) -> Iterator[None]:
    """Wait for the same job of a killed run, which may live on, and whose results will then be reused."""
    if is_held(out, part):
        print(f"{part}: waiting for this job of an earlier run to end", flush=True)
    with _lock(out, part):
        yield


def is_held(out: Path, name: Path) -> bool:
    try:
        with _lock(out, name).acquire(blocking=False):
            return False
    except Timeout:
        return True
    except OSError:  # a folder that we may only read
        return False
