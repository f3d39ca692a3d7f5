"""The division of targets into batches, which adding targets never reshuffles."""

import zlib

import numpy as np
import pandas as pd

FIELD = ["run", "camcol", "field"]
_CELL_DEGREES = 2.0  # about ten fields across, so that few fields are shared between cells


def assign_batches(targets: pd.DataFrame, batches: int) -> pd.Series:
    """Each target's batch, from its field or, where the table does not give that, its patch of sky."""
    numbers = targets.reindex(columns=[*FIELD, "ra", "dec"]).astype(float)
    has_field = numbers[FIELD].notna().all(axis="columns").to_numpy()
    cells = np.floor(numbers[["ra", "dec", "dec"]].to_numpy() / _CELL_DEGREES)
    places = np.where(has_field[:, None], numbers[FIELD].to_numpy(), cells)
    places = np.nan_to_num(places, posinf=0, neginf=0).astype(np.int64)
    hashes = [zlib.crc32(str(place).encode()) for place in places.tolist()]
    return pd.Series(hashes, index=targets.index, dtype="int64") % batches
