"""Flags: what someone who looked at a fit would have noticed."""

import numpy as np

from phi_core.arrays import Array
from phi_core.inference.likelihood import ExactLikelihood
from phi_core.inference.space import Space
from phi_core.models.components import Model, Values, as_batch
from phi_core.models.psf import ImagePsf, Psf

FLAGS = {
    "not_converged": "The chains did not converge, so the medians and intervals are unreliable.",
    "search_unsettled": "Independent searches kept finding different solutions, so a better one may exist.",
    "at_limit": "The posterior reaches a limit of the prior, which therefore shapes the result.",
    "several_modes": "Separate solutions fit about equally well, and a median may lie between them.",
    "unresolved": "The source is hardly wider than the PSF, and may be a star.",
    "unresolved_bulge": "The bulge's r_e is under 0.8 PSF FWHM, so its size and index are unreliable.",
    "swapped_components": "The bulge is no more central than the disc, so the two may have swapped roles.",
    "poor_fit": "χ² exceeds 2 a pixel on the galaxy or overall: arms, a bar, dust or an unmasked source.",
    "mostly_masked": "Over 40% of the model's light in the image falls on masked pixels.",
    "edge_cut": "Over a quarter of the model's light lies beyond the edge of the data, and is extrapolated.",
    "psf_truncated": "The PSF image ends while its wings still hold over 1% of the light.",
    "psf_undersampled": "The PSF image is too sharp for its pixels; give an oversampled or analytic PSF.",
}


def describe(flag: str) -> str:
    """A flag such as "at_limit:bulge_n" in plain words."""
    name, _, detail = flag.partition(":")
    return f"{FLAGS[name][:-1]} ({detail})." if detail else FLAGS[name]


def posterior_flags(space: Space, points: Array) -> list[str]:
    """From draws of shape (n, d)."""
    nearest, typical = np.percentile(space.margins(points), [5, 50], axis=0)
    reached = dict.fromkeys(np.array(space.limits, dtype=str)[nearest < 0.15 * typical].tolist())
    return [f"at_limit:{name}" for name in reached] + ["several_modes"] * _has_gap(points)


def _has_gap(points: Array) -> bool:
    """Whether some coordinate splits into two groups of at least 5%, far apart for their widths."""
    ordered = np.sort(points - points.mean(axis=0), axis=0)
    left = np.arange(1, len(points))[:, None]
    right = len(points) - left
    sums, squares = ordered.cumsum(axis=0)[:-1], (ordered**2).cumsum(axis=0)
    left_sd = np.sqrt((squares[:-1] / left - (sums / left) ** 2).clip(0))
    right_sd = np.sqrt(((squares[-1] - squares[:-1]) / right - (sums / right) ** 2).clip(0))
    apart = -sums / right - sums / left > 2.7 * (left_sd + right_sd)
    return bool(apart[len(points) // 20 : -len(points) // 20].any())


def structure_flags(model: Model, medians: Values, psf: Psf) -> list[str]:
    found = {"unresolved": medians["total_r_e"] < 0.15 * psf.fwhm}
    if model.bulge_and_disc:
        bulge, disc = model.bulge_and_disc
        as_large = bulge.half_light_radius(medians) > 0.9 * disc.half_light_radius(medians)
        outshone = bulge.intensity(medians, psf.fwhm / 2) < disc.intensity(medians, psf.fwhm / 2)
        share = medians["bulge_to_total"]
        found["unresolved_bulge"] = bulge.half_light_radius(medians) < 0.8 * psf.fwhm
        found["swapped_components"] = (as_large and 0.2 < share < 0.9) or (outshone and share > 0.4)
    return [name for name, raised in found.items() if raised]


def image_flags(exact: ExactLikelihood, best: Values) -> list[str]:
    pixels = exact.pixels
    residual = next(exact.residuals(as_batch(best)))
    light = pixels.data - residual - (best["sky"] - pixels.pedestal) / pixels.unit
    usable = pixels.weight > 0
    rows, columns = (np.flatnonzero(usable.any(axis=axis)) for axis in (1, 0))
    covered = light[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1].sum()
    total = sum(part.get(best, "flux") for part in exact.model.components) / pixels.unit
    chi2 = residual**2 * pixels.weight
    regions = (chi2[usable], chi2[usable & (light > min(2.0, 0.2 * light.max()))])
    found = {
        "poor_fit": any(each.sum() > 2 * each.size + 5 * np.sqrt(2 * each.size) for each in regions),
        "mostly_masked": light[usable].sum() < 0.6 * covered,
        "edge_cut": covered < 0.75 * total,
    }
    return [name for name, raised in found.items() if raised]


def psf_flags(psf: Psf) -> list[str]:
    if not isinstance(psf, ImagePsf):
        return []
    border = psf.array.sum() - psf.array[1:-1, 1:-1].sum()
    nyquist = np.array([0, np.pi * psf.oversampling])
    found = {
        # Wings that fall as r^-4 hold, beyond a ring, r/2 times that ring's light.
        "psf_truncated": border * min(psf.array.shape) / 4 > 0.01,
        "psf_undersampled": abs(psf.transform(nyquist, nyquist)).ravel()[1:].max() > 0.03,
    }
    return [name for name, raised in found.items() if raised]
