"""Choosing between a simpler and a richer model."""

import numpy as np

from phi_core.arrays import Array

DELTA_BIC_THRESHOLD = -20.0
"""Above this, ΔBIC = BIC(Sérsic) - BIC(bulge+disc) calls a galaxy two-component.

It is calibrated on mocks (docs/validation.md). It is negative because the BIC charges about 40 for four more
parameters, and a true single component seldom wins back half of that by chance.
"""


def bic_penalty(free_parameters: int, pixels: int) -> float:
    """What the BIC adds to -2 ln L (Argyle et al. eq. 9)."""
    return float(free_parameters * np.log(pixels))


def delta_bic_threshold(extra_penalty: Array | float) -> Array:
    """The threshold for any two models. Where the charge is smaller, half of it still stands."""
    return np.maximum(DELTA_BIC_THRESHOLD, -extra_penalty / 2)
