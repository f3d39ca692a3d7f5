"""Finds outputs that Snakemake would take as finished, but that are damaged or worth another try."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

from phi_core.atomic import write_text
from phi_core.errors import InputError
from phi_core.pipeline import layout
from phi_core.pipeline.storage.store import UNAVAILABLE, files_intact, read_index
from phi_core.pipeline.storage.tables import read_table


def write_receipt(out: Path, part: Path, outputs: Sequence[Path]) -> None:
    """Note the size of a job's outputs, so that a later truncation shows."""
    sizes = {str(path): (out / path).stat().st_size for path in outputs}
    write_text(out / layout.RECEIPTS / f"{part}.json", json.dumps(sizes))


def stale_outputs(out: Path, manifests: Iterable[Path]) -> dict[Path, str]:
    """Why each such output must be made again. `manifests` are those of the present DAG."""
    stale = {}
    for receipt in (out / layout.RECEIPTS).rglob("[!.]*.json"):
        for name, size in json.loads(receipt.read_text()).items():
            if (out / name).exists() and (out / name).stat().st_size < size:
                stale[Path(name)] = "it has been truncated"
    for table in (layout.SAMPLE, *manifests):
        if table not in stale and (out / table).exists() and (reason := _fault(out, table)):
            stale[table] = reason
    return stale


def _fault(out: Path, table: Path) -> str | None:
    try:
        rows = read_table(out / table, ["status", "pack", "files"])
    except InputError:
        return "it is damaged"
    if count := (rows["status"] == UNAVAILABLE).sum():
        return f"{count} of its items were unavailable last time"
    if table == layout.SAMPLE:
        return None
    if not all(read_index(out / pack) for pack in rows["pack"].unique() if pack):
        return "a pack of its results is missing or truncated"
    if count := sum(not files_intact(out, files) for files in rows["files"].tolist()):
        return f"the files of {count} of its items have changed or gone"
    return None
