import errno
import io
import random
import re
from dataclasses import replace

import numpy as np
import pytest

from phi_core import __version__
from phi_core.errors import InputError, TransientError
from phi_core.pipeline import layout
from phi_core.pipeline.control.staleness import stale_outputs
from phi_core.pipeline.control.status import summarise
from phi_core.pipeline.job import Job
from phi_core.pipeline.storage.stage import Failure, run_stage
from phi_core.pipeline.storage.tables import read_manifest, read_provenance, read_results
from tests.pipeline.toys import toy_job


class Counting:
    """Draws numbers from each galaxy's seed, and notes whom it was asked about."""

    def __init__(self, **errors):
        self.errors, self.asked = errors, []

    def __call__(self, item):
        self.asked.append(item.id)
        if item.id in self.errors:
            raise self.errors[item.id]
        numbers = np.random.default_rng(item.seed(0)).normal(size=(3, 4)).astype("f4")
        return {"numbers": numbers, "total": numbers.sum(), "missing": float("nan")}


def computed(job, items=None, **errors):
    compute = Counting(**errors)
    run_stage(job, job.items() if items is None else items, compute)
    return compute.asked


def stale(out):
    return stale_outputs(out, [layout.manifest("fit")])


def test_only_new_targets_are_computed(tmp_path):
    assert computed(toy_job(tmp_path, "abc")) == ["a", "b", "c"]
    assert computed(toy_job(tmp_path, "abc")) == []
    assert computed(toy_job(tmp_path, "dcba")) == ["d"]


def test_settings_and_inputs_are_part_of_the_key(tmp_path):
    computed(toy_job(tmp_path, "ab"))
    assert computed(toy_job(tmp_path, "ab", cluster={"workers": 3}, batches=2)) == []
    assert computed(toy_job(tmp_path, "ab", fit={"sky": 0})) == ["a", "b"]
    job = toy_job(tmp_path, "ab")
    first, second = job.items()
    assert computed(job, [first, replace(second, inputs={"redshift": 0.1})]) == ["b"]


def test_results_do_not_depend_on_order(tmp_path):
    tables = []
    for seed in (1, 2):
        job = toy_job(tmp_path / str(seed), "abcdef")
        computed(job, random.Random(seed).sample(job.items(), 6))
        tables.append(read_results(job.out, "fit").set_index("id")["total"].to_dict())
    assert tables[0] == tables[1]
    assert len(set(tables[0].values())) == 6


def test_products_reach_the_next_stage_and_equal_ones_invalidate_nothing(tmp_path):
    upstream = toy_job(tmp_path, "ab")
    computed(upstream)
    downstream = Job("shapelets", upstream.config)
    items = downstream.items(needs=["fit"])
    np.testing.assert_equal(items[0].load("fit"), Counting()(items[0]))
    assert computed(downstream, items) == ["a", "b"]
    assert computed(toy_job(tmp_path, "ab", fit={"sky": 0})) == ["a", "b"]
    assert computed(downstream, downstream.items(needs=["fit"])) == []


def test_a_failure_costs_one_row_and_is_inherited(tmp_path):
    job = toy_job(tmp_path, "abcde")
    computed(job, a=Failure("off_frame", "is\noutside"), b=InputError("all masked"), c=ZeroDivisionError("x"))
    downstream = Job("shapelets", job.config)
    assert computed(downstream, downstream.items(needs=["fit"])) == ["d", "e"]
    assert read_manifest(tmp_path, "shapelets")[["status", "reason", "stage"]].to_numpy().tolist()[:4] == [
        ["off_frame", "is outside", "fit"],
        ["unusable", "all masked", "fit"],
        ["error", "ZeroDivisionError: x", "fit"],
        ["ok", "", ""],
    ]


def test_only_transient_failures_are_tried_again(tmp_path):
    job = toy_job(tmp_path, "abc")
    computed(job, a=TransientError("archive is down"), b=InputError("all masked"))
    assert "unavailable" in stale(tmp_path)[layout.manifest("fit")]
    assert computed(job) == ["a"]
    assert stale(tmp_path) == {}


@pytest.mark.parametrize("error", [OSError(errno.ENOSPC, "No space left"), KeyboardInterrupt()])
def test_an_interruption_blames_no_galaxy_and_keeps_what_is_done(tmp_path, error):
    job = toy_job(tmp_path, "abcd")
    with pytest.raises(type(error)):
        computed(job, c=error)
    assert not (tmp_path / layout.manifest("fit")).exists()
    assert computed(job) == ["c", "d"]


@pytest.mark.parametrize(
    "damage", [lambda path: path.unlink(), lambda path: path.write_bytes(path.read_bytes()[:-9])]
)
def test_a_lost_pack_is_noticed_and_only_its_results_are_recomputed(tmp_path, damage):
    computed(toy_job(tmp_path, "ab"))
    job = toy_job(tmp_path, "abc")
    computed(job)
    damage(tmp_path / read_manifest(tmp_path, "fit")["pack"].iloc[2])
    assert list(stale(tmp_path)) == [layout.manifest("fit")]
    assert computed(job) == ["c"]
    assert stale(tmp_path) == {}


def test_manifests_record_their_making(tmp_path):
    job = replace(toy_job(tmp_path, "a", seed=7), inputs=[layout.SAMPLE])
    computed(job)
    provenance = read_provenance(tmp_path / layout.manifest("fit"))
    assert (provenance["phi_version"], provenance["format_version"], provenance["seed"]) == (
        __version__,
        1,
        7,
    )
    assert provenance["config"]["band"] == "r"
    assert len(provenance["inputs"]["sample.parquet"]) == 64


def test_the_summary_groups_failures_by_cause(tmp_path):
    job = toy_job(tmp_path, "abcd")
    computed(job, a=InputError("only 3 pixels"), b=InputError("no flux"), c=InputError("only 12 pixels"))
    summary = summarise(tmp_path, finished=True)
    assert summary.lines == [
        "Failures:",
        "  2 unusable in fit (a, c): only 3 pixels",
        "  1 unusable in fit (b): no flux",
        "4 galaxies: 1 done (0 of them flagged), 3 failed",
    ]
    assert not summary.all_failed


def test_a_galaxy_that_moves_to_another_batch_is_not_computed_again(tmp_path):
    job = toy_job(tmp_path, "ab", rule="psf")
    assert computed(replace(job, batch=0)) == ["a", "b"]
    assert computed(replace(job, batch=5), job.items()) == []


@pytest.mark.parametrize(
    ("terminal", "expected"), [(True, r"100%\|.*3/3 \[.*<"), (False, r"fit: 2 of 3, .* left\n")]
)
def test_progress_is_a_bar_on_a_terminal_and_lines_elsewhere(tmp_path, monkeypatch, terminal, expected):
    console = io.StringIO()
    console.isatty = lambda: terminal
    monkeypatch.setattr("phi_core.pipeline.storage.progress._LINE_SECONDS", 0)
    computed(replace(toy_job(tmp_path, "abc"), console=console))
    assert re.search(expected, console.getvalue())
    assert ("\r" in console.getvalue()) == terminal
