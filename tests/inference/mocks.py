"""Small galaxies with known parameters, in white noise of unit variance."""

import numpy as np

from phi_core.api import fit
from phi_core.imaging.stamp import Stamp
from phi_core.inference.pilot import centre_prior
from phi_core.inference.pixels import Pixels
from phi_core.inference.priors import build_prior, check_priors
from phi_core.inference.space import Space
from phi_core.models.components import get_model, row
from phi_core.models.psf import MoffatPsf
from phi_core.models.render import render

SHAPE = (48, 48)
PSF = MoffatPsf(3.0, 3.5).image()[10:-10, 10:-10]
SERSIC = {"x0": 23.7, "y0": 24.2, "sersic_flux": 6000, "sersic_r_e": 4.0, "sersic_n": 2.0, "sersic_q": 0.6}
SERSIC |= {"sersic_pa": 40.0, "sky": 0.3}
BULGE_DISC = {"x0": 23.7, "y0": 24.2, "bulge_flux": 9000, "bulge_r_e": 2.6, "bulge_n": 1.8, "bulge_q": 0.8}
BULGE_DISC |= {
    "bulge_pa": 20.0,
    "disc_flux": 25000,
    "disc_h": 6.0,
    "disc_q": 0.5,
    "disc_pa": 100.0,
    "sky": 0.3,
}
# The default priors, narrowed to galaxies that can be seen and that fit in the image.
BOUNDS = {"x0": [22, 25], "y0": [22, 25], "sky": [-1, 1], "sersic_flux": [600, 6e4], "sersic_r_e": [0.7, 12]}
BOUNDS |= {"bulge_flux": [100, 3e4], "bulge_r_e": [0.5, 8], "disc_flux": [600, 6e4], "disc_h": [1.5, 10]}


def observe(model, truth, seed=0, psf=PSF):
    return render(model, truth, psf=psf, shape=SHAPE) + np.random.default_rng(seed).standard_normal(SHAPE)


def space_of(model, priors="default", log_prior=None):
    model = get_model(model)
    pixels = Pixels.of(Stamp(np.zeros(SHAPE), np.ones(SHAPE), np.zeros(SHAPE, bool), PSF))
    prior = build_prior(model, check_priors(priors, model), pixels, centre_prior(pixels, None, 0), 90.0)
    return Space(model, prior, pixels, log_prior)


def ranks_of_truth(model, seed, preset="default"):
    """Fit a galaxy drawn from the prior. Returns the share of draws below each true value, and the fit."""
    rng, priors = np.random.default_rng([seed, 1]), BOUNDS | {"preset": preset}
    space = space_of(model, priors)
    candidates = space.draw(rng, 500)
    truth = row(candidates, np.argmax((space.margins(space.points(candidates)) >= 0).all(axis=1)))
    result = fit(observe(model, truth, seed), sigma=1, psf=PSF, model=model, priors=priors, seed=seed)
    draws = {name: result.posterior[name].values for name in truth}
    draws |= {name: values % 180 for name, values in draws.items() if name.endswith("_pa")}
    return {
        name: ((draws[name] < truth[name]).sum() + rng.random()) / (draws[name].size + 1) for name in truth
    }, result
