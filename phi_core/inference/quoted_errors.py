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
from phi_core.inference.space import Space
from phi_core.models.psf import WidenedPsf
from phi_core.models.render import Renderer

_BLOCK = 8
_RANDOM_ANGLE = 180 / np.sqrt(12)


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
    excess = np.vecdot(slopes @ (jackknife - formal), slopes).clip(0)
    widths = np.array([np.ptp(np.percentile(values, [15.87, 84.13])) / 2 for values in draws.values()])
    errors = dict(zip(draws, np.sqrt(widths**2 + excess + (slopes @ psf_shift) ** 2).tolist(), strict=True))
    return errors | {name: min(errors[name], _RANDOM_ANGLE) for name in angles}


def _linear_errors(
    space: Space, exact: ExactLikelihood, point: Array, psf_error: float
) -> tuple[Array, Array, Array]:
    """The covariance for white noise, the jackknife's, and the shift that a one-sigma wider PSF causes."""
    root_weight = np.sqrt(exact.pixels.weight)

    def blocked(z: Array, likelihood: ExactLikelihood = exact) -> Array:
        return np.array(
            [_in_blocks(each * root_weight).ravel() for each in likelihood.residuals(space.values(z))]
        )

    residual = blocked(point)
    slopes = (
        jacobian(blocked, point, residual, space.widths).reshape(point.shape[1], -1, _BLOCK**2).swapaxes(0, 1)
    )
    curvatures = (slopes @ slopes.mT).astype(float)
    precision = curvatures.sum(axis=0) + np.diag(space.widths**-2)
    pulls = np.matvec(slopes, residual.reshape(-1, _BLOCK**2))
    shifts = np.linalg.solve(precision - curvatures, pulls[..., None])[..., 0]
    covariance = np.linalg.inv(precision)
    psf_shift = np.zeros(len(precision))
    if psf_error:
        wider = copy(exact)
        wider.renderer = Renderer(WidenedPsf(exact.renderer.psf, 1 + psf_error), root_weight.shape)
        psf_shift = covariance @ np.matvec(
            slopes, (blocked(point, wider) - residual).reshape(-1, _BLOCK**2)
        ).sum(axis=0)
    return covariance @ curvatures.sum(axis=0) @ covariance, shifts.T @ shifts, psf_shift


def _in_blocks(image: Array) -> Array:
    padded = np.pad(image, [(0, -side % _BLOCK) for side in image.shape])
    return padded.reshape(len(padded) // _BLOCK, _BLOCK, -1, _BLOCK).swapaxes(1, 2)
