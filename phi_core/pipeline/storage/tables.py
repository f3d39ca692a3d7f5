"""Parquet tables that record what made them, and the results that manifests point to."""

import json
from collections.abc import Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from phi_core.atomic import atomic
from phi_core.errors import InputError
from phi_core.pipeline import layout
from phi_core.pipeline.config import read_run_config
from phi_core.pipeline.registry import STAMP_RULES
from phi_core.pipeline.storage.store import read_values

_PROVENANCE = b"phi"


def write_table(path: Path, frame: pd.DataFrame, provenance: Mapping[str, Any]) -> None:
    write_table_in_parts(path, iter([frame]), provenance)


def write_table_in_parts(path: Path, frames: Iterator[pd.DataFrame], provenance: Mapping[str, Any]) -> None:
    """Write one or more frames with the same columns as one table, holding one at a time."""
    tables = (pa.Table.from_pandas(frame, preserve_index=False) for frame in frames)
    first = next(tables)
    schema = first.schema.with_metadata({**first.schema.metadata, _PROVENANCE: json.dumps(provenance)})
    with atomic(path) as temporary, pq.ParquetWriter(temporary, schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table)


def read_provenance(path: Path) -> dict[str, Any]:
    return json.loads(pq.read_schema(path).metadata[_PROVENANCE])


def read_table(path: Path, columns: list[str] | None = None) -> pd.DataFrame:
    if not path.is_file():
        raise InputError(f"{path} does not exist yet: the run has not got that far")
    try:
        with pq.ParquetFile(path) as file:  # unlike read_parquet, starts no threads and imports little
            return file.read(columns, use_threads=False).to_pandas(use_threads=False)
    except pa.ArrowInvalid:
        raise InputError(f"{path} is damaged: repeat the run's command to make it again") from None


def read_sample(out: Path, columns: list[str] | None = None) -> pd.DataFrame:
    """One row for every target, in input order."""
    return read_table(out / layout.SAMPLE, columns)


def read_manifest(out: Path, rule: str, band: str | None = None, batch: int | None = None) -> pd.DataFrame:
    """A rule's records. For a stamp rule: in the fitted band and of every batch, unless told otherwise."""
    if rule not in STAMP_RULES:
        return read_table(out / layout.manifest(rule))
    band = band or read_run_config(out).band
    batches = sorted(read_sample(out, ["batch"])["batch"].unique()) if batch is None else [batch]
    parts = [read_table(out / layout.manifest(rule, band, each)) for each in batches]
    return pd.concat(parts, ignore_index=True)


def read_results(
    out: Path, rule: str, band: str | None = None, where: Mapping[str, str] | None = None
) -> pd.DataFrame:
    """Each item's id, labels, status, reason and stage, and the values (not the arrays) of its product."""
    manifest = read_manifest(out, rule, band)
    for label, value in (where or {}).items():
        manifest = manifest[manifest[label] == value]
    parts = [
        pd.DataFrame([read_values(out / str(pack))[key] for key in rows["key"]], index=rows.index)
        for pack, rows in manifest[manifest["pack"] != ""].groupby("pack")
    ]
    outcomes = manifest.drop(columns=["key", "digest", "pack", "files"])
    if parts:
        values = pd.concat(parts)
        outcomes = outcomes.join(values.drop(columns=outcomes.columns, errors="ignore"))
    return outcomes.reset_index(drop=True)
