"""The exact Gaussian likelihood (Argyle et al. eqs. 6-8), which renders an image for every point."""

from collections.abc import Callable, Iterator

import numpy as np

from phi_core.arrays import Array
from phi_core.compiled import kernel
from phi_core.inference.pixels import Pixels
from phi_core.models.components import Model, Values
from phi_core.models.render import Renderer

LogLikelihood = Callable[[Array], float]
"""A user's ln L, as a function of the model image with its sky, in the image's units."""

BatchedLikelihood = Callable[[Values], Array]
"""From a batch of parameters to their ln L."""


class Bins:
    """Square bins that double in size with each doubling of the distance from a galaxy.

    Models are smooth far from their centres, so the weighted means in these bins hold nearly all that the
    pixels say about a change of model, and their number grows only with the logarithm of the image's size.
    """

    def __init__(self, pixels: Pixels, centre: tuple[float, float], core: float) -> None:
        """Pixels within `core` of the centre stay single."""
        y, x = (
            np.arange(side) - round(middle)
            for side, middle in zip(pixels.data.shape, centre[::-1], strict=True)
        )
        level_y, level_x = (np.frexp(abs(offset + 0.5) / core)[1].clip(0) for offset in (y, x))
        level = np.maximum(level_y[:, None], level_x)
        half = int(min(core, max(pixels.data.shape) + abs(x).min() + abs(y).min())) + 1
        cell = (level * 2 * half + (y[:, None] >> level) + half) * 2 * half + (x >> level) + half
        used = np.bincount(cell.ravel(), pixels.weight.ravel()) > 0
        self.index = (np.cumsum(used) - 1).clip(0)[cell].astype(np.uint32)
        self.inverse_noise = np.bincount(self.index.ravel(), pixels.weight.ravel()).astype(np.float32) ** -0.5


class ExactLikelihood:
    """The likelihood near the parameters `near`, where wings that wrap around stay under `leak` sigma.

    All of its images come from one FFT size, since a change of size would put a small step into ln L.
    """

    def __init__(
        self, pixels: Pixels, model: Model, renderer: Renderer, near: Values, leak: float = 0.003
    ) -> None:
        self.pixels, self.model, self.renderer = pixels, model, renderer
        self._period = renderer.period(model, near, leak * pixels.unit)

    def _images(self, values: Values) -> Iterator[tuple[Array, float]]:
        """Each model of a batch and its sky, on the scale of `pixels.data`."""
        images = self.renderer.images(self.model, values, self.pixels.unit, self._period)
        return zip(images, (values["sky"] - self.pixels.pedestal) / self.pixels.unit, strict=True)

    def residuals(self, values: Values) -> Iterator[Array]:
        """Data minus model for each of a batch, in units of the median noise."""
        return (_take_from(self.pixels.data, image, sky) for image, sky in self._images(values))

    def product(self, first: Array, second: Array) -> float:
        """The weighted inner product of two images, in double precision."""
        return float(weighted_product(first, second, self.pixels.weight))

    def chi2(self, values: Values) -> Array:
        return np.array([self.product(residual, residual) for residual in self.residuals(values)])

    def log_likelihood(self, values: Values) -> Array:
        return self.pixels.log_norm - self.chi2(values) / 2

    def binned(self, residual: Array, bins: Bins) -> Array:
        """A residual image's bins, each in units of its own noise."""
        sums = np.zeros(len(bins.inverse_noise), np.float32)
        _add_to_bins(sums, residual, self.pixels.weight, bins.index)
        return sums * bins.inverse_noise

    def users(self, values: Values, log_likelihood: LogLikelihood) -> Array:
        """A user's function of each model image of a batch."""
        unit, pedestal = self.pixels.unit, self.pixels.pedestal
        images = ((image.astype(float) + sky) * unit + pedestal for image, sky in self._images(values))
        found = np.array([log_likelihood(image) for image in images], dtype=float)
        return np.where(np.isnan(found), -np.inf, found)


@kernel("f4[:, ::1](f4[:, ::1], f4[:, ::1], f4)")
def _take_from(data: Array, image: Array, sky: float) -> Array:
    """Turn a model image into its residual, in place."""
    for i in range(data.shape[0]):
        for j in range(data.shape[1]):
            image[i, j] = data[i, j] - image[i, j] - sky
    return image


@kernel("f8(f4[:, ::1], f4[:, ::1], f4[:, ::1])")
def weighted_product(first: Array, second: Array, weight: Array) -> float:
    total = 0.0
    for i in range(weight.shape[0]):
        for j in range(weight.shape[1]):
            total += np.float64(first[i, j] * weight[i, j]) * second[i, j]
    return total


@kernel("void(f4[::1], f4[:, ::1], f4[:, ::1], u4[:, ::1])")
def _add_to_bins(sums: Array, residual: Array, weight: Array, index: Array) -> None:
    # Neighbours share a bin and would wait for one another, so four distant rows take turns.
    height, width = weight.shape
    quarter = height // 4
    for i in range(quarter):
        for j in range(width):
            for row in (i, i + quarter, i + 2 * quarter, i + 3 * quarter):
                sums[index[row, j]] += residual[row, j] * weight[row, j]
    for i in range(4 * quarter, height):
        for j in range(width):
            sums[index[i, j]] += residual[i, j] * weight[i, j]
