import numpy as np
import pytest

from tests.shapelets.galaxies import decompose, difference, draw

Y, X = np.indices((151, 151)) - 75.0
MASKS = {
    "neighbour": np.hypot(X - 10, Y - 4) < 7,
    "opposite neighbours": np.hypot(np.abs(X) - 10, Y) < 5,
    "column through the centre": X == 0,
    "scattered pixels": np.random.default_rng(0).random(X.shape) < 0.1,
    "one side": X > 5,
}


@pytest.mark.parametrize("name", ["elliptical", "bulge_disc", "edge_on", "barred"])
@pytest.mark.parametrize("mask", MASKS.values(), ids=MASKS)
def test_masked_pixels_do_not_bias_the_coefficients(name, mask):
    image = draw(name)
    assert difference(decompose(np.where(mask, 1e3, image), mask=mask), decompose(image)) < 0.02


def test_zeroing_the_same_pixels_would():
    image = draw("barred")
    assert difference(decompose(np.where(MASKS["neighbour"], 0, image)), decompose(image)) > 0.1


def test_nan_pixels_masked_arrays_and_integer_masks_all_mask():
    image, mask = draw("barred"), MASKS["neighbour"]
    expected = decompose(image, mask=mask)
    assert difference(decompose(np.where(mask, np.nan, image)), expected) == 0
    assert difference(decompose(np.ma.array(image + mask, mask=mask)), expected) == 0
    assert difference(decompose(image + mask, mask=256 * mask), expected) == 0


def test_a_galaxy_at_the_edge_of_a_frame_is_completed_from_its_other_side():
    image = draw("barred")
    cut = decompose(image[:, 66:], centre=(9, 75))
    assert difference(cut, decompose(image)) < 0.015
    assert cut.centre == pytest.approx((9.3, 74.8), abs=0.1)
    assert cut.light.shape == (151, 85)


def test_a_mostly_masked_galaxy_is_flagged():
    assert "mostly_filled" in decompose(draw("elliptical"), mask=np.hypot(X, Y) < 5).flags


@pytest.mark.parametrize("level", [1000.0, 3e-5, -3e-5])
def test_sky_left_in_is_removed(level):
    image = draw("barred") + np.random.default_rng(1).normal(0, 3e-5, X.shape)
    result = decompose(image + level)
    assert result.sky == pytest.approx(level, abs=3e-6)
    assert difference(result, decompose(image)) < 0.005


def test_wings_at_the_border_are_not_taken_for_sky():
    assert decompose(draw("elliptical", 0.025)[35:-35, 35:-35], 0.025).sky == 0


def test_a_noisy_galaxy_is_found_away_from_the_middle():
    image = draw("edge_on") + np.random.default_rng(2).normal(0, 1e-4, X.shape)
    assert difference(decompose(np.roll(image, (25, -15), axis=(0, 1))), decompose(image)) < 0.005
