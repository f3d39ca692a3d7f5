"""One galaxy's decomposition."""

from dataclasses import dataclass, field
from math import degrees, sqrt

import numpy as np
from scipy.ndimage import gaussian_filter

from phi_core.arrays import Array
from phi_core.shapelets import basis
from phi_core.shapelets.concentration import petrosian_concentration
from phi_core.shapelets.resolution import Resolution


@dataclass(frozen=True, eq=False)
class Shapelets:
    """Shapelet coefficients of a galaxy at the common resolution.

    Attributes:
        coefficients: Cartesian, ordered by n1 + n2 and then by n2, in 1 / `unit`. They describe the galaxy
            with unit flux and its major axis along x.
        scale: γ, in `unit`.
        unit: "kpc", or "arcsec" at a common angular resolution.
        flux: what the coefficients were divided by (eq. 8), in the image's unit. It misses the far wings.
        centre: (x, y) in the stamp's pixels.
        angle: of the major axis, in radians anticlockwise from the stamp's +x.
        signs: -1 for each of the major and minor axes that was reversed after the rotation.
        axis_ratio: of the adaptive moments.
        sky: the level that was subtracted.
        flags: keys of `phi_core.shapelets.flags.FLAGS`.
        light: the stamp without its sky or the PSF's wings, and with masked pixels filled.
    """

    coefficients: Array = field(repr=False)
    scale: float
    unit: str
    flux: float
    centre: tuple[float, float]
    angle: float
    signs: tuple[int, int]
    axis_ratio: float
    sky: float
    flags: tuple[str, ...]
    light: Array = field(repr=False)
    resolution: Resolution = field(repr=False)

    @property
    def polar(self) -> Array:
        """Complex polar coefficients, ordered by n and then by m."""
        return basis.to_polar(self.coefficients)

    @property
    def pa(self) -> float:
        """Position angle of the major axis, in degrees anticlockwise from +y."""
        return (degrees(self.angle) - 90) % 180

    @property
    def concentration(self) -> float:
        """Petrosian 5 log10(r90 / r50), before the smoothing; NaN if the stamp is too small for it."""
        return petrosian_concentration(self.light, self.centre)

    def smoothed(self) -> Array:
        """The stamp at the common resolution: the image that was decomposed."""
        return gaussian_filter(self.light, sqrt(max(self.resolution.blur, 0.0)), mode="constant")

    def reconstruct(self) -> Array:
        """The shapelets' rendering of `smoothed()`, on the same pixels and in the same unit."""
        unturned = basis.rotate(basis.mirror(self.coefficients, *self.signs), self.angle)
        x, y = (np.arange(n) - middle for n, middle in zip(self.light.shape[::-1], self.centre, strict=True))
        size = self.resolution.pixel_size
        return self.flux * size**2 * basis.reconstruct(unturned, x * size, y * size, self.scale)
