import numpy as np
import pytest
from astropy.io import fits
from hypothesis import given
from hypothesis import strategies as st

from phi_core.errors import InputError
from phi_core.imaging.centring import central_galaxy
from phi_core.imaging.cutout import Box, Exposure, place_stamp
from phi_core.imaging.extent import NothingThere
from phi_core.imaging.headers import celestial_wcs
from tests.imaging.scenes import MIDDLE, NOTHING_BAD, galaxy, noise, star

WIDE = 401


def place(image, x, y, max_size=WIDE):
    return place_stamp(Exposure(image, np.zeros(image.shape, bool)), x, y, max_size)


@given(st.integers(-30, 30), st.integers(-30, 30), st.integers(1, 40))
def test_a_box_is_padded_wherever_it_leaves_the_image(left, bottom, size):
    image = np.arange(1.0, 1 + 17 * 23).reshape(17, 23)
    expected = np.pad(image, 80)[80 + bottom :, 80 + left :][:size, :size]
    np.testing.assert_array_equal(Box(left, bottom, (size, size)).cut(image, 0), expected)


def test_a_stamps_wcs_keeps_the_images_distortion():
    header = fits.Header({"CTYPE1": "RA---TAN-SIP", "CTYPE2": "DEC--TAN-SIP", "CRPIX1": 500, "CRPIX2": 400})
    header.update(CRVAL1=10, CRVAL2=40, CD1_2=1e-4, CD2_1=1e-4, A_ORDER=2, B_ORDER=2, A_2_0=1e-4, B_1_1=1e-4)
    wcs = celestial_wcs(header)
    stored = celestial_wcs(Box(-20, 700, (50, 50)).cut_wcs(wcs).to_header(relax=True))
    np.testing.assert_allclose(
        stored.pixel_to_world_values(30, 5), wcs.pixel_to_world_values(10, 705), rtol=1e-10
    )


def test_the_stamp_grows_with_the_galaxy_up_to_its_cap():
    images = [galaxy(300 * radius**2, radius, 200, 200, size=WIDE) + noise(WIDE) for radius in (4, 10, 20)]
    sizes = [place(image, 200, 200).box.shape[0] for image in images]
    assert sizes == sorted(set(sizes)) and sizes[-1] > 10 * 20
    capped = place(images[-1], 200, 200, max_size=66)
    assert capped.box.shape == (65, 65) and capped.flags == ("larger_than_stamp",)


def test_a_rough_position_is_moved_to_the_peak_and_an_edge_is_flagged():
    placed = place(galaxy(x=8.3, y=70.6) + noise(), 11, 68)
    assert placed.centre == pytest.approx((8.3, 70.6), abs=0.3) and placed.flags == ("at_edge",)
    assert placed.box.left < 0


def test_a_position_far_from_the_peak_of_a_large_galaxy_is_kept_and_flagged():
    placed = place(galaxy(1e5, 15) + noise(), MIDDLE + 10, MIDDLE)
    assert placed.centre == (MIDDLE + 10, MIDDLE) and "off_centre" in placed.flags


@pytest.mark.parametrize("neighbour", [0, 1e6])
def test_a_position_with_nothing_there_says_so(neighbour):
    for seed in range(5):
        with pytest.raises(NothingThere, match="nothing at this position"):
            place(noise(seed=seed) + star(neighbour, MIDDLE + 20, MIDDLE), MIDDLE, MIDDLE)


def test_a_diffuse_galaxy_below_the_pixel_noise_is_found():
    image = galaxy(900, 16)
    assert image.max() < 2
    assert place(image + noise(), MIDDLE, MIDDLE).centre == pytest.approx((MIDDLE, MIDDLE), abs=6)


@pytest.mark.parametrize("flux", [3e4, 1e5])
def test_a_bright_star_gives_way_to_a_galaxy_even_if_the_psf_is_unknown(flux):
    image = galaxy(1e5, 10, MIDDLE - 18, MIDDLE + 4, q=0.4) + star(flux, MIDDLE + 9, MIDDLE - 2) + noise()
    assert central_galaxy(image, NOTHING_BAD) == pytest.approx((MIDDLE - 18, MIDDLE + 4), abs=1)


@pytest.mark.parametrize("radius", [2, 5])
def test_a_compact_galaxy_at_the_middle_does_not_give_way_to_a_larger_one(radius):
    image = galaxy(2e4, radius, MIDDLE + 2, MIDDLE - 3) + galaxy(5e4, 10, MIDDLE - 30) + noise()
    assert central_galaxy(image, NOTHING_BAD) == pytest.approx((MIDDLE + 2, MIDDLE - 3), abs=1)


def test_without_a_position_the_galaxy_is_preferred_to_a_star_at_the_middle():
    image = galaxy(1e5, 12, MIDDLE - 12) + star(5000, MIDDLE + 6, MIDDLE) + noise()
    assert central_galaxy(image, NOTHING_BAD) == pytest.approx((MIDDLE - 12, MIDDLE), abs=0.5)
    with pytest.raises(InputError, match="centre is masked"):
        central_galaxy(image, image > 5)
