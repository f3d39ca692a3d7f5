"""How well PSFs and weights agree with real frames.

python -m benchmarks.stamps
"""

from itertools import product
from pathlib import Path

import galsim
import numpy as np
from astropy.io import fits
from numpy.linalg import inv
from scipy import ndimage
from scipy.optimize import brentq
from scipy.signal import resample
from scipy.special import expit

from benchmarks import DATA
from phi_core.imaging.cutout import Exposure
from phi_core.imaging.moffat import moffat_from_stars
from phi_core.imaging.weights import build_variance
from phi_core.sdss.field import BANDS, Field
from phi_core.sdss.frame import read_frame
from phi_core.sdss.noise import chip_noise
from phi_core.sdss.psfield import read_psfield

COMPLETE_FIELD = Field(94, 1, 12)
FIELDS_WITH_PSFIELD = [COMPLETE_FIELD, Field(1302, 4, 169), Field(2583, 2, 136), Field(4894, 1, 124)]
POSITIONS = [(x, y) for x in (200, 750, 1300, 1850) for y in (200, 750, 1300)]
_BRIGHT = 2


def open_frame(mirror: Path, field: Field, band: str = "r") -> Exposure:
    frame, psfield, fpm = (path if (path := mirror / name).exists() else None for name in field.files(band))
    return read_frame(frame, *chip_noise(field, band, psfield), fpm)


def survey_moments(psf: np.ndarray) -> tuple[float, float, float]:
    """Size in px², e1 and e2 as photoObj defines them: under a matched Gaussian that ends at 3 sigma."""
    offsets, weight = np.indices(psf.shape)[::-1].reshape(2, -1) - len(psf) // 2, 1.5 * np.eye(2)
    for _ in range(10):
        squared = (np.linalg.solve(weight, offsets) * offsets).sum(axis=0)
        light = psf.ravel() * np.exp(-squared / 2) * (squared <= 9)
        weight = inv(inv((offsets * light) @ offsets.T / light.sum()) - inv(weight))
    size = weight.trace()
    return size, (weight[0, 0] - weight[1, 1]) / size, 2 * weight[0, 1] / size


def moment_errors(mirror: Path, band: str, every: int = 1, bright: bool = False) -> np.ndarray:
    """(n, 3): the psField's moments minus those in photoObj.

    Rows flagged BRIGHT are first attempts at objects that have another row, and the survey says to drop them.
    """
    index, model = BANDS.index(band), read_psfield(mirror / COMPLETE_FIELD.psfield(), band)
    objects = fits.getdata(mirror / COMPLETE_FIELD.photoobj(), 1)
    rows = {number: row for row, number in enumerate(objects["ID"])}
    parents = [rows.get(number, row) for row, number in enumerate(objects["PARENT"])]  # whose PSF a child has
    places = [objects[name][parents, index] - 0.5 for name in ("COLC", "ROWC")]
    listed = [objects[name][:, index] for name in ("M_RR_CC_PSF", "M_E1_PSF", "M_E2_PSF")]
    table = np.column_stack([*places, *listed]).astype(float)
    chosen = (table[:, :3] > 0).all(axis=1) & ((objects["OBJC_FLAGS"] & _BRIGHT > 0) == bright)
    return np.array(
        [np.subtract(survey_moments(model.at(x, y)), each) for x, y, *each in table[chosen][::every]]
    )


def fwhm(psf: np.ndarray) -> float:
    """The diameter of the circle with the area that lies above half the peak."""
    fine = resample(resample(psf, 24 * len(psf)), 24 * len(psf), axis=1)
    return 2 * np.sqrt(np.sum(fine > fine.max() / 2) / np.pi) / 24


def moffat_errors(mirror: Path, field: Field, frame: Exposure) -> np.ndarray:
    """At each of POSITIONS, the fractional difference in FWHM between the stars' Moffat and the psField."""
    model = read_psfield(mirror / field.psfield(), "r")
    moffats = [moffat_from_stars(frame.stars.nearest(*place).images)[0].image() for place in POSITIONS]
    return np.array(
        [fwhm(psf) / fwhm(model.at(*place)) - 1 for psf, place in zip(moffats, POSITIONS, strict=True)]
    )


def stack_error(frame: Exposure) -> float:
    """The same against the brighter stars' own pixels, stacked about GalSim's centroids."""
    images = frame.stars.images[np.argsort(-np.nanmax(frame.stars.images, axis=(1, 2)))]
    images, (y, x) = images[: max(len(images) // 5, 20)], np.indices(images.shape[1:])
    moffat, radii, levels = fwhm(moffat_from_stars(images)[0].image()), [], []
    for image in images:
        light = np.nan_to_num(image - np.nanmedian(image)).astype(float)
        centre = galsim.Image(light, scale=1, xmin=0, ymin=0).FindAdaptiveMom(guess_sig=2).moments_centroid
        r = np.hypot(x - centre.x, y - centre.y) / moffat
        radii.append(r[r < 0.85])
        levels.append(light[r < 0.85] / np.sum(light * expit(6 * (2 - r))))
    core = np.polynomial.Polynomial.fit(np.concatenate(radii) ** 2, np.log(np.concatenate(levels)), 2)
    return 1 / (2 * brentq(lambda r: core(r**2) - core(0) + np.log(2), 0, 0.85)) - 1


def sky_scatter(frame: Exposure) -> float:
    """The standard deviation of image / sigma, away from sources."""
    normalised = frame.image / np.sqrt(build_variance(frame.image, frame.bad, frame.variance, frame.per_flux))
    sources = ndimage.maximum_filter(ndimage.uniform_filter(normalised, 5) > 0.9, 15)
    return normalised[~sources & ~frame.bad].std()


def main() -> None:
    mirror = DATA / "sdss"
    for band, bright in product("gri", (False, True)):
        errors = moment_errors(mirror, band, bright=bright)
        rows = f"{len(errors)} {'BRIGHT rows' if bright else 'objects'} in {band}"
        print(f"psField - photoObj, {rows}: worst (size, e1, e2) {np.abs(errors).max(axis=0).round(4)}")
    for field in FIELDS_WITH_PSFIELD:
        frame = open_frame(mirror, field)
        print(f"Normalised scatter of blank sky in {field}: {sky_scatter(frame):.3f}")
        print("  Moffat / psField - 1, in per cent:", (100 * moffat_errors(mirror, field, frame)).round(1))
        print(f"  Moffat / stacked stars - 1: {stack_error(frame):+.1%}")


if __name__ == "__main__":
    main()
