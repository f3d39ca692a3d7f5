"""Images of models, convolved with a PSF and integrated over pixels."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from scipy.fft import next_fast_len

from phi_core.arrays import Array
from phi_core.errors import InputError
from phi_core.models.components import Component, Model, ModelLike, Values, as_batch, get_model
from phi_core.models.fourier_grid import SPLIT, FourierGrid
from phi_core.models.psf import ImagePsf, Psf, as_psf
from phi_core.models.sersic import INDEX_RANGE

MAX_SIDE = 4096
_MAX_WING_PERIOD = 2048
_GROWTH = 1.2 ** np.arange(26)
_DEPTHS = np.array([[0.4], [0.6], [0.8], [1.0]])
_LEAK_PER_PEAK = 1e-4

Period = tuple[int, int]


class Renderer:
    """Draws any number of models with one PSF on images of one (ny, nx) shape."""

    def __init__(self, psf: Any, shape: Sequence[int]) -> None:
        if len(shape) != 2 or not all(1 <= side <= MAX_SIDE for side in shape):
            raise InputError(f"an image must be 2-D with sides of 1 to {MAX_SIDE} pixels, not {tuple(shape)}")
        self.psf = as_psf(psf)
        self.shape = (int(shape[0]), int(shape[1]))
        self._psf_radius = self.psf.radius
        self._grids: dict[Period, FourierGrid] = {}

    def image(self, model: ModelLike, parameters: Values) -> Array:
        """The whole model, with its sky if `parameters` has one."""
        model = get_model(model)
        values = _checked(model, parameters)
        return self._draw_scaled(model, values) + values["sky"]

    def components(self, model: ModelLike, parameters: Values) -> dict[str, Array]:
        """Each component's image, without the sky."""
        model = get_model(model)
        values = _checked(model, parameters)
        return {part.name: self._draw_scaled(Model(part.name, (part,)), values) for part in model.components}

    def _draw_scaled(self, model: Model, values: Values) -> Array:
        unit = max(abs(part.get(values, "flux")) for part in model.components) or 1.0
        leak = _LEAK_PER_PEAK * max(self._peak(part, values) for part in model.components)
        return self.draw(model, as_batch(values), self.period(model, values, leak), unit).astype(float) * unit

    def draw(self, model: Model, batch: Values, period: Period, unit: float) -> Array:
        """The float32 image, without sky and in multiples of `unit`, of an unchecked batch of one."""
        if period not in self._grids:
            if len(self._grids) > 3:
                self._grids.clear()
            self._grids[period] = FourierGrid(self.psf, self.shape, period)
        grid = self._grids[period]
        images = []
        for (x_name, y_name), components in model.by_centre.items():
            amplitude = np.zeros((1, grid.kx.size), np.float32)
            for component in components:
                component.add_transform(amplitude, grid.kx, grid.ky, batch, unit)
            images.append(grid.image(amplitude[0], batch[x_name][0], batch[y_name][0]))
        return sum(images[1:], start=images[0])

    def period(self, model: Model, values: Values, leak: float) -> Period:
        """The FFT size at which no periodic copy adds more than about `leak` to a pixel."""
        sides = np.array(self.shape)
        for component in model.components:
            centre = np.array([values[name] for name in reversed(component.centre)])
            farthest = np.maximum(centre, np.array(self.shape) - 1 - centre)
            if farthest.max() > MAX_SIDE:
                raise InputError(f"the centre of {component.name} lies too far outside the image")
            gap = np.maximum(0.96 * farthest, max(1.5 * self._psf_radius, 16))
            wings = _wing_gap(component, values, gap.min(), farthest.max(), leak)
            sides = np.maximum(sides, farthest + np.maximum(gap, wings))
        ny, nx = (2 * next_fast_len(int(np.ceil(side / 2)), real=True) for side in sides)
        return ny, nx

    def _peak(self, component: Component, values: Values) -> float:
        """A lower limit to the convolved peak: the best mean surface brightness in two blurred isophotes."""
        fwhm, (q, _) = self.psf.fwhm, component.ellipse(values)
        r = np.array([fwhm, component.half_light_radius(values)])
        mean = component.enclosed(values, r) / (np.pi * np.hypot(r, fwhm) * np.hypot(q * r, fwhm))
        return float(abs(component.get(values, "flux")) * mean.max())


def _wing_gap(component: Component, values: Values, least: float, farthest: float, leak: float) -> float:
    """How far a periodic copy must be from the image for the high frequencies in its wings to have faded.

    The window passes (k/k0)^4 of structure with wavenumber k. That removes round wings, but not a thin disc's.
    """
    gaps = least * _GROWTH
    k0, r = SPLIT / (gaps + farthest), gaps * _DEPTHS
    here, beyond = np.maximum(abs(component.intensity(values, np.array([r, 1.01 * r]))), 1e-300)
    slope = np.maximum(100 * np.log(here / beyond), 1.0)
    width = r * np.minimum(component.ellipse(values)[0] / np.sqrt(slope), 1 / slope)
    passed = np.minimum(1, 1.5 / (k0 * width) ** 4)
    arriving = (here * passed * np.exp(-((k0 * (gaps - r)) ** 2) / 4)).max(axis=0)  # the window spreads light
    too_close = (arriving > leak) & (1.2 * gaps + farthest < max(_MAX_WING_PERIOD, 3 * farthest))
    return float(1.2 * gaps[too_close].max()) if too_close.any() else 0.0


def _checked(model: Model, parameters: Values) -> dict[str, float]:
    """The model's own parameters. Others, such as a posterior's derived ones, are ignored."""
    given = {"sky": 0.0} | dict(parameters)
    if missing := [name for name in model.parameters if name not in given]:
        raise InputError(f"the model {model.name} also needs {', '.join(missing)}")
    values = {name: float(given[name]) for name in model.parameters}
    for name, suffix in model.suffixes.items():
        check_range(name, suffix, values[name])
    return values


def check_range(name: str, suffix: str, value: float) -> None:
    """Refuse a value that the renderer cannot draw."""
    limits = {"n": INDEX_RANGE, "q": (1e-3, 1.0), "r_e": (1e-4, 1e5), "h": (1e-4, 1e5)}
    low, high = limits.get(suffix, (-1e300, 1e300))
    if not low <= value <= high:
        allowed = f"lie between {low:g} and {high:g}" if suffix in limits else "be finite"
        raise InputError(f"{name} must {allowed}, not {value:g}")


def render(model: ModelLike, parameters: Values, *, psf: Any, shape: Sequence[int]) -> Array:
    """Draw a model.

    Args:
        model: a name such as "sersic" or "bulge_disc", or a list of components.
        parameters: positions and major-axis radii in zero-based pixels, total fluxes, and angles in
            degrees anticlockwise from +y. `sky` is optional.
        psf: an image that includes the pixel, as a star's does, or a `Psf`.
        shape: (ny, nx).
    """
    if isinstance(psf, Psf):
        return _renderer(psf, tuple(shape)).image(model, parameters)
    pixels = np.asarray(psf, dtype=float)
    return _renderer(_image_psf(pixels.tobytes(), pixels.shape), tuple(shape)).image(model, parameters)


# People call `render` in loops, and a PSF's transform costs more than an image.
_renderer = lru_cache(maxsize=2)(Renderer)


@lru_cache(maxsize=2)
def _image_psf(pixels: bytes, shape: tuple[int, ...]) -> ImagePsf:
    return ImagePsf(np.frombuffer(pixels).reshape(shape))
