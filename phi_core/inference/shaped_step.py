"""A random-walk step shaped like a member of a mixture that the walker is near.

Narrow ridges, such as a bulge and a disc that can trade their light, accept no other shape.
"""

import numpy as np

from phi_core.arrays import Array
from phi_core.compiled import kernel
from phi_core.inference.mixture import Mixture
from phi_core.inference.walkers import Walkers


def shaped_step(walkers: Walkers, mixture: Mixture, scale: float) -> Array:
    """Step every walker by about `scale` times its member's size. Returns who moved."""
    count, size = walkers.points.shape
    shares = mixture.shares(walkers.points)
    chosen = _choose(shares, walkers.rng.random(count))
    normal = walkers.rng.standard_normal((count, size + 1))
    proposals = _displace(walkers.points, mixture.roots, chosen, normal, scale)
    return walkers.step(proposals, _log_ratios(mixture.shares(proposals), shares, chosen))


@kernel("i8[::1](f8[:, ::1], f8[::1])")
def _choose(shares: Array, uniform: Array) -> Array:
    chosen = np.zeros(len(uniform), np.int64)
    for i, rest in enumerate(uniform):
        while chosen[i] < len(shares) - 1 and rest >= shares[chosen[i], i]:
            rest -= shares[chosen[i], i]
            chosen[i] += 1
    return chosen


@kernel("f8[:, ::1](f8[:, ::1], f8[:, :, ::1], i8[::1], f8[:, ::1], f8)")
def _displace(points: Array, roots: Array, chosen: Array, normal: Array, scale: float) -> Array:
    """The last column of `normal` varies each step's length."""
    moved = points.copy()
    for i, member in enumerate(chosen):
        length = scale * np.exp(0.5 * normal[i, -1])
        for row in range(points.shape[1]):
            for j in range(row + 1):
                moved[i, row] += length * roots[member, row, j] * normal[i, j]
    return moved


@kernel("f8[::1](f8[:, ::1], f8[:, ::1], i8[::1])")
def _log_ratios(back: Array, forth: Array, chosen: Array) -> Array:
    ratios = np.empty(len(chosen))
    for i, member in enumerate(chosen):
        ratios[i] = np.log(back[member, i] / forth[member, i])
    return ratios
