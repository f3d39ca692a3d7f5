import shutil
from dataclasses import replace

import pytest
from filelock import FileLock

from phi_core.pipeline import layout
from phi_core.pipeline.control.settings import load_config
from phi_core.pipeline.job import Job
from phi_core.pipeline.rules import simulate
from tests.workflow.runs import Run

GALAXIES = 3


@pytest.fixture(scope="session")
def undisturbed(tmp_path_factory, worker_id):
    """A finished run on the first three of 13 mock galaxies, made once however many processes test."""
    base = tmp_path_factory.getbasetemp()
    folder = (base if worker_id == "master" else base.parent) / "undisturbed"
    run = Run(folder / "out", folder / "targets.csv", folder / layout.MOCK_ARCHIVE)
    with FileLock(folder.with_suffix(".lock")):
        if not (run.out / layout.REPORT).exists():
            simulate.run(
                Job("simulate", load_config({"out": folder, "simulate": {"galaxies": GALAXIES + 10}}))
            )
            lines = (folder / layout.MOCK_TARGETS).read_text().splitlines(keepends=True)
            run.targets.write_text("".join(lines[: GALAXIES + 1]))
            run.finish()
    return run


@pytest.fixture
def fresh(undisturbed, tmp_path):
    """The same command, with an output folder whose name needs quoting and does not exist yet."""
    return replace(undisturbed, out=tmp_path / "my run's $out", transcript=tmp_path / "transcript.txt")


@pytest.fixture
def finished(undisturbed, fresh):
    shutil.copytree(undisturbed.out, fresh.out)
    return fresh


@pytest.fixture
def unfitted(finished):
    """A run that has everything but its fits and what follows them."""
    for folder in (layout.CHAINS, layout.STORE / "fit"):
        shutil.rmtree(finished.out / folder)
    for path in (layout.manifest("fit"), layout.CATALOGUE_PARQUET):
        (finished.out / path).unlink()
    return finished
