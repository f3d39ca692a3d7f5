import pickle
from itertools import combinations

import galsim
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter

from phi_core import InputError, decompose_shapelets
from phi_core.shapelets import basis
from phi_core.shapelets.flags import FLAGS
from phi_core.shapelets.resolution import LeftOut
from tests.shapelets.galaxies import GALAXIES, PIXEL, decompose, difference, draw, kpc_per_arcsec

SIGMA_0 = 2 / 2.35482
VIEWS = [(0.025, 1.1, 0.0), (0.025, 1.5, 200.0), (0.065, 1.1, 290.0), (0.065, 1.5, 125.0)]


@pytest.mark.parametrize("name", GALAXIES)
def test_coefficients_do_not_depend_on_redshift_seeing_or_angle(name):
    results = [decompose(draw(name, z, seeing, angle), z, seeing) for z, seeing, angle in VIEWS]
    assert max(difference(*pair) for pair in combinations(results, 2)) < 0.003
    assert not any(result.flags for result in results)


def test_the_printed_formulae_do_depend_on_them():
    near, far = (decompose(draw("bulge_disc", *view), *view[:2], preset="paper") for view in VIEWS[::3])
    assert difference(near, far) > 0.02


def test_wings_of_a_given_psf_are_corrected():
    corrected, as_gaussian = [], []
    for redshift in (0.025, 0.06):
        psf = galsim.Moffat(3, fwhm=1.2)
        image, star = draw("bulge_disc", redshift, psf=psf), psf.drawImage(nx=51, ny=51, scale=PIXEL).array
        corrected.append(decompose_shapelets(image, psf=star, pixel_scale=PIXEL, redshift=redshift))
        as_gaussian.append(decompose(image, redshift, 1.2))
    assert difference(*corrected) < 0.003
    assert difference(corrected[1], decompose(draw("bulge_disc"))) < 0.01
    assert difference(*as_gaussian) > 0.02


def test_result_equals_the_literal_procedure_on_a_fine_grid():
    result = decompose(draw("barred", angle=0.0))
    reference_pixel = galsim.Pixel(PIXEL * kpc_per_arcsec(0.07))
    smoothed = galsim.Convolve(GALAXIES["barred"], galsim.Gaussian(fwhm=2), reference_pixel)
    upright = smoothed.rotate(-result.angle * galsim.radians)
    fine = upright.drawImage(nx=201, ny=201, scale=0.2, method="no_pixel", dtype=float)
    moments = fine.FindAdaptiveMom()
    q = moments.observed_shape.q
    assert result.scale == pytest.approx(0.2 * moments.moments_sigma * np.sqrt(q + 1 / q) / 2, rel=1e-3)
    assert result.axis_ratio == pytest.approx(q, rel=1e-3)
    assert abs(moments.observed_shape.beta.deg) < 0.05
    x = np.arange(-100, 101) * 0.2
    expected = [(basis.reconstruct(unit, x, x, result.scale) * fine.array).sum() for unit in np.eye(91)]
    expected = basis.mirror(expected / basis.flux(np.array(expected), result.scale), *result.signs)
    np.testing.assert_allclose(result.coefficients, expected, atol=1e-4)


def test_paper_preset_takes_its_scale_from_the_unsmoothed_moments():
    per_arcsec = kpc_per_arcsec(0.045)
    seeing = 1.3 * per_arcsec / 2.35482
    trace = 2**2 * (2 + 0.5) + 2 * seeing**2 + 2 * (PIXEL * per_arcsec) ** 2 / 12
    expected = np.sqrt(trace / 4 - seeing**2 + SIGMA_0**2)
    assert decompose(draw("gaussian"), preset="paper").scale == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_scale_is_never_below_the_resolution(preset):
    assert decompose(draw("compact"), preset=preset, scale_factor=0.2).scale == pytest.approx(SIGMA_0, 1e-5)


def test_result_has_unit_flux_is_centred_and_lies_along_x():
    result = decompose(draw("lopsided"))
    assert basis.flux(result.coefficients, result.scale) == pytest.approx(1)
    assert np.hypot(*basis.centroid(result.coefficients, result.scale)) < 0.01 * result.scale
    assert result.coefficients[3] > result.coefficients[5]


def test_position_and_angle_follow_the_projects_conventions():
    result = decompose(draw("edge_on"))
    assert result.centre == pytest.approx((75.3, 74.8), abs=0.01)
    assert result.pa == pytest.approx(37 + 90, abs=0.05)


@pytest.mark.parametrize("turns", range(4))
def test_reconstruction_lies_over_the_smoothed_stamp(turns):
    result = decompose(np.rot90(draw("lopsided")[10:-10], turns))
    smoothed = result.smoothed()
    assert np.abs(result.reconstruct() - smoothed).max() < 0.02 * smoothed.max()


@given(st.integers(0, 3), st.booleans(), st.floats(-12, 9), st.integers(0, 99))
def test_turning_mirroring_and_rescaling_change_nothing(turns, mirrored, exponent, seed):
    image = draw("lopsided") + np.random.default_rng(seed).normal(0, 1e-4, (151, 151))
    changed = np.rot90(image.T if mirrored else image, turns) * 10**exponent
    assert difference(decompose(changed), decompose(image)) < 1e-6


def test_paper_preset_keeps_the_handedness():
    image = draw("barred")
    left, right = (decompose(each, preset="paper").coefficients for each in (image, image[::-1]))
    np.testing.assert_allclose(basis.mirror(left, 1, -1), right, atol=1e-6)
    assert np.abs(left - right).max() > 1e-3


def test_angular_resolution_needs_no_redshift():
    sharp, soft = (
        decompose(draw("barred", seeing=seeing), None, seeing, resolution_arcsec=2.5) for seeing in (1.1, 1.5)
    )
    assert sharp.unit == "arcsec"
    assert difference(sharp, soft) < 1e-3
    assert sharp.scale * kpc_per_arcsec(0.045) == pytest.approx(decompose(draw("barred")).scale, rel=0.03)


def test_settings_take_effect():
    image, usual = draw("compact"), decompose(draw("compact"))
    assert decompose(image, order=6).coefficients.shape == (28,)
    assert decompose(image, resolution_kpc=4).scale > 1.5 * usual.scale
    assert decompose(image, reference_redshift=0.3).coefficients[0] < 0.97 * usual.coefficients[0]
    assert decompose(image, reference_redshift=0.03).flags == ("beyond_reference_redshift",)


@pytest.mark.parametrize("kind", [">f4", "i4", "u2"])
def test_images_as_fits_files_hold_them(kind):
    image = draw("barred")
    assert difference(decompose((image * 1e7 + 0.5).astype(kind)), decompose(image)) < 2e-3


def test_result_survives_pickling():
    result = decompose(draw("barred"))
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(result)).reconstruct(), result.reconstruct())


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"redshift": None}, "no redshift"),
        ({"redshift": np.nan}, "no redshift"),
        ({"redshift": ""}, "no redshift"),
        ({"redshift": 0.0}, "redshift 0 is outside"),
        ({"redshift": -9999}, "redshift -9999 is outside"),
        ({"redshift": 1.8e-5}, "gives no distance"),
        ({"redshift": 15.2}, "gives no distance"),
        ({"redshift": 0.1}, "2.4 kpc exceeds the common resolution of 2 kpc"),
        ({"resolution_arcsec": 1.0}, "exceeds the common resolution of 1 arcsec"),
        ({"resolution_kpc": 100}, "more than the stamp"),
        ({"seeing": -1}, "psf_fwhm must be"),
        ({"order": 2.5}, "order must be"),
        ({"resolution_kpc": 0}, "resolution_kpc must be"),
        ({"preset": "Paper"}, "preset must be"),
        ({"mask": np.zeros((3, 3))}, "mask's shape"),
        ({"mask": np.ones((151, 151))}, "every pixel"),
        ({"centre": (200, 3)}, "outside the image"),
        ({"sky": np.nan}, "sky must be"),
    ],
)
def test_bad_arguments_name_their_cause(keywords, message):
    with pytest.raises(InputError, match=message):
        decompose(draw("barred"), **keywords)


@pytest.mark.parametrize(
    ("redshift", "status"), [(None, "no_redshift"), (0, "bad_redshift"), (0.1, "psf_too_wide")]
)
def test_a_galaxy_that_is_left_out_has_a_status(redshift, status):
    with pytest.raises(LeftOut) as caught:
        decompose(draw("barred"), redshift)
    assert caught.value.status == status


@pytest.mark.parametrize(
    "image",
    [
        np.zeros((80, 80)),
        np.full((80, 80), 7.0),
        np.random.default_rng(0).normal(size=(80, 80)),
        -draw("barred"),
    ],
    ids=["blank", "flat", "noise", "negative"],
)
def test_images_without_a_galaxy_are_refused(image):
    with pytest.raises(InputError, match="flux"):
        decompose(image)


@pytest.mark.parametrize(
    ("brightness", "distance", "flag"), [(0.5, 12, "lopsided"), (3, 16, "runaway_centroid")]
)
def test_an_unmasked_neighbour_is_flagged(brightness, distance, flag):
    star = np.zeros((151, 151))
    star[75, 75 + distance] = brightness
    result = decompose(draw("compact") + gaussian_filter(star, 1.4))
    assert flag in result.flags
    assert np.isfinite(result.coefficients).all()


def test_light_far_from_the_target_is_flagged():
    assert decompose(draw("compact"), centre=(95, 75)).flags == ("off_centre",)


def test_a_stamp_that_cuts_the_galaxy_is_flagged():
    assert decompose(draw("barred")[58:-58, 58:-58], sky=0).flags == ("truncated",)


@given(st.integers(0, 2**32 - 1))
def test_any_image_gives_finite_coefficients_or_a_message(seed):
    rng = np.random.default_rng(seed)
    for _ in range(10):
        shape = rng.integers(1, 70, 2)
        image = gaussian_filter(rng.standard_cauchy(shape), rng.uniform(0, 4))
        try:
            result = decompose(image, rng.uniform(0.02, 0.07), mask=rng.random(shape) < rng.random() ** 3)
        except InputError:
            continue
        assert np.isfinite(result.coefficients).all()
        assert result.flux > 0
        assert set(result.flags) <= set(FLAGS)
