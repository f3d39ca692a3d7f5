import json

import astropy.units as u
import numpy as np
import pandas as pd
import pytest
from astropy.io import fits
from astropy.table import Table

from phi_core.catalogue.fits_table import to_fits
from tests.catalogue.tables import IDS, catalogue, fit_rows

CONFIG = {"band": "r", "cosmology": {"h0": 67.0, "omega_m": 0.3}, "out": "/home/josé/it's"}
PROVENANCE = {"phi_version": "1", "format_version": 1, "seed": 3, "config": CONFIG}
pytestmark = pytest.mark.filterwarnings("error")


def written(table, folder):
    to_fits(table, {}, PROVENANCE).writeto(folder / "c.fits")
    return Table.read(folder / "c.fits")


def test_columns_have_units_and_descriptions_and_the_header_has_the_provenance(tmp_path):
    table = written(catalogue(fits={"sersic": fit_rows(sersic_r_e=[1, 2, 3], sersic_i_e=1)}), tmp_path)

    assert list(table["id"]) == IDS
    assert table["sersic_r_e_arcsec"].quantity.to_value(u.arcmin) == pytest.approx(np.array([1, 2, 3]) / 150)
    assert table["sersic_mu_e_err"].unit == u.mag / u.arcsec**2
    assert table["sersic_converged"].dtype == bool
    assert all(column.description for column in table.itercols())
    assert table.meta["H0"] == 67
    assert json.loads(fits.getheader(tmp_path / "c.fits")["PHIPROV"]) == PROVENANCE


def test_any_input_column_survives(tmp_path):
    own = {
        "objid": pd.array([1237645876861272065, None, -1], "Int64"),
        "specobjid": np.array([2**64 - 1, 1, 2], np.uint64),
        "barred": pd.array([True, None, False], "boolean"),
        "Hα 'width'": ["Sérsic", None, "銀河"],
        "x" * 200: 1.5,
        "empty": pd.array([None] * 3, "str"),
    }
    table = written(catalogue(own), tmp_path)

    assert table["objid"].tolist() == [1237645876861272065, None, -1]
    assert table["specobjid"][0] == str(2**64 - 1)
    assert [table["barred"][0], table["barred"][2]] == ["True", "False"]
    assert [table.columns[10][0], table.columns[10][2]] == ["Sérsic", "銀河"]
    assert table.columns[11].tolist() == [1.5] * 3


def test_input_columns_give_way_at_the_formats_limit():
    table = pd.DataFrame({f"c{number}": [number] for number in range(1000)} | {"disc_h": 1.0})
    hdu = to_fits(table, {}, PROVENANCE)[1]
    assert hdu.columns.names == [*table.columns[:998], "disc_h"]
    assert "catalogue.parquet" in hdu.header["COMMENT"][-1]
