"""Completing targets: positions for objIDs, and fields for positions."""

from collections.abc import Callable
from itertools import islice

import pandas as pd

from phi_core.errors import InputError, TransientError
from phi_core.pipeline.batches import FIELD
from phi_core.pipeline.inputs.downloads import Downloads
from phi_core.pipeline.storage.store import OK, UNAVAILABLE
from phi_core.pipeline.targets.formats import as_numbers
from phi_core.pipeline.targets.table import reject
from phi_core.sdss import skyserver
from phi_core.sdss.field import FRAMES_FOLDER, Field
from phi_core.sdss.matching import MATCH_ARCSEC, fields_from_detections, fields_from_frames, read_positions

MOST_FRAMES_SEARCHED = 20_000  # about ten minutes of reading headers
_POSITION = ["ra", "dec"]


def resolve(rows: pd.DataFrame, downloads: Downloads, band: str) -> None:
    """Fill in what the SDSS targets lack, or give them a status. A local mirror needs no network."""
    survey = (rows["status"] == OK) & rows["image"].isna()
    unplaced, fieldless = rows[survey & rows["ra"].isna()], rows[survey & rows["run"].isna()]
    if downloads.mirror.is_remote:
        _in_batches(rows, unplaced, lambda batch: _positions_from_skyserver(batch, downloads))
        _in_batches(rows, fieldless, lambda batch: _fields_from_skyserver(batch, downloads))
        no_object = "SkyServer has no object with this objID"
        no_field = f"SDSS has no object within {MATCH_ARCSEC:g} arcsec of this position"
    else:
        rows.update(_positions_from_mirror(unplaced, downloads))
        rows.update(_fields_from_mirror(fieldless, downloads, band))
        no_object = "no photoObj file in the mirror has this objID: give its ra and dec"
        no_field = f"no {band} frame in the mirror covers this position"
    reject(rows, survey & rows["ra"].isna(), "not_found", no_object)
    reject(rows, survey & rows["run"].isna(), "not_found", no_field)


def _in_batches(
    rows: pd.DataFrame, wanted: pd.DataFrame, look_up: Callable[[pd.DataFrame], pd.DataFrame]
) -> None:
    for start in range(0, len(wanted), skyserver.BATCH):
        batch = wanted.iloc[start : start + skyserver.BATCH]
        try:
            rows.update(look_up(batch))
        except (
            TransientError,
            InputError,
        ) as error:  # the query is ours, so a refusal is no fault of the rows
            reject(rows, batch["id"].notna(), UNAVAILABLE, str(error))


def _positions_from_skyserver(batch: pd.DataFrame, downloads: Downloads) -> pd.DataFrame:
    found = downloads.query(skyserver.objects_by_id(batch["objid"].tolist()), ("objid", *_POSITION))
    return _positions_by_objid(batch, found.rename(columns=str.lower))


def _positions_from_mirror(wanted: pd.DataFrame, downloads: Downloads) -> pd.DataFrame:
    parts = [
        _positions_by_objid(batch, read_positions(path))
        for field, batch in wanted.groupby(FIELD)
        if (path := downloads.file(Field(*field).photoobj()))
    ]
    return pd.concat(parts) if parts else wanted.loc[:, _POSITION]


def _positions_by_objid(batch: pd.DataFrame, found: pd.DataFrame) -> pd.DataFrame:
    matched = found.drop_duplicates("objid").set_index("objid").reindex(batch["objid"])
    return matched[_POSITION].apply(as_numbers).set_index(batch.index)


def _fields_from_skyserver(batch: pd.DataFrame, downloads: Downloads) -> pd.DataFrame:
    positions = batch[_POSITION].to_numpy()
    found = downloads.query(skyserver.objects_near(positions.tolist()), (*_POSITION, *FIELD))
    detections = found.rename(columns=str.lower).apply(as_numbers).dropna(subset=[*_POSITION, *FIELD])
    return _as_columns(fields_from_detections(positions[:, 0], positions[:, 1], detections), batch)


def _fields_from_mirror(wanted: pd.DataFrame, downloads: Downloads, band: str) -> pd.DataFrame:
    if wanted.empty:
        return wanted[FIELD]
    everything = downloads.mirror.path(FRAMES_FOLDER).glob(f"*/*/frame-{band}-*.fits.bz2")
    frames = sorted(islice(everything, MOST_FRAMES_SEARCHED + 1))
    if len(frames) > MOST_FRAMES_SEARCHED:
        raise InputError(
            f"the mirror has over {MOST_FRAMES_SEARCHED:,} frames, too many to search for positions: "
            "add an objid column, or run, camcol and field"
        )
    return _as_columns(fields_from_frames(wanted["ra"].to_numpy(), wanted["dec"].to_numpy(), frames), wanted)


def _as_columns(fields: list[Field | None], batch: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame([field or (None,) * 3 for field in fields], batch.index, FIELD, dtype="Int64")
