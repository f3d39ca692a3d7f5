"""Choosing between one component and two."""

import numpy as np

DELTA_BIC_THRESHOLD = -20.0
"""Above this, ΔBIC = BIC(Sérsic) - BIC(bulge+disc) calls a galaxy two-component.

It is calibrated on mocks (docs/validation.md). It is negative because the BIC charges about 40 for four more
parameters, and a true single component wins back less than half of that by chance.
"""


def bic(max_log_likelihood: float, free_parameters: int, pixels: int) -> float:
    """Argyle et al. eq. 9."""
    return float(free_parameters * np.log(pixels) - 2 * max_log_likelihood)
