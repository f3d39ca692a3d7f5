"""The rules pca, classify and delta_bic, on made-up results of the per-galaxy rules."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from phi_core.errors import InputError
from phi_core.pipeline import layout
from phi_core.pipeline.control.plan import make_plan
from phi_core.pipeline.rules import classify, delta_bic, pca
from phi_core.pipeline.storage.stage import Failure, run_stage
from phi_core.pipeline.storage.tables import read_sample, read_table, write_table
from tests.pipeline.toys import toy_job

IDS = [f"g{number}" for number in np.random.default_rng(0).permutation(200)]


def kind(name):
    return "compact" if int(name[1:]) % 2 else "flat"


def decomposition(item):
    if item.id == "far":
        raise Failure("psf_too_wide", "the PSF exceeds the common resolution")
    name = {"twin": "g1", "wild": "g2"}.get(item.id, item.id)
    coefficients = np.random.default_rng(int(name[1:])).normal(0, 0.002, 91)
    coefficients[[0, 3]] += (0.3, 0) if kind(name) == "compact" else (0.1, 0.05)
    measures = dict.fromkeys(["scale", "flux", "x0", "y0", "pa", "q"], 1.0) | {"concentration": np.nan}
    if item.id == "wild":
        return measures | {"coefficients": [5.0] * 91, "flags": "runaway_centroid"}
    return measures | {"coefficients": coefficients.tolist(), "flags": ""}


def with_kinds(job):
    sample = read_sample(job.out)
    sample["input_Kind"] = [kind(name) if name[0] == "g" else " " for name in sample["id"]]
    write_table(job.out / layout.SAMPLE, sample, {})
    return job


def classified(out, ids, **settings):
    settings["classify"] = {"restarts": 2, "bootstraps": 1} | settings.get("classify", {})
    job = with_kinds(toy_job(out, ids, "shapelets", **settings))
    run_stage(job, job.items(), decomposition)
    pca.run(replace(job, rule="pca"))
    classify.run(replace(job, rule="classify"))
    scores, classes = (
        read_table(out / layout.POPULATION / f"{rule}.parquet") for rule in ("pca", "classify")
    )
    summary = json.loads((out / layout.POPULATION / "classify.json").read_text())
    return scores.set_index("id").join(classes.set_index("id")), summary


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    out = tmp_path_factory.mktemp("trained")
    return out, *classified(out, IDS, classify={"types": "kind"})


def test_known_kinds_are_found_and_reported_in_input_order(trained):
    out, table, summary = trained
    assert table.index.tolist() == IDS
    assert table["shapelet_class"].tolist() == [1 if kind(name) == "compact" else 2 for name in IDS]
    np.testing.assert_allclose(table.filter(like="membership_").sum(axis=1), 1)
    assert summary["types"] == {"compact": {"1": 100, "2": 0}, "flat": {"1": 0, "2": 100}}
    assert summary["bootstrap_ari"] == [1.0]
    assert read_table(out / layout.COEFFICIENTS).set_index("id").loc["g2", "f_2_0"] == pytest.approx(
        0.05, abs=0.01
    )


def test_order_duplicates_failures_and_doubtful_galaxies_do_not_disturb_the_rest(trained, tmp_path):
    table, _ = classified(tmp_path, ["twin", "far", "wild", *IDS[::-1]])
    pd.testing.assert_frame_equal(table.loc[IDS], trained[1], rtol=1e-12)
    assert table.loc["twin", "shapelet_flags"] == "duplicate"
    assert table.loc["twin", "shapelet_class"] == table.loc["g1", "shapelet_class"]
    assert table.loc["far", "shapelet_status"] == "psf_too_wide"
    assert table.loc["far", ["pc1", "shapelet_class"]].isna().all()
    assert table.drop("far").filter(regex="^pc|class|membership").notna().all(axis=None)


def test_a_few_galaxies_are_classified_against_another_run(trained, tmp_path):
    out, expected, _ = trained
    table, _ = classified(tmp_path, IDS[:3], classify={"trained": out / layout.CLASSIFIER})
    pd.testing.assert_frame_equal(table, expected[:3], rtol=1e-9)


@pytest.mark.parametrize(("count", "components"), [(1, 1), (4, 4), (12, 9)])
def test_a_small_sample_gets_what_it_can_support_and_says_so(tmp_path, count, components):
    table, summary = classified(tmp_path, IDS[:count])
    assert table.filter(regex=r"^pc\d$").notna().all().tolist() == [index < components for index in range(9)]
    assert (table["shapelet_class"] == 1).all()
    assert len(summary["notes"]) == 1 + (components < 9)
    assert all(f"Too few galaxies ({count})" in note for note in summary["notes"])


def test_a_sample_with_no_decomposition_says_so(tmp_path):
    table, summary = classified(tmp_path, ["far"], classify={"types": "kind"})
    assert table[["pc9", "shapelet_class"]].isna().all(axis=None)
    assert "No galaxy" in summary["notes"][0]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"band": "i"}, "band r"),
        ({"shapelets": {"order": 8}}, "order 12"),
        ({"shapelets": {"resolution_kpc": 3}}, "2 kpc"),
    ],
)
def test_a_mismatched_classifier_is_refused_before_the_run(trained, tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        make_plan({"out": tmp_path, "classify": {"trained": trained[0] / layout.CLASSIFIER}, **settings})


def test_a_run_does_not_overwrite_the_classifier_that_it_reads(trained):
    with pytest.raises(InputError, match="would replace it"):
        make_plan({"out": trained[0], "classify": {"trained": trained[0] / layout.CLASSIFIER}})


def test_editing_the_classifier_reruns_the_pca(trained, tmp_path):
    copy = shutil.copy(trained[0] / layout.CLASSIFIER, tmp_path / "copy.json")
    plan = make_plan({"out": tmp_path, "classify": {"trained": copy}})
    before = plan.params("pca")
    copy.write_text(copy.read_text().replace('"even_only": false', '"even_only": true'))
    assert plan.params("pca") != before


def test_a_missing_types_column_is_refused_before_the_run(tmp_path):
    (tmp_path / "targets.csv").write_text("id,ra,dec,morphology\na,10,1,E\n")
    with pytest.raises(InputError, match=r"'hubble', but the targets have no such column.*morphology"):
        make_plan(
            {"out": tmp_path / "out", "targets": tmp_path / "targets.csv", "classify": {"types": "hubble"}}
        )


def fit(item):
    if (item.id, item.labels["model"]) == ("g3", "sersic"):
        raise Failure("unusable", "no light")
    gain = {"g1": 5, "g2": 100, "g3": 0}[item.id] if item.labels["model"] == "bulge_disc" else 0
    return {"bic": 1000.0 - gain, "bic_penalty": 100.0, "log_evidence": gain / 2}


def test_positive_delta_bic_favours_two_components(tmp_path):
    job = with_kinds(
        toy_job(tmp_path, ["g3", "g2", "g1"], classify={"types": "Kind"}, delta_bic={"threshold": 10})
    )
    items = [
        replace(item, labels={"model": model}) for item in job.items() for model in job.config.fit.models
    ]
    run_stage(job, items, fit)
    delta_bic.run(replace(job, rule="delta_bic"))
    table = read_table(tmp_path / layout.POPULATION / "delta_bic.parquet")
    np.testing.assert_array_equal(
        table[["delta_bic", "log_bayes_factor"]], [[np.nan] * 2, [100, 50], [5, 2.5]]
    )
    assert table["preferred_model"].fillna("").tolist() == ["", "bulge_disc", "sersic"]
    groups = json.loads((tmp_path / layout.POPULATION / "delta_bic.json").read_text())["groups"]
    assert {row["group"]: row["two_component_share"] for row in groups} == {
        "all": 0.5,
        "compact": 0,
        "flat": 1,
    }
