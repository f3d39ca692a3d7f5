"""Imfit's render and its Levenberg-Marquardt fit. It integrates over pixels, so its PSF is point-sampled."""

import numpy as np
import pyimfit
from case import ARRAYS, effective_intensity, near_truth, time_best_fit, time_render, truth

PSF = ARRAYS["psf_point_sampled"]


def _numbers(values):
    bulge = [values[f"bulge_{name}"] for name in ("flux", "r_e", "n", "q")]
    disc = values["disc_flux"] / (2 * np.pi * values["disc_q"] * values["disc_h"] ** 2)
    return {
        "centre": {"X0": values["x0"] + 1, "Y0": values["y0"] + 1},
        "Sersic": {
            "PA": values["bulge_pa"],
            "ell": 1 - values["bulge_q"],
            "n": values["bulge_n"],
            "I_e": effective_intensity(*bulge),
            "r_e": values["bulge_r_e"],
        },
        "Exponential": {
            "PA": values["disc_pa"],
            "ell": 1 - values["disc_q"],
            "I_0": disc,
            "h": values["disc_h"],
        },
    }


def _fitter(values):
    lines = []
    for function, numbers in _numbers(values).items():
        lines += [f"FUNCTION {function}"] * (function != "centre")
        lines += [f"{name} {value}" for name, value in numbers.items()]
    return pyimfit.Imfit(pyimfit.parse_config(lines), psf=PSF, maxThreads=1)


def optimise(size):
    fitter = _fitter(near_truth(size))
    fitter.fit(ARRAYS[f"image_{size}"], error=ARRAYS[f"sigma_{size}"], ftol=1e-6)
    return fitter.getModelImage(), fitter.getRawParameters()[4]


def draw(values):
    numbers = [value for each in _numbers(values).values() for value in each.values()]
    return RENDERER.getModelImage(newParameters=np.array(numbers))


RENDERER = _fitter(truth(250))
RENDERER.getModelImage(shape=(250, 250))
time_render(draw)
time_best_fit(optimise)
