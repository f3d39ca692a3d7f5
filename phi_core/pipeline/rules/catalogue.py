"""Rule `catalogue`: one row for every target, as Parquet and as FITS."""

import pandas as pd

from phi_core.atomic import atomic
from phi_core.catalogue import flags
from phi_core.catalogue.assemble import assemble, first_failure
from phi_core.catalogue.fits_table import to_fits
from phi_core.imaging.cosmology import Cosmology
from phi_core.pipeline import layout
from phi_core.pipeline.config import Config
from phi_core.pipeline.job import Job
from phi_core.pipeline.outputs.shapelet_units import shapelet_units
from phi_core.pipeline.registry import STAMP_RULES
from phi_core.pipeline.storage.store import OK
from phi_core.pipeline.storage.tables import read_manifest, read_results, read_sample, read_table, write_table
from phi_core.population.summaries import class_statistics


def run(job: Job) -> None:
    config = job.config
    fits = {model: _results(config, "fit", model=model) for model in config.fit.models}
    others = [_results(config, rule) for rule in STAMP_RULES] + _population(config)
    for band in config.bands[1:]:
        others.append(_add_band(config, band, fits))
    sample = read_sample(job.out).set_index("id")
    catalogue = assemble(sample, fits, others, config.bands, Cosmology(**dict(config.cosmology)))
    del fits, others
    doubtful = (flags.concern(catalogue) >= flags.NEEDS_A_LOOK).rename("needs_a_look")
    place = list(catalogue).index("flags") + 1
    catalogue = pd.concat([catalogue.iloc[:, :place], doubtful, catalogue.iloc[:, place:]], axis=1)
    with atomic(job.out / layout.CATALOGUE_FITS) as temporary:
        to_fits(catalogue, shapelet_units(config, catalogue), job.provenance()).writeto(temporary)
    write_table(job.out / layout.CATALOGUE_PARQUET, catalogue, job.provenance())
    memberships = catalogue.filter(regex=r"^membership_\d+$").to_numpy(float)
    write_table(job.out / layout.CLASS_MEANS, class_statistics(memberships, catalogue), job.provenance())


def _results(config: Config, rule: str, **labels: str) -> pd.DataFrame:
    return read_results(config.out, rule, where=labels).set_index("id")


def _population(config: Config) -> list[pd.DataFrame]:
    choice, scores, classes = (
        read_table(config.out / layout.POPULATION / f"{rule}.parquet").set_index("id")
        for rule in ("delta_bic", "pca", "classify")
    )
    return [choice, scores.assign(flags=flags.scoped(flags.SHAPELETS, scores["shapelet_flags"])), classes]


def _add_band(config: Config, band: str, fits: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Join an extra band's fluxes to each model's `fits`. Returns the band's own status, reason and flags."""
    fluxes = {model: _results(config, "bands", model=model, band=band) for model in fits}
    for model, table in fluxes.items():
        fits[model] = fits[model].join(table.drop(columns=fits[model].columns, errors="ignore"))
    outcome = first_failure(list(fluxes.values()))
    stamps = [read_manifest(config.out, rule, band).set_index("id")["flags"] for rule in STAMP_RULES]
    missing = (outcome["status"] != OK) & (first_failure(list(fits.values()))["status"] == OK)
    warnings = [*stamps, missing.map({True: "unmeasured", False: ""})]
    joined = flags.joined(flags.scoped(band, column.reindex(outcome.index)) for column in warnings)
    return outcome.add_suffix(f"_{band}").assign(flags=joined)
