"""Find the galaxy and fit it roughly with one Sérsic profile, to tell the search where to look."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from phi_core.arrays import Array
from phi_core.errors import InputError
from phi_core.inference.least_squares import LeastSquares
from phi_core.inference.likelihood import Bins, ExactLikelihood
from phi_core.inference.pixels import Pixels
from phi_core.inference.priors import Marginal, build_prior, check_priors
from phi_core.inference.space import Space
from phi_core.models.components import MODELS, as_batch, row
from phi_core.models.render import Renderer

LEAST_SIGNIFICANCE = 8.0
_SMOOTHING = 1.5  # the matched filter's sigma, in the blocks of each level


@dataclass(frozen=True)
class Peak:
    """A round Gaussian: its centre and sigma in pixels, and its flux in units of the noise."""

    x: float
    y: float
    sigma: float
    flux: float


def centre_prior(pixels: Pixels, near: tuple[float, float] | None, reach: float) -> dict[str, Marginal]:
    """A box `reach` pixels either side of a position, or else the whole image."""
    if near is None:
        return {
            name: Marginal(-0.5, side - 0.5)
            for name, side in zip(("y0", "x0"), pixels.data.shape, strict=True)
        }
    return {
        name: Marginal(middle - reach, middle + reach)
        for name, middle in zip(("x0", "y0"), near, strict=True)
    }


def fit_pilot(pixels: Pixels, renderer: Renderer, centre: dict[str, Marginal]) -> dict[str, float]:
    """Rough Sérsic parameters of the source that stands out most near the middle of the centre's prior."""
    peak, model = _find_peak(pixels, centre), MODELS["sersic"]
    space = Space(model, build_prior(model, check_priors("default"), pixels, centre, 0.0), pixels)
    bins = Bins(pixels, (peak.x, peak.y), core=16)
    start = {
        "x0": peak.x,
        "y0": peak.y,
        "sersic_flux": max(1.2 * peak.flux, 10) * pixels.unit,
        "sky": pixels.pedestal,
    }
    start |= {"sersic_r_e": 1.2 * peak.sigma, "sersic_n": 1.5, "sersic_q": 0.95, "sersic_pa": 0.0}
    exact = ExactLikelihood(pixels, model, renderer, as_batch(start), leak=np.inf)

    def residuals(z: Array) -> Array:
        return np.array([exact.binned(residual, bins) for residual in exact.residuals(space.values(z))])

    flat = pixels.data - np.float32(np.average(pixels.data, weights=pixels.weight))
    blank = float((exact.binned(flat, bins).astype(float) ** 2).sum())
    solver = LeastSquares(
        residuals, space.margins, space.widths * max(1, peak.sigma / 8) ** np.isin(space.names, ("x0", "y0"))
    )
    # A thousandth of what there is to explain, but an unmasked star or cosmic ray is not to be explained.
    signal = min(blank - len(bins.inverse_noise), 10 * peak.flux**2 / (4 * np.pi * peak.sigma**2))
    found = solver.minimise(space.points(as_batch(start)), tolerance=1 + 1e-3 * signal, iterations=12)
    significance = np.sqrt(max(blank - found.costs[0], 0))
    if significance < LEAST_SIGNIFICANCE:
        _refuse_hot_pixel(pixels)
        raise InputError(
            f"no galaxy stands out: the best candidate has a signal-to-noise ratio of {significance:.1f}, "
            f"and a fit needs {LEAST_SIGNIFICANCE:g}"
        )
    return row(space.values(found.points), 0)


def _refuse_hot_pixel(pixels: Pixels) -> None:
    significance = abs(pixels.data) * np.sqrt(pixels.weight)
    y, x = np.unravel_index(significance.argmax(), significance.shape)
    if significance[y, x] > 10 * LEAST_SIGNIFICANCE:
        raise InputError(
            f"the pixel at x = {x}, y = {y} lies {significance[y, x]:.0f} sigma from the sky, "
            "and is like no galaxy or star: mask it"
        )


def _find_peak(pixels: Pixels, centre: dict[str, Marginal]) -> Peak:
    """Matched filters on a pyramid of block sums. Peaks far from the middle count for less."""
    x_prior, y_prior = centre["x0"], centre["y0"]
    signal, weight, block = pixels.data * pixels.weight, pixels.weight, 1
    best_score, best = -np.inf, None
    while best is None or min(signal.shape) >= 12:
        smooth, coverage = (
            ndimage.gaussian_filter(each, _SMOOTHING, mode="constant") for each in (signal, weight)
        )
        significance = smooth / np.sqrt(np.maximum(coverage, 1e-6))
        rows, columns = np.nonzero(significance >= ndimage.maximum_filter(significance, 3))
        x, y = (columns + 0.5) * block - 0.5, (rows + 0.5) * block - 0.5
        distance = np.hypot(x - (x_prior.low + x_prior.high) / 2, y - (y_prior.low + y_prior.high) / 2)
        snr = significance[rows, columns] * np.sqrt(4 * np.pi) * _SMOOTHING
        falloff = 1 + (distance / (0.1 * x_prior.mass + block)) ** 2
        scores = np.sqrt(np.maximum(snr - 5, 0)) / falloff + 1e-4 * np.minimum(snr, 5)
        if scores[top := scores.argmax()] > best_score:
            height = smooth[rows[top], columns[top]] / max(coverage[rows[top], columns[top]], 1e-6)
            sigma, best_score = _SMOOTHING * block, scores[top]
            inside = (
                np.clip(at[top], each.low + 1e-3, each.high - 1e-3)
                for at, each in ((x, x_prior), (y, y_prior))
            )
            best = Peak(next(inside), next(inside), sigma, 4 * np.pi * sigma**2 * float(height))
        signal, weight, block = _halve(signal), _halve(weight), 2 * block
    return best


def _halve(image: Array) -> Array:
    even = np.pad(image, [(0, side % 2) for side in image.shape])
    return even[::2, ::2] + even[1::2, ::2] + even[::2, 1::2] + even[1::2, 1::2]
