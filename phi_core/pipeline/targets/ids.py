"""Ids, which stay text, and the ways in which they arrive broken."""

import pandas as pd

from phi_core.errors import InputError
from phi_core.pipeline.targets.formats import as_text

_SCIENTIFIC = r"\d(?:[.,]\d+[eE]\+?|[eE]\+)[12]\d"


def read_ids(column: pd.Series) -> pd.Series:
    """A column of ids as text, unless a spreadsheet or a float has rounded them."""
    ids = as_text(column)
    if pd.api.types.is_float_dtype(column):
        ids = ids.str.removesuffix(".0")
    rounded = ids[ids.str.fullmatch(rf"{_SCIENTIFIC}|\d{{17,}}\.0+")]
    long = ids[ids.str.fullmatch(r"\d{18,20}")]
    kept_15_digits = (long.str[15:].str.strip("0") == "").all()
    was_float = len(long) >= 3 and (long.str[-7:].astype("int64") % 128 == 0).all()
    if len(long) and (kept_15_digits or was_float):
        rounded = long
    if len(rounded):
        raise InputError(
            f"column {column.name!r} holds ids such as {rounded.iloc[0]}, rounded by a spreadsheet or by "
            "being read as floats: export it again with ids as text, or delete the column to go by position"
        )
    return ids


def require_unique(ids: pd.Series) -> None:
    repeated = ids[ids.duplicated(keep=False)]
    if len(repeated):
        first, second = repeated.index[repeated == repeated.iloc[0]][:2] + 1
        raise InputError(
            f"duplicate id {repeated.iloc[0]!r}, in rows {first} and {second} "
            f"({len(repeated)} rows share an id): give each target an id of its own"
        )
