"""The error to quote: the posterior's width, plus what arms, clumps, correlated noise and the PSF add to it.

A posterior assumes that the residuals are white noise. A jackknife over blocks of pixels measures how much
more than that they move the fit. It is linearised, so it costs one Jacobian and no refits.
"""

from collections.abc import Callable
from copy import copy

import numpy as np

from phi_core.arrays import Array
from phi_core.inference.derived import nearest_angle
from phi_core.inference.least_squares import jacobian
from phi_core.inference.likelihood import ExactLikelihood
from phi_core.inference.priors import Marginal
from phi_core.inference.space import Space
from phi_core.models.psf import WidenedPsf
from phi_core.models.render import Renderer

_BLOCK = 8
_MAX_INFLATION = 3.0
_ABSORBED = 1.2  # a fit soaks up some structure, which no residual then shows; calibrated on mocks


def quoted_errors(
    space: Space,
    exact: ExactLikelihood,
    point: Array,
    draws: dict[str, Array],
    quantities: Callable[[Array], dict[str, Array]],
    psf_error: float,
) -> dict[str, float]:
    """One standard error for each quantity in `draws`.

    Args:
        point: a typical draw, shape (1, d), about which to linearise.
        quantities: from points to those quantities.
        psf_error: the standard error of the PSF's width, as a fraction of it.
    """
    formal, jackknife, psf_shift = _linear_errors(space, exact, point, psf_error)
    centre = quantities(point)
    angles = [name for name, suffix in space.model.suffixes.items() if suffix == "pa"]

    def table(z: Array) -> Array:
        found = quantities(z)
        found |= {name: nearest_angle(found[name], centre[name][0]) for name in angles}
        return np.array([found[name] for name in draws]).T

    slopes = jacobian(table, point, table(point), space.widths)[0].T
    excess = _ABSORBED**2 * np.vecdot(slopes @ (jackknife - formal), slopes).clip(0)
    added = dict(zip(draws, excess + (slopes @ psf_shift) ** 2, strict=True))
    errors = {}
    for name, values in draws.items():
        low, median, high = np.percentile(values, [15.87, 50, 84.13])
        width = (high - low) / 2
        errors[name] = float(
            min(np.sqrt(width**2 + added[name]), max(width, _ignorance(space, name, median)))
        )
    return errors


def _ignorance(space: Space, name: str, value: float) -> float:
    """How far `value` would be from the truth if the data said nothing: no linear error may exceed that."""
    prior = (
        Marginal(0, 1) if name == "bulge_to_total" else space.prior.free.get(space.prior.tied.get(name, name))
    )
    if prior is None or prior.log_uniform:
        return np.inf
    offset = 0 if name.endswith("_pa") else value - (prior.low + prior.high) / 2
    return float(np.hypot(offset, (prior.high - prior.low) / np.sqrt(12)))


def _linear_errors(
    space: Space, exact: ExactLikelihood, point: Array, psf_error: float
) -> tuple[Array, Array, Array]:
    """The covariance for white noise, the jackknife's, and the shift that a one-sigma wider PSF causes."""
    root_weight = np.sqrt(exact.pixels.weight)

    def blocked(z: Array, likelihood: ExactLikelihood = exact) -> Array:
        residuals = likelihood.residuals(space.values(z))
        flat = (_in_blocks(each * root_weight).ravel() for each in residuals)
        return np.fromiter(flat, (np.float32, _in_blocks(root_weight).size), len(z))

    residual = blocked(point)
    slopes = (
        jacobian(blocked, point, residual, space.widths).reshape(point.shape[1], -1, _BLOCK**2).swapaxes(0, 1)
    )

    def pulls(image: Array) -> Array:
        return np.matvec(slopes, image.reshape(-1, _BLOCK**2)).astype(float)

    parts = (part.astype(float) for part in np.array_split(slopes, 1 + len(slopes) // 256))  # to save memory
    curvatures = np.concatenate([part @ part.mT for part in parts])
    root = np.linalg.inv(np.linalg.cholesky(curvatures.sum(axis=0) + np.diag(space.widths**-2)))
    leverages = root @ curvatures @ root.T
    shifts = _leave_one_out(leverages, pulls(residual) @ root.T) @ root
    psf_shift = np.zeros(len(root))
    if psf_error:
        wider = copy(exact)
        wider.renderer = Renderer(WidenedPsf(exact.renderer.psf, 1 + psf_error), root_weight.shape)
        psf_shift = root.T @ root @ pulls(blocked(point, wider) - residual).sum(axis=0)
    return root.T @ leverages.sum(axis=0) @ root, shifts.T @ shifts, psf_shift


def _leave_one_out(leverages: Array, pulls: Array) -> Array:
    """The shift from dropping each block, in coordinates where the whole image's precision is the identity.

    Dropping a block of leverage h gives 1 / (1 - h) of its pull, of which the square root is unbiased for
    white noise. The rest is capped, or a block that holds a whole nucleus would turn its noise into error.
    """
    shifts = pulls - leverages @ pulls.sum(axis=0)  # as seen from the linear model's own best fit
    heavy = np.trace(leverages, axis1=1, axis2=2) > 0.01
    shares, axes = np.linalg.eigh(leverages[heavy])
    unbiased = np.maximum(1 - shares, 1e-3) ** -0.5
    shifts[heavy] = np.matvec(
        axes, unbiased * np.minimum(unbiased, _MAX_INFLATION) * np.vecmat(shifts[heavy], axes)
    )
    return shifts


def _in_blocks(image: Array) -> Array:
    padded = np.pad(image, [(0, -side % _BLOCK) for side in image.shape])
    return padded.reshape(len(padded) // _BLOCK, _BLOCK, -1, _BLOCK).swapaxes(1, 2)
