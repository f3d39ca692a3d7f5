"""Reading a stored fit."""

import zipfile
from collections.abc import Collection
from pathlib import Path

import pandas as pd

from phi_core.errors import InputError
from phi_core.imaging.stamp import Stamp
from phi_core.pipeline.storage.items import Source
from phi_core.pipeline.storage.store import read_values
from phi_core.result import FitResult
from phi_core.result_file import read_draws


def load_fit(out: Path, source: Source, stamp: Stamp | None = None) -> FitResult:
    return FitResult.load(_path(out, source), stamp=stamp)


def load_draws(out: Path, source: Source, names: Collection[str]) -> pd.DataFrame:
    return pd.DataFrame(read_draws(_path(out, source), names))


def _path(out: Path, source: Source) -> Path:
    chains = out / read_values(source.pack)[source.key]["chains"]
    if not zipfile.is_zipfile(chains):
        raise InputError(f"{chains} is missing or damaged: run the workflow again to replace it")
    return chains
