"""Fans a stage's items out over Dask: on this machine, on SLURM workers, or on a running scheduler."""

import math
import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice
from queue import Empty, SimpleQueue

import dask
from distributed import Client, Future, KilledWorker, LocalCluster

from phi_core.errors import InputError
from phi_core.pipeline import layout
from phi_core.pipeline.items import Item
from phi_core.pipeline.job import Job
from phi_core.pipeline.slurm import LOOPBACK_ONLY, slurm_workers
from phi_core.pipeline.stage import CRASHED, Results, Task
from phi_core.pipeline.store import Result
from phi_core.pipeline.watchdog import Watchdog
from phi_core.threads import one_thread

Tend = Callable[[int], None]  # keeps a cluster in step with the number of items left

_TASKS_PER_WORKER = 4  # in flight: enough to hide latency, few enough to keep the scheduler small
_DASK_SETTINGS = {
    "distributed.deploy.lost-worker-timeout": "1 day",  # or a slow restart costs a worker its SLURM job
    "distributed.scheduler.allowed-failures": 1,
    "distributed.admin.system-monitor.gil.enabled": False,
}


def dask_map(job: Job, task: Task, items: dict[str, Item]) -> Results:
    """Apply a task to every item. One that kills its worker or passes a limit gets a status."""
    watchdog = Watchdog(job.config.limits, job.out / layout.VERDICTS / job.rule)
    watchdog.forget()
    with dask.config.set(_DASK_SETTINGS), _connect(job, len(items)) as (client, tend):
        feeder = _Feeder(client, tend, partial(_run_on_worker, task, watchdog), job.rule)
        suspects = {}
        for key, result in feeder.run(items):
            if result is None:
                suspects[key] = items[key]
            else:
                yield result
        # Dask blames every task that a dying worker held, so each suspect gets a hearing alone.
        for key, result in feeder.run(suspects, window=1):
            yield result or task.failed(key, CRASHED, "killed every worker that tried it")


def _run_on_worker(task: Task, watchdog: Watchdog, key: str, item: Item) -> Result:
    if verdict := watchdog.verdict(key):
        return task.failed(key, *verdict)
    with watchdog.watching(key), one_thread():
        return task(key, item)


class _Feeder:
    """Keeps a bounded number of tasks in flight, so that memory does not grow with the sample."""

    def __init__(self, client: Client, tend: Tend, work: Callable[[str, Item], Result], name: str) -> None:
        self._client, self._tend, self._work, self._name = client, tend, work, name
        self._finished: SimpleQueue[Future] = SimpleQueue()
        self._flying: dict[Future, str] = {}
        self._workers, self._counted = 0, -math.inf

    def run(self, items: dict[str, Item], window: int = 0) -> Iterator[tuple[str, Result | None]]:
        """Yield each key with its result, or with None if its workers died."""
        waiting = iter(items.items())
        for done in range(len(items)):
            future = None
            while future is None:
                self._tend(len(items) - done)
                room = (window or self._window()) - len(self._flying)
                for key, item in islice(waiting, max(room, 0)):
                    self._submit(key, item)
                with suppress(Empty):
                    future = self._finished.get(timeout=1)
            yield self._flying.pop(future), self._collect(future)

    def _window(self) -> int:
        if time.monotonic() - self._counted > 1:
            self._workers, self._counted = len(self._client.nthreads()), time.monotonic()
        return _TASKS_PER_WORKER * (self._workers + 1)

    def _submit(self, key: str, item: Item) -> None:
        name = f"{self._name}-{secrets.token_hex(16)}"  # new each time, or Dask would recall an old error
        future = self._client.submit(partial(self._work, key, item), key=name)
        self._flying[future] = key
        future.add_done_callback(self._finished.put)

    @staticmethod
    def _collect(future: Future) -> Result | None:
        try:
            return future.result()
        except KilledWorker:
            return None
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
