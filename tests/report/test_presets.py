"""The papers' configs and extra bands, on a real SDSS field. SQLite stands in for SkyServer."""

import math
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from astropy.io import fits

import phi_core
from phi_core.pipeline.control.settings import read_config_file
from tests.report.runs import run_rules
from tests.sdss.servers import Server

CONFIGS = Path(__file__).parents[2] / "config"
OBJID = 1237645876861272065


def field_galaxies(data):
    targets = pd.read_csv(data / "targets.csv")
    return targets[(targets["run"] == 94) & targets["isolated"]][:2]


def skyserver(galaxies):
    """Answers from two real galaxies, whose made-up spectra put the second beyond both papers' limits."""
    ids = {"objID": [OBJID, OBJID + 1], "specObjID": [1, 2]}
    photometry = {"petroMag": 17.1, "extinction": 0.1, "petroR50": 2.0, "petroR90": 6.4, "modelMag": 17.0}
    photometry |= {"fracDeV": 1.0, "deVAB": 0.95, "expAB": 0.5}
    by_band = {f"{name}_{band}": value for name, value in photometry.items() for band in "uri"}
    spectra = {"bestObjID": ids["objID"], "class": "GALAXY", "zWarning": 0, "z": [0.05, 0.2], "velDisp": 150}
    votes = {"p_el_debiased": 0.9, "p_cs_debiased": 0.1, "p_edge": 0.0, "elliptical": 1, "spiral": 0}
    tables = {
        "Galaxy": galaxies[["ra", "dec", "run", "camcol", "field"]].assign(**ids, **by_band),
        "SpecObj": pd.DataFrame(ids | spectra),
        "galSpecExtra": pd.DataFrame(ids | {"lgm_tot_p50": 10.5}),
        "zooSpec": pd.DataFrame(ids | votes),
    }

    def answer(sql):
        with closing(sqlite3.connect(":memory:")) as database:
            database.create_function("LOG10", 1, math.log10)
            for name, table in tables.items():
                table.to_sql(name, database)
            return pd.read_sql(re.sub(r"TOP \d+", "", sql), database).to_csv(index=False)

    return answer


@pytest.mark.parametrize(
    ("preset", "psf", "group"), [("argyle2018", "stars", "C > 3"), ("kelly2004", "psField", "elliptical")]
)
def test_a_papers_sample_runs_from_its_query_to_its_report(data, tmp_path, preset, psf, group):
    settings = read_config_file(CONFIGS / f"{preset}.yaml")
    settings["report"]["pictures"] = 0
    with Server(data / "sdss") as server:
        server.answer = skyserver(field_galaxies(data))
        run_rules(
            settings | {"out": tmp_path, "sdss_root": server.root, "sample": {"skyserver": server.skyserver}}
        )
    (row,) = phi_core.open_results(tmp_path).catalogue.itertuples()

    assert (row.id, row.status, row.shapelet_status, row.psf_source) == (str(OBJID), "ok", "ok", psf)
    assert row.sersic_abs_mag == pytest.approx(row.sersic_mag - 36.73 - 0.1, abs=0.01)
    assert pd.read_csv(tmp_path / "report/tables/delta_bic.csv")["group"].tolist() == ["all", group]
    assert set(settings["report"]["columns"]) <= set(pd.read_csv(tmp_path / "report/tables/classes.csv"))


def test_the_mock_experiment_runs_and_is_compared_with_its_truth(tmp_path):
    settings = read_config_file(CONFIGS / "argyle2018_mocks.yaml")
    settings["simulate"]["galaxies"] = 2
    run_rules(settings | {"out": tmp_path, "report": {"pictures": 0}}, first="simulate")
    tables = tmp_path / "report/tables"

    assert set(pd.read_csv(tables / "delta_bic.csv")["group"]) == {"all", "bulge_disc", "elliptical"}
    errors = pd.read_csv(tables / "comparison.csv", index_col="column")["median"]
    assert errors[["sersic_r_e", "sersic_mag", "disc_h"]].abs().max() < 0.15


def test_colours_agree_with_the_surveys_own_and_a_run_needs_no_redshifts(data, tmp_path):
    field_galaxies(data).to_csv(tmp_path / "targets.csv", index=False)
    settings = {
        "targets": tmp_path / "targets.csv",
        "sdss_root": str(data / "sdss"),
        "extra_bands": ["g", "i", "z"],
    }
    out = run_rules(settings | {"out": tmp_path / "out", "report": {"pictures": 0}})
    survey = fits.getdata(data / "sdss/photoObj/301/94/1/photoObj-000094-1-0012.fits")
    survey = survey[survey["NCHILD"] == 0]

    for _, row in phi_core.open_results(out).catalogue.iterrows():
        _, g, r, i, _ = survey["MODELMAG"][np.hypot(survey["RA"] - row.ra, survey["DEC"] - row.dec).argmin()]
        assert [row.sersic_colour_g, row.sersic_colour_i] == pytest.approx([g - r, i - r], abs=0.03)
        assert (row.status, row.status_g, row.status_z) == ("ok", "ok", "no_frame")
        assert "z:unmeasured" in row["flags"].split(",")
        assert "redshift" in row.shapelet_reason


def test_a_run_in_which_everything_failed_still_says_why(tmp_path):
    (tmp_path / "targets.csv").write_text("id,ra,dec,run,camcol,field\na,1,2,94,1,12\n")
    (tmp_path / "theirs.csv").write_text("id,sersic_n\na,4\n")
    settings = {"targets": tmp_path / "targets.csv", "sdss_root": str(tmp_path), "extra_bands": ["g"]}
    out = run_rules(settings | {"out": tmp_path / "out", "report": {"reference": tmp_path / "theirs.csv"}})

    assert phi_core.open_results(out).catalogue["status"].tolist() == ["no_frame"]
    assert "no_frame" in (out / "report/index.html").read_text(encoding="utf-8")
