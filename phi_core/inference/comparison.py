"""Choosing between one component and two."""

import numpy as np

DELTA_BIC_THRESHOLD = 10.0
"""Above this, ΔBIC = BIC(Sérsic) - BIC(bulge+disc) calls a galaxy two-component. See docs/validation.md."""


def bic(max_log_likelihood: float, free_parameters: int, pixels: int) -> float:
    """Argyle et al. eq. 9."""
    return float(free_parameters * np.log(pixels) - 2 * max_log_likelihood)
