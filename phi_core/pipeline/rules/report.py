"""Rule `report`: the overview, the table, and pages for a bounded set of galaxies."""

import json
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from importlib.resources import files
from itertools import chain
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from phi_core.catalogue import comparison, flags
from phi_core.catalogue.columns import STATISTICS
from phi_core.pipeline import layout
from phi_core.pipeline.inputs.known_types import read_types
from phi_core.pipeline.inputs.reference import read_reference
from phi_core.pipeline.job import Job
from phi_core.pipeline.outputs.results import Results
from phi_core.pipeline.outputs.shapelet_units import shapelet_units
from phi_core.pipeline.outputs.site import FIGURES, GALAXIES, TABLES, Page, Shelf, write_galaxy
from phi_core.pipeline.storage.chains import load_draws
from phi_core.pipeline.storage.items import Source
from phi_core.pipeline.storage.store import read_values
from phi_core.pipeline.storage.tables import read_table
from phi_core.population.pca import PrincipalComponents
from phi_core.report import classes, overview, recovery, table
from phi_core.report.pages import Exhibit, Saved, Section, render
from phi_core.report.style import restate_units

_TYPE = "Known type"
_MOST_TYPES = 12
_MOST_STACKED = 1000  # galaxies whose chains are read for the comparison
_THINNING = 5


def run(job: Job) -> None:
    results, settings = Results(job.out), job.config.report
    catalogue, folder = results.catalogue, job.out / layout.REPORT.parent
    concern = flags.concern(catalogue)
    ids = table.pictured(catalogue, concern, settings.pictures)
    rows = {row["id"]: row for _, row in catalogue[catalogue["id"].isin(ids)].iterrows()}
    shelf = Shelf(folder, f"{FIGURES}/", f"{TABLES}/", settings.pdf)
    # Forked workers start with everything imported, and draw galaxies while this process does the overview.
    with ProcessPoolExecutor(job.threads, get_context("fork")) as pool:
        drawing = {
            name: pool.submit(write_galaxy, folder, rows[name], galaxy, job.recipe, settings.pdf)
            for name, galaxy in results.galaxies(ids).items()
        }
        sections = [shelf.save(section) for section in _sections(results)]
        pages = {name: drawing[name].result() for name in ids}
    links = {name: page.path for name, page in pages.items()}
    shelf.write("rows.js", table.rows_script(catalogue, concern, links, settings.columns))
    shelf.write("table.js", files("phi_core.report").joinpath("templates/table.js").read_text("utf-8"))
    _prune(folder, shelf, list(pages.values()))
    context = {
        "title": f"PHI report: {job.out.name}, band {job.config.band}",
        "headline": overview.headline(catalogue),
        "provenance": json.dumps(job.provenance(), indent=2),
    }
    shelf.write(layout.REPORT.name, render("index.html", sections, gallery=pages, **context))


def _prune(folder: Path, shelf: Shelf, pages: list[Page]) -> None:
    """Remove what earlier reports left, which would show results that are no longer the catalogue's."""
    current = {*shelf.files, *(path for page in pages for path in page.files)}
    for path in (path for name in (GALAXIES, FIGURES, TABLES) for path in folder.glob(f"{name}/*")):
        if path not in current and path.is_file():
            path.unlink()


def _sections(results: Results) -> Iterator[Section]:
    config, catalogue = results.config, results.catalogue.set_index("id", drop=False).rename_axis(None)
    types = None
    if (known := read_types(config)) is not None:
        commonest = known.value_counts().index[:_MOST_TYPES]
        catalogue[types := _TYPE] = known.where(known.isin(commonest) | known.isna(), "other")
    yield Section("Outcomes", [*overview.outcomes(catalogue), *_unknown_columns(results)])
    seconds = {model: _cpu_seconds(results, model) for model in config.fit.models}
    yield Section("Convergence", overview.convergence(catalogue, seconds))
    threshold = _summary(results, "delta_bic")["threshold"]
    yield Section("One component or two", overview.model_choice(catalogue, threshold, types))
    units = shapelet_units(config, catalogue)
    for title, contents in _shapelet_sections(results, catalogue, types):
        yield Section(title, (_in_units(each, units) for each in contents))
    if config.reference_table:
        yield Section("Against the reference", _comparison(results, catalogue, config.reference_table))


def _in_units(item: Exhibit | Saved | str, units: dict[str, str]) -> Exhibit | Saved | str:
    if isinstance(item, Exhibit) and isinstance(item.content, Figure):
        restate_units(item.content, units)
    return item


def _summary(results: Results, rule: str) -> dict[str, Any]:
    return json.loads((results.out / layout.POPULATION / f"{rule}.json").read_bytes())


def _unknown_columns(results: Results) -> list[str]:
    unknown = [name for name in results.config.report.columns if name not in results.catalogue]
    return [f"report.columns names {name!r}, which is not in the catalogue." for name in unknown]


def _cpu_seconds(results: Results, model: str) -> pd.Series:
    """Timings stay out of the catalogue, so that two runs give the same one."""
    fits = [(source, name) for name, source in results.fits[model].items() if isinstance(source, Source)]
    fits.sort(key=lambda fit: str(fit[0].pack))  # so that each pack is read once
    seconds = {name: read_values(source.pack)[source.key]["cpu_seconds"] for source, name in fits}
    return pd.Series(seconds, dtype=float)


def _shapelet_sections(results: Results, catalogue: pd.DataFrame, types: str | None) -> Iterator[Section]:
    config, notes = results.config, _summary(results, "classify")["notes"]
    medians = [
        name
        for name in catalogue
        if name.rpartition("_")[2] not in STATISTICS or name in config.report.columns
    ]
    galaxies = catalogue[medians][catalogue["shapelet_class"].notna()]
    if galaxies.empty:
        yield Section("Classes", notes or ["No galaxy has a shapelet decomposition."])
        return
    stored = read_table(results.out / layout.COEFFICIENTS).set_index("id")
    coefficients = stored.filter(regex="^f_").loc[galaxies.index].to_numpy()
    basis = PrincipalComponents(
        **{name: np.array(each) for name, each in _summary(results, "pca")["basis"].items()}
    )
    extra = list(galaxies.filter(items=config.report.columns).select_dtypes("number").columns)
    yield Section("Principal components", classes.components(galaxies, basis, coefficients, types, extra))
    members = table.typical_members(galaxies, max(2, 6 // galaxies["shapelet_class"].nunique()))
    handles = results.galaxies(members.index)
    examples = [(f"Class {number}", handles[name].shapelets()) for name, number in members.items()]
    yield Section("Classes", chain(notes, classes.classes(galaxies, coefficients, examples, extra, types)))


def _comparison(results: Results, catalogue: pd.DataFrame, path: Path) -> Iterator[Exhibit | str]:
    reference = comparison.aligned(read_reference(path), catalogue)
    yield f"The reference is {path.name}. Errors are fractions of its values, unless a unit is given."
    yield from recovery.medians(catalogue, reference)
    draws = {
        model: _draws(results, model, reference.filter(items=names))
        for model, names in recovery.STACKED.items()
    }
    yield from recovery.posteriors(catalogue, reference, draws)


def _draws(results: Results, model: str, reference: pd.DataFrame) -> pd.DataFrame:
    """Draws of the reference's columns, indexed by id, for a bounded number of the galaxies that it has."""
    known = reference.dropna(how="all").index
    known = known[:: -(-len(known) // _MOST_STACKED) or 1]
    sources = results.fits[model]
    parts = {
        name: load_draws(results.out, source, list(reference))[::_THINNING]
        for name in known
        if isinstance(source := sources[name], Source)
    }
    return pd.concat(parts).droplevel(1) if parts else pd.DataFrame()
