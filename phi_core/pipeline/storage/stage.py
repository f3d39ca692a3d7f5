"""The one way in which a stage computes: skip what is stored, pack the rest, write the manifest last."""

import gc
import time
import traceback
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from dataclasses import dataclass, fields, replace
from pathlib import Path

import pandas as pd

from phi_core.errors import InputError, TransientError
from phi_core.pipeline import layout
from phi_core.pipeline.job import Job
from phi_core.pipeline.storage import store
from phi_core.pipeline.storage.items import Item
from phi_core.pipeline.storage.progress import Progress
from phi_core.pipeline.storage.store import OK, UNAVAILABLE, Product, Record, Result
from phi_core.pipeline.storage.tables import write_table

ERROR, CRASHED, TIME_LIMIT, MEMORY_LIMIT = "error", "crashed", "time_limit", "memory_limit"
_CIRCUMSTANTIAL = (UNAVAILABLE, ERROR, CRASHED, TIME_LIMIT, MEMORY_LIMIT)  # may not recur, so never stored

_PACK_ITEMS = 500
_PACK_BYTES = 200_000_000
_PACK_SECONDS = 300.0


class Failure(Exception):
    """The reason that one galaxy has no result. The others go on."""

    def __init__(self, status: str, reason: str) -> None:
        super().__init__(status, reason)
        self.status, self.reason = status, reason


@dataclass(frozen=True)
class Task:
    """Computes one item, wherever it is sent."""

    compute: Callable[[Item], Product]
    out: Path
    rule: str

    def __call__(self, key: str, item: Item) -> Result:
        started = time.thread_time()
        result = self._attempt(key, item)
        gc.collect(1)  # jobs collect seldom, and a cycle may hold images
        return replace(result, cpu_seconds=time.thread_time() - started)

    def _attempt(self, key: str, item: Item) -> Result:
        try:
            return store.encode(self.compute(item), self.out, key, self.rule)
        except Failure as failure:
            return self.failed(key, failure.status, failure.reason)
        except InputError as error:
            return self.failed(key, "unusable", str(error))
        except TransientError as error:
            return self.failed(key, UNAVAILABLE, str(error))
        except MemoryError:
            return self.failed(key, MEMORY_LIMIT, "ran out of memory")
        except (OSError, ImportError):  # a full disk or a broken install is no fault of this galaxy
            raise
        except Exception as error:
            print(f"{item.id}: {traceback.format_exc()}", flush=True)
            return self.failed(key, ERROR, f"{type(error).__name__}: {error}")

    def failed(self, key: str, status: str, reason: str) -> Result:
        return Result(Record(status, " ".join(reason.split()), self.rule, key=key))


Results = Generator[Result, None, None]
Mapper = Callable[[Job, Task, dict[str, Item]], Results]  # applies a task to items by key, in any order


def serial_map(job: Job, task: Task, items: dict[str, Item]) -> Results:
    return (task(key, item) for key, item in items.items())


def thread_map(threads: int) -> Mapper:
    def mapper(job: Job, task: Task, items: dict[str, Item]) -> Results:
        pool = ThreadPoolExecutor(threads)
        try:
            for future in as_completed([pool.submit(task, key, item) for key, item in items.items()]):
                yield future.result()
        finally:
            pool.shutdown(cancel_futures=True)

    return mapper


def run_stage(
    job: Job, items: Sequence[Item], compute: Callable[[Item], Product], over: Mapper = serial_map
) -> None:
    """Give every item a record, computing only those that are neither stored nor failed upstream."""
    folder = layout.STORE / job.rule / job.band  # shared by all batches, so that their number may change
    keys = [item.key(job.recipe) if item.outcome.status == OK else "" for item in items]
    records = store.stored_records(job.out, folder, set(keys))
    waiting = {key: item for key, item in zip(keys, items, strict=True) if key and key not in records}

    def known() -> list[Record]:
        pairs = zip(keys, items, strict=True)
        return [
            records[key] if key else Record(*item.outcome) for key, item in pairs if not key or key in records
        ]

    console = job.console if job.batch is None else None  # batches run side by side
    with closing(Progress(job.out, job.part, known(), len(waiting), console)) as progress:
        if waiting:
            results = over(job, Task(compute, job.out, job.rule), waiting)
            with closing(_Packer(job, folder, records)) as packer, closing(results):
                for result in results:
                    packer.add(result)
                    progress.add(result.record, result.cpu_seconds)
    _write_manifest(job, items, known())


class _Packer:
    """Gathers results into packs, and enters each in `records` once it is safely stored."""

    def __init__(self, job: Job, folder: Path, records: dict[str, Record]) -> None:
        self._job, self._folder, self._records = job, folder, records
        self._start()

    def _start(self) -> None:
        self._results: list[Result] = []
        self._bytes, self._since = 0, time.monotonic()

    def add(self, result: Result) -> None:
        if result.record.status in _CIRCUMSTANTIAL:
            self._records[result.record.key] = result.record
            return
        self._results.append(result)
        self._bytes += len(result.arrays)
        overdue = time.monotonic() - self._since > _PACK_SECONDS
        if overdue or len(self._results) >= _PACK_ITEMS or self._bytes > _PACK_BYTES:
            self.close()

    def close(self) -> None:
        results = self._results
        self._start()
        if results:
            pack = store.write_pack(self._job.out, self._folder, results, self._job.provenance())
            self._records.update({each.record.key: replace(each.record, pack=pack) for each in results})


def _write_manifest(job: Job, items: Sequence[Item], records: list[Record]) -> None:
    labels = dict.fromkeys(label for item in items for label in item.labels)
    columns = {
        "id": [item.id for item in items],
        **{label: [item.labels.get(label, "") for item in items] for label in labels},
        **{field.name: [getattr(record, field.name) for record in records] for field in fields(Record)},
    }
    path = job.out / layout.manifest(job.rule, job.band, job.batch)
    write_table(path, pd.DataFrame(columns, dtype="str"), job.provenance())
