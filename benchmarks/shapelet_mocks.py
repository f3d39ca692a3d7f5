"""Noisy galaxies of four known kinds, as SDSS would see them, from two independent populations."""

from dataclasses import dataclass

import galsim
import numpy as np

from phi_core.arrays import Array
from phi_core.imaging.cosmology import Cosmology
from phi_core.models.psf import GaussianPsf
from phi_core.simulate.galaxies import draw_galaxy

KINDS = ("elliptical", "bulge_disc", "late", "edge_on")
PIXEL_SCALE = 0.396
_SKY_NOISE = 0.025  # nanomaggies a pixel, as in SDSS r
_GSPARAMS = galsim.GSParams(folding_threshold=0.02, maxk_threshold=5e-3)


@dataclass(frozen=True)
class Mock:
    kind: str
    image: Array
    psf_fwhm: float
    redshift: float


def _sersic(n: float, r_e: float, q: float, flux: float) -> galsim.GSObject:
    """`r_e` is along the major axis. GalSim tabulates each index, so they are rounded."""
    profile = galsim.Sersic(round(4 * n) / 4, half_light_radius=r_e * np.sqrt(q), flux=flux)
    return profile.shear(q=q, beta=0 * galsim.degrees)


def _galaxy(kind: str, rng: np.random.Generator) -> galsim.GSObject:
    """Unit flux, in kpc. Sizes scatter by 0.13 dex about those of galaxies near M_r = -20.5."""
    size, uniform = rng.lognormal(0, 0.3), rng.uniform
    if kind == "elliptical":
        return _sersic(uniform(3, 6), 2.5 * size, uniform(0.6, 1), 1)
    q = uniform(0.1, 0.3) if kind == "edge_on" else uniform(0.5, 1)
    r_e = 4.5 * size
    if kind == "late":
        knots = [
            galsim.Gaussian(sigma=0.4, flux=0.015).shift(*rng.normal(0, [0.7 * r_e, 0.7 * q * r_e]))
            for _ in range(6)
        ]
        return galsim.Add(_sersic(uniform(0.7, 1.3), r_e, q, 0.91), *knots)
    share = uniform(0, 0.15) if kind == "edge_on" else uniform(0.2, 0.6)
    bulge = _sersic(uniform(1.5, 4), uniform(0.12, 0.3) * r_e, uniform(0.6, 1), share)
    return bulge + _sersic(1, r_e, q, 1 - share)


def draw_mock(kind: str, rng: np.random.Generator, side: int = 128) -> Mock:
    """Drawn by GalSim, with physical sizes and luminosities."""
    redshift, seeing = rng.uniform(0.025, 0.065), rng.uniform(1.1, 1.5)
    cosmology = Cosmology()
    magnitude = min(rng.uniform(-21.5, -19.5) + cosmology.distance_modulus(redshift), 17.77)
    galaxy = _galaxy(kind, rng).rotate(rng.uniform(0, 360) * galsim.degrees)
    galaxy = galaxy.dilate(1 / cosmology.kpc_per_arcsec(redshift)) * 10 ** (0.4 * (22.5 - magnitude))
    observed = galsim.Convolve(galaxy, galsim.Gaussian(fwhm=seeing), gsparams=_GSPARAMS)
    image = observed.drawImage(nx=side, ny=side, scale=PIXEL_SCALE, offset=rng.uniform(-0.5, 0.5, 2)).array
    return Mock(kind, image + rng.normal(0, _SKY_NOISE, image.shape), seeing, redshift)


def draw_survey_mock(kind: str, rng: np.random.Generator, side: int = 128) -> Mock:
    """From the mock survey's population, whose sizes are angular and whose kinds overlap more."""
    redshift, seeing = rng.uniform(0.025, 0.065), rng.uniform(1.1, 1.5)
    x, y = side / 2 - rng.random(2)
    image = draw_galaxy(kind, rng).image(GaussianPsf(seeing / PIXEL_SCALE), (side, side), x, y)
    return Mock(kind, image + rng.normal(0, _SKY_NOISE, image.shape), seeing, redshift)
