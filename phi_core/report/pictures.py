"""Grids of images: galaxies, models, residuals and shapelet functions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import AsinhNorm, CenteredNorm, Normalize
from matplotlib.figure import Figure

from phi_core.arrays import Array
from phi_core.report.style import FONT_SIZE, ORANGE, label, panels

Window = tuple[slice, slice]

_MASKED = "#9DB4A0"


@dataclass(frozen=True)
class Picture:
    """One panel. Pixels that are NaN are drawn as masked.

    Attributes:
        signed: colour it about zero, red for positive.
        norm: by default, `stretch` of the pixels, or linear if signed.
        half_width: the image spans minus to plus this, about equally in all panels of a figure.
            By default the axes count pixels.
        window: the rows and columns to show, if not all.
        contours: outline it at 1/e, 1/e², ... of its peak.
        bar: the label of a colour bar, for the last panel of a row.
    """

    title: str
    pixels: Array
    signed: bool = False
    norm: Normalize | None = None
    half_width: float | None = None
    window: Window | None = None
    contours: bool = False
    bar: str = ""


def stretch(pixels: Array, noise: float | None = None, sky: float = 0.0) -> Normalize:
    """Linear within the noise and logarithmic above it, so that both the core and the wings show."""
    finite = pixels[np.isfinite(pixels)]
    peak = float(finite.max()) - sky if finite.size else 0.0
    soft = 2 * noise if noise else (abs(peak) or 1.0) / 300
    return AsinhNorm(soft, vmin=-soft if noise else 0.0, vmax=max(peak, 5 * soft))


def plot_images(
    pictures: Sequence[Picture | None],
    columns: int = 3,
    unit: str = "px",
    side: float = 2.2,
    spare: float = 0.0,
) -> Figure:
    """Panels `side` inches square, with axes in `unit`. None leaves a gap; `spare` inches, a margin."""
    shown = {index: picture for index, picture in enumerate(pictures) if picture}
    columns = min(columns, len(pictures))
    # Where panels share their axes, only those at the grid's edges need ticks.
    alike = len({picture.half_width is None and picture.pixels.shape for picture in shown.values()}) == 1
    gap = (0.1, 0.3) if alike else (0.45, 0.55)
    spare += 0.65 if any(picture.bar for picture in shown.values()) else 0.0
    gaps = frozenset(range(len(pictures))).difference(shown)
    figure, grid = panels(len(pictures), columns, (side, side), gap, spare, gaps)
    for axes, (index, picture) in zip(grid, shown.items(), strict=True):
        first, lowest = index % columns == 0, index + columns not in shown
        _draw(axes, picture)
        label(axes, f"x ({unit})" if lowest else "", f"y ({unit})" if first else "", picture.title)
        if alike and not first:
            axes.set_yticks([])
        if alike and not lowest:
            axes.set_xticks([])
    return figure


def _draw(axes: Axes, picture: Picture) -> None:
    half = picture.half_width
    extent = None if half is None else (-half, half, -half, half)
    colours = colormaps["RdBu_r" if picture.signed else "magma"].with_extremes(bad=_MASKED)
    norm = picture.norm or (CenteredNorm() if picture.signed else stretch(picture.pixels))
    # Colouring the pixels here spares Matplotlib's slower resampling of the data.
    rgba = colours(norm(np.ma.masked_invalid(picture.pixels.astype(float))), bytes=True)
    axes.imshow(rgba, origin="lower", extent=extent, interpolation="nearest")
    if picture.window:
        rows, columns = (
            range(size)[part] for size, part in zip(picture.pixels.shape, picture.window, strict=True)
        )
        axes.set(xlim=(columns.start - 0.5, columns.stop - 0.5), ylim=(rows.start - 0.5, rows.stop - 0.5))
    if picture.contours:
        levels = np.nanmax(picture.pixels) * np.exp(np.arange(-5.0, 0))
        axes.contour(picture.pixels, levels, colors=ORANGE, linewidths=0.6, origin="lower", extent=extent)
    if picture.bar:
        bar = axes.figure.colorbar(ScalarMappable(norm, colours), cax=axes.inset_axes((1.04, 0, 0.05, 1)))
        bar.set_label(picture.bar, fontsize=FONT_SIZE)
        bar.ax.tick_params(labelsize=FONT_SIZE - 1)
