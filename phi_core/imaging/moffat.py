"""The PSF of Argyle et al. (2018, section 4.1): a Moffat with the median parameters of nearby stars."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import leastsq

from phi_core.arrays import Array
from phi_core.errors import InputError
from phi_core.imaging.stars import FEWEST_STARS

UNCHECKED_WIDTH_ERROR = 0.02  # as a fraction, where there are no stars to measure it against
SMALLEST_ERROR = 0.01  # of the width: a galaxy's colour and position are not the stars'
TYPICAL_BETA = 3.0

_PIXEL_FWHM = 0.72  # what a pixel adds, in quadrature, to the width of a typical Moffat
_NODES_X, _NODES_Y = np.array([[-1, 1, -1, 1], [-1, -1, 1, 1]]) / np.sqrt(12)  # Gauss-Legendre, in a pixel


class TooFewStars(InputError):
    """An image has too few stars to give its PSF."""


@dataclass(frozen=True)
class Moffat:
    """A star's light as it reaches the detector. `fwhm` is in pixels; `e1` and `e2` are its shear."""

    fwhm: float
    beta: float = TYPICAL_BETA
    e1: float = 0.0
    e2: float = 0.0

    @classmethod
    def as_measured(cls, fwhm: float) -> "Moffat":
        """The one whose image, which the pixels widen, has this FWHM."""
        return cls(float(np.sqrt(fwhm**2 - _PIXEL_FWHM**2)))

    def at(self, dx: Array, dy: Array) -> Array:
        """The mean brightness, relative to the peak, in the pixels at some offsets from the centre.

        Taken at their middles alone, a sharp star's width would depend on where it lies in its pixel.
        """
        return (self._base(*_nodes(dx, dy)) ** -self.beta).sum(axis=0) / _NODES_X.size

    def slopes(self, dx: Array, dy: Array) -> Array:
        """The derivatives of `at` by ln fwhm, beta, e1, e2, the centre's x and y, and ln height: (7, n)."""
        x, y = _nodes(dx, dy)
        base, stretch, level = self._base(x, y), self._stretch, 2 ** (1 / self.beta)
        light, squared = base**-self.beta, x**2 + y**2
        falling = self.beta * light / base  # minus the derivative by the base
        steep = falling * self._steepness
        slopes = [
            2 * falling * (base - 1),
            falling * (base - 1) * level * np.log(level) / (self.beta * (level - 1)) - light * np.log(base),
            steep * (x**2 - y**2 - self.e1 / stretch * squared),
            steep * (2 * x * y - self.e2 / stretch * squared),
            2 * steep * ((stretch - self.e1) * x - self.e2 * y),
            2 * steep * ((stretch + self.e1) * y - self.e2 * x),
            light,
        ]
        return np.sum(slopes, axis=1) / _NODES_X.size

    @property
    def _stretch(self) -> float:
        return float(np.sqrt(1 + self.e1**2 + self.e2**2))

    @property
    def _steepness(self) -> float:
        return 4 * (2 ** (1 / self.beta) - 1) / self.fwhm**2

    def _base(self, x: Array, y: Array) -> Array:
        squared = (self._stretch - self.e1) * x**2 + (self._stretch + self.e1) * y**2 - 2 * self.e2 * x * y
        return 1 + self._steepness * squared

    def image(self) -> Array:
        """The PSF on an odd grid, out to six times its FWHM, summing to one."""
        half = int(np.ceil(6 * self.fwhm))
        dy, dx = np.mgrid[-half : half + 1, -half : half + 1]
        values = self.at(dx, dy)
        return values / values.sum()


def _nodes(dx: Array, dy: Array) -> tuple[Array, Array]:
    return np.add.outer(_NODES_X, dx), np.add.outer(_NODES_Y, dy)


def fit_moffat(star: Array) -> Moffat | None:
    """Fit a star near the middle of its image, which is NaN where unusable. None if no Moffat fits."""
    dy, dx = np.indices(star.shape) - (np.array(star.shape)[:, None, None] - 1) / 2
    used = np.isfinite(star) & (np.hypot(dx, dy) < len(star) / 2)
    dx, dy, values = dx[used], dy[used], star[used].astype(float)
    values -= np.sort(values)[values.size // 4]
    values /= values.max()
    # The core counts most. With shot-noise weights, a real star's wings make the FWHM 2% too small.
    weight = np.sqrt(values.clip(0) + 0.1)

    def shape(p: Array) -> Moffat:
        return Moffat(float(np.exp(p[0])), 1.5 + 8.5 * float(np.sin(p[1])) ** 2, float(p[2]), float(p[3]))

    def residuals(p: Array) -> Array:
        return weight * (p[6] * shape(p).at(dx - p[4], dy - p[5]) + p[7] - values)

    def jacobian(p: Array) -> Array:
        slopes = shape(p).slopes(dx - p[4], dy - p[5])
        slopes[:6] *= p[6]
        slopes[1] *= 8.5 * np.sin(2 * p[1])
        return weight * np.vstack([slopes, np.ones(dx.size)])

    start = [np.log(2 * np.sqrt(np.sum(values > 0.5) / np.pi)), 0.45, 0, 0, 0, 0, 1, 0]
    with np.errstate(all="ignore"):
        best, *_, status = leastsq(
            residuals, start, Dfun=jacobian, col_deriv=True, full_output=True, ftol=1e-4, maxfev=50
        )
    return shape(best) if status in (1, 2, 3, 4) and np.hypot(*best[4:6]) < 2 else None


def moffat_from_stars(stars: Array) -> tuple[Moffat, float]:
    """The median Moffat of star images (n, m, m), and the standard error of its FWHM as a fraction."""
    fits = [fit for star in stars if (fit := fit_moffat(star))]
    if len(fits) < FEWEST_STARS:
        raise TooFewStars(f"the image has fewer than {FEWEST_STARS} bright, isolated, unsaturated stars")
    parameters = np.array([(fit.fwhm, fit.beta, fit.e1, fit.e2) for fit in fits])
    median = Moffat(*map(float, np.median(parameters, axis=0)))
    return median, float(np.hypot(_error_of_median(parameters[:, 0] / median.fwhm), SMALLEST_ERROR))


def width_error(stars: Array, models: list[Array]) -> float | None:
    """How far a PSF model's width may be off, as a fraction, from its images at the stars' positions."""
    ratios = []
    for star, model in zip(stars, models, strict=True):
        trim = max((len(model) - len(star)) // 2, 0)
        seen, expected = (
            fit_moffat(star),
            fit_moffat(model[trim : len(model) - trim, trim : len(model) - trim]),
        )
        if seen and expected:
            ratios.append(seen.fwhm / expected.fwhm)
    if len(ratios) < FEWEST_STARS:
        return None
    return float(np.linalg.norm([np.median(ratios) - 1, _error_of_median(np.array(ratios)), SMALLEST_ERROR]))


def _error_of_median(values: Array) -> float:
    return float(1.2533 * 1.4826 * np.median(np.abs(values - np.median(values))) / np.sqrt(values.size))
