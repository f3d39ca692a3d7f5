"""Rule `bands`: each fit's fluxes in the extra bands, over Dask."""

from dataclasses import replace
from functools import lru_cache, partial
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING

from phi_core.pipeline.job import Job
from phi_core.pipeline.registry import STAMP_RULES
from phi_core.pipeline.storage.items import Item, Source, read_sources, with_sources
from phi_core.pipeline.storage.stage import run_stage
from phi_core.pipeline.storage.store import Product
from phi_core.pipeline.workers.cluster import dask_map

if TYPE_CHECKING:
    from phi_core.result import FitResult

_OTHER = "other_"  # marks the extra band's stamp among an item's sources


def run(job: Job) -> None:
    fits = {model: read_sources(job.out, "fit", model=model) for model in job.config.fit.models}
    stamps = {
        band: {_OTHER + rule: read_sources(job.out, rule, band) for rule in STAMP_RULES}
        for band in job.config.bands[1:]
    }
    items = [
        with_sources(
            replace(galaxy, labels={"model": model, "band": band}),
            {name: sources[galaxy.id] for name, sources in {"fit": fits[model], **stamps[band]}.items()},
        )
        for galaxy, model, band in product(job.items(needs=STAMP_RULES), fits, stamps)
    ]
    run_stage(job, items, partial(_measure, out=job.out, seed=job.config.seed), over=dask_map)


def _measure(item: Item, out: Path, seed: int) -> Product:
    # Imported here so that only workers load the compiled kernels.
    from phi_core.catalogue.bands import band_row
    from phi_core.pipeline.storage.stamps import load_stamp

    result = replace(_fit(out, item.sources["fit"]), stamp=load_stamp(item))
    other = replace(item, sources={rule: item.sources[_OTHER + rule] for rule in STAMP_RULES})
    return band_row(result, item.labels["band"], load_stamp(other), item.seed(seed))


@lru_cache(maxsize=1)  # each extra band asks for the same fit in turn
def _fit(out: Path, source: Source) -> "FitResult":
    from phi_core.pipeline.storage.chains import load_fit

    return load_fit(out, source)
