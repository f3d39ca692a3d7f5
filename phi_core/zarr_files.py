"""Datasets as the files of a Zarr store, with one chunk an array.

Zarr spends 2 ms on each array however small, which would add a tenth to a survey's cost. So it describes each
kind of array only once, and the chunks go straight through its codecs.
"""

from functools import lru_cache
from typing import Any

import numpy as np
import xarray as xr
import zarr
from numcodecs import Blosc, VLenUTF8
from zarr.codecs import BloscCodec
from zarr.storage import MemoryStore

from phi_core.arrays import Array

_METADATA = "zarr.json"


def zarr_files(groups: dict[str, xr.Dataset], attributes: dict[str, Any]) -> dict[str, bytes]:
    """Each file's content, by its path in the store. xarray reads the groups back."""
    files = {_METADATA: _group_metadata(attributes)}
    for group, dataset in groups.items():
        files[f"{group}/{_METADATA}"] = _group_metadata(dataset.attrs)
        labels = " ".join(str(name) for name in dataset.coords if name not in dataset.dims)
        for name, variable in dataset.variables.items():
            values, own_labels = _narrowest(variable.values), labels * (name not in dataset.coords)
            files[f"{group}/{name}/{_METADATA}"] = _array_metadata(
                values.shape, values.dtype, variable.dims, own_labels
            )
            files[f"{group}/{name}/c" + "/0" * values.ndim] = _chunk(values)
    return files


def _narrowest(values: Array) -> Array:
    """Single precision wherever that loses nothing."""
    if values.dtype.kind != "f":
        return values
    with np.errstate(over="ignore"):
        single = values.astype(np.float32)
    return single if np.array_equal(single, values, equal_nan=True) else values


def _group_metadata(attributes: dict[str, Any]) -> bytes:
    zarr.create_group(MemoryStore(files := dict[str, Any]()), attributes=attributes)
    return files[_METADATA].to_bytes()


@lru_cache(maxsize=32)
def _array_metadata(
    shape: tuple[int, ...], dtype: np.dtype, dimensions: tuple[str, ...], labels: str
) -> bytes:
    zarr.create_array(
        MemoryStore(files := dict[str, Any]()),
        shape=shape,
        chunks=shape,
        dtype=str if dtype.kind == "O" else dtype.newbyteorder("<"),
        fill_value=np.nan if dtype.kind == "f" else None,
        compressors=BloscCodec(cname="zstd", shuffle="shuffle"),
        dimension_names=dimensions,
        attributes={"coordinates": labels} if labels else None,
    )
    return files[_METADATA].to_bytes()


def _chunk(values: Array) -> bytes:
    if values.dtype.kind == "O":
        return Blosc("zstd").encode(VLenUTF8().encode(values))
    return Blosc("zstd").encode(np.ascontiguousarray(values, values.dtype.newbyteorder("<")))
