"""Reading a table of any supported format into a DataFrame, with no loss to its ids."""

import csv
import io
import re
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from phi_core.errors import InputError
from phi_core.pipeline.targets.roles import FITS_NAME, role_of

_ASTROPY_FORMATS = {".ecsv": "ascii.ecsv", ".vot": "votable", ".votable": "votable", ".xml": "votable"}
_HEADER_WITHIN_LINES = 200
_MISSING = ("", "nan", "null", "na", "n/a", "#n/a", "none", "--", "-")
_NUMBER = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?"
_UNITS_OR_RULE = r"\[?(?:deg|degrees|h:m:s)\]?|-{5,}"  # as under the header of a VizieR table
_CODE = r"0\d+|\d{16,}"  # digits that a number would not keep


class NoHeaderError(InputError):
    """No line of a text table names a column that PHI knows."""


def read_any(path: Path) -> pd.DataFrame:
    """A table's columns. Those of a text table stay text. `attrs["units"]` has the units, by column."""
    if path.is_dir():
        images = sorted(each.name for each in path.iterdir() if FITS_NAME.search(each.name))
        return pd.DataFrame({"image": [name for name in images if not name.startswith(".")]}, dtype="str")
    if not path.is_file():
        raise InputError("no such file")
    suffix = path.suffix.lower()
    if suffix in (".xls", ".xlsx", ".ods"):
        raise InputError("spreadsheets round long ids, so they are not read: save it as CSV")
    try:
        if suffix in (".parquet", ".pq"):
            table = pd.read_parquet(path, dtype_backend="numpy_nullable")
            return table.reset_index(drop=table.index.name is None)
        if FITS_NAME.search(path.name) or suffix in _ASTROPY_FORMATS:
            return _read_with_astropy(path, _ASTROPY_FORMATS.get(suffix, "fits"))
        return read_text(path.read_text(encoding="utf-8-sig"))
    except InputError:
        raise
    except UnicodeDecodeError:
        raise InputError("it is not UTF-8 text: save it as 'CSV UTF-8'") from None
    except (OSError, ValueError, TypeError, EOFError) as error:
        raise InputError(f"it cannot be read: {' '.join(str(error).split())}") from error


def _read_with_astropy(path: Path, kind: str) -> pd.DataFrame:
    from astropy.table import Table  # slow to import, and every Snakemake job reads the targets

    with warnings.catch_warnings(action="ignore"):
        table = Table.read(path, format=kind, **({"use_names_over_ids": True} if kind == "votable" else {}))
    table.convert_bytestring_to_unicode()
    for name in [name for name in table.colnames if len(table[name].shape) > 1]:
        for index, part in enumerate(table[name].reshape(len(table), -1).T):
            table[f"{name}_{index}"] = part
        del table[name]
    frame = table.to_pandas(index=False)
    frame.attrs["units"] = {name: str(getattr(table[name], "unit", None) or "") for name in table.colnames}
    return frame


def read_text(text: str) -> pd.DataFrame:
    """A delimited table, every cell as text, from the first line that names a column that PHI uses."""
    lines = text.replace("\r\n", "\n").split("\n")
    start, delimiter = _find_header(lines[:_HEADER_WITHIN_LINES])
    comment = re.compile(r"#(?![^\s,;|]+[,;|\t])")  # but "#12,..." is a row, whose id starts with a hash
    # Blank lines stand in for what is skipped, so that the parser's messages give true line numbers.
    kept = [""] * start + [lines[start].lstrip("# ")]
    kept += ["" if comment.match(line) else line for line in lines[start + 1 :]]
    separator = r"\s+" if delimiter == " " else delimiter
    cells = pd.read_csv(
        io.StringIO("\n".join(kept)), sep=separator, header=None, dtype="str", na_filter=False,
        skipinitialspace=True,
    )  # fmt: skip
    cells = cells.fillna("").apply(lambda column: column.str.strip())
    header, rows = cells.iloc[0], cells.iloc[1:]
    rows = rows[(rows != "").any(axis="columns") & (rows != header).any(axis="columns")]
    rows = rows.drop([index for index, row in rows[:2].iterrows() if row.str.fullmatch(_UNITS_OR_RULE).any()])
    rows = rows.loc[:, (header != "") | (rows != "").any()]
    if delimiter != ",":
        rows = rows.apply(
            lambda column: column.str.replace(r"^([-+\d: ]*\d),(\d[-+\deE]*)$", r"\1.\2", regex=True)
        )
    rows.columns = [header[index] or f"column_{index + 1}" for index in rows.columns]
    return rows.reset_index(drop=True)


def _find_header(lines: list[str]) -> tuple[int, str]:
    """The index and delimiter of the line that names most known columns. Titles may name a few."""

    def score(index: int, delimiter: str) -> tuple[bool, int, bool, int]:
        cells = next(csv.reader([lines[index].lstrip("# ")[:100_000]], delimiter=delimiter), [])
        known = {role_of(cell) for cell in cells} - {None}
        locates = bool({"ra", "dec"} <= known or known & {"objid", "image"}) and delimiter != " "
        return locates, len(known), not lines[index].startswith("#"), -index

    best = max(
        ((index, delimiter) for index in range(len(lines)) for delimiter in ",\t;| "), key=lambda c: score(*c)
    )
    if not score(*best)[1]:
        first = next((line.strip() for line in lines if line.strip() and not line.startswith("#")), "")
        found = f"its first line is {first[:60]!r}" if first else "it is empty"
        raise NoHeaderError(f"no positions: it needs a header with ra and dec, objid or image, but {found}")
    return best


def as_text(column: pd.Series) -> pd.Series:
    """A column as stripped text, NA where a cell is empty."""
    text = column.astype("str").str.strip()
    return text.where(column.notna() & (text != ""))


def as_values(column: pd.Series) -> pd.Series:
    """As `as_text`, but also NA where a cell spells out that it has no value."""
    text = as_text(column)
    return text.where(~text.str.lower().isin(_MISSING))


def as_numbers(column: pd.Series) -> pd.Series:
    """A column as floats, NaN where a cell is not a number."""
    if pd.api.types.is_numeric_dtype(column):
        return pd.Series(column.to_numpy(float, na_value=np.nan), column.index)
    text = as_text(column).str.replace("−", "-")
    return text.where(text.str.fullmatch(_NUMBER)).astype(float)


def natural_type(column: pd.Series) -> pd.Series:
    """A column of text as numbers or booleans, if all of it is and nothing would be lost."""
    if not pd.api.types.is_string_dtype(column.dtype):
        return column
    values = as_values(column)
    given = values.dropna()
    if len(given) and given.str.lower().isin(("true", "false")).all():
        return (values.str.lower() == "true").astype("boolean").where(values.notna())
    if given.str.fullmatch(_CODE).any() or as_numbers(given).isna().any():
        return as_text(column)
    whole = len(given) and given.str.fullmatch(r"[+-]?\d{1,15}").all()
    return as_numbers(values).astype("Int64" if whole else float)
