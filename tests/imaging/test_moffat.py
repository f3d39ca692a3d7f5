import galsim
import numpy as np
import pytest

from phi_core.imaging.moffat import Moffat, TooFewStars, fit_moffat, moffat_from_stars, width_error
from phi_core.imaging.stars import find_stars
from phi_core.models.psf import ImagePsf
from tests.imaging.scenes import FWHM, STAR, galaxy, noise, star, star_field


def stars_of(image):
    return find_stars(image, np.zeros(image.shape, bool)).nearest(200, 390)


def test_the_moffat_of_stars_among_galaxies_and_saturated_stars_is_galsims():
    psf = galsim.Convolve(STAR.shear(e1=0.08, e2=-0.05), galsim.Pixel(1))
    image = star_field(12, psf=psf)
    for left in range(20, 380, 60):
        image[200:260, left : left + 60] += galaxy(2e4, 2 + left / 100, 30, 30, q=0.9, size=60)
        image[300:360, left : left + 60] += star(4e5, 30, 30, 60, psf).clip(max=5000)
    stars = stars_of(1e-9 * (image + 100))
    moffat, error = moffat_from_stars(stars.images)
    assert len(stars.images) == 10 and (stars.positions[:, 1] < 150).all()
    assert moffat.fwhm == pytest.approx(FWHM, rel=error) and 0.01 <= error < 0.02
    half = len(moffat.image()) // 2
    np.testing.assert_allclose(moffat.image(), star(1, half, half, 2 * half + 1, psf), atol=5e-4)


@pytest.mark.parametrize("image", [star_field(4), noise(400)], ids=["four stars", "none"])
def test_too_few_stars_give_a_reason(image):
    with pytest.raises(TooFewStars, match="fewer than 5"):
        moffat_from_stars(stars_of(image).images)


def test_a_models_error_is_its_disagreement_with_the_stars():
    stars = stars_of(star_field(8)).images
    models = [star(1, 15, 15, 31, galsim.Moffat(3.5, fwhm=FWHM * scale)) for scale in (1, 1.1)]
    assert width_error(stars, [models[0]] * 8) == pytest.approx(0.01, abs=0.003)
    assert width_error(stars, [models[1]] * 8) == pytest.approx(0.09, abs=0.01)
    assert width_error(stars[:3], [models[0]] * 3) is None


@pytest.mark.parametrize("phase", [0, 0.25, 0.5])
def test_a_sharp_stars_width_does_not_depend_on_its_place_in_the_pixel(phase):
    image = star(1, 8 + phase, 8 - phase, 17, galsim.Convolve(galsim.Moffat(3, fwhm=1.8), galsim.Pixel(1)))
    assert fit_moffat(image).fwhm == pytest.approx(1.8, rel=0.01)


@pytest.mark.parametrize("fwhm", [2.5, 4, 8])
def test_a_given_fwhm_is_that_of_the_image(fwhm):
    assert ImagePsf(Moffat.as_measured(fwhm).image()).fwhm == pytest.approx(fwhm, rel=0.015)


def test_the_slopes_are_the_finite_differences():
    dx, dy = np.random.default_rng(0).normal(0, 2, (2, 30))

    def light(p):
        return np.exp(p[6]) * Moffat(np.exp(p[0]), *p[1:4]).at(dx - p[4], dy - p[5])

    point = np.array([np.log(2.5), 3.2, 0.1, -0.2, 0, 0, 0])
    expected = [(light(point + step) - light(point - step)) / 2e-6 for step in 1e-6 * np.eye(7)]
    np.testing.assert_allclose(Moffat(2.5, 3.2, 0.1, -0.2).slopes(dx, dy), expected, atol=1e-8)
