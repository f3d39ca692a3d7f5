"""Rule `bands`: each fit's fluxes in the extra bands, over Dask."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from phi_core.pipeline.cluster import dask_map
from phi_core.pipeline.items import Item, read_sources, with_sources
from phi_core.pipeline.job import Job
from phi_core.pipeline.registry import STAMP_RULES
from phi_core.pipeline.stage import run_stage
from phi_core.pipeline.store import Product

_OTHER = "other_"  # marks the extra band's stamp among an item's sources


def run(job: Job) -> None:
    galaxies, items = job.items(needs=STAMP_RULES), []
    fits = {model: read_sources(job.out, "fit", model=model) for model in job.config.fit.models}
    for band in job.config.bands[1:]:
        stamps = {_OTHER + rule: read_sources(job.out, rule, band) for rule in STAMP_RULES}
        for model, fitted in fits.items():
            upstream = {"fit": fitted, **stamps}
            items += [
                with_sources(
                    replace(galaxy, labels={"model": model, "band": band}),
                    {name: sources[galaxy.id] for name, sources in upstream.items()},
                )
                for galaxy in galaxies
            ]
    run_stage(job, items, partial(_measure, out=job.out, seed=job.config.seed), over=dask_map)


def _measure(item: Item, out: Path, seed: int) -> Product:
    # Imported here so that only workers load the compiled kernels.
    from phi_core.catalogue.bands import band_row
    from phi_core.pipeline.chains import load_fit
    from phi_core.pipeline.stamps import load_stamp

    result = load_fit(out, item.sources["fit"], load_stamp(item))
    other = replace(item, sources={rule: item.sources[_OTHER + rule] for rule in STAMP_RULES})
    return band_row(result, item.labels["band"], load_stamp(other), item.seed(seed))
