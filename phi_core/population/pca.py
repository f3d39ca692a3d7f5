"""Uncentred principal components of shapelet coefficients (Kelly & McKay, section 5.2)."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from phi_core.arrays import Array
from phi_core.errors import InputError
from phi_core.shapelets.basis import indices, order_of

_RANK_TOLERANCE = 1e-12  # of the largest eigenvalue; below it lies rounding error


@dataclass(frozen=True)
class Features:
    """What is made of the coefficients before the PCA.

    Attributes:
        even_only: drop the states that change sign under a flip, and with them asymmetry and twist.
        dimensionless: multiply by γ, so that size no longer counts.
    """

    even_only: bool = False
    dimensionless: bool = False

    def of(self, coefficients: Array, scales: Array) -> Array:
        """From coefficients of shape (galaxies, states) and each galaxy's γ."""
        n1, n2 = indices(order_of(coefficients))
        kept = coefficients * ((n1 % 2 == 0) & (n2 % 2 == 0)) if self.even_only else coefficients
        return kept * scales[:, None] if self.dimensionless else kept


@dataclass(frozen=True, eq=False)
class PrincipalComponents:
    """Attributes:
    components: orthonormal rows p_j of Cartesian coefficients, of shape (components, states).
    variance_share: the share of the sum of squares along every direction, kept or not, in falling order.
    """

    components: Array
    variance_share: Array

    def project(self, coefficients: Array) -> Array:
        """The scores a_j, of shape (galaxies, components)."""
        return coefficients @ self.components.T


def principal_components(chunks: Iterable[Array], count: int = 9) -> PrincipalComponents:
    """Up to `count` components: fewer if the sample spans fewer dimensions.

    Args:
        chunks: arrays of shape (galaxies, states). Only one is held at a time.
    """
    products = np.asarray(sum(chunk.T @ chunk for chunk in chunks))
    if not np.isfinite(products).all():
        raise InputError("the shapelet coefficients hold values that are not finite")
    if not products.any():
        raise InputError("there are no shapelet coefficients to find principal components of")
    variances, directions = np.linalg.eigh(products)
    variances = np.maximum(variances[::-1], 0)
    rank = np.count_nonzero(variances > _RANK_TOLERANCE * variances[0])
    return PrincipalComponents(_signed(directions.T[::-1][: min(count, rank)]), variances / variances.sum())


def _signed(components: Array) -> Array:
    """As in the paper, a1 is positive and flat galaxies have negative a2. Others peak at a positive entry."""
    n1, n2 = indices(order_of(components))
    peaks = components[np.arange(len(components)), np.abs(components).argmax(axis=1)]
    if len(components) > 1:
        peaks[1] = components[1] @ (((n1 == 0) & (n2 == 2)).astype(int) - ((n1 == 2) & (n2 == 0)))
    return components * np.where(peaks < 0, -1, 1)[:, None]
