"""The catalogue as a FITS table, with units and descriptions."""

import io
import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from astropy.io import fits
from astropy.table import Table

from phi_core.arrays import Array
from phi_core.catalogue.columns import describe, lookup

_MOST_COLUMNS = 999
_LONGEST_NAME = 60
_NULL = np.iinfo(np.int64).min


def to_fits(catalogue: pd.DataFrame, units: Mapping[str, str], provenance: Mapping[str, Any]) -> fits.HDUList:
    """Missing numbers are NaN or TNULL, and text is UTF-8. `units` replace some columns' usual ones."""
    own = [name for name in catalogue if not lookup(name)]
    surplus = own[len(own) - max(0, catalogue.shape[1] - _MOST_COLUMNS) :]
    kept = [name for name in catalogue if name not in surplus]
    arrays = {_header_name(name, index): _array(catalogue[name]) for index, name in enumerate(kept, 1)}
    records = np.rec.fromarrays(list(arrays.values()), dtype=[(name, a.dtype) for name, a in arrays.items()])
    table = fits.BinTableHDU(records, name="CATALOGUE", character_as_bytes=True)
    _describe_columns(table.header, catalogue[kept], list(arrays), units)
    if surplus:
        table.header["COMMENT"] = f"FITS has no room for {len(surplus)} input columns: see catalogue.parquet."
    config = provenance["config"]
    table.header["BAND"] = config["band"], "fitted band"
    table.header["H0"] = config["cosmology"]["h0"], "[km/s/Mpc] flat cosmology"
    table.header["OMEGA_M"] = config["cosmology"]["omega_m"], "matter density"
    return fits.HDUList([fits.PrimaryHDU(header=_provenance_header(provenance)), table])


def _describe_columns(
    header: fits.Header, table: pd.DataFrame, names: list[str], units: Mapping[str, str]
) -> None:
    for index, name in enumerate(table, 1):
        header[f"TCOMM{index}"] = describe(name).description
        if unit := units.get(name, describe(name).fits_unit):
            header[f"TUNIT{index}"] = unit
        if table[name].dtype.kind in "iu" and table[name].hasnans:
            header[f"TNULL{index}"] = int(_NULL)
    # TOPCAT reads TCOMM. Astropy ignores it, and wants the comments that it would write itself.
    file = io.BytesIO()
    Table(names=names, descriptions=[describe(name).description for name in table]).write(file, format="fits")
    for line in fits.HDUList.fromstring(file.getvalue())[1].header["COMMENT"]:
        header.append(("COMMENT", line), end=True)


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


def _array(column: pd.Series) -> Array:
    kind = column.dtype.kind
    if kind == "f":
        return column.to_numpy(float, na_value=np.nan)
    if kind == "b" and not column.hasnans:
        return column.to_numpy(bool)
    if kind == "i" or (kind == "u" and not (column > np.iinfo(np.int64).max).any()):
        return column.astype("Int64").to_numpy(np.int64, na_value=_NULL)
    text = column.astype(object).where(column.notna(), "")
    return np.array([value if isinstance(value, bytes) else str(value).encode() for value in text], "S")
