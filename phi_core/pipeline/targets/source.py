"""The targets that a run's settings name, as far as they can be known offline."""

import json

import pandas as pd

from phi_core.errors import InputError
from phi_core.pipeline.config import Config, Override
from phi_core.pipeline.targets.roles import FITS_NAME
from phi_core.pipeline.targets.table import Targets, read_targets
from phi_core.sdss.skyserver import prepare_query


def query_of(config: Config) -> tuple[str, int] | None:
    """The SQL and its row limit, if the targets are a query."""
    path = config.target_table
    if path.suffix.lower() != ".sql":
        return None
    try:
        return prepare_query(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        raise InputError(f"{path}: no such file") from None
    except (InputError, UnicodeDecodeError) as error:
        raise InputError(f"{path}: {error}") from None


def table_of(config: Config) -> Targets:
    """The target table, with the config's overrides."""
    return with_overrides(read_targets(config.target_table), config.overrides)


def with_overrides(targets: Targets, overrides: dict[str, Override]) -> Targets:
    """Apply the config's settings for single galaxies, and settle whether each mask stands alone."""
    rows = targets.rows
    # A FITS mask that comes with an image marks its bad pixels. One given to fix a galaxy is the whole mask.
    is_fix = rows["image"].isna()
    row_of = pd.Series(rows.index, rows["id"])
    for name, override in overrides.items():
        if name not in row_of.index:
            raise InputError(f"config key 'overrides' names {name!r}, which is not among the targets")
        for role, value in override.model_dump(mode="json", exclude_none=True).items():
            rows.loc[row_of[name], role] = json.dumps(value, sort_keys=True) if role == "priors" else value
        is_fix[row_of[name]] |= override.mask is not None
    rows["auto_mask"] = rows["auto_mask"].fillna(~(is_fix & rows["mask"].str.contains(FITS_NAME)))
    return targets
