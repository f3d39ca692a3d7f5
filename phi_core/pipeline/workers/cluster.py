"""Fans a stage's items out over Dask: on this machine, on SLURM workers, or on a running scheduler."""

import math
import secrets
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from queue import Empty, SimpleQueue
from statistics import fmean

import dask
from distributed import Client, Future, KilledWorker, LocalCluster

from phi_core.errors import InputError
from phi_core.pipeline import layout
from phi_core.pipeline.job import Job
from phi_core.pipeline.storage.items import Item
from phi_core.pipeline.storage.stage import CRASHED, Results, Task
from phi_core.pipeline.storage.store import Result
from phi_core.pipeline.workers.slurm import LOOPBACK_ONLY, slurm_workers
from phi_core.pipeline.workers.watchdog import Watchdog
from phi_core.threads import one_thread

Tend = Callable[[int], None]  # keeps a cluster in step with the number of items left
Chunk = dict[str, Item]  # the items of one Dask task, by key

_CHUNKS_PER_WORKER = 3  # in flight: enough to hide latency, few enough to keep the scheduler small
_CHUNK_SECONDS = 2.0  # Dask spends about 10 ms on a task, so quick items share one
_LARGEST_CHUNK = 50
_DASK_SETTINGS = {
    "distributed.deploy.lost-worker-timeout": "1 day",  # or a slow restart costs a worker its SLURM job
    "distributed.scheduler.allowed-failures": 1,
    # Every process would otherwise wake fifty times a second to look at itself.
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.system-monitor.interval": "5s",
    "distributed.admin.system-monitor.gil.enabled": False,
}


def dask_map(job: Job, task: Task, items: dict[str, Item]) -> Results:
    """Apply a task to every item. One that kills its worker or passes a limit gets a status."""
    watchdog = Watchdog(job.config.limits, job.out / layout.VERDICTS / job.rule)
    watchdog.forget()
    with dask.config.set(_DASK_SETTINGS), _connect(job, len(items)) as (client, tend):
        feeder = _Feeder(client, tend, partial(_run_on_worker, task, watchdog), job.rule)
        suspects: dict[str, Item] = {}
        for chunk, results in feeder.run(items):
            yield from results
            suspects |= {} if results else chunk
        # Dask blames every task that a dying worker held, so each suspect gets a hearing alone.
        for chunk, results in feeder.run(suspects, alone=True):
            yield from results or [
                task.failed(key, CRASHED, "killed every worker that tried it") for key in chunk
            ]


def _run_on_worker(task: Task, watchdog: Watchdog, chunk: Chunk) -> list[Result]:
    results = []
    for key, item in chunk.items():
        verdict = watchdog.verdict(key)
        with watchdog.watching(key), one_thread():
            results.append(task.failed(key, *verdict) if verdict else task(key, item))
    return results


class _Feeder:
    """Keeps a bounded number of tasks in flight, so that memory does not grow with the sample."""

    def __init__(self, client: Client, tend: Tend, work: Callable[[Chunk], list[Result]], name: str) -> None:
        self._client, self._tend, self._work, self._name = client, tend, work, name
        self._finished: SimpleQueue[Future] = SimpleQueue()
        self._flying: dict[Future, Chunk] = {}
        self._workers, self._counted = 0, -math.inf
        self._recent_seconds = deque([_CHUNK_SECONDS], maxlen=_LARGEST_CHUNK)

    def run(self, items: dict[str, Item], alone: bool = False) -> Iterator[tuple[Chunk, list[Result]]]:
        """Yield each chunk with its results, or with none if its workers died."""
        waiting, left = iter(items.items()), len(items)
        while left:
            self._tend(left)
            window = 1 if alone else self._window()
            size = 1 if alone else self._chunk_size(left // window)
            while len(self._flying) < window and (chunk := dict(islice(waiting, size))):
                self._submit(chunk)
            try:
                future = self._finished.get(timeout=1)
            except Empty:
                continue
            chunk, results = self._flying.pop(future), self._collect(future)
            self._recent_seconds.extend(result.cpu_seconds for result in results)
            left -= len(chunk)
            yield chunk, results

    def _window(self) -> int:
        if time.monotonic() - self._counted > 1:
            self._workers, self._counted = len(self._client.nthreads()), time.monotonic()
        return _CHUNKS_PER_WORKER * (self._workers + 1)

    def _chunk_size(self, share: int) -> int:
        """Chunks shrink as the `share` left for each does, so that the workers finish together."""
        affordable = int(_CHUNK_SECONDS / max(fmean(self._recent_seconds), 1e-6))
        return max(1, min(affordable, share // 2, _LARGEST_CHUNK))

    def _submit(self, chunk: Chunk) -> None:
        name = f"{self._name}-{secrets.token_hex(16)}"  # new each time, or Dask would recall an old error
        future = self._client.submit(partial(self._work, chunk), key=name)
        self._flying[future] = chunk
        future.add_done_callback(self._finished.put)

    @staticmethod
    def _collect(future: Future) -> list[Result]:
        try:
            return future.result()
        except KilledWorker:
            return []
        finally:
            future.release()


@contextmanager
def _connect(job: Job, items: int) -> Iterator[tuple[Client, Tend]]:
    settings = job.config.cluster
    if settings.scheduler:
        try:
            client = Client(settings.scheduler, timeout=15)
        except (OSError, ValueError):
            raise InputError(f"no Dask scheduler answers at {settings.scheduler}") from None
        with client:
            yield client, lambda left: None
    elif settings.kind == "slurm":
        with slurm_workers(job) as workers, Client(workers.cluster) as client:
            yield client, workers.tend
    else:
        with _local_cluster(min(job.threads, items), settings.tls) as cluster, Client(cluster) as client:
            yield client, lambda left: None


def _local_cluster(workers: int, tls: bool) -> LocalCluster:
    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        memory_limit=0,  # the watchdog's business; Dask would pause a large fit for ever
        host="127.0.0.1",
        dashboard_address=LOOPBACK_ONLY,
        worker_dashboard_address=LOOPBACK_ONLY,
        security=tls or None,  # others who are logged in to this node can reach loopback too
    )
