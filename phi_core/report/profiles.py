"""Radial profiles, of one galaxy's fits and of the models themselves."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from phi_core.arrays import Array
from phi_core.catalogue.columns import COMPONENTS
from phi_core.inference.derived import with_derived
from phi_core.inference.pixels import Pixels
from phi_core.models.components import Component, Values, get_model
from phi_core.report.charts import Curves, plot_curves
from phi_core.report.style import BLUE, GREEN, GREY, VERMILION, label, model_title, panels

if TYPE_CHECKING:
    from phi_core.result import FitResult

_DRAWS = 12


class Annuli:
    """Ellipses with the shape of a fit's largest component, a pixel wide at the centre and wider outwards."""

    def __init__(self, result: "FitResult") -> None:
        self.best, mask = result.best_fit, Pixels.of(result.data).weight == 0
        self.model = result.definition
        self.shape = max(self.model.components, key=lambda c: c.half_light_radius(self.best))
        self.centre = [self.best[name] for name in self.shape.centre]
        y, x = np.indices(mask.shape)
        radius = self.shape.elliptical_radius(self.best, x - self.centre[0], y - self.centre[1])
        self._used = (mask == 0) & (radius <= max(max(mask.shape) / 2, radius[mask == 0].min()))
        rings = np.floor(10 * np.log1p(radius[self._used] / 10))
        _, self._ring, self._count = np.unique(rings, return_inverse=True, return_counts=True)
        self.radius = self.mean(radius)

    def mean(self, image: Array) -> Array:
        return np.bincount(self._ring, image[self._used]) / self._count

    def rms(self, image: Array) -> Array:
        deviation = image[self._used] - self.mean(image)[self._ring]
        return np.sqrt(np.bincount(self._ring, deviation**2) / self._count)

    def unconvolved(self, component: Component, values: Values) -> Array:
        """A component's mean on each ellipse, without the PSF or the pixel."""
        q, angle = self.shape.ellipse(self.best)
        turn = np.linspace(0, 2 * np.pi, 24, endpoint=False)
        points = (
            np.outer(self.radius, np.cos(turn) + 1j * q * np.sin(turn)) * 1j * np.exp(1j * np.radians(angle))
        )
        return component.profile(values, self.centre[0] + points.real, self.centre[1] + points.imag).mean(
            axis=1
        )


def plot_profile(results: Sequence["FitResult"]) -> Figure:
    """The ellipse-averaged profile with posterior draws, components and residuals (Argyle et al. Fig. 10)."""
    figure, grid = panels(len(results), size=(3.4, 3.6))
    for axes, result in zip(grid, results, strict=True):
        draw_profile(axes, result)
    return figure


def _split(upper: Axes) -> Axes:
    """Give up the bottom quarter of some axes, to new ones."""
    left, bottom, width, height = upper.get_position().bounds
    upper.set_position((left, bottom + 0.27 * height, width, 0.73 * height))
    upper.tick_params(labelbottom=False, labelsize=8)
    lower = upper.figure.add_axes((left, bottom, width, 0.25 * height), sharex=upper)
    lower.tick_params(labelsize=8)
    return lower


def draw_profile(upper: Axes, result: "FitResult") -> None:
    """One fit's profile on some axes, with its residuals below."""
    lower = _split(upper)
    stamp, annuli, sky = result.data, Annuli(result), result.best_fit["sky"]
    data, rms = annuli.mean(stamp.image) - sky, annuli.rms(stamp.image)
    model = annuli.mean(result.model_image()) - sky
    faintest = Pixels.of(stamp).unit / 30
    zero, brightness = 0.0, "−2.5 log₁₀ intensity"
    if stamp.zeropoint is not None and stamp.pixel_scale:
        zero, brightness = stamp.zeropoint + 5 * np.log10(stamp.pixel_scale), "μ (mag/arcsec²)"
    radius = annuli.radius * (stamp.pixel_scale or 1.0)

    def mu(intensity: Array) -> Array:
        return zero - 2.5 * np.log10(np.maximum(intensity, faintest / 10))

    upper.fill_between(radius, mu(data - rms), mu(data + rms), color=GREY, alpha=0.25, lw=0, label="RMS")
    for name, colour, curves in _posterior_curves(result, annuli):
        width = 2.5 if colour == GREEN else 0.8  # so that the whole model shows behind its components
        upper.plot(radius, mu(curves).T, color=colour, alpha=0.45, lw=width)[0].set_label(name)
    upper.plot(radius, mu(data), "k.", markersize=3, label="Image")
    upper.set_ylim(*mu(np.array([faintest, 4 * max(data.max(), faintest)])))
    label(upper, y=brightness, title=model_title(result.model))
    upper.legend(fontsize=7, loc="upper right")
    lower.axhline(0, color=GREEN, lw=0.8)
    lower.plot(radius, np.where(data > faintest, mu(data) - mu(model), np.nan), "k.", markersize=3)
    lower.set(
        ylim=(0.45, -0.45),
        yticks=(-0.3, 0, 0.3),
        xlim=(0, min(1.3 * radius[model >= min(faintest, model.max())].max(), radius.max()) or None),
    )
    label(lower, f"Semi-major axis ({'arcsec' if stamp.pixel_scale else 'px'})", "Δμ (mag)")


def _posterior_curves(result: "FitResult", annuli: Annuli) -> list[tuple[str, str, Array]]:
    """Label, colour and profiles of shape (draw, annulus), for the whole model and each component."""
    draws = result.draws(_DRAWS)
    whole = [annuli.mean(result.model_image(draw)) - result.best_fit["sky"] for draw in draws]
    curves = [("Draws, with the PSF", GREEN, np.array(whole))]
    for part in annuli.model.components:
        profiles = np.array([annuli.unconvolved(part, draw) for draw in draws])
        if profiles.any():
            curves.append(
                (
                    f"{COMPONENTS.get(part.name, part.name)}, no PSF",
                    BLUE if part.name == "disc" else VERMILION,
                    profiles,
                )
            )
    return curves


def plot_profile_family() -> Figure:
    """How each parameter changes the profile of an n = 4 bulge and a disc (Argyle et al. Fig. 2)."""
    model, radius = get_model("bulge_disc"), np.linspace(0.2, 60, 200)
    typical = {"bulge_flux": 3e4, "bulge_r_e": 4, "bulge_n": 4, "disc_flux": 7e4, "disc_h": 10}
    curves: Curves = {}
    for name, value in typical.items():
        varied = (typical | {"bulge_q": 1, "disc_q": 1, name: value * factor} for factor in (0.5, 1, 2))
        curves[name] = {
            f"{values[name]:g}": (
                radius,
                np.sum([part.intensity(values, radius) for part in model.components], 0),
            )
            for values in varied
        }
    return plot_curves(curves, "Radius (px)", "Intensity (counts/px)", log=True)


def plot_bulge_extent() -> Figure:
    """R_BD against B/T, by index and Rₑ/h, for round components and h = 10 px (Argyle et al. Fig. 15)."""
    model, share = get_model("bulge_disc"), np.linspace(0.02, 0.75, 100)

    def extent(ratio: float, index: float) -> Array:
        given: Values = {
            "bulge_flux": share,
            "disc_flux": 1 - share,
            "bulge_r_e": 10 * ratio,
            "bulge_n": index,
            "disc_h": 10,
        }
        values = {name: given.get(name, 1.0) + 0 * share for name in model.parameters}
        return with_derived(model, values, None)["r_bd"]

    curves = {
        f"Rₑ / h = {ratio}": {f"n = {index}": (share, extent(ratio, index)) for index in (1, 2, 4, 6)}
        for ratio in (0.1, 0.2, 0.4)
    }
    return plot_curves(curves, "bulge_to_total", "r_bd")
