"""Each pixel's variance, from a map, a detector's properties or the image, checked against the image."""

from typing import NamedTuple

import numpy as np

from phi_core.arrays import Array
from phi_core.errors import InputError
from phi_core.imaging.sky import estimate_sky
from phi_core.imaging.weights import build_variance, estimate_variance, noise_ratio
from phi_core.single.request import Request

_POWERS = {"sigma": 2, "variance": 1, "inverse_variance": -1}
# Factors between the sky's scatter and its stated noise. Resampling alone can halve the scatter.
_NOTICEABLE, _SUSPECT, _GROSS = 1.2, 1.5, 3.0


class Noise(NamedTuple):
    variance: Array
    note: str
    flags: tuple[str, ...] = ()


class NoiseMap(NamedTuple):
    """`kind` is "sigma", "variance" or "inverse_variance"."""

    name: str
    kind: str
    values: Array

    @property
    def usable(self) -> Array:
        return np.isfinite(self.values) & (self.values > 0)

    def variance(self, kind: str | None = None) -> Array:
        return np.where(self.usable, self.values, np.nan) ** _POWERS[kind or self.kind]


def noise_from_map(image: Array, mask: Array, given: NoiseMap, trusted: bool) -> Noise:
    source = f"{given.name}, as {given.kind.replace('_', ' ')}"
    if trusted:
        return Noise(given.variance(), f"{source}, unchecked.")
    ratios = {kind: noise_ratio(image, mask, given.variance(kind))[0] for kind in _POWERS}
    ratio, likeliest = ratios[given.kind], min(ratios, key=lambda kind: _factor(ratios[kind]))
    explained = _factor(ratios[likeliest]) < (_SUSPECT if _factor(ratio) > _GROSS else 1.1)
    if _factor(ratio) > (_SUSPECT if explained else _GROSS):
        cause = (
            f"it looks like {likeliest.replace('_', ' ')}, which --{likeliest.replace('_', '-')} takes"
            if explained
            else "it may be a relative weight, or in other units (leave it out to have the noise measured)"
        )
        raise _refusal(ratio, source, cause)
    return _checked(given.variance(), source, ratio)


def noise_from_image(image: Array, mask: Array, request: Request) -> Noise:
    """With the sky's whole level known, the CCD equation; otherwise the sky's noise is measured."""
    gain, sky = request.gain, estimate_sky(image, mask)
    sky_known = request.subtracted_sky is not None or sky.level > 5 * sky.sigma
    if gain is None or request.read_noise is None or not sky_known:
        variance = estimate_variance(image, mask, gain)
        shot = f"a gain of {gain:g} e-/unit" if gain else "how the scatter grows with brightness"
        unused = request.read_noise is not None or request.subtracted_sky is not None
        holds = ", which holds the read noise and any subtracted sky's" * unused
        note = f"measured: {sky.sigma:.3g} a pixel in the sky{holds}; the galaxy's shot noise is from {shot}."
        return Noise(variance, note, ("variance_estimated",))
    removed = request.subtracted_sky or 0.0
    level = sky.level if sky.level > 5 * sky.sigma else 0.0
    sky_variance = (level + removed) / gain + (request.read_noise / gain) ** 2
    if sky_variance <= 0:
        raise InputError("with no sky and no read noise, blank pixels would have no noise")
    variance = build_variance(image - level, mask, sky_variance, 1 / gain)
    source = f"gain {gain:g} e-/unit, read noise {request.read_noise:g} e- and a sky of {level + removed:.5g}"
    if request.trust_noise:
        return Noise(variance, f"{source}, unchecked.")
    ratio = noise_ratio(image, mask, variance)[0]
    if _factor(ratio) > _GROSS:
        raise _refusal(
            ratio, source, "the gain must be in electrons per unit of this image, as it is now scaled"
        )
    return _checked(variance, source, ratio)


def _factor(ratio: float) -> float:
    return max(ratio, 1 / ratio)


def _refusal(ratio: float, source: str, cause: str) -> InputError:
    return InputError(
        f"the sky's scatter is {ratio:.3g} times the noise from {source}: {cause}. "
        "If the noise is right, add --trust-noise"
    )


def _checked(variance: Array, source: str, ratio: float) -> Noise:
    note = f"{source}. The sky scatters {ratio:.2f} times as much as that predicts."
    return Noise(variance, note, ("noise_mismatch",) * bool(_factor(ratio) > _NOTICEABLE))
