"""Progress of a stage: a bar on a terminal, plain lines in a log, and a file for `phi status`."""

import json
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any, TextIO

from tqdm import tqdm

from phi_core.atomic import write_text
from phi_core.pipeline import layout
from phi_core.pipeline.storage.store import OK, Record

_FILE_SECONDS = 2.0
_LINE_SECONDS = 30.0


class Progress:
    """Counts the items of a job as they finish. `known` are those that needed no work."""

    def __init__(
        self, out: Path, part: Path, known: list[Record], waiting: int, console: TextIO | None
    ) -> None:
        self._name = str(part)
        self._path = out / layout.PROGRESS / f"{part}.json"
        self._statuses = Counter(record.status for record in known)
        self._failures = {record.status: record.reason for record in known if record.status != OK}
        self._known, self._waiting, self._done = len(known), waiting, 0
        self._started = self._first = self._printed = time.monotonic()
        self._saved, self._cpu_seconds = -_FILE_SECONDS, 0.0
        on_terminal = console is not None and console.isatty()
        self._bar = tqdm(
            total=waiting,
            desc=self._name,
            smoothing=0.05,
            file=console,
            disable=not (on_terminal and waiting),
        )
        self._plain_console = None if on_terminal else console
        print(f"{self._name}: {waiting} to compute, {len(known)} already known", flush=True)
        self._save()

    def add(self, record: Record, cpu_seconds: float) -> None:
        self._done += 1
        self._cpu_seconds += cpu_seconds
        self._statuses[record.status] += 1
        if record.status != OK:
            self._failures[record.status] = record.reason
        self._bar.update()
        now = time.monotonic()
        if self._done == 1:  # the wait for workers says nothing of their pace
            self._first = now
        if now - self._saved > _FILE_SECONDS:
            self._save()
        if now - self._printed > _LINE_SECONDS:
            self._printed = now
            line = describe(self._name, self._state())
            print(line, flush=True)
            if self._plain_console:
                print(line, file=self._plain_console, flush=True)

    def close(self) -> None:
        self._bar.close()
        self._path.unlink(missing_ok=True)
        times = f"{time.monotonic() - self._started:.1f} s, with {self._cpu_seconds:.2f} CPU-s of science"
        print(f"{self._name}: computed {self._done} in {times}", flush=True)

    def _state(self) -> dict[str, Any]:
        seconds_each = (time.monotonic() - self._first) / (self._done - 1) if self._done > 1 else None
        return {
            "done": self._known + self._done,
            "total": self._known + self._waiting,
            "seconds_left": seconds_each and seconds_each * (self._waiting - self._done),
            "failures": {status: [self._statuses[status], why] for status, why in self._failures.items()},
        }

    def _save(self) -> None:
        self._saved = time.monotonic()
        with suppress(OSError):  # on a full disk, let the write of a result be the one to fail
            write_text(self._path, json.dumps(self._state()))


def describe(name: str, state: dict[str, Any]) -> str:
    left = state["seconds_left"]
    estimate = f", {tqdm.format_interval(left)} left" if left else ""
    return f"{name}: {state['done']} of {state['total']}{estimate}"
