"""A rerun redoes what changed, and nothing else."""

import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import phi_core
from phi_core.pipeline import layout
from phi_core.pipeline.control.resources import ROOT
from phi_core.pipeline.storage.hashing import rule_modules
from tests.workflow.runs import assert_same_catalogue, phi

AFTER_STAMPS = {"fit", "shapelets", "pca", "classify", "delta_bic", "catalogue", "report"}


def outputs(run):
    paths = (path for path in run.out.rglob("*") if path.is_file())
    visible = (path for path in paths if path.relative_to(run.out).parts[0] not in (".snakemake", ".phi"))
    return {path: path.stat().st_mtime_ns for path in visible}


def test_an_unchanged_rerun_does_nothing_and_touches_nothing(undisturbed):
    before = outputs(undisturbed)
    printed = undisturbed.finish()
    assert "Nothing to be done" in printed
    assert "3 galaxies: 3 done" in printed
    assert outputs(undisturbed) == before


def test_the_mixture_settings_rerun_classify_and_what_follows(finished):
    change = ("--config", "classify={max_classes: 2}")
    assert finished.would_run(*change) == {"classify", "catalogue", "report"}
    assert "classify.max_classes=2" in finished.finish("-n", *change)


def test_a_change_is_not_missed_when_snakemake_has_lost_its_records(finished):
    shutil.rmtree(finished.out / ".snakemake")
    assert "classify" in finished.would_run("--config", "classify={max_classes: 2}")


@pytest.fixture
def editable(finished, tmp_path):
    """The finished run, driven from a copy of the code, and that copy's PSF module."""
    code = tmp_path / "code"
    shutil.copytree(Path(phi_core.__file__).parent, code / "phi_core")
    shutil.copytree(ROOT / "workflow", code / "workflow")
    shutil.copy(ROOT / "Snakefile", code)
    return replace(finished, environment={"PYTHONPATH": str(code)}), code / "phi_core/imaging/moffat.py"


def test_comments_rerun_nothing_and_psf_code_reruns_psf_and_what_follows(editable):
    run, module = editable
    module.write_text(module.read_text().replace('"""', '# A comment.\n\n"""Reworded. ', 1))
    assert run.would_run() == set()
    module.write_text(module.read_text() + "\nNEW_CONSTANT = 1\n")
    assert run.would_run() == {"psf", "segmentation", "weights", *AFTER_STAMPS}


@pytest.mark.parametrize(
    ("rule", "uses", "not_these"),
    [
        ("fit", "models.render", ("phi_core.population", "phi_core.report", "phi_core.shapelets")),
        ("shapelets", "shapelets.basis", ("phi_core.inference", "phi_core.population")),
        ("pca", "population.pca", ("phi_core.inference",)),
        ("report", "report.figures", ()),
    ],
)
def test_a_rule_watches_the_code_that_it_uses(rule, uses, not_these):
    modules = rule_modules(rule)
    assert f"phi_core.{uses}" in modules
    assert not [module for module in modules if module.startswith(not_these)]


def test_forcing_a_rule_recomputes_it_and_clean_removes_only_the_old_results(finished, undisturbed):
    old = {path for path in outputs(finished) if "store" in path.parts}
    finished.finish("-R", "psf", "--until", "catalogue")
    assert finished.computed("psf") == 3
    assert finished.computed("fit") == 0  # the PSFs came out the same
    superseded = {path for path in old if path.relative_to(finished.out).parts[1] == "psf"}

    before = outputs(finished)
    listed = phi("clean", finished.out, input="").stdout
    assert {Path(line) for line in listed.splitlines() if line.endswith(".zip")} == superseded
    assert outputs(finished) == before
    assert phi("clean", finished.out, input="y\n").returncode == 0
    assert before.keys() - outputs(finished).keys() == superseded
    assert finished.would_run() <= {"report"}
    assert_same_catalogue(finished, undisturbed)


def test_ten_more_targets_cost_ten_galaxies(finished, undisturbed, tmp_path):
    everything = pd.read_csv(undisturbed.targets.parent / layout.MOCK_TARGETS, dtype=str)
    everything[::-1].to_csv(tmp_path / "more.csv", index=False)
    run = replace(finished, targets=tmp_path / "more.csv")
    run.finish("--until", "fit", "shapelets")
    costs = {rule: run.computed(rule) for rule in ("cutouts", "psf", "weights", "shapelets", "fit")}
    assert costs == {"cutouts": 10, "psf": 10, "weights": 10, "shapelets": 10, "fit": 20}
    assert undisturbed.fits().items() <= run.fits().items()


def test_results_do_not_depend_on_order_batches_or_workers(fresh, undisturbed, tmp_path):
    pd.read_csv(undisturbed.targets, dtype=str)[::-1].to_csv(tmp_path / "reversed.csv", index=False)
    run = replace(fresh, targets=tmp_path / "reversed.csv")
    run.finish("--until", "catalogue", "--config", "batches=3", "cluster={workers: 1}")
    unreversed = run.catalogue()[::-1].reset_index(drop=True)
    pd.testing.assert_frame_equal(unreversed, undisturbed.catalogue(), check_exact=True)
