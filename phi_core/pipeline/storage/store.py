"""The result store, which Snakemake does not own and so never deletes.

Results are filed under a key that hashes everything that they depend on. They are kept in packs: zip files
that are written once, whole, and never changed. A pack holds `index.json` (key -> record), `values.json`
(key -> plain values) and, for each result that has arrays, `<key>.blosc`: an .npz compressed by Blosc.
"""

import hashlib
import io
import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numcodecs import Blosc

from phi_core.atomic import atomic
from phi_core.errors import TransientError
from phi_core.pipeline import layout
from phi_core.pipeline.storage.hashing import digest

Product = dict[str, Any]  # name -> array or JSON value

OK = "ok"
UNAVAILABLE = "unavailable"  # the only status that makes the next run try again unprompted

# Shuffling the bytes of float32 suits smooth maps, but hides the repeated values of an image in counts.
_CODECS = [
    Blosc("zstd", 2, shuffle, blocksize=2**20, typesize=4) for shuffle in (Blosc.SHUFFLE, Blosc.NOSHUFFLE)
]
_OWN_FOLDERS = tuple(f"{folder}/" for folder in (layout.STORE, layout.DOWNLOADS, layout.MOCK_ARCHIVE))


@dataclass(frozen=True, slots=True)
class Record:
    """What became of one item: a row of a manifest."""

    status: str = OK
    reason: str = ""
    stage: str = ""  # the rule in which it failed
    flags: str = ""
    key: str = ""
    digest: str = ""  # of the content, so that a recomputed but equal result invalidates nothing
    pack: str = ""
    files: str = ""  # JSON fingerprints of the files that the result stands for


@dataclass(frozen=True)
class Result:
    """A record with its content, on its way from a worker to a pack."""

    record: Record
    values: dict[str, Any] = field(default_factory=dict)
    arrays: bytes = b""
    cpu_seconds: float = 0.0


def encode(product: Product, out: Path, key: str, rule: str) -> Result:
    arrays = {name: value for name, value in product.items() if isinstance(value, np.ndarray)}
    values = {
        name: value.item() if isinstance(value, np.generic) else value
        for name, value in product.items()
        if name not in arrays and name not in ("status", "reason", "files")
    }
    contents = {
        name: [array.dtype.str, array.shape, hashlib.sha256(array.tobytes()).hexdigest()]
        for name, array in arrays.items()
    }
    status = product.get("status", OK)
    record = Record(
        status=status,
        reason=product.get("reason", ""),
        stage="" if status == OK else rule,
        flags=values.get("flags") or "",
        key=key,
        digest=digest([values, contents]),
        files=_fingerprints(out, product.get("files", ())),
    )
    if not arrays:
        return Result(record, values)
    np.savez(buffer := io.BytesIO(), allow_pickle=False, **arrays)
    return Result(record, values, min((codec.encode(buffer.getvalue()) for codec in _CODECS), key=len))


def _fingerprints(out: Path, paths: list[Path | str]) -> str:
    names = [str(path.relative_to(out) if path.is_relative_to(out) else path) for path in map(Path, paths)]
    return json.dumps({name: _fingerprint(out, name) for name in names}) if names else ""


def _fingerprint(out: Path, name: str) -> list[int]:
    """A file's size, and for a user's file its time. The run's own may be copied along with `out`."""
    try:
        stat = (out / name).stat()
    except (FileNotFoundError, NotADirectoryError):
        return []
    return [stat.st_size] if name.startswith(_OWN_FOLDERS) else [stat.st_size, stat.st_mtime_ns]


def files_intact(out: Path, files: str) -> bool:
    """Whether the files of a record are as they were when it was made."""
    return not files or all(_fingerprint(out, name) == seen for name, seen in json.loads(files).items())


def write_pack(out: Path, folder: Path, results: list[Result], provenance: dict[str, Any]) -> str:
    """Store results together, and return the pack's path within `out`."""
    index = {result.record.key: asdict(result.record) for result in results}
    pack = folder / f"{digest(index)}.zip"
    with atomic(out / pack) as temporary, zipfile.ZipFile(temporary, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("provenance.json", json.dumps(provenance))
        archive.writestr("index.json", json.dumps(index))
        archive.writestr("values.json", json.dumps({result.record.key: result.values for result in results}))
        for result in results:
            if result.arrays:
                archive.writestr(f"{result.record.key}.blosc", result.arrays, zipfile.ZIP_STORED)
    return str(pack)


def stored_records(out: Path, folder: Path, keys: set[str]) -> dict[str, Record]:
    """The records of those keys that a folder's packs hold, with their files intact."""
    records = {}
    for path in sorted((out / folder).glob("[!.]*.zip")):
        index = read_index(path)
        pack = str(folder / path.name)
        for key in index.keys() & keys:
            if files_intact(out, index[key]["files"]):
                records[key] = Record(**{**index[key], "pack": pack})
    return records


def read_index(pack: Path) -> dict[str, dict[str, str]]:
    """A pack's records by key; none if it is missing or truncated."""
    try:
        with _opened(pack) as archive:
            return json.loads(archive.read("index.json"))
    except TransientError:
        return {}


@lru_cache(maxsize=16)
def read_values(pack: Path) -> dict[str, dict[str, Any]]:
    with _opened(pack) as archive:
        return json.loads(archive.read("values.json"))


def read_product(pack: Path, key: str) -> Product:
    product = dict(read_values(pack)[key])
    with _opened(pack) as archive:
        if f"{key}.blosc" in archive.namelist():
            product.update(np.load(io.BytesIO(Blosc().decode(archive.read(f"{key}.blosc")))))
    return product


@contextmanager
def _opened(pack: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(pack) as archive:
            archive.getinfo("index.json")  # a truncated pack can open as an .npz that Blosc left as it was
            yield archive
    except (FileNotFoundError, zipfile.BadZipFile, KeyError):
        raise TransientError(
            f"{pack} is missing or damaged: delete it and repeat the run's command"
        ) from None
