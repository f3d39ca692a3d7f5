"""One galaxy's page."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Protocol

import pandas as pd

from phi_core.catalogue import flags
from phi_core.catalogue.columns import describe
from phi_core.catalogue.physical import tabulate
from phi_core.imaging.stamp import Stamp
from phi_core.report.figures import plot_models, plot_stamp
from phi_core.report.morphology import plot_cross_sections, plot_reconstruction
from phi_core.report.pages import Exhibit, Section, cell
from phi_core.report.posteriors import plot_corner, plot_traces, structural_draws
from phi_core.report.profiles import plot_profile
from phi_core.report.style import model_title
from phi_core.shapelets.result import Shapelets

if TYPE_CHECKING:
    from phi_core.result import FitResult

_HEADLINE = ("status", "preferred_model", "delta_bic", "log_bayes_factor", "shapelet_class", "redshift")


class Loader(Protocol):
    """Reads one galaxy's results, only when a figure needs them."""

    @property
    def models(self) -> Sequence[str]: ...
    def stamp(self) -> Stamp: ...
    def fit(self, model: str) -> "FitResult": ...
    def shapelets(self) -> Shapelets: ...


def context(row: pd.Series) -> dict[str, Any]:
    """What the page's heading says about a row of the catalogue."""
    warnings = {row[name]: row[name.replace("status", "reason")] for name in ("status", "shapelet_status")}
    warnings |= {flag: flags.describe(flag) for flag in flags.split(row["flags"])}
    warnings.pop("ok", None)
    headline = {describe(name).label: row[name] for name in _HEADLINE if pd.notna(row[name])}
    return {"title": row["id"], "headline": headline, "warnings": warnings}


def sections(row: pd.Series, galaxy: Loader | None, units: Mapping[str, str]) -> list[Section]:
    """The figures are drawn on demand. A galaxy with no stamp has none. `units` replace usual ones."""
    numbers = Section("Parameters", _parameters(row, units))
    if galaxy is None:
        return [numbers]
    return [
        Section("Images", _images(galaxy)),
        Section("Posteriors", (exhibit for model in galaxy.models for exhibit in _posterior(galaxy, model))),
        Section("Shapelets", _shapelets(galaxy) if row["shapelet_status"] == "ok" else ()),
        numbers,
    ]


def _images(galaxy: Loader) -> Iterator[Exhibit]:
    def fits() -> list["FitResult"]:
        return [galaxy.fit(model) for model in galaxy.models]

    if galaxy.models:
        yield Exhibit("models", "The best fits. Masked pixels are grey-green.", lambda: plot_models(fits()))
        yield Exhibit(
            "profile", "Ellipse-averaged profiles, less the fitted sky.", lambda: plot_profile(fits())
        )
    yield Exhibit("stamp", "The stamp, its mask and the PSF.", lambda: plot_stamp(galaxy.stamp()))


def _posterior(galaxy: Loader, model: str) -> Iterator[Exhibit]:
    caption = f"{model_title(model)}: 68, 95 and 99% contours, with the medians dashed."
    yield Exhibit(f"corner_{model}", caption, lambda: plot_corner(structural_draws(galaxy.fit(model))))
    caption = f"{model_title(model)}: the stored draws, a colour for each chain."
    yield Exhibit(f"traces_{model}", caption, lambda: plot_traces(galaxy.fit(model)))


def _shapelets(galaxy: Loader) -> Iterator[Exhibit]:
    yield Exhibit("shapelets", "The reconstruction.", lambda: plot_reconstruction(galaxy.shapelets()))
    yield Exhibit("cuts", "Cuts through its centre.", lambda: plot_cross_sections(galaxy.shapelets()))


def _parameters(row: pd.Series, units: Mapping[str, str]) -> Iterator[Exhibit]:
    table = tabulate(row).rename_axis("column").reset_index()
    listed = {name + suffix for name in table["column"] for suffix in ("", "_lo", "_hi", "_err", "_best")}
    if len(table):
        table.insert(1, "quantity", [describe(name).label for name in table["column"]])
        caption = "lo and hi are the 16th and 84th percentiles; err is the error to quote."
        yield Exhibit("parameters", caption, table)
    lines = []
    for name, value in row.drop([*listed, "flags"], errors="ignore").dropna().items():
        column = describe(str(name))
        unit = replace(column, unit=units.get(column.name, column.unit)).printed_unit
        lines.append((name, f"{value:.9g}" if isinstance(value, float) else cell(value), unit))
    yield Exhibit("columns", "The other columns.", pd.DataFrame(lines, columns=["column", "value", "unit"]))
