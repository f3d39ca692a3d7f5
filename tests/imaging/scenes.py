"""Small scenes drawn by GalSim, in units of the sky's noise."""

import galsim
import numpy as np

FWHM = 3.3
STAR = galsim.Moffat(beta=3.5, fwhm=FWHM)
SIZE = 151
MIDDLE = SIZE // 2
NOTHING_BAD = np.zeros((SIZE, SIZE), bool)


def star(flux, x, y, size=SIZE, psf=STAR):
    image = galsim.Image(size, size, scale=1, xmin=0, ymin=0, dtype=float)
    return psf.withFlux(flux).drawImage(image, center=(x, y), method="no_pixel").array


def galaxy(flux=2e4, radius=9, x=MIDDLE, y=MIDDLE, n=1, q=0.7, size=SIZE):
    profile = galsim.Sersic(n, half_light_radius=radius).shear(q=q, beta=30 * galsim.degrees)
    return star(flux, x, y, size, galsim.Convolve(profile, STAR))


def noise(size=SIZE, seed=0):
    return np.random.default_rng(seed).standard_normal((size, size))


def star_field(count, size=400, psf=STAR):
    """Stars of many brightnesses, well apart on a grid, with noise."""
    rng, image = np.random.default_rng(1), noise(size)
    for index in range(count):
        bottom, left = 20 + 60 * np.array(divmod(index, 6))
        image[bottom : bottom + 50, left : left + 50] += star(
            10 ** rng.uniform(3.2, 4.5), *rng.uniform(24, 26, 2), size=50, psf=psf
        )
    return image
