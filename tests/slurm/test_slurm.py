"""The demo under the SLURM profile, on the real scheduler that `with-slurm` starts."""

import os
import re
import stat
import subprocess
import threading
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from phi_core.errors import InputError
from phi_core.pipeline import layout
from phi_core.pipeline.control.resources import ROOT
from phi_core.pipeline.storage.stage import run_stage
from phi_core.pipeline.storage.tables import read_results
from phi_core.pipeline.workers.cluster import dask_map
from tests.pipeline.toys import toy_job
from tests.workflow.runs import PATIENCE, Run, assert_same_catalogue, phi, wait_for

pytestmark = pytest.mark.slurm

SETTINGS = ("--config", "cluster={partition: science, workers: 2}")
SLURM = (
    "--profile",
    "slurm",
    "--slurm-init-seconds-before-status-checks=2",
    "--seconds-between-status-checks=2",
)


def squeue(*flags):
    return subprocess.check_output(["squeue", "--noheader", *flags], text=True).split()


def test_the_demo_on_slurm_equals_the_local_one_despite_a_cancelled_worker(tmp_path):
    assert phi("run", "--until", "catalogue", "--out", tmp_path / "local", cwd=tmp_path).returncode == 0
    targets, archive = (tmp_path / "local" / path for path in (layout.MOCK_TARGETS, layout.MOCK_ARCHIVE))
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=archive)
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        root = f"http://127.0.0.1:{server.server_port}"
        run = Run(
            tmp_path / "on slurm", targets, root, tmp_path / "transcript.txt", ROOT / "config/demo.yaml"
        )
        process = run.start(*SLURM, *SETTINGS)
        wait_for((run.out / layout.manifest("fetch")).exists, process)
        server.shutdown()  # from here on there is no archive

    wait_for(lambda: len(run.fits()) >= 6, process)
    kept = run.fits()
    credentials = run.out / layout.CREDENTIALS / "fit.pem"
    assert [stat.S_IMODE(path.stat().st_mode) for path in (credentials.parent, credentials)] == [0o700, 0o600]
    assert set(squeue("--format=%P")) == {"science"}
    subprocess.run(["scancel", "--name=phi-fit"], check=True)

    assert process.wait(2 * PATIENCE) == 0, run.transcript.read_text()[-4000:]
    assert kept.items() <= run.fits().items()
    assert_same_catalogue(run, Run(tmp_path / "local", targets, archive))
    assert (run.out / layout.REPORT).exists()
    logs = [path.read_text() for path in run.out.glob("logs/fit-workers/*.err")]
    assert len(logs) >= 3
    assert set(re.findall(r"Registered to: +(\w+)://", "".join(logs))) == {"tls"}
    assert not credentials.exists()
    assert squeue("--states=pending,running") == []


def nap(item):

    time.sleep(2)
    return {"job": os.environ["SLURM_JOB_ID"]}


def slurm_job(folder, monkeypatch, ids, **settings):
    monkeypatch.chdir(folder)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))  # so that workers find `nap`
    cluster = {"kind": "slurm", "workers": 1, "worker_minutes": 1, "interface": "lo", **settings}
    return toy_job(folder, ids, cluster=cluster, limits={"minutes": 0.25})


def test_a_worker_is_replaced_before_its_walltime(tmp_path, monkeypatch):
    job = slurm_job(tmp_path, monkeypatch, map(str, range(16)))
    run_stage(job, job.items(), nap, over=dask_map)
    results = read_results(tmp_path, "fit")
    assert set(results["status"]) == {"ok"}
    assert results["job"].nunique() >= 2
    assert squeue("--states=timeout") == []


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"partition": "absent"}, "SLURM refused a worker: .*invalid partition"),
        ({"sbatch": ["--chdir=/"]}, "workers end without reaching the scheduler"),
    ],
)
def test_workers_that_cannot_start_end_the_job_with_a_reason(tmp_path, monkeypatch, settings, message):
    job = slurm_job(tmp_path, monkeypatch, "a", **settings)
    with pytest.raises(InputError, match=message):
        run_stage(job, job.items(), nap, over=dask_map)
