"""A run's results from Python. Most people want `open_results`."""

import os
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from phi_core.errors import InputError
from phi_core.imaging.stamp import Stamp
from phi_core.pipeline import layout
from phi_core.pipeline.config import Config, read_run_config
from phi_core.pipeline.registry import STAMP_RULES
from phi_core.pipeline.storage.items import Item, Outcome, Source, read_items, read_sources
from phi_core.pipeline.storage.stamps import load_stamp
from phi_core.pipeline.storage.store import OK
from phi_core.pipeline.storage.tables import read_sample, read_table

if TYPE_CHECKING:
    from phi_core.result import FitResult
    from phi_core.shapelets.result import Shapelets


@dataclass(frozen=True)
class Galaxy:
    """Where one galaxy's results are. Each is read when first asked for."""

    config: Config
    item: Item
    fits: dict[str, Source | Outcome]
    _loaded: dict[str, "FitResult"] = field(default_factory=dict, repr=False)

    @property
    def models(self) -> list[str]:
        """The models that were fitted."""
        return [model for model, source in self.fits.items() if isinstance(source, Source)]

    def stamp(self) -> Stamp:
        return load_stamp(self._whole_item())

    def fit(self, model: str) -> "FitResult":
        from phi_core.pipeline.storage.chains import (
            load_fit,  # not needed, and slow, for those who want the table
        )

        if model not in self.fits:
            raise InputError(f"this run did not fit {model!r}, only {', '.join(self.fits)}")
        if isinstance(source := self.fits[model], Outcome):
            raise InputError(f"{self.item.id} has no {model} fit ({source.status}): {source.reason}")
        if model not in self._loaded:
            self._loaded[model] = load_fit(self.config.out, source, self.stamp())
        return self._loaded[model]

    def shapelets(self) -> "Shapelets":
        """Decomposed afresh, which is quicker than storing the images would be."""
        from phi_core.pipeline.rules.shapelets import decompose_item

        return decompose_item(self._whole_item(), self.config)

    def _whole_item(self) -> Item:
        if (outcome := self.item.outcome).status != OK:
            raise InputError(f"{self.item.id} has no stamp ({outcome.status}): {outcome.reason}")
        return self.item


class Results:
    """The output folder of a run. Nothing is read until it is asked for."""

    def __init__(self, out: str | os.PathLike[str]) -> None:
        self.config = read_run_config(Path(out).expanduser())
        self.out = self.config.out

    def __repr__(self) -> str:
        return f"open_results({str(self.out)!r})"

    @cached_property
    def catalogue(self) -> pd.DataFrame:
        """One row for every target, in input order."""
        return read_table(self.out / layout.CATALOGUE_PARQUET)

    def fit(self, galaxy_id: str | int, model: str = "bulge_disc") -> "FitResult":
        """One fit, with its chains and its stamp."""
        return self.galaxy(galaxy_id).fit(model)

    def stamp(self, galaxy_id: str | int, band: str | None = None) -> Stamp:
        """The pixels that were fitted, or those of an extra band."""
        return Galaxy(self.config, self.item(galaxy_id, band), {}).stamp()

    def shapelets(self, galaxy_id: str | int) -> "Shapelets":
        return Galaxy(self.config, self.item(galaxy_id), {}).shapelets()

    def item(self, galaxy_id: str | int, band: str | None = None) -> Item:
        return self._items([str(galaxy_id)], band)[0]

    def galaxy(self, galaxy_id: str | int) -> Galaxy:
        return self.galaxies([str(galaxy_id)])[str(galaxy_id)]

    def galaxies(self, ids: Collection[str]) -> dict[str, Galaxy]:
        """Many galaxies, for the price of one look through the run's manifests."""
        return {
            item.id: Galaxy(self.config, item, {model: fits[item.id] for model, fits in self.fits.items()})
            for item in self._items(ids)
        }

    @cached_property
    def fits(self) -> dict[str, dict[str, Source | Outcome]]:
        """By model and id, where each fit is or why there is none."""
        return {model: read_sources(self.out, "fit", model=model) for model in self.config.fit.models}

    def _items(self, ids: Collection[str], band: str | None = None) -> list[Item]:
        if band not in (None, *self.config.bands):
            raise InputError(f"this run has no band {band!r}, only {', '.join(self.config.bands)}")
        if missing := set(ids).difference(self._ids):
            raise InputError(f"{self.out} has no galaxy with the id {min(missing)!r}")
        return read_items(self.out, STAMP_RULES, ("redshift",), band or self.config.band, ids=ids)

    @cached_property
    def _ids(self) -> set[str]:
        return set(read_sample(self.out, ["id"])["id"].tolist())


def open_results(out: str | os.PathLike[str]) -> Results:
    """Open a run's output folder: `.catalogue`, `.fit(id, model)`, `.stamp(id)` and `.shapelets(id)`."""
    return Results(out)
