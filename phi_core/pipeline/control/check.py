"""`phi check`: how a target table is read, and what a run on it would download and cost. All offline."""

import pandas as pd

from phi_core.pipeline.batches import FIELD
from phi_core.pipeline.config import Config
from phi_core.pipeline.inputs.images import split_name
from phi_core.pipeline.inputs.mirror import Mirror
from phi_core.pipeline.storage.store import OK
from phi_core.pipeline.targets.formats import as_text
from phi_core.pipeline.targets.source import query_of, table_of
from phi_core.pipeline.targets.table import FILE_ROLES, Targets
from phi_core.sdss.field import Field

# Typical costs.
_MEGABYTES = (3.4, 0.5, 0.15)  # of a frame, a psField and an fpM
_CPU_SECONDS_A_FRAME, _CPU_SECONDS_A_GALAXY, _STORED_MEGABYTES_A_GALAXY = 0.3, 1.2, 0.2
_EXAMPLES = 5


def describe_targets(config: Config) -> list[str]:
    """The lines of the report."""
    if query := query_of(config):
        return [
            f"A query for up to {query[1]:,} rows, which a run sends to {config.sample.skyserver}:",
            query[0],
        ]
    targets = table_of(config)
    rows = targets.rows[targets.rows["status"] == OK]
    return [
        f"{config.targets}: {len(targets.rows):,} targets, {rows['redshift'].count():,} with a redshift",
        "",
        *_columns(targets),
        "",
        *(f"warning: {note}" for note in targets.notes),
        *_problems(targets.rows),
        *_needs(rows, config),
    ]


def _columns(targets: Targets) -> list[str]:
    role_by_name = {name: role for role, name in targets.roles.items()}
    lines = [("Column", "Read as", "First value")]
    if "id" not in targets.roles:
        lines.append(("(none)", "id, from the objID, image or position", targets.rows["id"].iloc[0]))
    for name, column in targets.given.items():
        role, values = role_by_name.get(str(name)), as_text(column).dropna()
        example = values.iloc[0][:40] if len(values) else ""
        if role in ("ra", "dec") and example:
            example += f" = {targets.rows.loc[values.index[0], role]:.6f} deg"
        lines.append((str(name), role or "(copied to the catalogue)", example))
    widths = [max(len(line[index]) for line in lines) for index in (0, 1)]
    return [f"{name:{widths[0]}}  {role:{widths[1]}}  {example}".rstrip() for name, role, example in lines]


def _problems(rows: pd.DataFrame) -> list[str]:
    reasons = rows["reason"].where(rows["status"] != OK)
    for role in FILE_ROLES:
        names = rows[role].dropna()
        absent = [name for name in names.unique() if not split_name(name)[0].is_file()]
        reasons = reasons.fillna(f"the {role} file " + names[names.isin(absent)] + " does not exist")
    reasons = reasons.dropna()
    examples = [f"  {rows.loc[index, 'id']}: {reason}" for index, reason in reasons[:_EXAMPLES].items()]
    return [f"{len(reasons):,} of the targets cannot be used:", *examples] if examples else []


def _needs(rows: pd.DataFrame, config: Config) -> list[str]:
    survey, mirror = rows[rows["image"].isna()], Mirror.of(config)
    fields = [Field(*numbers) for numbers in survey[FIELD].dropna().drop_duplicates().to_numpy(int).tolist()]
    unplaced, lookups = int(survey["run"].isna().sum()), int(survey[["ra", "run"]].isna().any(axis=1).sum())
    frames, at_most = (len(fields) + unplaced) * len(config.bands), "at most " if unplaced else ""
    sizes = {
        name: size for field in fields for band in config.bands
        for name, size in zip(field.files(band), _MEGABYTES, strict=True)
    }  # fmt: skip
    absent = {name: size for name, size in sizes.items() if not mirror.path(name).is_file()}
    lines = [f"Own images: {len(rows) - len(survey):,} targets"] if len(rows) > len(survey) else []
    if len(survey):
        lines.append(f"SDSS: {len(survey):,} targets in {at_most}{len(fields) + unplaced:,} fields")
    if lookups:
        lines.append(
            f"Look-ups: {lookups:,} targets, {'through SkyServer' if mirror.is_remote else 'in the mirror'}"
        )
    if mirror.is_remote and len(survey):
        megabytes = sum(absent.values()) + unplaced * len(config.bands) * sum(_MEGABYTES)
        lines.append(f"Download: {at_most or 'about '}{megabytes:,.0f} MB from {mirror.root}")
    else:
        missing = sum(field.frame(band) in absent for field in fields for band in config.bands)
        lines.append(
            "Download: nothing" + (f"; the mirror lacks {missing:,} of the frames" if missing else "")
        )
    minutes = (frames * _CPU_SECONDS_A_FRAME + len(rows) * _CPU_SECONDS_A_GALAXY) / 60
    time = f"{minutes:.1f} CPU-minutes" if minutes < 120 else f"{minutes / 60:,.0f} CPU-hours"
    return [*lines, f"Cost: about {time}, and {len(rows) * _STORED_MEGABYTES_A_GALAXY:,.0f} MB of results"]
