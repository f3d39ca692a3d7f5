"""Rule `sample`: one row for every target, with its position and its field."""

import pandas as pd

from phi_core.errors import InputError
from phi_core.pipeline import layout
from phi_core.pipeline.batches import QUERY_BATCHES, assign_batches
from phi_core.pipeline.inputs.downloads import Downloads
from phi_core.pipeline.job import Job
from phi_core.pipeline.storage.tables import write_table
from phi_core.pipeline.targets.resolve import resolve
from phi_core.pipeline.targets.source import query_of, table_of, with_overrides
from phi_core.pipeline.targets.table import Targets, interpret
from phi_core.sdss.skyserver import ROW_LIMIT


def run(job: Job) -> None:
    config, downloads, query = job.config, Downloads(job.config), query_of(job.config)
    targets = with_overrides(_ask(job, downloads, *query), config.overrides) if query else table_of(config)
    for note in targets.notes:
        print(f"warning: {note}", file=job.console, flush=True)
    rows = targets.rows
    batches = config.batches or (QUERY_BATCHES if query else None)
    rows["batch"] = assign_batches(rows, batches)  # as the DAG was planned: before any look-up
    resolve(rows, downloads, config.band)
    provenance = job.provenance() | {"notes": targets.notes}
    write_table(job.out / layout.SAMPLE, pd.concat([rows, targets.other_columns()], axis=1), provenance)


def _ask(job: Job, downloads: Downloads, sql: str, limit: int) -> Targets:
    table = downloads.query(sql)
    if table.empty:
        raise InputError("the query matches no galaxies")
    if len(table) >= ROW_LIMIT:
        raise InputError(
            f"the query reached SkyServer's limit of {ROW_LIMIT:,} rows, so its result is cut short"
        )
    targets = interpret(table, job.config.target_table.parent)
    if len(table) >= limit:
        targets.notes.append(f"the query's TOP {limit} was reached, so more galaxies may match it")
    return targets
