"""Variance maps that do not bias faint light.

A variance taken from a pixel's own value gives low pixels more weight, and so drags a fit down by
about one electron a pixel. Here the light that sets a pixel's shot noise comes from its neighbours.
"""

import numpy as np
from scipy import ndimage

from phi_core.arrays import Array
from phi_core.imaging.sky import estimate_sky, pixel_noise, smooth

_RING = np.array([[1, 2, 1], [2, 0, 2], [1, 2, 1]], dtype=float)
_FOURTH_DIFFERENCE = np.array([1, -4, 6, -4, 1]) / np.sqrt(70)


def build_variance(image: Array, bad: Array, sky_variance: Array | float, per_flux: Array | float) -> Array:
    """The variance of a sky-subtracted image: `sky_variance` + `per_flux` × the expected light.

    `per_flux` is the variance that one unit of light adds: 1 / gain, with the gain in electrons a unit.
    """
    values = np.where(bad, 0, image).astype(float)
    weight = ndimage.convolve((~bad).astype(float), _RING, mode="constant")
    around = ndimage.convolve(values, _RING, mode="constant") / weight.clip(1)
    # Neighbours underestimate a sharp peak. Where the source outshines the sky, one electron is nothing.
    light = np.where(around * per_flux > sky_variance, values, around)
    return np.maximum(sky_variance + per_flux * light, 0.5 * sky_variance)


def noise_ratio(image: Array, mask: Array, variance: Array) -> tuple[float, float]:
    """The scatter of blank sky over the scatter that `variance` predicts, and its standard error."""
    sky = estimate_sky(image, mask)
    normalised = (image - sky.level) / np.sqrt(np.where(mask, 1, variance))
    ratio = pixel_noise(normalised, sky.blank)
    return ratio, ratio / np.sqrt(1.5 * sky.blank.sum())


def estimate_variance(image: Array, mask: Array, gain: float | None = None) -> Array:
    """The variance of an image that comes with none; it may still hold its sky.

    The sky's noise is measured. The sources' shot noise follows from `gain`, in electrons per unit of
    the image, or without one from how the pixel-to-pixel noise grows with brightness.
    """
    bad = mask | ~np.isfinite(image)
    sky = estimate_sky(image, bad)
    signal = np.where(bad, 0, (image - sky.level) / sky.sigma)
    per_flux = 1 / (gain * sky.sigma) if gain else _shot_noise_slope(signal, bad, sky.blank)
    return sky.sigma**2 * build_variance(signal, bad, 1.0, per_flux)


def _shot_noise_slope(signal: Array, bad: Array, blank: Array) -> float:
    """The s in variance = 1 + s × signal, for an image in units of its sky noise; 0 if it cannot be told.

    Seeing leaves no light at the highest spatial frequencies, so what is found there is noise.
    """
    rough = ndimage.convolve1d(ndimage.convolve1d(signal, _FOURTH_DIFFERENCE, 0), _FOURTH_DIFFERENCE, 1)
    clean = ~ndimage.maximum_filter(bad, 5, mode="constant", cval=True)
    level = smooth(signal, ~bad, 1.0)
    lit = clean & (level > 3) & (np.abs(signal - level) < 5 + 0.1 * level)  # not on a sharp peak
    if lit.sum() < 100 or (clean & blank).sum() < 100:
        return 0.0
    power = rough[lit] ** 2 / np.mean(rough[clean & blank] ** 2)
    slopes = np.concatenate([[0], np.geomspace(1e-3, 1, 70)])
    # The Student-t likelihood of each slope: cosmic rays must not count as shot noise.
    variances = (1 + slope * level[lit] for slope in slopes)
    return float(slopes[np.argmin([np.sum(np.log(v) + 21 * np.log1p(power / v / 18)) for v in variances])])
