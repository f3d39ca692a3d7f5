import numpy as np
import pandas as pd
import pytest

from phi_core.catalogue import flags
from phi_core.catalogue.columns import lookup
from tests.catalogue.tables import IDS, catalogue, fit_rows


def test_rows_follow_the_input_and_shared_names_take_their_model():
    fits = {
        "sersic": fit_rows(x0=[1, 2, 3], sersic_n=[4, 5, 6], total_flux=9),
        "bulge_disc": fit_rows(x0=[7, 8, 9], total_flux=10),
        "sersic_nucleus": fit_rows(sersic_n=0.7),
    }
    table = catalogue(fits=fits)

    assert table["id"].tolist() == IDS
    assert table[["sersic_x0", "bulge_disc_x0", "sersic_n"]].T.values.tolist() == [
        [1, 2, 3],
        [7, 8, 9],
        [4, 5, 6],
    ]
    assert table.loc[0, ["total_flux", "sersic_nucleus_sersic_n_err"]].tolist() == [10, 0.2]
    assert "x0" not in table
    assert [name for name in table if not lookup(name)] == []


def test_a_failure_costs_one_row_and_keeps_the_other_models_numbers():
    failing = fit_rows(
        status=["ok", "time_limit", "ok"], reason=["", "too slow", ""], converged=[True, None, True]
    )
    table = catalogue(fits={"sersic": fit_rows(sersic_n=2), "bulge_disc": failing})

    assert table[["status", "reason"]].values.tolist() == [["ok", ""], ["time_limit", "too slow"], ["ok", ""]]
    assert table["bulge_disc_converged"].tolist() == [True, False, True]
    assert table["sersic_n"].tolist() == [2, 2, 2]


def test_parameters_have_their_columns_when_nothing_was_fitted():
    nothing = pd.DataFrame({"status": "no_frame", "reason": "absent", "flags": ""}, IDS)
    table = catalogue(fits={"sersic": nothing, "bulge_disc": nothing})
    assert table[["sersic_n_err", "disc_h_kpc_lo", "bulge_pa_sky", "sersic_mag"]].isna().all(axis=None)
    assert not table["sersic_converged"].any()


def test_input_columns_keep_their_names_unless_they_clash():
    own = {
        "note": "a",
        "Status": "b",
        "sersic_n": 4,
        "pc12": 5,
        "input_status": "c",
        "NOTE": "d",
        "ra_err": 6,
    }
    row = catalogue(own).iloc[0]
    expected = {"note": "a", "input_Status": "b", "input_sersic_n": 4, "input_pc12": 5, "ra_err": 6}
    expected |= {"input_input_status": "c", "input_NOTE": "d", "status": "ok"}
    assert row[list(expected)].to_dict() == expected


def test_absolute_magnitudes_take_each_bands_own_corrections_and_flag_a_gap():
    own = {"Extinction_r": [0.1, -9999, np.nan], "kcorr": 0.02, "extinction_g": 0.3}
    table = catalogue(own, {"sersic": fit_rows(sersic_mag=16, sersic_mag_g=17)}, bands=("r", "g"))
    modulus = table["distance_modulus"]

    assert (16 - modulus - table["sersic_abs_mag"])[:2].tolist() == pytest.approx([0.12, 0.02])
    assert (17 - modulus - table["sersic_abs_mag_g"])[:2].tolist() == pytest.approx([0.3, 0.3])
    assert table["flags"].tolist() == ["", "uncorrected", ""]


def test_flags_are_gathered_with_their_scope_and_rank_the_galaxies():
    fits = {
        "sersic": fit_rows(flags=["at_limit:sersic_n", "", ""], converged=[True, True, False]),
        "bulge_disc": fit_rows(flags=["", "at_limit:bulge_n,poor_fit", ""]),
    }
    stamps = pd.DataFrame({"flags": ["variance_estimated", "", "at_edge"]}, IDS)
    choice = pd.DataFrame({"preferred_model": "bulge_disc"}, IDS)
    table = catalogue(fits=fits, others=[stamps, stamps, choice])
    concern = flags.concern(table)

    assert table["flags"].tolist() == [
        "variance_estimated,sersic:at_limit:sersic_n",
        "bulge_disc:at_limit:bulge_n,bulge_disc:poor_fit",
        "at_edge",
    ]
    assert concern[0] < flags.NEEDS_A_LOOK <= concern[1] < concern[2]
    assert "bulge_n" in flags.describe("bulge_disc:at_limit:bulge_n")
    assert flags.describe("g:at_edge") == f"In band g: {flags.describe('at_edge')}"
