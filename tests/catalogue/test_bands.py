"""Galaxies drawn by GalSim through each band's own WCS and PSF."""

from dataclasses import replace

import galsim
import numpy as np
import pytest

from phi_core.api import fit_stamp
from phi_core.catalogue.bands import band_row
from phi_core.catalogue.physical import parameter_table
from phi_core.errors import InputError
from phi_core.imaging.stamp import Stamp
from tests.catalogue.test_physical import sky_wcs

SIDE, NOISE = 61, 0.02
FLUXES = {"r": (150, 400), "g": (60, 280)}
COLOURS = {"bulge": 2.5 * np.log10(150 / 60), "disc": 2.5 * np.log10(400 / 280)}
DISC_EAST_OF_NORTH = 30


def noiseless(fluxes, wcs, fwhm, zeropoint=22.5):
    local = galsim.AstropyWCS(wcs=wcs).local(galsim.PositionD(*wcs.wcs.crpix))
    # GalSim's u points west and v north, so its angle is that east of north plus a right angle.
    bulge = galsim.Sersic(2, 1.3, flux=fluxes[0]).shear(q=0.7, beta=20 * galsim.degrees)
    disc = galsim.Exponential(scale_radius=2.6, flux=fluxes[1])
    disc = disc.shear(q=0.5, beta=(DISC_EAST_OF_NORTH + 90) * galsim.degrees)
    psf, unit = galsim.Gaussian(fwhm=fwhm), 10 ** (0.4 * (zeropoint - 22.5))
    offset = wcs.wcs.crpix - (SIDE + 1) / 2
    image = galsim.Convolve(bulge + disc, psf).drawImage(nx=SIDE, ny=SIDE, wcs=local, offset=offset).array
    star, shape = psf.drawImage(nx=21, ny=21, wcs=local).array, image.shape
    variance, scale = np.full(shape, (unit * NOISE) ** 2), np.sqrt(local.pixelArea())
    return Stamp(unit * image.astype(float), variance, np.zeros(shape, bool), star, wcs, zeropoint, scale)


def observed(stamp, seed):
    noise = np.random.default_rng(seed).standard_normal(stamp.image.shape)
    return replace(stamp, image=stamp.image + np.sqrt(stamp.variance) * (noise + 0.5))  # and some sky


@pytest.fixture(scope="module")
def result():
    return fit_stamp(observed(noiseless(FLUXES["r"], sky_wcs(75, mirrored=True), 1.2), 0), "bulge_disc")


@pytest.fixture(scope="module")
def other():
    return noiseless(FLUXES["g"], sky_wcs(200, scale=0.5, centre=(27.3, 32.6)), 1.6, zeropoint=30)


def test_a_fit_in_a_turned_and_mirrored_image_has_the_true_angle_on_the_sky(result):
    angle = parameter_table(result).loc["disc_pa_sky"]
    assert abs(angle["median"] - DISC_EAST_OF_NORTH) < 3 * angle["err"] < 3
    assert angle["unit"] == "deg"


def test_colours_survive_another_wcs_psf_and_zero_point(result, other):
    row = band_row(result, "g", observed(other, 1))
    for part, colour in COLOURS.items():
        assert abs(row[f"{part}_colour_g"] - colour) < 3 * row[f"{part}_colour_g_err"] < 0.1
        assert row[f"{part}_mag_g_lo"] < row[f"{part}_mag_g"] < row[f"{part}_mag_g_hi"]
    assert row["total_mag_g"] == pytest.approx(22.5 - 2.5 * np.log10(340), abs=0.02)
    assert row["bulge_to_total_g"] == pytest.approx(60 / 340, abs=3 * row["bulge_to_total_g_err"])
    assert row["bulge_colour_g_err"] < row["bulge_mag_g_err"] / 2


def test_the_error_matches_the_scatter_of_a_noisy_band(result, other):
    noisy = replace(other, variance=100 * other.variance)
    rows = [band_row(result, "g", observed(noisy, seed)) for seed in range(2, 18)]
    colours, errors = (np.array([row[f"disc_colour_g{end}"] for row in rows]) for end in ("", "_err"))
    assert 0.65 < colours.std(ddof=1) / errors.mean() < 1.35


def test_an_uncertain_psf_widens_the_bulges_error_by_what_it_does_to_it(result, other):
    sure, unsure = (band_row(result, "g", replace(other, psf_error=error)) for error in (0, 0.05))
    wider = band_row(result, "g", replace(other, psf=noiseless((1, 1), other.wcs, 1.05 * 1.6).psf))
    added = np.sqrt(unsure["bulge_colour_g_err"] ** 2 - sure["bulge_colour_g_err"] ** 2)
    assert added == pytest.approx(abs(wider["bulge_colour_g"] - sure["bulge_colour_g"]), rel=0.25)


def test_masked_pixels_do_not_count_and_a_negative_flux_has_no_magnitude(result, other):
    mask = np.zeros_like(other.mask)
    mask[:, :20] = True
    row = band_row(result, "g", replace(other, image=np.where(mask, np.nan, -other.image), mask=mask))
    assert row["total_flux_g"] == pytest.approx(-340 * 1000, rel=0.02)
    assert np.isnan([row["total_mag_g"], row["disc_colour_g"], row["disc_colour_g_err"]]).all()


def test_a_band_without_a_wcs_is_refused(result, other):
    with pytest.raises(InputError, match="needs a WCS"):
        band_row(result, "g", replace(other, wcs=None))
