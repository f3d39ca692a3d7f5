"""The state of a run, in words: for `phi status` and for a run's last lines."""

import json
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from phi_core.errors import InputError
from phi_core.pipeline import layout
from phi_core.pipeline.config import read_run_config
from phi_core.pipeline.control.locks import RUN, is_held
from phi_core.pipeline.registry import STAMP_RULES
from phi_core.pipeline.storage.progress import describe
from phi_core.pipeline.storage.store import OK, UNAVAILABLE
from phi_core.pipeline.storage.tables import read_sample, read_table

_COLUMNS = ["id", "status", "reason", "stage", "flags"]
_EXAMPLES = 3


@dataclass(frozen=True)
class Summary:
    lines: list[str]
    all_failed: bool = False


def describe_run(out: Path) -> list[str]:
    """Each stage's progress, then the failures by cause. Safe to call during a run."""
    band = read_run_config(out).band
    running = is_held(out, RUN)
    lines = [f"{out}: {'running' if running else 'not running'}"]
    if (out / layout.SAMPLE).exists():
        total = len(read_sample(out, ["id"]))
        for rule in ("fetch", *STAMP_RULES, "fit", "shapelets"):
            lines += [f"  {line}" for line in _stage_lines(out, rule, band, total)]
    return lines + summarise(out, finished=not running).lines


def _stage_lines(out: Path, rule: str, band: str, total: int) -> list[str]:
    lines = []
    for path in sorted(
        (out / layout.PROGRESS).glob(f"{rule}/[!.]*.json" if rule in STAMP_RULES else f"{rule}.json")
    ):
        part = path.relative_to(out / layout.PROGRESS).with_suffix("")
        try:
            state = json.loads(path.read_text())
        except FileNotFoundError:  # it has just finished
            continue
        alive = is_held(out, part)
        lines.append(describe(str(part), state if alive else state | {"seconds_left": None}))
        lines += [f"  {count} {status}, such as: {why}" for status, (count, why) in state["failures"].items()]
    if lines and rule not in STAMP_RULES:
        return lines
    rows = _records(out, rule, band)
    if rule == "fetch":
        return [f"fetch: {'done' if len(rows) else 'not started'}"]
    return [f"{rule}: {rows['id'].nunique()} of {total} galaxies", *(f"  {line}" for line in lines)]


def _records(out: Path, rule: str, band: str) -> pd.DataFrame:
    """The records that a rule has finished so far."""
    batches = sorted(read_sample(out, ["batch"])["batch"].unique()) if rule in STAMP_RULES else [None]
    paths = [out / layout.manifest(rule, band, batch) for batch in batches]
    parts = [read_table(path, _COLUMNS) for path in paths if path.exists()]
    return pd.concat(parts) if parts else pd.DataFrame(columns=_COLUMNS)


def summarise(out: Path, finished: bool) -> Summary:
    """Count the galaxies that are done, flagged and failed, and group the failures by cause."""
    if not (out / layout.SAMPLE).exists():
        return Summary([])
    band = read_run_config(out).band
    sample = read_sample(out, ["id", "status", "reason"]).assign(stage="sample", flags="")
    fits = _records(out, "fit", band)
    records = pd.concat([sample, *(_records(out, rule, band) for rule in STAMP_RULES), fits])
    records = records[records["id"].isin(sample["id"])]
    failures = records[records["status"] != OK].drop_duplicates("id")
    good = records[records["id"].isin(fits["id"]) & ~records["id"].isin(failures["id"])]
    done, flagged = good["id"].nunique(), good.loc[good["flags"] != "", "id"].nunique()
    counts = f"{len(sample)} galaxies: {done} done ({flagged} of them flagged), {len(failures)} failed"
    waiting = len(sample) - done - len(failures)
    lines = [*_causes(failures), counts + (f", {waiting} still to do" if waiting else "")]
    if finished and (failures["status"] == UNAVAILABLE).any():
        lines.append("Run the same command again to retry those that were unavailable.")
    if finished and not waiting:
        lines += _products(out)
    return Summary(lines, all_failed=len(failures) == len(sample))


def _products(out: Path) -> list[str]:
    lines = []
    with suppress(InputError):  # the run stopped short of the catalogue
        doubtful = read_table(out / layout.CATALOGUE_PARQUET, ["needs_a_look"])["needs_a_look"]
        lines += [f"Galaxies that need a look: {doubtful.sum()}", f"Catalogue: {out / layout.CATALOGUE_FITS}"]
    return lines + [f"Report: {out / layout.REPORT}"] * (out / layout.REPORT).exists()


def _causes(failures: pd.DataFrame) -> list[str]:
    """A line for each kind of failure, commonest first. Reasons that differ only in numbers are one kind."""
    kinds = [re.sub(r"\S*[\d/]\S*", "#", reason) for reason in failures["reason"].fillna("")]
    groups = failures.assign(kind=kinds).groupby(["stage", "status", "kind"])
    lines: Counter[str] = Counter()
    for (stage, status, _), rows in groups:
        names = ", ".join(rows["id"][:_EXAMPLES]) + (", ..." if len(rows) > _EXAMPLES else "")
        lines[f"  {len(rows)} {status} in {stage} ({names}): {rows['reason'].iloc[0]}"] = len(rows)
    return ["Failures:", *(line for line, _ in lines.most_common())] if lines else []
