"""A mock survey: fields of galaxies and stars, observed with the noise of Argyle et al.'s (2018) mocks."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from astropy.wcs import WCS
from scipy import ndimage

from phi_core.arrays import Array
from phi_core.models.psf import GaussianPsf, MoffatPsf, Psf
from phi_core.sdss.field import BANDS, PIXEL_SCALE, Field
from phi_core.simulate.files import fpm_file, frame_file, psfield_file
from phi_core.simulate.galaxies import KINDS, MockGalaxy, draw_galaxy, nanomaggies
from phi_core.simulate.layout import CELL, cell_centre, frame_shape, mock_fields

TARGET_COLUMNS = ["id", "ra", "dec", "redshift", "run", "camcol", "field", "kind"]
GAIN = 4.86  # electrons a count
DARK_VARIANCE = (5.76 / GAIN) ** 2  # counts², from the read noise in electrons
CALIBRATION = nanomaggies(27.94)  # of one count

_SKY_MAGNITUDE = {"u": 22.1, "g": 21.8, "r": 20.8, "i": 20.3, "z": 19.1}  # in a square arcsec
_ELLIPTICAL_SHARE = 260 / 640
_STARS_IN_CELL = 5
_COSMIC_RAYS_IN_CELL = 3


@dataclass(frozen=True, eq=False)
class _Scene:
    """What one field holds. Positions are (n, 2) as (x, y) in the first band's frame."""

    field: Field
    shape: tuple[int, int]
    wcs: WCS
    psf: Psf
    galaxies: list[MockGalaxy]
    positions: Array
    stars: Array  # (n, 3): x, y and nanomaggies


def mock_survey(
    count: int, population: str, bands: Sequence[str], seed: int
) -> Iterator[tuple[dict[str, bytes], pd.DataFrame]]:
    """For each field, its files by their path in the archive, and the truth about its galaxies.

    The `population` "paper" is that of Argyle et al., with a Gaussian PSF and no stars; "mixed" has all
    four kinds in turn, among stars, with a Moffat PSF. Magnitudes are drawn for the first of the `bands`.
    """
    first = 0
    for field, members in Counter(mock_fields(count)).items():
        numbers = range(first, first + members)
        first += members
        rng = np.random.default_rng([seed, *field])
        galaxies = [draw_galaxy(_kind(number, population), rng, bands[0]) for number in numbers]
        scene = _scene(field, frame_shape(count), galaxies, population == "paper", rng)
        truth = _truth(scene, numbers, bands[1:], rng)
        files = {field.psfield(): psfield_file(scene.psf.image(), GAIN, DARK_VARIANCE)}
        for band in bands:
            files |= _expose(scene, band, np.random.default_rng([seed, *field, 1 + BANDS.index(band)]))
        yield files, truth


def sky_counts(band: str) -> float:
    return nanomaggies(_SKY_MAGNITUDE[band]) * PIXEL_SCALE**2 / CALIBRATION


def observe(light: Array, band: str, rng: np.random.Generator) -> Array:
    """Whole counts, sky included, from an image in nanomaggies: shot noise, then read noise."""
    electrons = rng.poisson(GAIN * (light / CALIBRATION + sky_counts(band)).clip(0))
    # Rounding to whole counts adds a twelfth of a count², which the dark variance includes.
    return np.rint(electrons / GAIN + np.sqrt(DARK_VARIANCE - 1 / 12) * rng.standard_normal(light.shape))


def _kind(number: int, population: str) -> str:
    if population == "mixed":
        return list(KINDS)[number % len(KINDS)]
    so_far = [round(count * _ELLIPTICAL_SHARE) for count in (number, number + 1)]
    return "elliptical" if so_far[1] > so_far[0] else "bulge_disc"


def _scene(
    field: Field, shape: tuple[int, int], galaxies: list[MockGalaxy], as_paper: bool, rng: np.random.Generator
) -> _Scene:
    positions = np.array([cell_centre(index) for index in range(len(galaxies))])
    positions += rng.uniform(-10, 10, positions.shape)
    if as_paper:
        psf: Psf = GaussianPsf(float(rng.normal(1.5, 0.25, 1).clip(1.0, 2.6)[0]) / PIXEL_SCALE)
    else:
        psf = MoffatPsf(rng.uniform(1.1, 1.3) / PIXEL_SCALE, beta=3.5)
    count = 0 if as_paper else _STARS_IN_CELL * shape[0] * shape[1] // CELL**2
    stars = rng.uniform((40, 40, 16.5), (shape[1] - 40, shape[0] - 40, 20.5), (count, 3))
    stars[:, 2] = [nanomaggies(magnitude) for magnitude in stars[:, 2]]
    clear = np.linalg.norm(stars[:, None, :2] - positions, axis=2).min(axis=1) > 20
    return _Scene(
        field, shape, _wcs(field, shape, rng.uniform(0, 2 * np.pi)), psf, galaxies, positions, stars[clear]
    )


def _wcs(field: Field, shape: tuple[int, int], angle: float) -> WCS:
    wcs = WCS(naxis=2)
    wcs.wcs.ctype, wcs.wcs.radesys = ["RA---TAN", "DEC--TAN"], "ICRS"
    wcs.wcs.crval = [100 + 0.3 * field.field, 0.3 * (field.run % 200)]
    wcs.wcs.crpix = [(shape[1] + 1) / 2, (shape[0] + 1) / 2]
    wcs.wcs.cd = (
        PIXEL_SCALE / 3600 * np.array([[-np.cos(angle), np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    )
    return wcs


def _truth(
    scene: _Scene, numbers: range, extra_bands: Sequence[str], rng: np.random.Generator
) -> pd.DataFrame:
    rows = []
    for number, galaxy, position in zip(numbers, scene.galaxies, scene.positions, strict=True):
        ra, dec = map(float, scene.wcs.pixel_to_world_values(*position))
        target = (f"mock{number:04d}", ra, dec, round(rng.uniform(0.03, 0.06), 5), *scene.field, galaxy.kind)
        colours = {
            f"{part}_mag_{band}": magnitude
            for band in extra_bands
            for part, magnitude in galaxy.magnitudes(band).items()
        }
        rows.append(dict(zip(TARGET_COLUMNS, target, strict=True)) | galaxy.values | colours)
    return pd.DataFrame(rows)


def _expose(scene: _Scene, band: str, rng: np.random.Generator) -> dict[str, bytes]:
    """One band's frame and fpM. As in the real camera, each band sees the sky shifted by a few pixels."""
    shift = np.array([0.7, 2.3]) * (BANDS.index(band) - BANDS.index(scene.galaxies[0].band))
    wcs = scene.wcs.deepcopy()
    wcs.wcs.crpix += shift
    light = np.zeros(scene.shape)
    for galaxy, (x, y) in zip(scene.galaxies, scene.positions + shift, strict=True):
        left, bottom = int(x // CELL) * CELL, int(y // CELL) * CELL
        light[bottom : bottom + CELL, left : left + CELL] += galaxy.image(
            scene.psf, (CELL, CELL), x - left, y - bottom, band
        )
    _add_stars(light, scene.stars + np.append(shift, 0), scene.psf.image())
    counts = observe(light, band, rng)
    hits = rng.random(scene.shape) < _COSMIC_RAYS_IN_CELL / CELL**2
    counts[hits] += 500
    return {
        scene.field.frame(band): frame_file(scene.field, band, counts, sky_counts(band), CALIBRATION, wcs),
        scene.field.fpm(band): fpm_file({"CR": hits}),
    }


def _add_stars(light: Array, stars: Array, psf: Array) -> None:
    half, transform = len(psf) // 2, np.fft.fft2(psf)
    for x, y, flux in stars:
        row, column = round(y), round(x)
        star = np.fft.ifft2(ndimage.fourier_shift(transform, (y - row, x - column))).real
        light[row - half : row + half + 1, column - half : column + half + 1] += flux * star
