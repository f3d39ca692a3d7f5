"""How well PSFs and weights agree with real frames.

python -m benchmarks.stamps
"""

from pathlib import Path

import galsim
import numpy as np
from astropy.io import fits
from scipy import ndimage
from scipy.signal import resample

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


def open_frame(mirror: Path, field: Field, band: str = "r") -> Exposure:
    frame, psfield, fpm = (path if (path := mirror / name).exists() else None for name in field.files(band))
    return read_frame(frame, *chip_noise(field, band, psfield), fpm)


def moment_errors(mirror: Path, band: str, every: int = 1) -> np.ndarray:
    """(n, 3): the psField's size in px², e1 and e2 as GalSim measures them, minus those in photoObj."""
    index, model = BANDS.index(band), read_psfield(mirror / COMPLETE_FIELD.psfield(), band)
    objects = fits.getdata(mirror / COMPLETE_FIELD.photoobj(), 1)
    names = ("COLC", "ROWC", "M_RR_CC_PSF", "M_E1_PSF", "M_E2_PSF")
    table = np.stack([objects[name][:, index] for name in names], axis=1).astype(float)
    errors = []
    for x, y, *listed in table[(table[:, :3] > 0).all(axis=1)][::every]:
        moments = galsim.Image(model.at(x - 0.5, y - 0.5), scale=1).FindAdaptiveMom()
        shape = moments.observed_shape
        errors.append(
            np.subtract([2 * moments.moments_sigma**2 / np.sqrt(1 - shape.e**2), shape.e1, shape.e2], listed)
        )
    return np.array(errors)


def fwhm(psf: np.ndarray) -> float:
    """The diameter of the circle with the area that lies above half the peak."""
    fine = resample(resample(psf, 8 * len(psf)), 8 * len(psf), axis=1)
    return 2 * np.sqrt(np.sum(fine > fine.max() / 2) / np.pi) / 8


def moffat_errors(mirror: Path, field: Field, frame: Exposure) -> np.ndarray:
    """At each of POSITIONS, the fractional difference in FWHM between the stars' Moffat and the psField."""
    model = read_psfield(mirror / field.psfield(), "r")
    moffats = [moffat_from_stars(frame.stars.nearest(*place).images)[0].image() for place in POSITIONS]
    return np.array(
        [fwhm(psf) / fwhm(model.at(*place)) - 1 for psf, place in zip(moffats, POSITIONS, strict=True)]
    )


def sky_scatter(frame: Exposure) -> float:
    """The standard deviation of image / sigma, away from sources."""
    normalised = frame.image / np.sqrt(build_variance(frame.image, frame.bad, frame.variance, frame.per_flux))
    sources = ndimage.maximum_filter(ndimage.uniform_filter(normalised, 5) > 0.9, 15)
    return normalised[~sources & ~frame.bad].std()


def main() -> None:
    mirror = DATA / "sdss"
    for band in "gri":
        errors = moment_errors(mirror, band)
        rms, worst = np.sqrt(np.mean(errors**2, axis=0)), np.abs(errors).max(axis=0)
        print(f"psField - photoObj in {band}, (size, e1, e2): rms {rms.round(4)}, worst {worst.round(4)}")
    for field in FIELDS_WITH_PSFIELD:
        frame = open_frame(mirror, field)
        print(f"Normalised scatter of blank sky in {field}: {sky_scatter(frame):.3f}")
        errors = moffat_errors(mirror, field, frame)
        print(
            f"Moffat / psField - 1 in {field}: median {np.median(errors):+.1%}, worst {abs(errors).max():.1%}"
        )


if __name__ == "__main__":
    main()
