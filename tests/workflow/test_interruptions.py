"""Whatever befalls a run, the same command ends with the same catalogue, and repeats no finished fit."""

import os
import shutil
import signal
import subprocess
import threading
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import psutil
import pytest

from phi_core.pipeline import layout
from tests.workflow.runs import PATIENCE, assert_same_catalogue, phi, wait_for

NO_REPORT = ("--until", "catalogue")


def assert_resumes(run, undisturbed, kept, *flags):
    run.finish(*flags)
    assert kept.items() <= run.fits().items()
    assert_same_catalogue(run, undisturbed)


def test_kill_9_at_ten_moments(fresh, undisturbed):
    def exists(pattern):
        return lambda: any(fresh.out.glob(pattern))

    moments = [
        exists("config.json"),
        exists("sample.parquet"),
        exists("logs/cutouts/*.log"),
        exists("store/psf/*/*.zip"),
        exists("manifests/weights/[!.]*"),
        exists("store/chains/*/*"),  # as the first fit is being written
        lambda: len(fresh.fits()) >= 4,
        exists("manifests/fit.parquet"),
        exists("*catalogue.*"),
        exists("logs/report.log"),
    ]
    kept = {}
    for moment in moments:
        process = fresh.start()
        wait_for(moment, process)
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        kept = fresh.fits() | kept
    assert_resumes(fresh, undisturbed, kept)
    assert (fresh.out / layout.REPORT).exists()


def test_a_worker_killed_as_it_writes_and_again_as_it_fits(unfitted, undisturbed):
    process = unfitted.start(*NO_REPORT)

    def kill_workers():
        for child in psutil.Process(process.pid).children(recursive=True):
            if "--multiprocessing-fork" in child.cmdline():
                child.kill()

    wait_for(lambda: any(unfitted.out.glob("store/chains/*/*")), process)
    kill_workers()
    wait_for(lambda: len(unfitted.fits()) >= 3, process)
    kept = unfitted.fits()
    kill_workers()
    assert process.wait(PATIENCE) == 0
    assert (unfitted.out / "logs/fit.log").read_text().count("Restarting worker") >= 2
    assert kept.items() <= unfitted.fits().items()
    assert_same_catalogue(unfitted, undisturbed)


def test_a_live_run_is_visible_and_exclusive_and_survives_ctrl_c(unfitted, undisturbed):
    process = unfitted.start(*NO_REPORT)
    wait_for(unfitted.fits, process)
    os.killpg(process.pid, signal.SIGSTOP)
    status, second = phi("status", unfitted.out), unfitted.attempt()
    os.killpg(process.pid, signal.SIGCONT)
    os.killpg(process.pid, signal.SIGINT)
    assert process.wait(PATIENCE) != 0

    assert ": running" in status.stdout
    assert "weights: 3 of 3" in status.stdout
    assert "3 still to do" in status.stdout
    assert second.returncode == 1
    assert second.stderr.splitlines()[-1].startswith("error: another run is using")
    assert "unfinished" in phi("clean", unfitted.out, "--yes").stderr
    assert_resumes(unfitted, undisturbed, unfitted.fits(), *NO_REPORT)


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=30m", "small", disk], check=False).returncode:
        pytest.skip("making a small disk needs the right to mount one")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_a_full_disk_then_space_again(unfitted, undisturbed, small_disk):
    run = replace(unfitted, out=shutil.copytree(unfitted.out, small_disk / "out"))
    process = run.start(*NO_REPORT)
    wait_for(run.fits, process)
    with (small_disk / "ballast").open("wb", buffering=0) as ballast:
        while process.poll() is None:  # and take whatever the run frees
            try:
                ballast.write(bytes(4096))
            except OSError:
                threading.Event().wait(0.01)
    assert process.returncode != 0
    assert "No space left on device" in run.transcript.read_text()
    (small_disk / "ballast").unlink()
    assert_resumes(run, undisturbed, run.fits(), *NO_REPORT)


def test_truncated_and_deleted_results_are_made_again(finished, undisturbed):
    truncated, deleted, *_ = sorted(finished.out.glob("store/chains/*/*.zip"))
    for path in (
        truncated,
        next(finished.out.glob("store/weights/*/*.zip")),
        finished.out / "catalogue.fits",
    ):
        os.truncate(path, path.stat().st_size // 2)
    deleted.unlink()
    kept = {name: time for name, time in finished.fits().items() if name != truncated.name}

    assert "the files of 2 of its items have changed or gone" in finished.finish("-n")
    assert (finished.out / layout.manifest("fit")).exists()
    assert_resumes(finished, undisturbed, kept, *NO_REPORT)
    assert finished.computed("fit") == 2
    assert finished.fits().keys() == undisturbed.fits().keys()


class Archive(SimpleHTTPRequestHandler):
    def do_GET(self):
        if self.server.is_up:
            super().do_GET()
        else:
            self.send_error(503)


def test_an_archive_that_was_down_and_is_back(finished, undisturbed):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Archive, directory=undisturbed.root)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        run = replace(finished, root=f"http://127.0.0.1:{server.server_port}")
        server.is_up = False
        down = run.attempt(*NO_REPORT)
        assert down.returncode == 1
        assert "3 unavailable in fetch" in down.stderr
        assert down.stderr.splitlines()[-1] == "error: every galaxy failed"
        assert list(run.catalogue()["id"]) == list(undisturbed.catalogue()["id"])
        server.is_up = True
        assert_resumes(run, undisturbed, undisturbed.fits(), *NO_REPORT)
        server.shutdown()
