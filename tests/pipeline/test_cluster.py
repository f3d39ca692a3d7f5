import os
import signal
import time

import numpy as np
import psutil
import pytest
from distributed import LocalCluster
from threadpoolctl import threadpool_info

from phi_core.errors import InputError
from phi_core.pipeline.storage.stage import run_stage
from phi_core.pipeline.storage.tables import read_results
from phi_core.pipeline.workers.cluster import dask_map
from tests.pipeline.toys import toy_job


def misbehave(item):
    if item.id == "killer":
        os.kill(os.getpid(), signal.SIGKILL)
    if item.id == "slow":
        time.sleep(600)
    if item.id == "greedy":
        hoard = np.ones(100_000_000)
        time.sleep(600)
        return {"size": hoard.size}
    return {"pid": os.getpid()}


def surroundings(item):
    from distributed import get_worker

    family = [psutil.Process(), psutil.Process().parent()]
    sockets = [each for process in family for each in process.net_connections() if each.status == "LISTEN"]
    return {
        "listening": sorted({each.laddr.ip for each in sockets}),
        "scheduler": get_worker().scheduler.address,
        "threads": max(get_worker().state.nthreads, *(pool["num_threads"] for pool in threadpool_info())),
    }


def test_galaxies_that_kill_hang_or_hoard_get_a_status_and_the_others_finish(tmp_path):
    innocent = ["a", "b", "h", "l", "m", "z"]
    limits = {"minutes": 0.15, "memory_mb": 700}
    job = toy_job(tmp_path, ["killer", "slow", "greedy", *innocent], limits=limits)
    run_stage(job, job.items(), misbehave, over=dask_map)
    statuses = read_results(tmp_path, "fit").set_index("id")["status"].to_dict()
    expected = {"killer": "crashed", "slow": "time_limit", "greedy": "memory_limit"}
    assert statuses == expected | dict.fromkeys(innocent, "ok")


def test_a_killer_costs_the_quick_items_that_share_its_task_nothing(tmp_path):
    innocent = [f"{letter}{number}" for letter in "az" for number in range(400)]
    job = toy_job(tmp_path, ["killer", *innocent])
    run_stage(job, job.items(), misbehave, over=dask_map)
    statuses = read_results(tmp_path, "fit").set_index("id")["status"].to_dict()
    assert statuses == {"killer": "crashed"} | dict.fromkeys(innocent, "ok")


def test_a_local_cluster_is_private_and_has_one_thread_a_worker(tmp_path):
    job = toy_job(tmp_path, "a")
    run_stage(job, job.items(), surroundings, over=dask_map)
    seen = read_results(tmp_path, "fit").iloc[0]
    assert seen["listening"] == ["127.0.0.1"]
    assert seen["scheduler"].startswith("tls://127.0.0.1:")
    assert seen["threads"] == 1


def test_a_running_scheduler_is_used_and_left_running(tmp_path):
    quiet = {"dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", **quiet) as cluster:
        job = toy_job(tmp_path, map(str, range(30)), cluster={"scheduler": cluster.scheduler_address})
        run_stage(job, job.items(), misbehave, over=dask_map)
        assert set(read_results(tmp_path, "fit")["pid"]) == {cluster.workers[0].pid}
        assert len(cluster.scheduler.workers) == 1


def test_a_scheduler_address_that_makes_no_sense_is_one_line(tmp_path):
    job = toy_job(tmp_path, "a", cluster={"scheduler": "carrier-pigeon://127.0.0.1:1"})
    with pytest.raises(InputError, match="no Dask scheduler answers"):
        run_stage(job, job.items(), misbehave, over=dask_map)
