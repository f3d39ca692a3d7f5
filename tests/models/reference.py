"""An independent renderer: real-space quadrature of a Sérsic profile under a sum-of-Gaussians PSF."""

import numpy as np
from scipy.special import erf, gammainc, gammaincinv

DOUBLE_GAUSSIAN = ((0.85, 1.4), (0.15, 2.8))  # flux and sigma


def _through_pixels(pixels, sources, sigma):
    offsets = (pixels[:, None] - sources) / (sigma * np.sqrt(2))
    half = 0.5 / (sigma * np.sqrt(2))
    return (erf(offsets + half) - erf(offsets - half)) / 2


def point_sources(x, y, flux, shape, gaussians=DOUBLE_GAUSSIAN):
    rows, columns = np.arange(shape[0]), np.arange(shape[1])
    return sum(
        share * (_through_pixels(rows, y, sigma) * flux) @ _through_pixels(columns, x, sigma).T
        for share, sigma in gaussians
    )


def star(shape, gaussians=DOUBLE_GAUSSIAN):
    y, x = (np.array([(side - 1) / 2]) for side in shape)
    return point_sources(x, y, 1.0, shape, gaussians)


def sersic(x0, y0, r_e, n, q, pa, shape, gaussians=DOUBLE_GAUSSIAN):
    """Unit flux, as point sources on isophotes that are under a pixel apart, with each ring's exact flux."""
    spacing = min(sigma for _, sigma in gaussians) / 1.4
    margin = 5 * max(sigma for _, sigma in gaussians)
    b = gammaincinv(2 * n, 0.5)
    outermost = min(r_e * (gammaincinv(2 * n, 1 - 1e-7) / b) ** n, (np.hypot(*shape) + margin) / q)
    edges = np.unique(np.r_[0, np.geomspace(1e-3, outermost, 80), np.arange(0, outermost, 2 * spacing)])
    nodes, weights = np.polynomial.legendre.leggauss(3)
    r = edges[:-1, None] + np.diff(edges)[:, None] * (nodes + 1) / 2
    log_light = np.log(r * weights) - b * (r / r_e) ** (1 / n)
    light = np.exp(log_light - log_light.max(axis=1, keepdims=True))
    light *= (np.diff(gammainc(2 * n, b * (edges / r_e) ** (1 / n))) / light.sum(axis=1))[:, None]
    counts = 16 + (2 * np.pi * r.ravel() / (1.5 * spacing)).astype(int)
    angle = np.concatenate([np.arange(count) * 2 * np.pi / count for count in counts])
    r, flux = np.repeat(r.ravel(), counts), np.repeat(light.ravel() / counts, counts)
    along, across = r * np.cos(angle), q * r * np.sin(angle)
    sin, cos = np.sin(np.radians(pa)), np.cos(np.radians(pa))
    x, y = x0 - along * sin + across * cos, y0 + along * cos + across * sin
    near = (x > -margin) & (x < shape[1] + margin) & (y > -margin) & (y < shape[0] + margin)
    chunks = np.array_split(np.flatnonzero(near), 1 + near.sum() // 20000)
    return sum(point_sources(x[chunk], y[chunk], flux[chunk], shape, gaussians) for chunk in chunks)
