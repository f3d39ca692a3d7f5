"""The report's comparison with a reference catalogue, after the mock experiment of Argyle et al."""

from collections.abc import Iterator, Mapping
from itertools import product

import numpy as np
import pandas as pd

from phi_core.catalogue import comparison
from phi_core.catalogue.columns import describe
from phi_core.report.charts import plot_boxes, plot_differences
from phi_core.report.pages import Exhibit
from phi_core.report.posteriors import plot_contours, plot_corner
from phi_core.report.profiles import plot_bulge_extent
from phi_core.report.style import model_title

STACKED = {
    "sersic": ("sersic_i_e", "sersic_r_e", "sersic_n"),
    "bulge_disc": ("bulge_i_e", "bulge_r_e", "bulge_n", "disc_i_0", "disc_h", "bulge_to_total"),
}
_RATIOS = {
    "Rₑ / h": ("bulge_r_e", "disc_h"),
    "Rₑ / FWHM": ("bulge_r_e", "psf_fwhm"),
    "Iₑ / I₀": ("bulge_i_e", "disc_i_0"),
}
# For Figs. 7, 8 and 9: the errors, and the reference values against which each is shown.
_TRENDS = {
    "index": [("bulge_n",), ("bulge_i_e", "bulge_r_e", "bulge_n", "bulge_to_total", "Rₑ / h", "Rₑ / FWHM")],
    "structure": [("bulge_i_e", "bulge_r_e", "disc_i_0", "disc_h"), ("bulge_n", "Iₑ / I₀", "disc_h")],
    "bulge_to_total": [
        ("bulge_to_total",),
        ("bulge_i_e", "bulge_to_total", "bulge_r_e", "disc_i_0", "bulge_n", "disc_h"),
    ],
}
_FEWEST_TO_STACK = 10
_CONTOURS = "Contours hold 68, 95 and 99%, except those that the tails carry beyond the panel."


def medians(catalogue: pd.DataFrame, reference: pd.DataFrame) -> Iterator[Exhibit | str]:
    """Our medians against an `aligned` reference (Figs. 12 and 13)."""
    if reference.empty:
        yield "No galaxy has both a fit and a reference value."
        return
    caption = "PHI minus the reference. The scatter is half the range from the 16th to the 84th percentile."
    yield Exhibit("comparison", caption, comparison.summarise(catalogue, reference))
    names = [name for name in reference if name.removesuffix("_arcsec") == name or name[:-7] not in reference]
    names = [
        name
        for name in names
        if name.replace("_flux", "_mag") == name or name.replace("_flux", "_mag") not in names
    ]
    single = [name for name in names if name.startswith("sersic_")]
    for model, columns in (
        ("sersic", single),
        ("bulge_disc", [name for name in names if name not in single]),
    ):
        if columns:
            figure = plot_differences(catalogue, reference, columns[:12])
            yield Exhibit(f"differences_{model}", f"{model_title(model)} fits against the reference.", figure)


def posteriors(
    catalogue: pd.DataFrame, reference: pd.DataFrame, draws: Mapping[str, pd.DataFrame]
) -> Iterator[Exhibit]:
    """Errors of every draw (Table 3, Figs. 5-9, 15 and 16). `draws` has, by model, many rows for each id."""
    stacks = {
        model: comparison.errors(table, reference.loc[table.index, table.columns])
        for model, table in draws.items()
        if table.index.nunique() >= _FEWEST_TO_STACK
    }
    if stacks:
        table = pd.concat([comparison.stacked_percentiles(errors) for errors in stacks.values()])
        yield Exhibit("stacked_errors", "Fractional errors of all draws of all galaxies, stacked.", table)
    for model, errors in stacks.items():
        shown = errors.drop(columns="bulge_to_total", errors="ignore").dropna().rename(columns=_error_label)
        if not shown.empty:
            figure = plot_corner(shown, dict.fromkeys(shown, 0.0))
            yield Exhibit(
                f"stacked_{model}", f"Stacked errors of the {model_title(model)} fits. {_CONTOURS}", figure
            )
    if "bulge_disc" in stacks:
        known = reference.join(catalogue["psf_fwhm"])
        yield from _trends(stacks["bulge_disc"], known)
        yield from _steep_bulges(stacks["bulge_disc"], known)


def _error_label(name: str) -> str:
    component, _, symbol = describe(name).label.rpartition(" ")
    return f"{component} Δ{symbol} / {symbol}".strip() if component else f"Δ({symbol}) / ({symbol})"


def _trends(errors: pd.DataFrame, known: pd.DataFrame) -> Iterator[Exhibit]:
    ratios = {name: known[a] / known[b] for name, (a, b) in _RATIOS.items() if a in known and b in known}
    known = known.assign(**ratios)
    table = errors.rename(columns=_error_label).join(known).rename_axis("id").reset_index()
    for name, (measured, against) in _TRENDS.items():
        pairs = [(x, _error_label(y)) for y, x in product(measured, against) if y in errors and x in known]
        if pairs:
            caption = "Errors in bins of the reference values: 16th, 50th and 84th percentiles, and galaxies."
            yield Exhibit(f"errors_{name}", caption, plot_boxes(table, pairs))


def _steep_bulges(errors: pd.DataFrame, known: pd.DataFrame) -> Iterator[Exhibit]:
    if not {"bulge_n", "bulge_r_e", "bulge_to_total"} <= set(errors):
        return
    caption = "How far the bulge outshines a disc with h = 10 px: the fewer pixels, the harder the fit."
    yield Exhibit("bulge_extent", caption, plot_bulge_extent())
    left = known.loc[errors.dropna().index.unique(), ["bulge_n", "bulge_to_total"]]
    chosen = {}
    for index, share in list(product((4, 5, 6), (0.1, 0.3, 0.5)))[: len(left)]:
        nearest = np.hypot(left["bulge_n"] - index, (left["bulge_to_total"] - share) / 0.2).idxmin()
        title = "n = {:.2f}, B/T = {:.3f}".format(*left.loc[nearest])
        chosen[title] = errors.loc[[nearest]].rename(columns=_error_label)
        left = left.drop(nearest)
    figure = plot_contours(chosen, _error_label("bulge_r_e"), _error_label("bulge_n"))
    yield Exhibit("steep_bulges", "The galaxies nearest to n = 4, 5, 6 and B/T = 0.1, 0.3, 0.5.", figure)
