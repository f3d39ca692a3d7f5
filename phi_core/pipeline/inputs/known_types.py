"""The column of the target table that holds types known from elsewhere."""

from collections.abc import Iterable

import pandas as pd

from phi_core.errors import InputError
from phi_core.pipeline.config import Config
from phi_core.pipeline.storage.tables import read_sample


def types_column(wanted: str, columns: Iterable[str]) -> str:
    """Its name in the sample, whatever its case."""
    own = {name.removeprefix("input_"): name for name in columns if name.startswith("input_")}
    matches = (
        [own[wanted]] if wanted in own else [own[name] for name in own if name.lower() == wanted.lower()]
    )
    if not matches:
        raise InputError(
            f"classify.types is {wanted!r}, but the targets have no such column: {', '.join(own)}"
        )
    return matches[0]


def read_types(config: Config) -> pd.Series | None:
    """Each id's type as text, missing where it is blank; None if the run has no such column."""
    if config.classify.types is None:
        return None
    sample = read_sample(config.out).set_index("id")
    types = sample[types_column(config.classify.types, sample)].convert_dtypes()
    return types.astype("string").str.strip().replace("", pd.NA)
