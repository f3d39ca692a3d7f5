"""The catalogue as a FITS table, with units and descriptions."""

import io
import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from astropy.io import fits
from astropy.table import Table

from phi_core.catalogue.columns import describe, lookup

_MOST_COLUMNS = 999
_LONGEST_NAME = 60
_NULL = np.iinfo(np.int64).min


def to_fits(catalogue: pd.DataFrame, units: Mapping[str, str], provenance: Mapping[str, Any]) -> fits.HDUList:
    """Missing numbers are NaN or TNULL, and text is UTF-8. `units` replace some columns' usual ones."""
    own = [name for name in catalogue if not lookup(name)]
    surplus = own[len(own) - max(0, catalogue.shape[1] - _MOST_COLUMNS) :]
    kept = [name for name in catalogue if name not in surplus]
    columns = [
        _column(_header_name(name, index), catalogue[name], units.get(name, describe(name).fits_unit))
        for index, name in enumerate(kept, 1)
    ]
    table = fits.BinTableHDU.from_columns(columns, name="CATALOGUE", character_as_bytes=True)
    _add_descriptions(
        table.header, [each.name for each in columns], [describe(name).description for name in kept]
    )
    if surplus:
        table.header["COMMENT"] = f"FITS has no room for {len(surplus)} input columns: see catalogue.parquet."
    config = provenance["config"]
    table.header["BAND"] = config["band"], "fitted band"
    table.header["H0"] = config["cosmology"]["h0"], "[km/s/Mpc] flat cosmology"
    table.header["OMEGA_M"] = config["cosmology"]["omega_m"], "matter density"
    return fits.HDUList([fits.PrimaryHDU(header=_provenance_header(provenance)), table])


def _add_descriptions(header: fits.Header, names: list[str], descriptions: list[str]) -> None:
    """TOPCAT reads TCOMM. Astropy ignores it, and wants the comments that it would write itself."""
    file = io.BytesIO()
    Table(names=names, descriptions=descriptions).write(file, format="fits")
    comments = fits.HDUList.fromstring(file.getvalue())[1].header["COMMENT"]
    cards = [(f"TCOMM{index}", text) for index, text in enumerate(descriptions, 1)]
    for card in (*cards, *(("COMMENT", line) for line in comments)):
        header.append(card, end=True)


def _provenance_header(provenance: Mapping[str, Any]) -> fits.Header:
    header = fits.Header()
    header["PHIVERS"] = provenance["phi_version"], "version of PHI"
    header["PHIFORM"] = provenance["format_version"], "version of this file's format"
    header["SEED"] = provenance["seed"], "seed of the run"
    header["PHIPROV"] = json.dumps(provenance)
    return header


def _header_name(name: str, index: int) -> str:
    """A name that fits a header card, which holds only so much, and only ASCII."""
    plain = name.encode("unicode_escape").decode().replace("'", "_").strip()
    return plain if plain == name and 0 < len(name) <= _LONGEST_NAME else f"{plain[:_LONGEST_NAME]}_{index}"


def _column(name: str, values: pd.Series, unit: str) -> fits.Column:
    kind = values.dtype.kind
    if kind == "f":
        return fits.Column(name, "D", unit, array=values.to_numpy(float))
    if kind == "b" and not values.hasnans:
        return fits.Column(name, "L", array=values.to_numpy(bool))
    if kind == "i" or (kind == "u" and not (values > np.iinfo(np.int64).max).any()):
        whole = values.astype("Int64").to_numpy(np.int64, na_value=_NULL)
        return fits.Column(name, "K", unit, _NULL if values.hasnans else None, array=whole)
    cells = values.astype(object).where(values.notna(), "")
    text = np.array([cell if isinstance(cell, bytes) else str(cell).encode() for cell in cells], "S")
    return fits.Column(name, f"{text.itemsize}A", array=text)
