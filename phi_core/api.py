"""`fit`: one galaxy, from arrays to a posterior."""

import time
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from phi_core.arrays import Array
from phi_core.errors import InputError
from phi_core.imaging.stamp import Stamp
from phi_core.inference.fitting import best_parameters, fit_model
from phi_core.inference.likelihood import LogLikelihood
from phi_core.inference.priors import Choices, PriorSpec, check_priors
from phi_core.inference.space import LogPrior
from phi_core.models.components import Model, ModelLike, get_model
from phi_core.models.psf import Psf
from phi_core.result import FitResult

if TYPE_CHECKING:
    from astropy.wcs import WCS


def fit(
    image: Any,
    *,
    psf: Any,
    sigma: Any = None,
    variance: Any = None,
    mask: Any = None,
    mask_bits: int | None = None,
    model: ModelLike = "bulge_disc",
    priors: PriorSpec = "default",
    sky: str | float = "free",
    seed: int = 0,
    zeropoint: float | None = None,
    pixel_scale: float | None = None,
    wcs: "WCS | None" = None,
    psf_error: float = 0.0,
    **options: Any,
) -> FitResult:
    """Sample the posterior of a model of one galaxy. No starting values are needed, and no input is modified.

    Args:
        image: an array, a masked array or a `CCDData`, whose mask, uncertainty and WCS are then used.
        psf: an image that includes the pixel, as a star's does, or one of `phi_core.models.psf`.
        sigma, variance: the noise, as a map or one number, in the image's units. Give one of them.
        mask: true or non-zero on pixels to ignore. So are pixels that are NaN or have no positive noise.
        mask_bits: if given, only these bits of an integer `mask` count.
        model: a name from `phi_core.models.components.MODELS`, or a list of components.
        priors: "default", "paper", or a mapping that fixes, bounds or ties parameters; see docs/priors.md.
        sky: "free", or the known level.
        zeropoint: the magnitude of a flux of one, to get magnitudes.
        pixel_scale, wcs: arcsec per pixel and sky coordinates, kept with the result for its figures.
        psf_error: the standard error of the PSF's width, as a fraction of it. It enters `err` alone.
        options: `centre`, `log_prior`, `log_likelihood` and `keep_adaptation`, as for `fit_stamp`.
    """
    stamp = _stamp(image, psf, sigma, variance, mask, mask_bits, zeropoint)
    wcs = getattr(image, "wcs", None) if wcs is None else wcs
    if pixel_scale is None and wcs is not None and wcs.has_celestial:
        from phi_core.imaging.headers import pixel_scale_of  # astropy is slow to import

        pixel_scale = pixel_scale_of({}, wcs.celestial)
    stamp = replace(stamp, wcs=wcs, pixel_scale=pixel_scale, psf_error=psf_error)
    return fit_stamp(stamp, model, priors, sky, seed, **options)


def best_fit(
    image: Any,
    *,
    model: ModelLike = "bulge_disc",
    priors: PriorSpec = "default",
    sky: str | float = "free",
    seed: int = 0,
    **data: Any,
) -> dict[str, float]:
    """A quick look: the parameters of greatest likelihood, by the same global search, without errors.

    `data` are `psf`, `sigma` or `variance`, `mask`, `mask_bits` and `zeropoint`, as for `fit`.
    """
    model = get_model(model)
    return best_parameters(_stamp(image, **data), model, _choices(model, priors, sky), _generator(seed))


def fit_stamp(
    stamp: Stamp,
    model: ModelLike,
    priors: PriorSpec = "default",
    sky: str | float = "free",
    seed: int = 0,
    centre: tuple[float, float] | None = None,
    log_prior: LogPrior | None = None,
    log_likelihood: LogLikelihood | None = None,
    keep_adaptation: bool = False,
) -> FitResult:
    """Like `fit`, for a `Stamp`.

    Args:
        centre: roughly where the galaxy is, as (x, y). Without it, the source nearest the middle is fitted.
        log_prior: from a dict of parameters to the log of a factor on the prior. It is normalised for you.
        log_likelihood: from a model image to ln L, in place of the Gaussian. Every point is then rendered.
        keep_adaptation: keep the traces of the sampler's early levels, as `adaptation`.
    """
    started, model = time.process_time(), get_model(model)
    if not 0 <= stamp.psf_error < 1:
        raise InputError(f"psf_error is a fraction of the PSF's width, from 0 to 1, not {stamp.psf_error}")
    choices, rng = _choices(model, priors, sky), _generator(seed)
    found = fit_model(stamp, model, choices, rng, centre, log_prior, log_likelihood, keep_adaptation)
    found.facts.update(seed=int(seed), cpu_seconds=time.process_time() - started)
    return FitResult.of(found, model, stamp)


def _choices(model: Model, priors: PriorSpec, sky: str | float) -> Choices:
    choices = check_priors(priors, model)
    if sky == "free":
        return choices
    if isinstance(sky, str):
        raise InputError(f'sky must be "free" or a number, not {sky!r}')
    return replace(choices, settings=choices.settings | check_priors({"sky": sky}).settings)


def _generator(seed: int) -> np.random.Generator:
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise InputError(f"seed must be a whole number from 0 up, not {seed!r}")
    return np.random.default_rng(seed)


def _stamp(
    image: Any,
    psf: Any,
    sigma: Any = None,
    variance: Any = None,
    mask: Any = None,
    mask_bits: int | None = None,
    zeropoint: float | None = None,
) -> Stamp:
    pixels = _floats("image", image)
    noise, masked = _variance(image, pixels.shape, sigma, variance), _mask(pixels.shape, mask, mask_bits)
    return Stamp(
        pixels, noise, masked, psf if isinstance(psf, Psf) else _floats("PSF", psf), zeropoint=zeropoint
    )


def _floats(name: str, array: Any) -> Array:
    """A copy in native byte order, with NaN wherever the input carries a mask of its own."""
    try:
        values = np.array(array, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"the {name} must be an array of numbers, not a {type(array).__name__}") from None
    if (own_mask := getattr(array, "mask", None)) is not None:
        values[np.broadcast_to(own_mask, values.shape).astype(bool)] = np.nan
    return values


def _variance(image: Any, shape: tuple[int, ...], sigma: Any, variance: Any) -> Array:
    if sigma is None and variance is None and getattr(image, "uncertainty", None) is not None:
        from astropy.nddata import VarianceUncertainty

        variance = image.uncertainty.represent_as(VarianceUncertainty).array
    if (sigma is None) == (variance is None):
        raise InputError("give the noise as either sigma or variance")
    noise = _floats("noise map", variance if sigma is None else sigma)
    noise = np.full(shape, noise) if noise.ndim == 0 else noise
    return noise if sigma is None else noise * abs(noise)  # a negative sigma stays unusable


def _mask(shape: tuple[int, ...], mask: Any, bits: int | None) -> Array:
    if mask is None:
        return np.zeros(shape, bool)
    mask = np.asarray(mask)
    if bits is None:
        return mask != 0
    if mask.dtype.kind not in "biu":
        raise InputError(f"mask_bits needs a mask of integers, not of {mask.dtype}")
    return mask.astype(np.int64) & bits != 0
