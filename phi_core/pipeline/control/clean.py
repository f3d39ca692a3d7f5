"""Finds and removes the stored results that no manifest refers to."""

import json
from collections.abc import Callable
from pathlib import Path

from phi_core.atomic import PARTIAL_PREFIX
from phi_core.errors import InputError
from phi_core.pipeline import layout
from phi_core.pipeline.config import read_run_config
from phi_core.pipeline.control.locks import RUN, is_held, run_lock
from phi_core.pipeline.registry import STAMP_RULES
from phi_core.pipeline.storage.tables import read_sample, read_table


def clean(out: Path, confirm: Callable[[], bool]) -> None:
    """List what nothing refers to, and remove it if `confirm` agrees."""
    read_run_config(out)
    with run_lock(out):
        paths = unreferenced(out)
        for path in paths:
            print(path)
        print(f"{len(paths)} files, {sum(path.stat().st_size for path in paths) / 1e6:.1f} MB, are not used")
        if paths and confirm():
            for path in paths:
                path.unlink()
            print("Removed them.")


def unreferenced(out: Path) -> list[Path]:
    _check_finished(out)
    manifests = _current_manifests(out)
    used = set(manifests)
    for manifest in manifests:
        rows = read_table(manifest, ["pack", "files"])
        used.update(out / pack for pack in rows["pack"].unique())
        used.update(out / name for files in rows["files"].tolist() if files for name in json.loads(files))
    stored = (path for folder in (layout.STORE, layout.MANIFESTS) for path in (out / folder).rglob("*"))
    candidates = {*stored, *out.glob(f"{PARTIAL_PREFIX}*")}
    return sorted(path for path in candidates - used if path.is_file())


def _check_finished(out: Path) -> None:
    """Until a run ends, its newest results are in no manifest, and look like rubbish."""
    locks = (
        path.relative_to(out / layout.LOCKS).with_suffix("") for path in (out / layout.LOCKS).rglob("*.lock")
    )
    if busy := [part for part in locks if part != RUN and is_held(out, part)]:
        raise InputError(f"the job {busy[0]} is still running in {out}")
    if not all(path.exists() for path in _current_manifests(out)):
        raise InputError(f"the run in {out} is unfinished, and may yet need what is stored; finish it first")


def _current_manifests(out: Path) -> list[Path]:
    bands = read_run_config(out).bands
    batches = read_sample(out, ["batch"])["batch"].unique()
    stamps = [
        layout.manifest(rule, band, batch) for rule in STAMP_RULES for band in bands for batch in batches
    ]
    others = [
        layout.manifest(rule) for rule in ("fetch", "fit", "shapelets", *(["bands"] if bands[1:] else []))
    ]
    return [out / path for path in (*stamps, *others)]
