"""Corner plots, contours and traces of posterior draws."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from scipy.ndimage import gaussian_filter

from phi_core.arrays import Array
from phi_core.report.style import BLUE, COLOURS, GREY, LEGEND, label, legend, panels

if TYPE_CHECKING:
    from phi_core.result import FitResult

LEVELS = (0.99, 0.95, 0.68)
_SHADES = ("#CFE3F0", "#7FB8D8", BLUE)
_STRUCTURE = ("_i_e", "_r_e", "_n", "_i_0", "_h")
_BINS = 40
_CHAINS = 4


def structural_draws(result: "FitResult") -> pd.DataFrame:
    """The pooled draws of each component's intensity, size and index, where they are free."""
    names = [name for suffix in _STRUCTURE for name in map(str, result.posterior) if name.endswith(suffix)]
    table = pd.DataFrame({name: result.posterior[name].values.ravel() for name in names}, dtype=float)
    return table.loc[:, table.nunique() > 1].drop(columns="total_r_e", errors="ignore")


def plot_corner(draws: pd.DataFrame, truth: Mapping[str, float] | None = None) -> Figure:
    """Marginals and 68, 95 and 99% contours; medians dashed, truths solid (Argyle et al. Figs. 4-6)."""
    names, count, truth = list(draws.columns), draws.shape[1], truth or {}
    above = frozenset(row * count + column for row in range(count) for column in range(row + 1, count))
    figure, grid = panels(count**2, count, (1.35, 1.35), (0.07, 0.07), skip=above)
    limits = {name: _limits(draws[name], truth.get(name)) for name in names}
    for axes, row, column in zip(grid, *np.tril_indices(count), strict=True):
        x, y = names[column], names[row]
        if row == column:
            axes.stairs(*np.histogram(draws[x], _BINS * 3 // 4, limits[x]), color=BLUE)
        else:
            _draw_contours(axes, draws[x], draws[y], limits[x], limits[y])
            _mark(axes, "y", draws[y].median(), truth.get(y))
        _mark(axes, "x", draws[x].median(), truth.get(x))
        axes.set_xlim(limits[x])
        lowest, first = row == count - 1, bool(column == 0 and row > 0)
        _ticks(axes, lowest, first)
        label(axes, x if lowest else "", y if first else "")
    return figure


def plot_contours(draws: Mapping[str, pd.DataFrame], x: str, y: str) -> Figure:
    """One panel of contours for each titled set of errors, whose truth is zero (Argyle et al. Fig. 16)."""
    figure, grid = panels(len(draws), size=(2.0, 2.0))
    for axes, (title, table) in zip(grid, draws.items(), strict=True):
        _draw_contours(axes, table[x], table[y], _limits(table[x], 0.0), _limits(table[y], 0.0))
        _mark(axes, "x", table[x].median(), 0.0)
        _mark(axes, "y", table[y].median(), 0.0)
        label(axes, x, y, title)
    return figure


def _limits(values: pd.Series, truth: float | None) -> tuple[float, float]:
    """Nearly all the draws and the truth, unless long tails would leave the core a dot."""
    least, low, high, most = np.nanpercentile(values, [0.1, 16, 84, 99.9])
    ends = [max(least, low - 3 * (high - low)), min(most, high + 3 * (high - low))]
    ends += [] if truth is None else [truth]
    margin = 0.12 * np.ptp(ends) or 1.0
    return min(ends) - margin, max(ends) + margin


def _draw_contours(axes: Axes, x: pd.Series, y: pd.Series, *limits: tuple[float, float]) -> None:
    counts, x_edges, y_edges = np.histogram2d(x, y, _BINS, limits)
    density = gaussian_filter(counts.T / len(x), 1.3 if len(x) < 5000 else 0.7)
    ordered = np.sort(density, axis=None)[::-1]
    extent = (x_edges[0], x_edges[-1], y_edges[0], y_edges[-1])
    # A contour is left out if more than its remainder of the draws lies beyond the panel.
    heights = {
        ordered[cell]: shade
        for cell, shade in zip(np.searchsorted(ordered.cumsum(), LEVELS), _SHADES, strict=True)
        if cell < len(ordered)
    }
    if heights:
        axes.contourf(density, [*heights, 2], colors=list(heights.values()), origin="lower", extent=extent)
    axes.set(xlim=limits[0], ylim=limits[1])


def _mark(axes: Axes, axis: str, median: float, truth: float | None) -> None:
    line = axes.axvline if axis == "x" else axes.axhline
    line(median, color="black", lw=0.7, ls="--")
    if truth is not None:
        line(truth, color=GREY, lw=1)


def _ticks(axes: Axes, on_x: bool, on_y: bool) -> None:
    for axis, wanted in ((axes.xaxis, on_x), (axes.yaxis, on_y)):
        if wanted:
            axis.set_major_locator(MaxNLocator(3, prune="both"))
            axis.set_major_formatter("{x:.4g}")
        else:
            axis.set_ticks([])


def plot_traces(result: "FitResult") -> Figure:
    """The first chains' draws or, if it was kept, the adaptation by level (Argyle et al. Fig. 3)."""
    names, adaptation = list(structural_draws(result).columns), result.adaptation
    if adaptation is not None:  # it has the free parameters only, so fluxes stand in for intensities
        names = [name for name in (re.sub("_i_[e0]$", "_flux", name) for name in names) if name in adaptation]
    step = "Stored draw" if adaptation is None else "Iteration"
    figure, grid = panels(len(names), 1, (6.0, 0.95), (0.0, 0.1), 0.0 if adaptation is None else LEGEND)
    for axes, name in zip(grid, names, strict=True):
        if adaptation is None:
            for chain, colour in zip(result.posterior[name].values[:_CHAINS], COLOURS, strict=False):
                axes.plot(chain, color=colour, lw=0.5, alpha=0.8)
        else:
            _draw_levels(axes, adaptation[name].values, adaptation["level"].values)
        axes.margins(x=0)
        _ticks(axes, name == names[-1], True)
        label(axes, step if name == names[-1] else "", name)
        axes.yaxis.label.set_fontsize(7)
    if grid:
        legend(grid[0], "Level", grid[0])
    return figure


def _draw_levels(axes: Axes, chains: Array, levels: Array) -> None:
    for level, colour in zip(pd.unique(levels), COLOURS, strict=False):
        lines = axes.plot(np.where(levels == level, chains[:_CHAINS], np.nan).T, color=colour, lw=0.5)
        lines[0].set_label(level)
