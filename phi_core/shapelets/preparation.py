"""From a stamp to the galaxy's own light and its adaptive moments."""

from dataclasses import dataclass
from math import hypot, pi, sqrt

import numpy as np

from phi_core.arrays import Array
from phi_core.errors import InputError
from phi_core.models.psf import Psf
from phi_core.shapelets.filling import fill_masked
from phi_core.shapelets.moments import Moments, adaptive_moments, change, weighted_sums
from phi_core.shapelets.psf_wings import without_wings
from phi_core.shapelets.resolution import FWHM_PER_SIGMA, PIXEL_VARIANCE, Resolution
from phi_core.shapelets.sky import leftover_sky

_DETECTION = 5.0  # signal-to-noise ratio
_FILL_ROUNDS = 20
_FILL_TOLERANCE = 6e-3
_LARGEST_RATIO = 0.75


@dataclass(frozen=True, eq=False)
class Galaxy:
    """A stamp with no sky and no holes.

    Attributes:
        light: the pixels, extended where the stamp ends sooner on one side of the galaxy than the other.
        filled: true where they are estimates.
        stamp: the rows and columns of `light` that the stamp covered.
        moments: in the pixels of `light`.
        offset: how far they are from where the galaxy was expected.
        sky: the level that was subtracted.
    """

    light: Array
    filled: Array
    stamp: tuple[slice, slice]
    moments: Moments
    offset: float
    sky: float

    @property
    def origin(self) -> Array:
        """(x, y) in `light` of the stamp's first pixel."""
        return np.array([self.stamp[1].start, self.stamp[0].start])


def prepare(
    image: Array,
    mask: Array,
    centre: tuple[float, float],
    sky: float | None,
    resolution: Resolution,
    blur: float,
    psf: Psf | None,
) -> Galaxy:
    """Find the galaxy at `centre`, measuring its moments after a further smoothing of variance `blur`."""
    width = FWHM_PER_SIGMA * sqrt(resolution.common)
    if width > min(image.shape):
        raise InputError(f"the common resolution spans {width:.0f} pixels, more than the stamp: enlarge it")
    level, noise = leftover_sky(image, mask)
    sky = level if sky is None else sky
    light = np.subtract(image, sky, dtype=float, order="C")
    light[mask] = 0
    start = _detect(light, Moments(*centre, resolution.common, 0.0, resolution.common), noise)
    moments = adaptive_moments(light, start, blur, _FILL_TOLERANCE / 3)
    light, mask, stamp = _extend(light, mask, moments)
    moments = moments._replace(x=moments.x + stamp[1].start, y=moments.y + stamp[0].start)
    seeing = resolution.seeing + PIXEL_VARIANCE
    if mask.any():
        moments = _fill_until_steady(light, mask, moments, blur, seeing)
    if psf:
        light = without_wings(light, psf, seeing)
    moments = adaptive_moments(light, moments, blur)
    offset = hypot(moments.x - stamp[1].start - centre[0], moments.y - stamp[0].start - centre[1])
    return Galaxy(light, mask, stamp, moments, offset, sky)


def _fill_until_steady(light: Array, mask: Array, guess: Moments, blur: float, seeing: float) -> Moments:
    """The filling needs the moments, and changes them."""
    earlier = None
    for _ in range(_FILL_ROUNDS):
        fill_masked(light, mask, guess.widened(-blur), seeing)
        moments = adaptive_moments(light, guess, blur, _FILL_TOLERANCE / 3)
        step = change(tuple(moments), tuple(guess))
        if step < _FILL_TOLERANCE:
            break
        # Steps shrink geometrically, so every second one leaps to the sum of the series.
        if earlier is None:
            guess, earlier = moments, step
        else:
            ratio = min(step / earlier, _LARGEST_RATIO)
            leap = Moments(
                *(old + (new - old) / (1 - ratio) for old, new in zip(guess, moments, strict=True))
            )
            guess, earlier = (leap if leap.variances[1] > moments.variances[1] / 2 else moments), None
    return moments


def _detect(light: Array, weight: Moments, noise: float) -> Moments:
    """The narrowest round weight that holds significant light, so that the moments do not chase noise."""
    while weight.xx < max(light.shape) ** 2:
        if weighted_sums(light, *weight.widened(PIXEL_VARIANCE))[0] > _DETECTION * noise * sqrt(
            pi * weight.xx
        ):
            return weight
        weight = weight.widened(weight.xx)
    raise InputError("there is no significant positive flux around the galaxy's position")


def _extend(light: Array, mask: Array, moments: Moments) -> tuple[Array, Array, tuple[slice, slice]]:
    """Add masked pixels to a side that cuts the galaxy short, for filling from the opposite side."""
    reach = 6 * sqrt(moments.variances[0])
    margins = []
    for position, side in zip((moments.y, moments.x), light.shape, strict=True):
        if not -0.5 <= position <= side - 0.5:
            raise InputError("the centroid ran away, off the stamp")
        near, far = sorted((position, side - 1 - position))
        shortfall = min(far, reach) - near
        margin = int(shortfall) if shortfall > 0.2 * near else 0
        margins.append((margin, 0) if position == near else (0, margin))
    (top, _), (left, _) = margins
    stamp = np.s_[top : top + light.shape[0], left : left + light.shape[1]]
    if margins == [(0, 0), (0, 0)]:
        return light, mask, stamp
    return np.pad(light, margins), np.pad(mask, margins, constant_values=True), stamp
