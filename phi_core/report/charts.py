"""General charts of a table. A column that PHI knows is labelled with its unit; any other, with its name."""

from collections.abc import Mapping, Sequence
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from phi_core.arrays import Array
from phi_core.catalogue.columns import describe_in_fit
from phi_core.report.style import (
    BLUE,
    COLOURS,
    GREY,
    LEGEND,
    SKY_BLUE,
    groups,
    label,
    legend,
    name_of,
    panels,
)

Pairs = Sequence[tuple[str, str]]
Curves = dict[str, dict[str, tuple[Array, Array]]]

_MOST_POINTS = 5000
_MARKERS = "os^Dv"
_SIGNED_LOG = ("delta_bic", "log_bayes_factor")  # these span decades on both sides of zero
_LINEAR_WITHIN = 10.0


def plot_histograms(
    table: pd.DataFrame,
    columns: Sequence[str],
    by: str | None = None,
    cumulative: bool = False,
    mark: float | None = None,
) -> Figure:
    """Each column's histogram for each group, with a line at `mark`, and on request the cumulative curve."""
    per_column = 2 if cumulative else 1
    across = 2 if cumulative or len(columns) == 4 else 3
    figure, grid = panels(per_column * len(columns), across, (2.7, 1.9), spare=LEGEND if by else 0.0)
    for index, column in enumerate(columns):
        row = grid[per_column * index : per_column * (index + 1)]
        edges = _edges(_finite(table[column]), column in _SIGNED_LOG)
        for name, rows, colour in groups(table, by):
            values = _finite(rows[column])
            row[0].stairs(np.histogram(values, edges)[0], edges, color=colour, lw=1.3, label=name)
            if cumulative and values.size:
                shares = np.linspace(0, 1, min(values.size, 500) + 1)
                row[1].step(
                    np.quantile(values, shares, method="inverted_cdf"), shares, where="post", color=colour
                )
        row[0].yaxis.set_major_locator(MaxNLocator(4, integer=True))
        for axes, quantity in zip(row, ("Galaxies", "Cumulative share"), strict=False):
            if mark is not None:
                axes.axvline(mark, color="black", lw=0.8, ls="--")
            _finish(axes, column, quantity)
    legend(grid[0], by or "", grid[:across][-1])
    return figure


def plot_scatter(table: pd.DataFrame, pairs: Pairs, by: str | None = None) -> Figure:
    """y against x for each (x, y), by group. A large table is thinned at random."""
    table = _thinned(table)
    size = (4.0, 3.2) if len(pairs) == 1 else (2.5, 2.2)
    figure, grid = panels(len(pairs), size=size, spare=LEGEND if by else 0.0)
    for axes, (x, y) in zip(grid, pairs, strict=True):
        for (name, rows, colour), marker in zip(groups(table, by), cycle(_MARKERS)):
            _draw_points(axes, rows[x], rows[y], len(table), color=colour, marker=marker, label=name)
        _finish(axes, x, y)
    legend(grid[0], by or "", grid[:3][-1])
    return figure


def plot_boxes(table: pd.DataFrame, pairs: Pairs, bins: int = 6) -> Figure:
    """Boxes of y (16th, 50th and 84th percentiles, whiskers over the whole range) in bins of x.

    Bins hold equal numbers of galaxies, unless x has few values. Each is headed by its number of distinct
    `id`s, so the table may hold many draws of each galaxy (Argyle et al. Figs. 7-9).
    """
    figure, grid = panels(len(pairs), size=(2.7, 2.0))
    for axes, (x, y) in zip(grid, pairs, strict=True):
        parts = _binned(table[list(dict.fromkeys(["id", x, y]))].dropna(), x, bins)
        names = [name for name, _ in parts]
        boxes = np.reshape([part[y].quantile([0, 0.16, 0.5, 0.84, 1]) for _, part in parts], (-1, 5))
        _draw_boxes(axes, boxes, clip=y not in _SIGNED_LOG)
        for position, (_, part) in enumerate(parts):
            above = axes.get_xaxis_transform()
            axes.text(position, 1.02, str(part["id"].nunique()), ha="center", fontsize=7, transform=above)
        _finish(axes, "", y)
        _name_ticks(axes, names)
        label(axes, x, y)
    return figure


def _binned(rows: pd.DataFrame, x: str, bins: int) -> list[tuple[str, pd.DataFrame]]:
    if rows[x].dtype.kind != "f" or rows[x].nunique() <= bins:
        return [
            (f"{name:.3g}" if isinstance(name, float) else name_of(name), part)
            for name, part in rows.groupby(x)
        ]
    parts = rows.groupby(pd.qcut(rows[x], bins, duplicates="drop"), observed=True)
    return [(f"{part[x].median():.3g}", part) for _, part in parts]


def _draw_boxes(axes: Axes, boxes: Array, clip: bool) -> None:
    least, low, median, high, most = boxes.T
    position = np.arange(len(boxes))
    axes.vlines(position, least, most, color=GREY, lw=0.8)
    axes.bar(position, high - low, 0.6, low, color=SKY_BLUE, edgecolor=BLUE, zorder=2)
    axes.hlines(median, position - 0.3, position + 0.3, color="black", zorder=3)
    axes.use_sticky_edges = False
    if len(boxes) and low.min() < 0 < high.max():
        axes.axhline(0, color=GREY, lw=0.6, ls=":")
    if clip and len(boxes) and (span := high.max() - low.min()):  # or one whisker would flatten every box
        axes.set_ylim(
            max(least.min(), low.min() - span) - span / 20, min(most.max(), high.max() + span) + span / 20
        )


def plot_means(statistics: pd.DataFrame) -> Figure:
    """Class means from `class_statistics`: thin bars are the scatter, thick ones the mean's error.

    Kelly & McKay Figs. 11, 13 and 15.
    """
    figure, grid = panels(statistics["column"].nunique(), size=(2.5, 1.6))
    for axes, (column, rows) in zip(grid, statistics.groupby("column", sort=False), strict=True):
        position = np.arange(len(rows))
        axes.errorbar(position, rows["mean"], rows["scatter"], fmt="none", color=GREY, lw=0.8, capsize=2)
        axes.errorbar(position, rows["mean"], rows["error"], fmt="o", color=BLUE, lw=2.5, markersize=4)
        _name_ticks(axes, [name_of(name) for name in rows["shapelet_class"]])
        label(axes, "shapelet_class", str(column))
    return figure


def plot_counts(table: pd.DataFrame, column: str, by: str | None = None) -> Figure:
    """The number of galaxies with each value of a column, stacked by group (Kelly & McKay Fig. 11)."""
    figure, (axes,) = panels(1, size=(4.0, 2.6), spare=LEGEND if by else 0.0)
    values = table[column].value_counts().sort_index().index
    below = np.zeros(len(values))
    for name, rows, colour in groups(table, by):
        counts = rows[column].value_counts().reindex(values, fill_value=0).to_numpy(float)
        axes.bar(range(len(values)), counts, 0.7, below, color=colour, edgecolor="white", label=name)
        below += counts
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.set_ylim(0, 1.05 * below.max(initial=1))
    _name_ticks(axes, [name_of(value) for value in values])
    label(axes, column, "Galaxies")
    legend(axes, by or "", axes)
    return figure


def plot_differences(ours: pd.DataFrame, theirs: pd.DataFrame, columns: Sequence[str]) -> Figure:
    """PHI minus a reference with the same index, with side histograms (Argyle et al. Figs. 12 and 13)."""
    figure, grid = panels(len(columns), size=(2.2, 1.9), gap=(1.3, 0.77), spare=0.5)
    for axes, column in zip(grid, columns, strict=True):
        pairs = pd.DataFrame({"x": theirs[column], "y": ours[column] - theirs[column]}).dropna()
        shown = _thinned(pairs)
        _draw_points(axes, shown["x"], shown["y"], len(shown), color=BLUE, marker="o")
        axes.axhline(0, color=GREY, lw=0.8)
        axes.yaxis.set_major_formatter("{x:.3g}")  # an offset would overprint the title
        low, median, high = pairs["y"].quantile([0.16, 0.5, 0.84])
        if len(pairs) > 50 and high > low:
            axes.set_ylim(min(median - 4 * (high - low), 0), max(median + 4 * (high - low), 0))
        side = axes.inset_axes((1, 0, 0.22, 1), xticks=[], yticks=[], ylim=axes.get_ylim())
        side.stairs(
            *np.histogram(pairs["y"], 30, axes.get_ylim()), orientation="horizontal", fill=True, color=BLUE
        )
        title = f"median {median:+.2g}, scatter {(high - low) / 2:.2g}"
        label(axes, f"Reference: {describe_in_fit(column).axis_label}", "PHI − reference", title)
    return figure


def plot_curves(
    curves: Mapping[str, Mapping[str, tuple[Array, Array]]], x: str, y: str, log: bool = False
) -> Figure:
    """A panel for each title, holding named (x, y) curves."""
    figure, grid = panels(len(curves), size=(4.2, 2.6) if len(curves) == 1 else (2.6, 2.0))
    for axes, (title, named) in zip(grid, curves.items(), strict=True):
        for (name, points), colour, dashes in zip(
            named.items(), cycle(COLOURS), cycle(("-", "--", "-.", ":"))
        ):
            axes.plot(*points, color=colour, ls=dashes, lw=1.2, label=name)
        if log:
            axes.set_yscale("log", nonpositive="mask")
        label(axes, x, y, describe_in_fit(title).axis_label)
        legend(axes)
    return figure


def _finite(column: pd.Series) -> Array:
    values = column.to_numpy(float, na_value=np.nan)
    return values[np.isfinite(values)]


def _thinned(table: pd.DataFrame) -> pd.DataFrame:
    return table.sample(_MOST_POINTS, random_state=0) if len(table) > _MOST_POINTS else table


def _edges(values: Array, signed_log: bool) -> Array:
    count = int(np.clip(2 * np.sqrt(values.size), 8, 50))
    if not signed_log:
        return np.histogram_bin_edges(values, count)
    return _LINEAR_WITHIN * np.sinh(np.histogram_bin_edges(np.arcsinh(values / _LINEAR_WITHIN), count))


def _draw_points(axes: Axes, x: pd.Series, y: pd.Series, total: int, **style: str) -> None:
    size = float(np.clip(60 / np.sqrt(total or 1), 1.5, 4.5))
    points = (column.to_numpy(float, na_value=np.nan) for column in (x, y))
    axes.plot(*points, ls="", markersize=size, markeredgewidth=0, alpha=0.8, **style)  # type: ignore[arg-type]


def _name_ticks(axes: Axes, names: list[str]) -> None:
    axes.set_xticks(range(len(names)), names, parse_math=False, fontsize=7 if len(names) > 5 else 8)
    axes.set_xlim(-0.6, max(len(names), 1) - 0.4)


def _finish(axes: Axes, x: str, y: str) -> None:
    for column, axis, set_scale in ((x, axes.xaxis, axes.set_xscale), (y, axes.yaxis, axes.set_yscale)):
        if column in _SIGNED_LOG:
            set_scale("symlog", linthresh=_LINEAR_WITHIN)
            axes.autoscale_view()
            axes.locator_params("x" if axis is axes.xaxis else "y", numticks=7)
            axis.set_major_formatter(_power_of_ten)
    label(axes, x, y)


def _power_of_ten(value: float, _position: float) -> str:
    return (f"{value:g}" if abs(value) < 1e3 else f"{value:.0e}".replace("e+0", "e")).replace("-", "−")
