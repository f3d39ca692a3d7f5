"""The joint limits that keep a bulge inside its disc (Argyle et al. Table 1)."""

from dataclasses import dataclass

import numpy as np

from phi_core.arrays import Array
from phi_core.compiled import inline, kernel
from phi_core.models import sersic
from phi_core.models.components import Exponential, Sersic, Values

NAMES = ("r_e_over_h", "r_e_over_h", "bulge_to_total", "inner_bulge_to_disc", "crossing")
_LEAST_SIZE_RATIO, _GREATEST_SIZE_RATIO = 0.05, 1.678
_LEAST_BULGE_TO_TOTAL = 0.01


@dataclass(frozen=True)
class Cuts:
    """The least B/D inside the bulge's r_e, and whether the profiles must cross exactly once.

    If they need not, the bulge is only forbidden to re-emerge outside the disc.
    """

    inner_ratio: float
    single_crossing: bool

    def margins(self, bulge: Sersic, disc: Exponential, values: Values, noise: float) -> Array:
        """Logarithmic distances to each limit in `NAMES`, shape (5, n). `noise` is the sky's RMS."""
        table = np.empty((9, len(values["sky"])))
        table[0], table[1], table[2] = (bulge.get(values, suffix) for suffix in ("flux", "r_e", "q"))
        table[3], table[4], table[5] = (disc.get(values, suffix) for suffix in ("flux", "h", "q"))
        table[6] = bulge.n(values)
        table[7:] = sersic.constants(table[6])
        return _margins(table, noise, self.inner_ratio, self.single_crossing)


CUTS = {"paper": Cuts(1.0, single_crossing=True), "relaxed": Cuts(0.1, single_crossing=False), "none": None}


@inline
def _log_ratios(
    centre: float, n: float, b: float, size_ratio: float, outermost: float
) -> tuple[float, float]:
    """ln(bulge / disc) along the major axes: its least value out to `outermost` r_e, and its value there.

    It is convex in r for n > 1 and concave otherwise, so with its central value these count the crossings.
    """
    edge = centre - b * outermost ** (1 / n) + outermost * size_ratio
    turning = (b / (n * size_ratio)) ** (n / (n - 1)) if n > 1 else outermost
    lowest = centre - (n - 1) * turning * size_ratio if turning < outermost else min(centre, edge)
    return lowest, edge


@kernel("f8[:, ::1](f8[:, ::1], f8, f8, b1)")
def _margins(table: Array, noise: float, inner_ratio: float, single_crossing: bool) -> Array:
    margins = np.empty((5, table.shape[1]))
    for i in range(table.shape[1]):
        bulge_flux, r_e, bulge_q, disc_flux, h, disc_q, n, b, log_unit_peak = table[:, i]
        size_ratio, flux_ratio = r_e / h, bulge_flux / disc_flux
        disc_inside = -np.expm1(-size_ratio) - size_ratio * np.exp(-size_ratio)
        disc_peak = disc_flux / (2 * np.pi * disc_q * h**2)
        centre = log_unit_peak + np.log(bulge_flux / (bulge_q * r_e**2 * disc_peak))
        # At a crossing the total is twice the disc, and crossings count only while that is above the noise.
        outermost = max(np.log(2 * disc_peak / noise), 1e-3) / size_ratio
        lowest, edge = _log_ratios(centre, n, b, size_ratio, outermost)
        margins[0, i] = np.log(size_ratio) - np.log(_LEAST_SIZE_RATIO)
        margins[1, i] = np.log(_GREATEST_SIZE_RATIO) - np.log(size_ratio)
        margins[2, i] = np.log(flux_ratio * (1 - _LEAST_BULGE_TO_TOTAL) / _LEAST_BULGE_TO_TOTAL)
        margins[3, i] = np.log(flux_ratio / (2 * inner_ratio * disc_inside))
        if single_crossing:
            margins[4, i] = max(min(centre, -edge), min(-centre, edge))
        else:
            margins[4, i] = max(lowest, -edge)
    return margins
