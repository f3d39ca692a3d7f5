"""Time and memory limits for one task on a Dask worker."""

import json
import os
import shutil
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil

from phi_core.atomic import write_text
from phi_core.pipeline.config import Limits
from phi_core.pipeline.storage.stage import MEMORY_LIMIT, TIME_LIMIT

_POLL_SECONDS = 0.1


@dataclass(frozen=True)
class Watchdog:
    """Ends a worker whose task passes a limit, which is the only sure way to stop compiled code.

    It first leaves a verdict in `folder`. Dask restarts the worker and sends the task out again, and the
    verdict then becomes its status.
    """

    limits: Limits
    folder: Path

    def forget(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def verdict(self, key: str) -> list[str] | None:
        """The status and reason with which an earlier attempt was stopped."""
        path = self.folder / key
        return json.loads(path.read_text()) if path.exists() else None

    @contextmanager
    def watching(self, key: str) -> Iterator[None]:
        finished = threading.Event()
        threading.Thread(target=self._watch, args=(key, finished), daemon=True).start()
        try:
            yield
        finally:
            finished.set()

    def _watch(self, key: str, finished: threading.Event) -> None:
        started = time.monotonic()
        while not finished.wait(_POLL_SECONDS):
            if time.monotonic() - started > 60 * self.limits.minutes:
                self._stop(key, TIME_LIMIT, f"took longer than limits.minutes ({self.limits.minutes:g})")
            if psutil.Process().memory_info().rss > 1e6 * self.limits.memory_mb:
                self._stop(key, MEMORY_LIMIT, f"needed more than limits.memory_mb ({self.limits.memory_mb})")

    def _stop(self, key: str, status: str, reason: str) -> None:
        try:
            write_text(self.folder / key, json.dumps([status, reason]))
        finally:
            os._exit(1)
