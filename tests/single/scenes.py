"""Images drawn by GalSim, and short ways to hand them to `phi fit`."""

import argparse
import shlex
from functools import cache
from itertools import chain

import galsim
import numpy as np
import pandas as pd
from astropy.io import fits
from astropy.wcs import WCS

from phi_core.single.arguments import add_arguments
from phi_core.single.command import read_request
from phi_core.single.preparation import prepare
from phi_core.single.translation import translate

SEEING = galsim.Gaussian(fwhm=3.2)
SIGMA = 5.0


def sersic(flux, r_e, n, q=1.0, pa=0.0):
    """With a major-axis radius, and an angle anticlockwise from +y."""
    round_one = galsim.Sersic(n, half_light_radius=r_e * q**0.5, flux=flux)
    return round_one.shear(q=q, beta=(pa + 90) * galsim.degrees)


def draw(source, x, y, shape):
    offset = x - (shape[1] - 1) / 2, y - (shape[0] - 1) / 2
    image = galsim.Convolve(source, SEEING).drawImage(nx=shape[1], ny=shape[0], scale=1, offset=offset)
    return image.array.astype(float)


def star(flux):
    return galsim.DeltaFunction(flux=flux)


def noisy(light, sigma=SIGMA):
    return light + sigma * np.random.default_rng(3).normal(size=light.shape)


@cache
def field():
    """A galaxy at (40.3, 33.6) and a star at (66, 52), on a sky of 100."""
    galaxy = draw(sersic(4e4, 5, 1.5, 0.6, 30), 40.3, 33.6, (70, 80))
    return noisy(galaxy + draw(star(8e3), 66, 52, (70, 80)) + 100)


def sky_header(x=40.3, y=33.6):
    """Pixel (x, y) is at 10:00:00 -00:30:00."""
    wcs = WCS(naxis=2)
    wcs.wcs.ctype, wcs.wcs.crval = ["RA---TAN", "DEC--TAN"], [150, -0.5]
    wcs.wcs.crpix, wcs.wcs.cdelt = [x + 1, y + 1], [-0.4 / 3600, 0.4 / 3600]
    return wcs.to_header()


def save(header=None, **images):
    """Write NAME.fits for each, and psf.fits."""
    for name, pixels in ({"psf": draw(star(7.0), 10, 10, (21, 21))} | images).items():
        fits.writeto(
            f"{name}.fits", np.asarray(pixels, float), header if name == "image" else None, overwrite=True
        )


def request(flags):
    parser = argparse.ArgumentParser()
    add_arguments(parser)
    return read_request(parser.parse_args([*shlex.split(flags), "--out", "out"]))


def prepared(flags=""):
    return prepare(request(f"image.fits --psf psf.fits {flags}"))


def translated(flags):
    asked = request(flags)
    ready = prepare(asked)
    return translate(asked.sources, ready.box, ready.stamp.zeropoint), ready


def starting_values(translation):
    """A file's starting values as our parameters. Fluxes come last, since intensities need the rest."""
    values = {}
    for each in sorted(chain(*translation.quantities.values()), key=lambda each: each.is_intensity):
        values[each.name] = each.ours(each.parameter.start, values)
    return values


def table(model):
    return pd.read_csv("out/parameters.csv", index_col=[0, 1]).loc[model]
