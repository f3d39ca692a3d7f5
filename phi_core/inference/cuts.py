"""The joint limits that keep a bulge inside its disc (Argyle et al. Table 1), as margins that must be positive."""

from dataclasses import dataclass

import numpy as np

from phi_core.arrays import Array
from phi_core.models import sersic
from phi_core.models.components import Exponential, Sersic, Values

NAMES = ("r_e_over_h", "r_e_over_h", "bulge_to_total", "inner_bulge_to_disc", "crossing")
_SIZE_RATIO = (0.05, float(sersic.b_n(1.0)))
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
        size_ratio = bulge.get(values, "r_e") / disc.get(values, "h")
        log_size_ratio = np.log(size_ratio)
        log_flux_ratio = np.log(bulge.get(values, "flux") / disc.get(values, "flux"))
        disc_inside = -np.expm1(-size_ratio) - size_ratio * np.exp(-size_ratio)
        centre, lowest, edge = _log_profile_ratios(bulge, disc, values, noise)
        once = -np.sign(centre * edge) * np.minimum(abs(centre), abs(edge)) - (centre == edge)
        return np.array(
            [
                log_size_ratio - np.log(_SIZE_RATIO[0]),
                np.log(_SIZE_RATIO[1]) - log_size_ratio,
                log_flux_ratio - np.log(_LEAST_BULGE_TO_TOTAL / (1 - _LEAST_BULGE_TO_TOTAL)),
                log_flux_ratio - np.log(2 * self.inner_ratio * disc_inside),
                once if self.single_crossing else np.maximum(lowest, -edge),
            ]
        )


def _log_profile_ratios(bulge: Sersic, disc: Exponential, values: Values, noise: float) -> tuple[Array, ...]:
    """ln(bulge / disc) along the major axes: at the centre, at its least, and where crossings stop counting.

    At a crossing the total is twice the disc, so it is above the noise out to h ln(2 I0 / noise). The ratio
    is convex in r for n > 1 and concave otherwise, so these three values settle how often it changes sign.
    """
    n, r_e, h = bulge.n(values), bulge.get(values, "r_e"), disc.get(values, "h")
    b = sersic.b_n(n)
    log_disc = np.log(disc.get(values, "flux") / (2 * np.pi * disc.get(values, "q") * h**2))
    log_bulge = np.log(bulge.get(values, "flux") / (bulge.get(values, "q") * r_e**2))
    centre = log_bulge + sersic.log_central_intensity(n) - log_disc
    outermost = h / r_e * np.maximum(log_disc + np.log(2 / noise), 0)
    convex = np.maximum(n, 1.001)
    turning = np.exp(np.minimum(convex / (convex - 1) * np.log(b * h / (convex * r_e)), 50))
    r = np.array([np.minimum(turning, outermost), outermost])
    inner, edge = centre - b * r ** (1 / n) + r * (r_e / h)
    return centre, np.minimum(np.minimum(centre, edge), inner), edge


CUTS = {"paper": Cuts(1.0, single_crossing=True), "relaxed": Cuts(0.1, single_crossing=False), "none": None}
