"""Figures of shapelets: the basis, one galaxy's reconstruction, principal components and classes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.colors import CenteredNorm
from matplotlib.figure import Figure

from phi_core.arrays import Array
from phi_core.report.charts import Curves, plot_curves
from phi_core.report.pictures import Picture, plot_images, stretch
from phi_core.shapelets import basis
from phi_core.shapelets.result import Shapelets

_REACH = 5.5  # in units of γ; the states of order 12 end near 5
_GRID = np.linspace(-_REACH, _REACH, 81)


def plot_basis(order: int = 3, polar: bool = False) -> Figure:
    """The first basis functions; of polar ones, the real part (Kelly & McKay Figs. 1 and 2)."""
    states = np.transpose(basis.polar_indices(order) if polar else basis.indices(order))
    draw = basis.reconstruct_polar if polar else basis.reconstruct
    pictures = [
        Picture(f"|{first}, {second}⟩", draw(unit, _GRID, _GRID).real, signed=True, half_width=_REACH)
        for (first, second), unit in zip(states, np.eye(len(states)), strict=True)
    ]
    return plot_images(pictures, 5, "γ", 1.4)


def plot_components(components: Array) -> Figure:
    """Images of the principal components, red where positive (Kelly & McKay Fig. 8)."""
    pictures = [
        Picture(f"p{number}", basis.reconstruct(component, _GRID, _GRID), signed=True, half_width=_REACH)
        for number, component in enumerate(components, 1)
    ]
    return plot_images(pictures, 3, "γ", 1.3)


def plot_spectrum(variance_share: Array) -> Figure:
    """Each component's share of the sum of squares, and what the components up to it leave."""
    shares = variance_share[variance_share > 1e-10][:30]
    number = np.arange(1, len(shares) + 1)
    left = np.where(np.cumsum(shares) < 1 - 1e-10, 1 - np.cumsum(shares), np.nan)
    curves = {"": {"This component": (number, shares), "All later ones": (number, left)}}
    return plot_curves(curves, "Component", "Share of the sum of squares", log=True)


def plot_component_profiles(components: Array, amplitudes: Array) -> Figure:
    """Major-axis profiles of p1, plus and minus each later component (Kelly & McKay Fig. 10)."""
    cuts = np.array([basis.reconstruct(component, _GRID, np.zeros(1))[0] for component in components])
    curves: Curves = {}
    for index in range(1, len(components)):
        change = amplitudes[index] * cuts[index]
        variants = {"p1": cuts[0], "plus": cuts[0] + change, "minus": cuts[0] - change}
        visible = {name: np.where(cut > cuts[0].max() / 1000, cut, np.nan) for name, cut in variants.items()}
        curves[f"p1 ± {amplitudes[index]:.2g} p{index + 1}"] = {
            name: (_GRID, cut) for name, cut in visible.items()
        }
    return plot_curves(curves, "x (γ)", "Intensity", log=True)


def plot_mean_images(coefficients: Mapping[str, Array], scales: Sequence[float], unit: str) -> Figure:
    """Images of titled coefficients, contoured at 1/e, 1/e², ... of the peak (Kelly & McKay Fig. 14)."""
    widest = float(np.median(scales))
    pictures = [
        Picture(
            title,
            basis.reconstruct(mean, widest * _GRID, widest * _GRID, scale),
            half_width=widest * _REACH,
            contours=True,
        )
        for (title, mean), scale in zip(coefficients.items(), scales, strict=True)
    ]
    return plot_images(pictures, 4, unit, 1.6)


def plot_examples(examples: Sequence[tuple[str, Shapelets]]) -> Figure:
    """Titled galaxies before (upper rows) and after smoothing (Kelly & McKay Figs. 4 and 16)."""
    columns = min(6, len(examples))
    pictures: list[Picture | None] = []
    for start in range(0, len(examples), columns):
        row = examples[start : start + columns]
        blank = [None] * (columns - len(row))
        pictures += [*(_around(title, each.light, each) for title, each in row), *blank]
        pictures += [*(_around("smoothed", each.smoothed(), each) for _, each in row), *blank]
    return plot_images(pictures, columns, "γ", 1.4)


def plot_reconstruction(shapelets: Shapelets) -> Figure:
    """A galaxy at the common resolution, its shapelet series and the difference (Kelly & McKay Fig. 5)."""
    image, model = shapelets.smoothed(), shapelets.reconstruct()
    norm, percent = stretch(image), 100 * (image - model) / image.max()
    pictures = [
        _around("At the common resolution", image, shapelets, norm=norm),
        _around("Shapelets", model, shapelets, norm=norm),
        _around("Residual", percent, shapelets, signed=True, norm=CenteredNorm(), bar="% of the peak"),
    ]
    return plot_images(pictures, unit="γ")


def plot_cross_sections(shapelets: Shapelets) -> Figure:
    """Cuts through the centre of the same image and series (Kelly & McKay Fig. 5)."""
    images = {"Image": shapelets.smoothed(), "Shapelets": shapelets.reconstruct()}
    near = {name: _around("", image, shapelets).pixels for name, image in images.items()}
    middle, peak = len(near["Image"]) // 2, np.nanmax(near["Image"])
    offsets = np.arange(-middle, middle + 1)
    curves = {
        "Along x": {name: (offsets, image[middle] / peak) for name, image in near.items()},
        "Along y": {name: (offsets, image[:, middle] / peak) for name, image in near.items()},
    }
    return plot_curves(curves, "Offset (px)", "Intensity / peak")


def _around(title: str, image: Array, shapelets: Shapelets, **style: Any) -> Picture:
    """The square that the shapelets reach, with axes in units of γ."""
    gamma = shapelets.scale / shapelets.resolution.pixel_size
    half = int(np.ceil(_REACH * gamma))
    x, y = np.clip(np.round(shapelets.centre).astype(int), 0, np.array(image.shape[::-1]) - 1)
    square = np.pad(image, half, constant_values=np.nan)[y : y + 2 * half + 1, x : x + 2 * half + 1]
    return Picture(title, square, half_width=(half + 0.5) / gamma, **style)
