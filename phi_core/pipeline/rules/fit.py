"""Rule `fit`: every model for every galaxy, over Dask, with the chains in one zipped Zarr a fit."""

import json
import zipfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from phi_core.arrays import Array
from phi_core.pipeline import layout
from phi_core.pipeline.config import Fit
from phi_core.pipeline.job import Job
from phi_core.pipeline.registry import STAMP_RULES
from phi_core.pipeline.storage.items import Item
from phi_core.pipeline.storage.stage import run_stage
from phi_core.pipeline.storage.store import Product
from phi_core.pipeline.workers.cluster import dask_map

if TYPE_CHECKING:
    from phi_core.result import FitResult


def run(job: Job) -> None:
    run_stage(job, fit_items(job), fitter(job), over=dask_map)


def fit_items(job: Job) -> list[Item]:
    labels = [{"model": model} for model in job.config.fit.models]
    galaxies = job.items(needs=STAMP_RULES, columns=("priors",))
    return [replace(galaxy, labels=label) for galaxy in galaxies for label in labels]


def fitter(job: Job) -> "Fitter":
    provenance = job.provenance()
    # Other settings cannot affect a fit, and would be repeated in every file.
    provenance["config"] = job.config.model_dump(mode="json", include={"band", "seed", "fit"})
    del provenance["inputs"]
    return Fitter(job.out, job.recipe, job.config.fit, job.config.seed, provenance)


@dataclass(frozen=True)
class Fitter:
    """Fits one model to one galaxy, on a worker.

    The file also holds the fit's summary row and provenance. A fit therefore counts as finished from the
    moment that its file exists, even if the run is killed before the row reaches a pack.
    """

    out: Path
    recipe: str
    settings: Fit
    seed: int
    provenance: dict[str, Any]

    def __call__(self, item: Item) -> Product:
        key = item.key(self.recipe)
        chains = layout.CHAINS / key[:2] / f"{key}.zip"
        row = _stored_row(self.out / chains) or self._fit(item, self.out / chains)
        return row | {"chains": str(chains), "files": [chains]}

    def _fit(self, item: Item, path: Path) -> Product:
        # Imported here so that only workers load the compiled kernels.
        from phi_core.api import fit_stamp
        from phi_core.catalogue.row import fit_row
        from phi_core.pipeline.storage.stamps import load_centre, load_stamp

        result = fit_stamp(
            load_stamp(item),
            item.labels["model"],
            priors=_with_own_priors(self.settings.priors, item.inputs["priors"]),
            sky=self.settings.sky,
            seed=item.seed(self.seed),
            centre=load_centre(item),
        )
        result = compact(result)  # first, so that the catalogue is exactly what the stored chains give
        row = fit_row(result)
        inputs = {rule: source.digest for rule, source in item.sources.items()}
        record = {"id": item.id, "row": row, "provenance": self.provenance | {"inputs": inputs}}
        replace(result, facts=result.facts | {"run": record}).save(path, include_stamp=False)
        return row


def compact(result: "FitResult") -> "FitResult":
    """The same draws, less the digits that are far below their spread. They then compress well."""
    posterior = result.posterior.copy(
        data={name: _rounded(each.values) for name, each in result.posterior.items()}
    )
    return replace(result, posterior=posterior, sample_stats=(result.sample_stats * 64).round() / 64)


def _rounded(draws: Array) -> Array:
    """Keep the leading bits that resolve 1/64 of the interquartile range: well below Monte Carlo error."""
    lower, upper = np.percentile(draws, [25, 75])
    if not upper > lower:
        return draws
    bits = 1 + int(np.ceil(np.log2(64 * max(abs(lower), abs(upper)) / (upper - lower))))
    mantissa, exponent = np.frexp(draws)
    return np.ldexp(np.round(np.ldexp(mantissa, bits)), exponent - bits)


def _with_own_priors(shared: str | dict[str, Any], own: str | None) -> str | dict[str, Any]:
    """The run's priors, with any that one galaxy has of its own (as JSON) in their place."""
    if not own:
        return shared
    return ({"preset": shared} if isinstance(shared, str) else shared) | json.loads(own)


def _stored_row(path: Path) -> Product | None:
    try:
        with zipfile.ZipFile(path) as archive:
            return json.loads(archive.read("zarr.json"))["attributes"]["facts"]["run"]["row"]
    except (FileNotFoundError, zipfile.BadZipFile):  # absent or truncated
        return None
