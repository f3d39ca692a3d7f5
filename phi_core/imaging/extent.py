"""Where a galaxy's centre is, and how large a stamp it needs."""

from dataclasses import dataclass, replace

import numpy as np

from phi_core.arrays import Array
from phi_core.errors import InputError
from phi_core.imaging.isophotes import Ellipse, Profile, measure_ellipse, median_profile, whole, window_around
from phi_core.imaging.sky import estimate_sky, pixel_noise, smooth

_SMALLEST_HALF_SIZE = 40
_WIDEST_MARGIN = 120  # more sky than this adds time, and structure of its own
_FIRST_HALF_SIZE = 100
_POSITION_ERROR = 6.0  # pixels between a catalogue's position and the peak that it stands for


class NothingThere(InputError):
    """No source lies at a target's position."""


@dataclass(frozen=True)
class Extent:
    """A galaxy's centre, the radius and shape of its visible light, and the half-width that a fit needs."""

    x: float
    y: float
    light_radius: float
    ellipse: Ellipse
    half_size: float
    on_peak: bool

    @property
    def reach(self) -> tuple[float, float]:
        """How far the visible light goes from the centre along x, and along y."""
        cos, sin, q = np.cos(self.ellipse.angle), np.sin(self.ellipse.angle), self.ellipse.q
        return self.light_radius * np.hypot(cos, q * sin), self.light_radius * np.hypot(sin, q * cos)


def measure_extent(image: Array, bad: Array, x: float, y: float, max_half_size: int) -> Extent:
    """Measure the galaxy at (x, y), in a window that doubles until it holds the galaxy."""
    half = _FIRST_HALF_SIZE
    while True:
        rows, columns = window = window_around(x, y, half, image.shape)
        found = _measure(image[window], bad[window], x - columns.start, y - rows.start)
        if found.light_radius < 0.5 * half or half >= max_half_size:
            return replace(found, x=found.x + columns.start, y=found.y + rows.start)
        half = min(2 * half, max_half_size)


def _measure(image: Array, bad: Array, x: float, y: float) -> Extent:
    sky = estimate_sky(image, bad)
    signal = np.where(bad, np.nan, (image - sky.level) / sky.sigma).astype(np.float32)
    smoothed = smooth(signal, ~bad, 1.2)
    _require_light(signal, sky.blank, x, y)
    peak_x, peak_y = climb(smoothed, x, y)
    ellipse = measure_ellipse(smoothed, peak_x, peak_y, threshold=1.5)
    profile = _above_surroundings(median_profile(signal, ellipse.radii(whole(image))))
    light_radius = max(1.25 * profile.petrosian_radius, profile.reach(0.4))
    half_size = _half_size(profile, light_radius)
    offset = float(np.hypot(peak_x - x, peak_y - y))
    if offset <= _POSITION_ERROR:
        return Extent(peak_x, peak_y, light_radius, ellipse, half_size, on_peak=True)
    if offset > max(profile.petrosian_radius, 2 * _POSITION_ERROR):
        raise NothingThere(f"nothing at this position but the outskirts of a source {offset:.0f} px away")
    return Extent(x, y, light_radius, ellipse, half_size, on_peak=False)


def _above_surroundings(profile: Profile) -> Profile:
    """The profile less the level around the galaxy, which is not the sky's if it lies in another's halo."""
    around = profile.level[np.abs(profile.radius / profile.petrosian_radius - 4) < 1]
    return replace(profile, level=profile.level - np.median(around)) if around.size else profile


def _half_size(profile: Profile, light_radius: float) -> float:
    """A concentrated galaxy has wings below the noise, which only a wide margin can tell from the sky."""
    margin = np.interp(profile.concentration, [2.3, 3.0], [2.5, 5.5]) * profile.petrosian_radius
    return max(min(float(margin), _WIDEST_MARGIN), 1.9 * light_radius, _SMALLEST_HALF_SIZE)


def require_pixels(usable: Array, x: float, y: float) -> None:
    if not usable[window_around(x, y, _POSITION_ERROR, usable.shape)].any():
        raise InputError("the galaxy's centre is masked or missing: a mask must be zero on pixels to fit")


def _require_light(signal: Array, blank: Array, x: float, y: float) -> None:
    """Look for a compact and for a diffuse source, allowing for noise that is correlated."""
    usable, near = np.isfinite(signal), window_around(x, y, _POSITION_ERROR / 2, signal.shape)
    require_pixels(usable, x, y)
    for width in (1.5, 4.0):
        smoothed = smooth(signal, usable, width)
        noise = max(float(np.std(smoothed[blank])), pixel_noise(signal, blank) / (3.5 * width))
        if (smoothed[near] > 5 * noise).any():
            return
    raise NothingThere("nothing at this position is 5 sigma above the sky")


def climb(smoothed: Array, x: float, y: float) -> tuple[float, float]:
    """The peak reached by going uphill from (x, y), to a fraction of a pixel."""
    row, column = round(y), round(x)
    while (around := _neighbourhood(smoothed, row, column)).max() > around[1, 1]:
        up, right = divmod(int(around.argmax()), 3)
        row, column = row + up - 1, column + right - 1
    return column + _vertex(around[1]), row + _vertex(around[:, 1])


def _neighbourhood(image: Array, row: int, column: int) -> Array:
    """Three pixels square, with -inf for those that are NaN or off the image."""
    around, part = np.full((3, 3), -np.inf), image[window_around(column, row, 1, image.shape)]
    around[int(row == 0) :, int(column == 0) :][: part.shape[0], : part.shape[1]] = np.fmax(part, -np.inf)
    return around


def _vertex(values: Array) -> float:
    """The offset of the top of the parabola through three values, of which the middle is highest."""
    left, middle, right = map(float, values)
    curvature = left - 2 * middle + right
    return 0.5 * (left - right) / curvature if -np.inf < curvature < 0 else 0.0
