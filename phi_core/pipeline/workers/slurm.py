"""Dask workers that are SLURM jobs."""

import math
import os
import shlex
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dask_jobqueue import SLURMCluster
from distributed import Security

from phi_core.errors import InputError
from phi_core.pipeline import layout
from phi_core.pipeline.environment import WORKER_ENVIRONMENT
from phi_core.pipeline.job import Job

LOOPBACK_ONLY = "127.0.0.1:0"

_DEFAULT_WORKERS = 100
_ITEMS_PER_WORKER = 20  # fewer would not repay a worker's start
_FIRST_CHECK_SECONDS, _LONGEST_CHECK_SECONDS = 2.0, 30.0
_BARREN_ROUNDS = 3


@contextmanager
def slurm_workers(job: Job) -> Iterator["Workers"]:
    """Start a scheduler here. Paths are relative to `out`, since dask-jobqueue does not quote them."""
    if not shutil.which("sbatch"):
        raise InputError("cluster.kind is slurm, but there is no sbatch here; use kind: local")
    settings = job.config.cluster
    logs = layout.LOGS / f"{job.rule}-workers"
    lifetime, stagger = settings.worker_lifetime
    address = {"interface": settings.interface} if settings.interface else {"host": socket.gethostname()}
    with _credentials(job) as security:
        cluster = SLURMCluster(
            job_name=f"phi-{job.rule}",
            cores=1,
            processes=1,
            memory=f"{math.ceil(1.1 * job.config.limits.memory_mb) + 200}MB",  # the watchdog acts first
            walltime=str(settings.worker_minutes),
            queue=settings.partition or os.environ.get("SLURM_JOB_PARTITION"),
            account=settings.account or os.environ.get("SLURM_JOB_ACCOUNT"),
            job_extra_directives=list(settings.sbatch),
            job_script_prologue=[shlex.join(["export", *map("=".join, WORKER_ENVIRONMENT.items())])],
            python=f"{shlex.quote(sys.executable)} -P",
            worker_extra_args=[
                *("--lifetime", f"{lifetime:.0f}s", "--lifetime-stagger", f"{stagger:.0f}s"),
                *("--memory-limit", "0", "--no-dashboard", "--dashboard-address", LOOPBACK_ONLY),
            ],
            log_directory=str(logs),
            interface=settings.interface,
            security=security,
            scheduler_options={"dashboard_address": LOOPBACK_ONLY, **address},
        )
        with cluster:
            yield Workers(cluster, settings.workers or _DEFAULT_WORKERS, job.out / logs)


@contextmanager
def _credentials(job: Job) -> Iterator[Security | None]:
    """A new key and certificate, which only their owner can read, for as long as the cluster lasts."""
    if not job.config.cluster.tls:
        yield None
        return
    temporary = Security.temporary()
    layout.CREDENTIALS.mkdir(mode=0o700, parents=True, exist_ok=True)
    path = layout.CREDENTIALS / f"{job.rule}.pem"
    path.touch(mode=0o600)
    path.write_text(temporary.tls_worker_key + temporary.tls_worker_cert)
    files = {
        f"tls_{role}_{part}": str(path)
        for role in ("client", "scheduler", "worker")
        for part in ("key", "cert")
    }
    try:
        yield Security(require_encryption=True, tls_ca_file=str(path), **files)
    finally:
        path.unlink()


class Workers:
    """Keeps as many worker jobs in the queue as the remaining work deserves.

    Dask's own adaptive scaling never notices a job that ends before it connects, and so can wait for ever.
    """

    def __init__(self, cluster: SLURMCluster, most: int, logs: Path) -> None:
        self.cluster, self._most, self._logs = cluster, most, logs
        self._next_check, self._pause = 0.0, _FIRST_CHECK_SECONDS
        self._connected: set[str] = set()
        self._barren = 0

    def tend(self, items_left: int) -> None:
        self._connected.update(worker.name for worker in list(self.cluster.scheduler.workers.values()))
        if time.monotonic() < self._next_check:
            return
        self._next_check = time.monotonic() + self._pause
        self._pause = min(1.2 * self._pause, _LONGEST_CHECK_SECONDS)
        wanted = min(self._most, math.ceil(items_left / _ITEMS_PER_WORKER))
        ended = self._ended()
        for name in ended:
            self._barren = 0 if name in self._connected else self._barren + 1
        self._forget(ended)
        if self._barren >= _BARREN_ROUNDS * wanted and not self.cluster.scheduler.workers:
            raise InputError(f"SLURM workers end without reaching the scheduler; see {self._logs}")
        self._submit(wanted)

    def _submit(self, wanted: int) -> None:
        while len(self.cluster.worker_spec) < wanted:
            self.cluster.worker_spec.update(self.cluster.new_worker_spec())
        try:
            self._apply()
        except RuntimeError as error:
            self.cluster._created.clear()  # or closing would assert that the refused jobs had started
            self._forget([name for name, job in self.cluster.workers.items() if not job.job_id])
            if not self.cluster.workers:  # otherwise it is a limit on queued jobs: go on with those we have
                refusal = " ".join(str(error).partition("stderr:")[2].split())
                raise InputError(f"SLURM refused a worker: {refusal}") from None

    def _ended(self) -> list[str]:
        command = ["squeue", "--noheader", "--all", "--format=%i", f"--user={os.getuid()}"]
        queue = subprocess.run(command, capture_output=True, text=True, check=False)
        if queue.returncode:  # the controller is busy; ask again later
            return []
        queued = set(queue.stdout.split())
        return [name for name, job in self.cluster.workers.items() if job.job_id not in queued]

    def _forget(self, names: list[str]) -> None:
        for name in names:
            del self.cluster.worker_spec[name]
            self._connected.discard(name)  # names are reused
        self._apply()

    def _apply(self) -> None:
        self.cluster.sync(
            self.cluster._correct_state_internal
        )  # unlike `scale`, this waits and reports errors
