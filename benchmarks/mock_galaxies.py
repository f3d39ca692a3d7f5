"""Mock i-band galaxies in counts, smooth or with what real galaxies and images add."""

from pathlib import Path

import numpy as np
from scipy import ndimage

from benchmarks import real_galaxies
from phi_core.api import fit_stamp
from phi_core.imaging.stamp import Stamp
from phi_core.models.psf import MoffatPsf
from phi_core.models.render import render
from phi_core.simulate.galaxies import MockGalaxy, draw_galaxy, nanomaggies
from phi_core.simulate.survey import CALIBRATION, DARK_VARIANCE, GAIN, sky_counts

SIDE = 128
FWHM, BETA = 3.5, 3.5
_SHAPE = (SIDE, SIDE)
_GALSIM_MAX_INDEX = 6.2


def draw(kind: str, rng: np.random.Generator) -> tuple[str, dict[str, float]]:
    """A galaxy from the ranges of one of the simulator's kinds: its model and parameters."""
    galaxy: MockGalaxy = draw_galaxy(kind, rng, "i")
    fluxes = {f"{part}_flux": nanomaggies(mag) / CALIBRATION for part, mag in galaxy.magnitudes("i").items()}
    shapes = {name: value for name, value in galaxy.values.items() if not name.endswith(("_mag", "_total"))}
    x0, y0 = SIDE / 2 + rng.uniform(-1, 1, 2)
    return galaxy.model, {"x0": x0, "y0": y0} | fluxes | shapes


def by_galsim(truth: dict[str, float]) -> np.ndarray | None:
    """GalSim's image of a galaxy, or None if its index is past GalSim's range."""
    import galsim  # here, so that it adds nothing to the memory that other benchmarks measure

    parts = []
    for name in ("sersic", "bulge", "disc"):
        if f"{name}_flux" in truth:
            n, q = truth.get(f"{name}_n", 1), truth[f"{name}_q"]
            if n > _GALSIM_MAX_INDEX:
                return None
            r_e = truth.get(f"{name}_r_e") or 1.678347 * truth["disc_h"]
            part = galsim.Sersic(n, half_light_radius=r_e * q**0.5, flux=truth[f"{name}_flux"])
            parts.append(part.shear(q=q, beta=(truth[f"{name}_pa"] + 90) * galsim.degrees))
    tight = galsim.GSParams(
        folding_threshold=1e-3, maxk_threshold=1e-4, kvalue_accuracy=1e-6, maximum_fft_size=16384
    )
    scene = galsim.Convolve(galsim.Sum(parts), galsim.Moffat(BETA, fwhm=FWHM), gsparams=tight)
    offset = [truth[axis] - (SIDE - 1) / 2 for axis in ("x0", "y0")]
    return scene.drawImage(nx=SIDE, ny=SIDE, scale=1, offset=offset, dtype=float).array


def smooth(model: str, truth: dict[str, float]) -> np.ndarray:
    return render(model, truth, psf=MoffatPsf(FWHM, BETA), shape=_SHAPE)


def _face_on(truth: dict[str, float]) -> np.ndarray:
    """Each pixel's place in the disc's plane, in scale lengths, as a complex number."""
    y, x = np.indices(_SHAPE)
    turned = (x - truth["x0"] + 1j * (y - truth["y0"])) * np.exp(-1j * np.radians(truth["disc_pa"] + 90))
    return (turned.real + 1j * turned.imag / truth["disc_q"]) / truth["disc_h"]


def _seen(pattern: np.ndarray, truth: dict[str, float]) -> np.ndarray:
    """The light that a fractional pattern adds to the disc, blurred by the seeing."""
    disc = (
        np.exp(-abs(_face_on(truth)))
        * truth["disc_flux"]
        / (2 * np.pi * truth["disc_q"] * truth["disc_h"] ** 2)
    )
    return ndimage.gaussian_filter(disc * pattern, FWHM / 2.355)


def arms(truth: dict[str, float], rng: np.random.Generator) -> np.ndarray:
    """Two or three logarithmic arms of 10 to 40% contrast and 10 to 25 degrees pitch."""
    place, count = _face_on(truth), rng.integers(2, 4)
    winding = np.log(abs(place) + 1e-6) / np.tan(np.radians(rng.uniform(10, 25)))
    wave = np.cos(count * (np.angle(place) - winding) + rng.uniform(0, 2 * np.pi))
    return _seen(rng.uniform(0.1, 0.4) * np.tanh(abs(place) ** 2) * wave, truth)


def clumps(truth: dict[str, float], rng: np.random.Generator) -> np.ndarray:
    """Sixty knots that take 2 to 8% of the disc's light from where it would have been."""
    place = _face_on(truth)
    chance = np.exp(-abs(place)) * np.tanh(abs(place) ** 2)
    chance /= chance.sum()
    knots = rng.multinomial(60, chance.ravel()).reshape(_SHAPE) / 60 - chance
    return ndimage.gaussian_filter(knots, FWHM / 2.355) * rng.uniform(0.02, 0.08) * truth["disc_flux"]


def real_residuals(truth: dict[str, float], rng: np.random.Generator, data: Path) -> np.ndarray:
    """A real spiral's smoothed fractional residuals about its own fit, stretched to this disc."""
    stamp = real_galaxies.load(data, rng.choice(real_galaxies.names(data)[12:]))
    result = fit_stamp(stamp, "bulge_disc")
    best, model = result.best_fit, result.model_image()
    floor = 2 * np.sqrt(np.median(stamp.variance))
    fractions = ndimage.gaussian_filter(
        ~stamp.mask * (stamp.image - model) / (model - best["sky"] + floor), 1
    )
    place = _face_on(truth) * best["disc_h"] * np.exp(2j * np.pi * rng.random())
    there = (place.real + 1j * place.imag * best["disc_q"]) * np.exp(1j * np.radians(best["disc_pa"] + 90))
    return _seen(
        ndimage.map_coordinates(fractions, [there.imag + best["y0"], there.real + best["x0"]], order=1), truth
    )


def observe(light: np.ndarray, rng: np.random.Generator, flawed: bool = False) -> Stamp:
    """Add noise. A flawed image has a correlation of 0.25, a sky 1 count off and a PSF 2% too wide."""
    variance = (light + sky_counts("i")) / GAIN + DARK_VARIANCE
    noise = rng.standard_normal(light.shape)
    if flawed:
        weights = np.outer(*[[0.13, 1, 0.13]] * 2)
        noise = ndimage.convolve(noise, weights / np.sqrt((weights**2).sum()), mode="wrap")
    psf = MoffatPsf(FWHM * (1.02 if flawed else 1), BETA).image()
    return Stamp(light + flawed + np.sqrt(variance) * noise, variance, np.zeros(light.shape, bool), psf)
