"""Images of models, convolved with a PSF and integrated over pixels."""

from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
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
_GROWTH = 1.35
_LADDER = _GROWTH ** np.arange(16)[:, None]
_DEPTHS = np.array([0.4, 0.6, 0.8, 1.0])[:, None, None]
_LEAK_PER_PEAK = 1e-4


class Renderer:
    """Draws any number of models with one PSF on images of one (ny, nx) shape."""

    def __init__(self, psf: Any, shape: Sequence[int]) -> None:
        if len(shape) != 2 or not all(1 <= side <= MAX_SIDE for side in shape):
            raise InputError(f"an image must be 2-D with sides of 1 to {MAX_SIDE} pixels, not {tuple(shape)}")
        self.psf = as_psf(psf)
        self.shape = (int(shape[0]), int(shape[1]))
        self._psf_radius = self.psf.radius
        self._grid = lru_cache(maxsize=4)(partial(FourierGrid, self.psf, *self.shape))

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
        period = self.faithful_period(model, values)
        return next(self.images(model, as_batch(values), unit, period)).astype(float) * unit

    def faithful_period(self, model: Model, values: Values) -> tuple[int, int]:
        """The FFT size at which what wraps around is negligible beside one model's peak."""
        leak = _LEAK_PER_PEAK * max(self._peak(part, values) for part in model.components)
        return self.period(model, as_batch(values), leak)

    def images(self, model: Model, batch: Values, unit: float, period: tuple[int, int]) -> Iterator[Array]:
        """The float32 images, without sky and in multiples of `unit`, of a batch of unchecked parameters."""
        grid = self._grid(*period)
        for i in range(len(batch["sky"])):
            values = {name: column[i : i + 1] for name, column in batch.items()}
            images = []
            for (x_name, y_name), components in model.by_centre.items():
                amplitude = np.zeros((1, grid.kx.size), np.float32)
                for component in components:
                    component.add_transform(amplitude, grid.kx, grid.ky, values, unit)
                images.append(grid.image(amplitude[0], values[x_name][0], values[y_name][0]))
            yield sum(images[1:], start=images[0])

    def period(self, model: Model, batch: Values, leak: float) -> tuple[int, int]:
        """The FFT size at which no periodic copy of any of a batch adds more than about `leak` to a pixel."""
        shape = np.array(self.shape)[:, None]
        sides = shape
        for component in model.components:
            centre = np.array([batch[name] for name in reversed(component.centre)])
            farthest = np.maximum(centre, shape - 1 - centre)
            if farthest.max() > MAX_SIDE:
                raise InputError(f"the centre of {component.name} lies too far outside the image")
            gap = np.maximum(0.96 * farthest, max(1.5 * self._psf_radius, 16))
            wings = _wing_gap(component, batch, gap.min(axis=0), farthest.max(axis=0), leak)
            sides = np.maximum(sides, farthest + np.maximum(gap, wings))
        ny, nx = map(_fast_length, sides.max(axis=1))
        return ny, nx

    def _peak(self, component: Component, values: Values) -> float:
        """A lower limit to the convolved peak: the best mean surface brightness in two blurred isophotes."""
        fwhm, (q, _) = self.psf.fwhm, component.ellipse(values)
        r = np.array([fwhm, component.half_light_radius(values)])
        mean = component.enclosed(values, r) / (np.pi * np.hypot(r, fwhm) * np.hypot(q * r, fwhm))
        return float(abs(component.get(values, "flux")) * mean.max())


def _fast_length(least: float) -> int:
    """An even length. Long transforms that are mostly powers of two repay some extra padding."""
    step = 2 if least < 2048 else 64
    return int(step * next_fast_len(int(least + step - 1) // step, real=True))


def _wing_gap(component: Component, values: Values, least: Array, farthest: Array, leak: float) -> Array:
    """How far a periodic copy must be from the image for the high frequencies in its wings to have faded.

    The window passes (k/k0)^4 of structure at wavenumber k, which removes round wings but not a thin disc's.
    """
    gaps = least * _LADDER
    k0, r = SPLIT / (gaps + farthest), gaps * _DEPTHS
    here, beyond = np.maximum(abs(component.intensity(values, np.array([r, 1.01 * r]))), 1e-300)
    slope = np.maximum(100 * np.log(here / beyond), 1.0)
    width = r * np.minimum(component.ellipse(values)[0] / np.sqrt(slope), 1 / slope)
    passed = np.minimum(1, 1.5 / (k0 * width) ** 4)
    arriving = (here * passed * np.exp(-((k0 * (gaps - r)) ** 2) / 4)).max(axis=0)  # the window spreads light
    affordable = _GROWTH * gaps + farthest < np.maximum(_MAX_WING_PERIOD, 3 * farthest)
    return _GROWTH * (gaps * ((arriving > leak) & affordable)).max(axis=0)


def _checked(model: Model, parameters: Values) -> dict[str, float]:
    """The model's own parameters. Others, such as a posterior's derived ones, are ignored."""
    given = {"sky": 0.0} | dict(parameters)
    if missing := [name for name in model.parameters if name not in given]:
        raise InputError(f"the model {model.name} also needs {', '.join(missing)}")
    values = {name: float(given[name]) for name in model.parameters}
    for name, suffix in model.suffixes.items():
        check_range(name, suffix, values[name])
    return values


def drawable_range(suffix: str) -> tuple[float, float]:
    """The values that the renderer accepts for one kind of parameter."""
    sizes = dict.fromkeys(("r_e", "h", "r_s"), (1e-4, 1e5))
    return ({"n": INDEX_RANGE, "q": (1e-3, 1.0)} | sizes).get(suffix, (-np.inf, np.inf))


def check_range(name: str, suffix: str, value: float) -> None:
    low, high = drawable_range(suffix)
    if not np.isfinite(value):
        raise InputError(f"{name} must be finite, not {value}")
    if not low <= value <= high:
        raise InputError(f"{name} must lie between {low:g} and {high:g}, not {value:g}")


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
