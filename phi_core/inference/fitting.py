"""Fit one model to one stamp: pilot, search, sampling, errors and flags."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from phi_core.arrays import Array
from phi_core.imaging.stamp import Stamp
from phi_core.inference import flags, maximum
from phi_core.inference.comparison import bic_penalty
from phi_core.inference.derived import unwrap_angles, with_derived
from phi_core.inference.likelihood import ExactLikelihood, LogLikelihood
from phi_core.inference.pilot import centre_prior, fit_pilot
from phi_core.inference.pixels import Pixels
from phi_core.inference.posterior import Posterior, sample_compressed, sample_exactly
from phi_core.inference.priors import Choices, Marginal, build_prior
from phi_core.inference.quoted_errors import quoted_errors
from phi_core.inference.search import Search, search
from phi_core.inference.space import LogPrior, Space
from phi_core.models.components import Model, row
from phi_core.models.render import Renderer
from phi_core.threads import one_thread


@dataclass(frozen=True)
class Fit:
    """A finished fit, as plain arrays.

    Attributes:
        draws: each parameter and derived quantity, shape (chain, draw).
        log_prob: ln(prior x likelihood) of each draw, as a density in the sampler's coordinates.
        trace: if kept, the parameters during adaptation, shape (chain, iteration), and each one's level.
        facts: everything else, as JSON can hold it.
    """

    draws: dict[str, Array]
    log_prob: Array
    log_likelihood: Array
    trace: tuple[dict[str, Array], list[str]] | None
    facts: dict[str, Any]


@one_thread()
def fit_model(
    stamp: Stamp,
    model: Model,
    choices: Choices,
    rng: np.random.Generator,
    centre: tuple[float, float] | None = None,
    log_prior: LogPrior | None = None,
    log_likelihood: LogLikelihood | None = None,
    keep_adaptation: bool = False,
) -> Fit:
    space, exact, found = _search(stamp, model, choices, rng, centre, log_prior)

    def quantities(z: Array) -> dict[str, Array]:
        return unwrap_angles(model, with_derived(model, space.values(z), stamp.zeropoint))

    if log_likelihood is None:
        posterior = sample_compressed(space, exact, found, quantities, rng)
    else:
        posterior = sample_exactly(
            space, found, partial(exact.users, log_likelihood=log_likelihood), quantities, rng
        )

    chains = posterior.chains
    points = chains.pooled
    best = row(quantities(posterior.best.point), 0)
    failures = ["not_converged"] * (not chains.diagnostics.converged) + ["search_unsettled"] * (
        not found.settled
    )
    facts = _statistics(space, exact, posterior) | {
        "converged": not failures,
        "flags": failures + _flags(space, exact, posterior, best),
        "best_fit": best,
        "errors": quoted_errors(
            space, exact, _typical(points), chains.quantities, quantities, stamp.psf_error
        ),
        "search_rounds": found.rounds,
    }
    log_priors = space.log_posterior(points, lambda _: np.zeros(1)).reshape(chains.log_prob.shape)
    trace = _trace(space, posterior) if keep_adaptation else None
    return Fit(chains.quantities, chains.log_prob, chains.log_prob - log_priors, trace, facts)


@one_thread()
def best_parameters(
    stamp: Stamp, model: Model, choices: Choices, rng: np.random.Generator
) -> dict[str, float]:
    """The parameters of greatest likelihood, with no posterior."""
    space, exact, found = _search(stamp, model, choices, rng)
    best = space.values(maximum.without_sampling(space, exact, found, rng).point)
    return row(unwrap_angles(model, with_derived(model, best, stamp.zeropoint)), 0)


def _search(
    stamp: Stamp,
    model: Model,
    choices: Choices,
    rng: np.random.Generator,
    centre: tuple[float, float] | None = None,
    log_prior: LogPrior | None = None,
) -> tuple[Space, ExactLikelihood, Search]:
    pixels = Pixels.of(stamp)
    renderer = Renderer(stamp.psf, pixels.data.shape)
    pilot, centres = _locate(pixels, renderer, choices, centre)
    space = Space(model, build_prior(model, choices, pixels, centres, pilot["sersic_pa"]), pixels, log_prior)
    found = search(space, pixels, renderer, pilot, rng)
    rivals = found.modes.points[found.modes.costs < found.modes.costs[0] + 10]
    return space, ExactLikelihood(pixels, model, renderer, space.values(rivals)), found


def _locate(
    pixels: Pixels, renderer: Renderer, choices: Choices, centre: tuple[float, float] | None
) -> tuple[dict[str, float], dict[str, Marginal]]:
    """The pilot fit, and the centre's prior: a box that keeps the fit on the galaxy that was meant."""
    reach = max(2 * renderer.psf.fwhm, 0.04 * max(pixels.data.shape))
    centres = centre_prior(pixels, centre, reach)
    for name in centres:
        if isinstance(given := choices.settings.get(name), Marginal):
            centres[name] = Marginal(given.low, given.high)
        elif isinstance(given, float):
            centres[name] = Marginal(given - 1, given + 1)
    pilot = fit_pilot(pixels, renderer, centres)
    if centre is None and choices.preset != "paper":
        centres = centre_prior(pixels, (pilot["x0"], pilot["y0"]), reach)
    return pilot, centres


def _typical(points: Array) -> Array:
    """The draw nearest to the medians, shape (1, d). They themselves may lie off a curved posterior."""
    ranks = points.argsort(axis=0).argsort(axis=0) - len(points) / 2
    return points[[(ranks**2).sum(axis=1).argmin()]]


def _statistics(space: Space, exact: ExactLikelihood, posterior: Posterior) -> dict[str, Any]:
    chains, free, count = posterior.chains, len(space.names), exact.pixels.count
    return {
        "max_log_likelihood": posterior.best.log_likelihood,
        "bic": bic_penalty(free, count) - 2 * posterior.best.log_likelihood,
        "bic_penalty": bic_penalty(free, count),
        "log_evidence": chains.log_evidence,
        "log_evidence_error": chains.log_evidence_error,
        "reduced_chi2": float(exact.chi2(space.values(posterior.best.point))[0] / (count - free)),
        "n_pixels": count,
        "compression_error": posterior.compression_error,
        "r_hat": chains.diagnostics.r_hat,
        "ess": chains.diagnostics.ess,
        "geweke": chains.diagnostics.geweke,
        "capped_levels": posterior.trace.capped,
        "prior": space.prior.describe() | {"log_joint_mass": space.log_joint_mass},
    }


def _flags(space: Space, exact: ExactLikelihood, posterior: Posterior, best: dict[str, float]) -> list[str]:
    medians = {name: np.median(draws) for name, draws in posterior.chains.quantities.items()}
    return [
        *flags.posterior_flags(space, posterior.chains.pooled),
        *flags.structure_flags(space.model, medians, exact.renderer.psf),
        *flags.image_flags(exact, best),
        *flags.psf_flags(exact.renderer.psf),
    ]


def _trace(space: Space, posterior: Posterior) -> tuple[dict[str, Array], list[str]]:
    draws = posterior.chains.points
    points = np.concatenate([np.stack(posterior.trace.points, axis=1), draws], axis=1)
    values = unwrap_angles(space.model, space.values(points.reshape(-1, points.shape[2])))
    trace = {name: values[name].reshape(points.shape[:2]) for name in space.names}
    return trace, posterior.trace.levels + ["three"] * draws.shape[1]
