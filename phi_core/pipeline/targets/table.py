"""From a user's table to the sample's own columns."""

import json
import re
from dataclasses import dataclass
from os.path import expanduser
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from phi_core.errors import InputError
from phi_core.pipeline.batches import FIELD
from phi_core.pipeline.config import STAMP_SIZES
from phi_core.pipeline.storage.store import OK
from phi_core.pipeline.targets.formats import as_numbers, as_values, natural_type, read_any
from phi_core.pipeline.targets.ids import read_ids, require_unique
from phi_core.pipeline.targets.positions import as_degrees, position_names
from phi_core.pipeline.targets.roles import FITS_NAME, assign_roles
from phi_core.sdss.field import decode_objid, is_current

FILE_ROLES = ("image", "psf", "sigma", "variance", "mask")
_OWN_IMAGE_ONLY = ("sigma", "variance", "zeropoint", "pixel_scale", "gain", "x", "y")
_CATALOGUE_COLUMNS = ("id", "ra", "dec", "redshift", *FIELD)
_HIGHEST_REDSHIFT = 8.0
# The lowest and highest value, and whether it must be whole.
_NUMBERS: dict[str, tuple[float, float, bool]] = {
    "run": (1, 65535, True),
    "camcol": (1, 6, True),
    "field": (0, 4095, True),
    "stamp_size": (*STAMP_SIZES, True),
    "psf_fwhm": (0.01, 100, False),
    "zeropoint": (-100, 100, False),
    "pixel_scale": (0.001, 100, False),
    "gain": (1e-30, 1e30, False),
    "x": (0, 1e6, False),
    "y": (0, 1e6, False),
}


@dataclass(frozen=True, eq=False)
class Targets:
    """A table as PHI understood it.

    Attributes:
        rows: a column for every role, `status` and `reason`, in input order.
        given: the table as it was read.
        roles: by role, the given column that plays it.
        notes: what the user should know about how it was read.
    """

    rows: pd.DataFrame
    given: pd.DataFrame
    roles: dict[str, str]
    notes: list[str]

    def other_columns(self) -> pd.DataFrame:
        """The given columns that `rows` does not repeat, each as `input_<name>`."""
        repeated = {
            name for role, name in self.roles.items() if role in _CATALOGUE_COLUMNS and name.lower() == role
        }
        as_ids = {self.roles.get("id"), self.roles.get("objid")}
        columns = {
            f"input_{name}": read_ids(column) if name in as_ids else natural_type(column)
            for name, column in self.given.items()
            if name not in repeated
        }
        return pd.DataFrame(columns, self.given.index)


def read_targets(path: Path) -> Targets:
    """Read a table or a folder of images, offline. A bad row gets a status; a bad table is an InputError."""
    try:
        return interpret(read_any(path), path if path.is_dir() else path.parent)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def interpret(given: pd.DataFrame, folder: Path) -> Targets:
    """Find the meaning of a table's columns. Its relative paths start from `folder`."""
    given = given.rename(columns=str)
    roles, notes = _choose_roles(given)
    given.columns = _numbered_repeats(list(given.columns))
    absent = pd.Series(np.nan, given.index)

    def column(role: str) -> pd.Series:
        return given[roles[role]] if role in roles else absent

    rows = pd.DataFrame({"status": OK, "reason": ""}, given.index)
    _add_positions(rows, column("ra"), column("dec"), given.attrs.get("units", {}))
    rows["redshift"] = _redshifts(column("redshift"), notes)
    for role, limits in _NUMBERS.items():
        _add_numbers(rows, role, column(role), *limits)
    for role in FILE_ROLES:
        rows[role] = _paths(column(role), folder)
    _add_choices(rows, column("auto_mask"), column("priors"))
    _add_ids(rows, read_ids(column("id")), read_ids(column("objid")))
    _require_location(rows, list(given.columns), roles)
    return Targets(rows, given, roles, notes)


def reject(rows: pd.DataFrame, which: pd.Series, status: str, reason: str | pd.Series) -> None:
    """Give the rows marked by `which` a status, unless they have failed already."""
    which = which.reindex(rows.index, fill_value=False) & (rows["status"] == OK)
    rows.loc[which, "reason"] = reason
    rows.loc[which, "status"] = status


def _choose_roles(given: pd.DataFrame) -> tuple[dict[str, str], list[str]]:
    """The roles by name, less those that the columns' contents or company rule out."""
    if given.empty:
        raise InputError("it holds no targets")
    roles, notes = assign_roles(given.columns), []
    for role in [role for role in FILE_ROLES if role in roles]:
        names = as_values(given[roles[role]]).dropna()
        if not (names.str.contains(FITS_NAME) if role == "image" else as_numbers(names).isna()).any():
            del roles[role]  # such as a sigma that is a velocity dispersion
    unused = [] if "image" in roles else list(_OWN_IMAGE_ONLY)
    if not all(role in roles for role in FIELD):
        unused += FIELD
    if "redshift" in roles and (level := as_numbers(given[roles["redshift"]]).median()) > _HIGHEST_REDSHIFT:
        cause = "a magnitude" if level < 40 else "a velocity"
        notes.append(
            f"column {roles['redshift']!r} (median {level:.1f}) is {cause}, not a redshift, and is not used "
            "as one: add a column 'redshift' to get kpc, absolute magnitudes and shapelet classes"
        )
        unused.append("redshift")
    return {role: name for role, name in roles.items() if role not in unused}, notes


def _numbered_repeats(names: list[str]) -> list[str]:
    earlier = [names[:index].count(name) for index, name in enumerate(names)]
    return [f"{name}_{count + 1}" if count else name for name, count in zip(names, earlier, strict=True)]


def _add_positions(rows: pd.DataFrame, ra: pd.Series, dec: pd.Series, units: dict[str, str]) -> None:
    for role, column, what in (("ra", ra, "right ascension"), ("dec", dec, "declination")):
        in_header = re.search(r"[(\[](\w+)[)\]]", str(column.name))
        unit = units.get(str(column.name)) or (in_header[1].lower() if in_header else "")
        rows[role] = as_degrees(column, role == "ra", unit)
        unread = as_values(column[rows[role].isna()]).dropna()
        reject(rows, unread.notna(), "bad_row", f"{column.name} '" + unread + f"' is not a {what}")
    rows.loc[rows["ra"].isna() | rows["dec"].isna(), ["ra", "dec"]] = np.nan


def _redshifts(column: pd.Series, notes: list[str]) -> pd.Series:
    values = as_numbers(column)
    redshifts = values.where(values.between(-0.01, _HIGHEST_REDSHIFT))
    unread = as_values(column[redshifts.isna() & ~(values < 0)]).dropna()  # -9999 and the like mean none
    if len(unread):
        notes.append(f"{len(unread)} rows have no redshift, as {column.name!r} is such as {unread.iloc[0]!r}")
    return redshifts


def _add_numbers(
    rows: pd.DataFrame, role: str, column: pd.Series, low: float, high: float, whole: bool
) -> None:
    values = as_numbers(column)
    valid = values.between(low, high) & ((values % 1 == 0) | (not whole))
    unread = as_values(column[~valid]).dropna()
    wanted = f"{'a whole' if whole else 'a'} number from {low:g} to {high:g}"
    reject(rows, unread.notna(), "bad_row", f"{column.name} '" + unread + f"' is not {wanted}")
    rows[role] = values.where(valid).astype("Int64" if whole else float)


def _paths(column: pd.Series, folder: Path) -> pd.Series:
    names = as_values(column).dropna()
    names = names.map(expanduser)  # unlike Path's, it lets a file be called "~a.fits"
    return names.map(lambda name: str(folder.absolute() / name)).astype("str")


def _add_choices(rows: pd.DataFrame, auto_mask: pd.Series, priors: pd.Series) -> None:
    words = as_values(auto_mask).dropna().str.lower().str.removesuffix(".0")
    choices = words.map({"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False})
    reject(rows, choices.isna(), "bad_row", "auto_mask '" + words + "' is neither true nor false")
    rows["auto_mask"] = choices.astype("boolean")
    texts = as_values(priors).dropna()
    parsed = texts.map({text: _priors_as_json(text) for text in texts.unique()}).astype("str")
    reject(rows, parsed.isna(), "bad_row", "priors '" + texts + "' is not a mapping such as {bulge_n: 4}")
    rows["priors"] = parsed


def _priors_as_json(text: str) -> str | None:
    try:
        mapping = text if text.startswith("{") else f"{{{text}}}"
        priors = {"preset": text} if text.isalpha() else yaml.safe_load(mapping)
        return json.dumps(priors, sort_keys=True) if None not in priors.values() else None
    except (yaml.YAMLError, TypeError, AttributeError):
        return None


def _add_ids(rows: pd.DataFrame, ids: pd.Series, objids: pd.Series) -> None:
    """Name each row, by the first of its id, objID, image or position, and take fields from objIDs."""
    candidates = objids.fillna(ids)
    fields = candidates[candidates.str.fullmatch(r"\d{18,19}")].map(decode_objid).dropna()
    current = candidates[fields.index].map(is_current).astype(bool)
    # An id that only looks like one from DR7, whose pattern is loose, must not outweigh a position.
    fields = fields[current | objids[fields.index].notna()]
    rows["objid"] = candidates[fields.index].where(current)
    decoded = pd.DataFrame(fields.tolist(), fields.index, FIELD, dtype="Int64").reindex(rows.index)
    rows[FIELD] = rows[FIELD].where(rows[FIELD].notna().all(axis="columns"), decoded, axis="index")
    nowhere = rows["ra"].isna() & rows["image"].isna() & rows["objid"].isna()
    reject(
        rows,
        nowhere & objids.notna(),
        "bad_row",
        "no position, and '" + objids + "' is no objID of DR8 or later",
    )

    ids = ids.fillna(objids)
    if (unnamed := rows[ids.isna()]).size:
        stems = unnamed["image"].dropna().map(lambda path: FITS_NAME.sub("", Path(path).name))
        ids = ids.fillna(stems.drop_duplicates(keep=False).astype("str"))
        ids = ids.fillna(position_names(unnamed["ra"], unnamed["dec"]))
        ids = ids.fillna("row" + (unnamed.index.to_series() + 1).astype("str"))
    require_unique(ids)
    rows.insert(0, "id", ids)


def _require_location(rows: pd.DataFrame, names: list[str], roles: dict[str, str]) -> None:
    located = rows[["ra", "objid", "image"]].notna().any(axis="columns")
    if not located.any() and not ({"ra", "dec"} <= roles.keys() or "objid" in roles):
        raise InputError(
            f"no positions: it needs columns ra and dec, objid or image, but has {', '.join(names[:12])}"
        )
    reject(rows, ~located, "bad_row", "no position")
    reject(rows, rows["sigma"].notna() & rows["variance"].notna(), "bad_row", "both a sigma and a variance")
    if (rows["status"] != OK).all():
        raise InputError(f"no row can be used; in the first: {rows['reason'].iloc[0]}")
