import numpy as np
import pytest

from benchmarks.injection import errors
from phi_core.imaging.segmentation import segment
from phi_core.models.psf import GaussianPsf
from phi_core.simulate.galaxies import draw_galaxy
from phi_core.simulate.survey import observe
from tests.imaging.scenes import FWHM, MIDDLE, NOTHING_BAD, SIZE, galaxy, noise, star

CENTRE = (MIDDLE, MIDDLE)


def masked_share(light, found):
    return light[found.mask].sum() / light.sum()


def test_a_lone_galaxy_is_left_alone():
    found = segment(galaxy() + noise(), NOTHING_BAD, CENTRE, FWHM)
    assert found.mask.mean() < 0.01 and found.flags == ()


@pytest.mark.parametrize(("flux", "offset"), [(1500, 9), (400, 16), (3e4, 55)])
def test_stars_are_masked_with_their_wings_even_on_the_galaxy(flux, offset):
    light, foreign = galaxy(), star(flux, MIDDLE + offset, MIDDLE - 3)
    found = segment(light + foreign + noise(), NOTHING_BAD, CENTRE, FWHM)
    assert (foreign < np.maximum(0.5, 0.1 * light))[~found.mask].all()
    assert masked_share(light, found) < 0.25 and not found.mask[CENTRE]


@pytest.mark.parametrize("kind", ["late", "edge_on", "bulge_disc"])
def test_arms_thin_discs_and_bulges_are_the_galaxys_own(kind):
    rng = np.random.default_rng(3)
    for _ in range(4):
        light = 3 * draw_galaxy(kind, rng).image(GaussianPsf(FWHM), (SIZE, SIZE), *CENTRE)
        assert masked_share(light, segment(observe(light, "r", rng), NOTHING_BAD, CENTRE, FWHM)) < 0.01


def test_a_close_companion_is_masked_and_flagged():
    light, companion = galaxy(), galaxy(radius=4, x=MIDDLE + 16, y=MIDDLE + 4, n=2)
    found = segment(light + companion + noise(), NOTHING_BAD, CENTRE, FWHM)
    assert masked_share(companion, found) > 0.8 and not found.mask[CENTRE] and "blended" in found.flags


def test_a_known_neighbour_is_masked_though_it_could_pass_for_structure():
    image = galaxy() + galaxy(1500, 4, MIDDLE + 14, MIDDLE + 8) + noise()
    place = (MIDDLE + 8, MIDDLE + 14)
    assert not segment(image, NOTHING_BAD, CENTRE, FWHM).mask[place]
    assert segment(image, NOTHING_BAD, CENTRE, FWHM, [place[::-1]]).mask[place]


def test_the_mask_depends_on_neither_units_nor_sky_nor_what_bad_pixels_hold():
    image, bad = galaxy() + star(2000, 30, 100) + noise(), NOTHING_BAD.copy()
    bad[:, :20] = True
    masks = [
        segment(each, bad, CENTRE, FWHM).mask
        for each in (image, np.where(bad, np.nan, 1e-12 * (image + 500)))
    ]
    assert masks[0].any() and (masks[0] != masks[1]).mean() < 1e-3


def test_a_tilted_sky_is_flagged():
    tilted = galaxy(3000, 6) + noise() + np.linspace(0, 1, SIZE)
    assert "uneven_sky" in segment(tilted, NOTHING_BAD, CENTRE, FWHM).flags


def test_mocks_injected_into_a_real_frame_keep_their_flux_and_size(data):
    table = errors(data / "sdss", [(1302, 4, 169)], 40)
    assert (table[["flux", "r_e"]].median().abs() < 0.02).all() and table["silently_wrong"].mean() < 0.05
