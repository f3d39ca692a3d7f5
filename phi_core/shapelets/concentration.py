"""Petrosian concentration, the classical measure that the shapelet scores are compared with."""

import numpy as np

from phi_core.arrays import Array


def petrosian_concentration(light: Array, centre: tuple[float, float]) -> float:
    """5 log10(r90 / r50) (eq. 18) of a sky-subtracted image with no holes; NaN if the stamp is too small.

    As in SDSS, the circles hold 90% and 50% of the flux within twice the Petrosian radius, where the
    surface brightness from 0.8 to 1.25 radii is a fifth of the mean inside.
    """
    rows, columns = np.arange(light.shape[0])[:, None], np.arange(light.shape[1])
    distance = np.hypot(columns - centre[0], rows - centre[1]).ravel()
    # Each pixel is shared between two rings, which keeps small apertures smooth.
    ring, outer_share = np.divmod(distance, 1)
    inner = np.bincount(ring.astype(int), light.ravel())
    outer = np.bincount(ring.astype(int), light.ravel() * outer_share)
    radii = np.append(0, np.arange(inner.size) + 0.5)
    enclosed = np.append(0, np.cumsum(inner) - outer)

    def within(radius: Array) -> Array:
        return np.interp(radius**2, radii**2, enclosed)

    trial = np.geomspace(1.5, max(light.shape) / 2, 400)
    annulus = (within(1.25 * trial) - within(0.8 * trial)) / (1.25**2 - 0.8**2)
    faint = (annulus < 0.2 * within(trial)) & (within(trial) > 0)
    if not faint.any():
        return np.nan
    flux = within(2 * trial[faint.argmax()])
    r50, r90 = np.interp([0.5 * flux, 0.9 * flux], np.maximum.accumulate(enclosed), radii)
    return float(5 * np.log10(r90 / r50)) if flux > 0 else np.nan
