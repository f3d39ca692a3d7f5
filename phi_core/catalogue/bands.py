"""Fluxes in another band, with the fitted band's structure held fixed draw by draw."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations_with_replacement
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from phi_core.arrays import Array
from phi_core.catalogue.row import JACOBIAN, local_sky
from phi_core.errors import InputError
from phi_core.imaging.stamp import Stamp
from phi_core.inference.likelihood import weighted_product
from phi_core.inference.pixels import Pixels
from phi_core.inference.priors import RADII
from phi_core.models.components import Model, Values, as_batch, row
from phi_core.models.psf import WidenedPsf
from phi_core.models.render import Renderer

if TYPE_CHECKING:
    from phi_core.result import FitResult

_DRAWS = 40
_NOISE_DRAWS = 64  # for each structure; they need no rendering
_BLOCK = 8  # pixels

Quantity = Callable[[Array], Array]  # of component fluxes, which lie along the last axis


def band_row(result: "FitResult", band: str, stamp: Stamp, seed: int = 0) -> dict[str, float]:
    """Each component's flux, magnitude and colour in `band`, named as in the catalogue.

    The model is linear in the fluxes and the sky, so for each posterior draw they are solved exactly, on the
    band's own pixels and with its own PSF. A colour compares each solution with the same draw's flux, so the
    error that a wrong structure causes in both bands cancels in it.
    """
    model, summary, draws = result.definition, result.summary(), pd.DataFrame(result.draws(_DRAWS))
    batch = {name: draws[name].to_numpy() for name in model.parameters}
    fluxes = _Fluxes(_Solver(model, result.data, stamp, result.best_fit), batch, np.random.default_rng(seed))
    fitted = np.column_stack([part.get(batch, "flux") for part in model.components])[:, None]
    # How far the fitted band's error to quote exceeds its formal one.
    widening = (2 * summary["err"] / (summary["hi"] - summary["lo"])).fillna(1.0).clip(lower=1.0)
    columns: dict[str, float] = {}
    for name, quantity in _quantities(model).items():
        factor = widening.get(name, 1.0)
        columns |= _named(f"{name}_{band}", values := fluxes.interval(quantity, factor))
        if name.endswith("_flux") and stamp.zeropoint is not None and result.data.zeropoint is not None:
            part, offset = name.removesuffix("_flux"), stamp.zeropoint - result.data.zeropoint
            ratio = fluxes.interval(quantity, factor, unit=quantity(fitted))
            columns |= _named(f"{part}_mag_{band}", _as_magnitudes(values, stamp.zeropoint))
            columns |= _named(f"{part}_colour_{band}", _as_magnitudes(ratio, offset))
    return columns


def _quantities(model: Model) -> dict[str, Quantity]:
    names = [part.name for part in model.components]
    quantities: dict[str, Quantity] = {
        f"{name}_flux": partial(np.take, indices=index, axis=-1) for index, name in enumerate(names)
    }
    if len(names) > 1:
        quantities["total_flux"] = partial(np.sum, axis=-1)
    if model.bulge_and_disc:
        quantities["bulge_to_total"] = lambda fluxes: fluxes[..., names.index("bulge")] / fluxes.sum(axis=-1)
    return quantities


def _named(name: str, values: Array) -> dict[str, float]:
    return {
        name + suffix: float(value) for suffix, value in zip(("", "_lo", "_hi", "_err"), values, strict=True)
    }


def _as_magnitudes(values: Array, zeropoint: float) -> Array:
    """From a flux's median, lo, hi and err. One that is not positive has no magnitude."""
    median, low, high, error = np.where(values > 0, values, np.nan)
    return np.append(zeropoint - 2.5 * np.log10([median, high, low]), 2.5 / np.log(10) * error / median)


class _Fluxes:
    """The component fluxes that go with each draw. Arrays have shape (draw, sample, component)."""

    def __init__(self, solver: "_Solver", draws: Values, rng: np.random.Generator) -> None:
        best, covariances = solver.solve(draws)
        self._best = best[:, None]
        normal = rng.standard_normal((len(best), _NOISE_DRAWS, best.shape[1]))
        self._noisy = self._best + normal @ np.linalg.cholesky(covariances).mT
        self._jackknife, self._wider_psf = solver.deviations()

    def interval(self, quantity: Quantity, widening: float, unit: Array | float = 1.0) -> Array:
        """The median, 16th and 84th percentiles and error to quote of a quantity, in each draw's `unit`."""
        best, noisy = quantity(self._best) / unit, quantity(self._noisy) / unit
        typical = np.median(self._best, axis=0)

        def change(deviations: Array) -> float:
            return float(np.linalg.norm(quantity(typical + deviations) - quantity(typical)) / np.median(unit))

        noise = max(np.median(noisy.std(axis=1)), change(self._jackknife))
        error = np.linalg.norm([widening * best.std(), noise, change(self._wider_psf)])
        low, median, high = np.percentile(noisy, [16, 50, 84])
        return np.array([median, low, high, max(error, (high - low) / 2)])


class _Solver:
    """Weighted least squares for the sky and each component's flux, on another band's stamp."""

    def __init__(self, model: Model, fitted: Stamp, stamp: Stamp, best_fit: Values) -> None:
        self._model, self._psf_error = model, stamp.psf_error
        self._pixels, self._renderer = Pixels.of(stamp), Renderer(stamp.psf, stamp.image.shape)
        self._origin = np.array([[best_fit["x0"]], [best_fit["y0"]]])
        self._destination, self._matrix = _registration(fitted, stamp, self._origin[:, 0])
        self._best_fit = as_batch(best_fit)
        self._period = self._renderer.faithful_period(model, row(self._moved(self._best_fit), 0))

    def solve(self, draws: Values) -> tuple[Array, Array]:
        """For each of a batch: the fluxes, and their covariance with the sky marginalised."""
        solved = [self._least_squares(images) for images in self._images(draws, self._renderer)]
        solutions, hessians = map(np.array, zip(*solved, strict=True))
        unit = self._pixels.unit
        return unit * solutions[:, :-1], unit**2 * np.linalg.inv(hessians)[:, :-1, :-1]

    def deviations(self) -> tuple[Array, Array]:
        """How the best fit's fluxes move when each block is left out, and when the PSF is one error wider."""
        (images,), pixels = self._images(self._best_fit, self._renderer), self._pixels
        solution, hessian = self._least_squares(images)
        weighted = images * pixels.weight.astype(float)
        gradients = _block_sums(weighted * (pixels.data - np.tensordot(solution, images, 1))).T
        shares = _block_sums(weighted[:, None] * images).transpose(2, 0, 1)
        jackknife = np.linalg.solve(hessian - (1 - 1e-6) * shares, gradients[..., None])[..., 0]
        psf = WidenedPsf(self._renderer.psf, 1 + self._psf_error)
        (blurred,) = self._images(self._best_fit, Renderer(psf, pixels.data.shape))
        wider = self._least_squares(blurred)[0] - solution
        return pixels.unit * jackknife[:, :-1], pixels.unit * wider[None, :-1]

    def _images(self, draws: Values, renderer: Renderer) -> Iterator[Array]:
        """For each of a batch, every component with unit flux and then a unit sky, shape (k, ny, nx)."""
        moved, parts = self._moved(draws), self._model.components
        moved |= {f"{part.name}_flux": np.ones_like(moved["sky"]) for part in parts}
        streams = (renderer.images(Model(part.name, (part,)), moved, 1.0, self._period) for part in parts)
        sky = np.ones(renderer.shape, np.float32)
        return (np.array([*images, sky]) for images in zip(*streams, strict=True))

    def _least_squares(self, images: Array) -> tuple[Array, Array]:
        """The solution and the Hessian."""
        data, weight = self._pixels.data, self._pixels.weight
        hessian = np.empty((len(images), len(images)))
        for i, j in combinations_with_replacement(range(len(images)), 2):
            hessian[i, j] = hessian[j, i] = weighted_product(images[i], images[j], weight)
        return np.linalg.solve(hessian, [weighted_product(each, data, weight) for each in images]), hessian

    def _moved(self, draws: Values) -> dict[str, Array]:
        """The same structures in this stamp's pixels."""
        moved = dict(draws)
        for names in self._model.by_centre:
            offsets = np.array([draws[name] for name in names]) - self._origin
            moved |= dict(zip(names, self._destination[:, None] + self._matrix @ offsets, strict=True))
        for name, suffix in self._model.suffixes.items():
            if suffix in RADII:
                moved[name] = draws[name] * np.sqrt(abs(np.linalg.det(self._matrix)))
            elif suffix == "pa":
                dx, dy = self._matrix @ [-np.sin(np.radians(draws[name])), np.cos(np.radians(draws[name]))]
                moved[name] = np.degrees(np.arctan2(-dx, dy))
        return moved


def _registration(fitted: Stamp, other: Stamp, origin: Array) -> tuple[Array, Array]:
    """Where a pixel of one stamp lies in another, and the matrix that carries offsets from it across."""
    if fitted.wcs is None or other.wcs is None:
        raise InputError("an extra band needs a WCS in both its image and the fitted one")
    destination = np.array(other.wcs.celestial.world_to_pixel(fitted.wcs.celestial.pixel_to_world(*origin)))
    skies = local_sky(fitted.wcs, *origin), local_sky(other.wcs, *destination)
    here, there = (np.reshape([sky[name] for name in JACOBIAN], (2, 2)).T for sky in skies)
    return destination, np.linalg.solve(there, here)


def _block_sums(images: Array) -> Array:
    """Sums over square blocks of the last two axes, which become one."""
    for axis in (-2, -1):
        images = np.add.reduceat(images, np.arange(0, images.shape[axis], _BLOCK), axis)
    return images.reshape(*images.shape[:-2], -1)
