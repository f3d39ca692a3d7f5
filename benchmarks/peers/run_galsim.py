"""GalSim's render at its default accuracy, with the analytic PSF, which is its fastest."""

import galsim
from case import time_render

PSF = galsim.Moffat(beta=3, fwhm=3.5, trunc=25)
IMAGE = galsim.ImageF(250, 250, scale=1)


def _inclined(profile, q, pa):
    return profile.dilate(q**0.5).shear(q=q, beta=(pa + 90) * galsim.degrees)


def draw(values):
    bulge = galsim.Sersic(values["bulge_n"], half_light_radius=values["bulge_r_e"], flux=values["bulge_flux"])
    disc = galsim.Exponential(scale_radius=values["disc_h"], flux=values["disc_flux"])
    galaxy = _inclined(bulge, values["bulge_q"], values["bulge_pa"])
    galaxy += _inclined(disc, values["disc_q"], values["disc_pa"])
    offset = values["x0"] - 124.5, values["y0"] - 124.5
    return galsim.Convolve(galaxy, PSF).drawImage(IMAGE, offset=offset).array


time_render(draw)
