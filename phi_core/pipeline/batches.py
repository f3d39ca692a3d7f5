"""The division of targets into batches, each of which is one job of a stamp rule."""

import math
import zlib

import numpy as np
import pandas as pd

FIELD = ["run", "camcol", "field"]
QUERY_BATCHES = 16  # the DAG is laid out before a query's size is known
_CELL_DEGREES = 2.0  # about ten fields across, so that few fields are shared between cells


def assign_batches(targets: pd.DataFrame, batches: int | None) -> pd.Series:
    """Each target's batch, from its own image, its field or, failing both, its patch of sky."""
    numbers = targets.reindex(columns=[*FIELD, "ra", "dec"]).astype(float)
    has_field = numbers[FIELD].notna().all(axis="columns").to_numpy()
    cells = np.floor(numbers[["ra", "dec", "dec"]].to_numpy() / _CELL_DEGREES)
    places = np.where(has_field[:, None], numbers[FIELD].to_numpy(), cells)
    places = np.nan_to_num(places, posinf=0, neginf=0).astype(np.int64)
    images = targets.reindex(columns=["image"])["image"].tolist()
    names = (
        image.rpartition("/")[2] if isinstance(image, str) else str(place)
        for image, place in zip(images, places.tolist(), strict=True)
    )
    hashes = [zlib.crc32(name.encode()) for name in names]
    return pd.Series(hashes, index=targets.index, dtype="int64") % (batches or _suitable(len(targets)))


def _suitable(targets: int) -> int:
    """Every job costs a second of start-up and a place in a queue, so jobs grow in both size and number."""
    return 2 ** int(math.log2(1 + math.sqrt(targets) / 6))
