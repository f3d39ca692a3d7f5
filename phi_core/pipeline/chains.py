"""Reading a stored fit."""

import zipfile
from pathlib import Path

from phi_core.errors import InputError
from phi_core.imaging.stamp import Stamp
from phi_core.pipeline.items import Source
from phi_core.pipeline.store import read_product
from phi_core.result import FitResult


def load_fit(out: Path, source: Source, stamp: Stamp | None = None) -> FitResult:
    chains = out / read_product(source.pack, source.key)["chains"]
    if not zipfile.is_zipfile(chains):
        raise InputError(f"{chains} is missing or damaged: run the workflow again to replace it")
    return FitResult.load(chains, stamp=stamp)
