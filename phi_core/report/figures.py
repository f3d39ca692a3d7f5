"""Figures of one galaxy's fits. Most people want `plot_fit`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from phi_core.imaging.stamp import Stamp
from phi_core.inference.pixels import Pixels
from phi_core.models.psf import as_psf
from phi_core.report.pictures import Picture, Window, plot_images, stretch
from phi_core.report.profiles import draw_profile
from phi_core.report.style import model_title

if TYPE_CHECKING:
    from phi_core.result import FitResult

_RESIDUAL_SIGMAS = 5
_LEAST_HALF_WIDTH = 40  # pixels
_PROFILE_INCHES = 3.7


def plot_fit(result: "FitResult") -> Figure:
    """The image, the best-fitting model, the residual and the light profile."""
    figure = plot_images(_row(result, _window([result])), spare=_PROFILE_INCHES)
    inch, (_, bottom, _, height) = 1 / figure.get_figwidth(), figure.axes[0].get_position().bounds
    left = 1 - (_PROFILE_INCHES - 0.7) * inch
    draw_profile(figure.add_axes((left, bottom, 1 - 0.15 * inch - left, height)), result)
    return figure


def plot_models(results: Sequence["FitResult"]) -> Figure:
    """A row of image, best-fitting model and residual for each fit (Argyle et al. Fig. 11)."""
    window = _window(results)
    return plot_images([picture for result in results for picture in _row(result, window)])


def _window(results: Sequence["FitResult"]) -> Window:
    """The square that holds the galaxy, since most of a large stamp is sky."""
    stamp = results[0].data
    light = np.max([result.model_image() - result.best_fit["sky"] for result in results], axis=0)
    lit = np.argwhere(light >= min(Pixels.of(stamp).unit / 10, light.max()))
    half = max(_LEAST_HALF_WIDTH, round(0.7 * np.ptp(lit, axis=0).max()))
    y, x = (lit.min(axis=0) + lit.max(axis=0)) // 2
    return slice(max(y - half, 0), y + half + 1), slice(max(x - half, 0), x + half + 1)


def _row(result: "FitResult", window: Window) -> list[Picture]:
    sky, model, stamp = result.best_fit["sky"], result.model_image(), result.data
    pixels = Pixels.of(stamp)
    image = np.where(pixels.weight > 0, stamp.image.astype(float), np.nan)
    norm = stretch(image[window], pixels.unit, sky)
    residual = (image - model) * np.sqrt(pixels.weight) / pixels.unit
    limits = Normalize(-_RESIDUAL_SIGMAS, _RESIDUAL_SIGMAS)
    title = f"Residual, reduced χ² = {result.reduced_chi2:.2f}"
    return [
        Picture("Image", image - sky, norm=norm, window=window),
        Picture(f"{model_title(result.model)} model", model - sky, norm=norm, window=window),
        Picture(title, residual, signed=True, norm=limits, window=window, bar="(image − model) / σ"),
    ]


def plot_stamp(stamp: Stamp) -> Figure:
    """What was fitted: every pixel, the pixels that the mask leaves, and the PSF."""
    kept = np.where(stamp.mask, np.nan, stamp.image)
    sky = float(np.nanpercentile(kept, 30)) if np.isfinite(kept).any() else 0.0
    norm = stretch(
        stamp.image if np.isnan(kept).all() else kept, float(np.sqrt(np.nanmedian(stamp.variance))), sky
    )
    psf = as_psf(stamp.psf)
    pictures = [
        Picture("Image", stamp.image - sky, norm=norm),
        Picture(f"Mask: {np.mean(stamp.mask != 0):.0%} of pixels", kept - sky, norm=norm),
        Picture(f"PSF, FWHM {psf.fwhm:.2f} px", psf.image()),
    ]
    return plot_images(pictures)
