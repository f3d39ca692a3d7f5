"""Noise-free galaxies drawn by GalSim, with sizes in kpc."""

from functools import cache

import galsim
import numpy as np
from astropy.cosmology import FlatLambdaCDM

from phi_core import decompose_shapelets

PIXEL = 0.396


def kpc_per_arcsec(redshift):
    return FlatLambdaCDM(70, 0.3).kpc_proper_per_arcmin(redshift).value / 60


def _sersic(n, radius, q, flux=1.0):
    return galsim.Sersic(n, half_light_radius=radius, flux=flux).shear(q=q, beta=0 * galsim.degrees)


GALAXIES = {
    "compact": _sersic(4, 0.7, 0.8),
    "elliptical": _sersic(4, 3, 0.7),
    "bulge_disc": _sersic(4, 0.8, 0.8, 0.3) + _sersic(1, 5, 0.5, 0.7),
    "edge_on": _sersic(1, 2.5, 0.15),
    "barred": _sersic(1, 4, 0.7) + _sersic(0.5, 1.5, 0.3, 0.25).rotate(40 * galsim.degrees),
    "lopsided": _sersic(1, 3, 0.6) + galsim.Gaussian(sigma=0.7, flux=0.1).shift(3, 1.5),
    "gaussian": galsim.Gaussian(sigma=2).shear(q=0.5, beta=0 * galsim.degrees),
}


@cache
def draw(name, redshift=0.045, seeing=1.3, angle=37.0, psf=None, side=151):
    """The result is shared between tests, and read-only, which also shows that no input is modified."""
    galaxy = GALAXIES[name].rotate(angle * galsim.degrees).dilate(1 / kpc_per_arcsec(redshift))
    observed = galsim.Convolve(galaxy, psf or galsim.Gaussian(fwhm=seeing))
    image = observed.drawImage(nx=side, ny=side, scale=PIXEL, offset=(0.3, -0.2), dtype=float).array
    image.flags.writeable = False
    return image


def decompose(image, redshift=0.045, seeing=1.3, **keywords):
    return decompose_shapelets(image, psf_fwhm=seeing, pixel_scale=PIXEL, redshift=redshift, **keywords)


def difference(first, second):
    return np.linalg.norm(first.coefficients - second.coefficients) / np.linalg.norm(second.coefficients)
