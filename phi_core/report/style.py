"""What every figure shares: colours, a grid of panels, and saving."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import replace
from itertools import cycle
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from PIL import Image

from phi_core.catalogue.columns import describe_in_fit

# Okabe and Ito's palette, which survives the common kinds of colour blindness.
BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY_BLUE = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#E69F00",
    "#CC79A7",
    "#56B4E9",
)
GREY = "#777777"
_MORE = ("#882255", "#999933", "#332288", "#BBBBBB", "#DDCC77")  # Paul Tol's, for a dozen classes
COLOURS = (BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY_BLUE, "#000000", *_MORE)
FONT_SIZE = 9
LEGEND = 1.3  # inches

_LEFT, _BOTTOM, _TOP, _RIGHT = 0.85, 0.55, 0.32, 0.15  # inches


def panels(
    count: int,
    columns: int = 3,
    size: tuple[float, float] = (2.5, 2.0),
    gap: tuple[float, float] = (_LEFT + 0.05, _BOTTOM + _TOP - 0.1),
    spare: float = 0.0,
    skip: frozenset[int] = frozenset(),
) -> tuple[Figure, list[Axes]]:
    """A grid of axes, row by row, less the positions in `skip`. Sizes are in inches, as is the
    `spare` margin on the right.

    Margins are fixed because Matplotlib's layout engines would double the cost of every figure.
    """
    columns = max(1, min(columns, count))
    rows = max(1, ceil(count / columns))
    width = _LEFT + columns * (size[0] + gap[0]) - gap[0] + _RIGHT + spare
    height = _BOTTOM + rows * (size[1] + gap[1]) - gap[1] + _TOP
    figure = Figure(figsize=(width, height), dpi=100)
    for row, column in (divmod(index, columns) for index in range(count) if index not in skip):
        left = _LEFT + column * (size[0] + gap[0])
        bottom = _BOTTOM + (rows - 1 - row) * (size[1] + gap[1])
        axes = figure.add_axes((left / width, bottom / height, size[0] / width, size[1] / height))
        axes.tick_params(labelsize=FONT_SIZE - 1)
        axes.xaxis.set_major_locator(MaxNLocator(4))
        axes.yaxis.set_major_locator(MaxNLocator(5))
    return figure, list(figure.axes)


def label(axes: Axes, x: str = "", y: str = "", title: str = "") -> None:
    """Label axes. A column's name stands for its label and unit; no text is read as mathematics."""
    axes.set_xlabel(describe_in_fit(x).axis_label, fontsize=FONT_SIZE, parse_math=False)
    axes.set_ylabel(describe_in_fit(y).axis_label, fontsize=FONT_SIZE, parse_math=False)
    axes.set_title(title, fontsize=FONT_SIZE, parse_math=False, y=1, pad=4)


def restate_units(figure: Figure, units: Mapping[str, str]) -> None:
    """Give some columns other units than their usual ones, wherever they label an axis."""
    columns = {describe_in_fit(name): unit for name, unit in units.items()}
    labels = {column.axis_label: replace(column, unit=unit).axis_label for column, unit in columns.items()}
    for text in (axis.label for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
        text.set_text(labels.get(text.get_text(), text.get_text()))


def legend(axes: Axes, title: str = "", beside: Axes | None = None) -> None:
    """The key to some axes: inside them, or in the margin `LEGEND` to the right of the axes `beside`."""
    handles, names = axes.get_legend_handles_labels()
    if not handles:
        return
    place: dict[str, Any] = (
        {"loc": "upper left", "bbox_to_anchor": (1, 1), "frameon": False} if beside else {}
    )
    size = FONT_SIZE - 2
    heading = describe_in_fit(title).label
    key = (beside or axes).legend(handles, names, title=heading, fontsize=size, title_fontsize=size, **place)
    for line in key.get_lines():
        line.set_markersize(5)  # the points of a large sample are too small to show their colour
    for text in (*key.get_texts(), key.get_title()):
        text.set_parse_math(False)


def model_title(model: str) -> str:
    return {"sersic": "Sérsic", "bulge_disc": "Bulge+disc"}.get(model, model.replace("_", " ").capitalize())


def name_of(group: Hashable) -> str:
    """A group's name in a legend or under a tick."""
    return f"{group:g}" if isinstance(group, float) else str(group).lstrip("_")[:20]


def groups(table: pd.DataFrame, by: str | None) -> Iterator[tuple[str, pd.DataFrame, str]]:
    """The name, rows and colour of each group; the whole table as one if `by` is None."""
    parts = [("", table)] if by is None else table.groupby(by, observed=True)
    for (name, rows), colour in zip(parts, cycle(COLOURS)):
        yield name_of(name), rows, colour


def save(figure: Figure, path: Path) -> None:
    """Write a PNG for the screen, or a PDF with the embedded TrueType fonts that journals ask for."""
    if path.suffix != ".pdf":
        canvas = FigureCanvasAgg(figure)
        canvas.draw()
        # A palette makes the file a third of the size, and is quicker to compress.
        Image.fromarray(np.asarray(canvas.buffer_rgba())[..., :3]).quantize(
            method=Image.Quantize.FASTOCTREE
        ).save(path)
        return
    with rc_context({"pdf.fonttype": 42}):
        figure.savefig(path, dpi=300, metadata={"CreationDate": None})
