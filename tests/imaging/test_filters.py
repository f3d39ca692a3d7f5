"""The quick filters against the slow, obvious ones."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from phi_core.imaging.isophotes import half_turn
from phi_core.imaging.sky import median, smooth

SIDES = st.integers(2, 70)


@given(SIDES, SIDES, st.sampled_from([1.0, 1.2, 4.0, 9.0]))
def test_smoothing_is_scipys_over_the_usable_pixels(ny, nx, width):
    rng = np.random.default_rng([ny, nx])
    image, usable = rng.normal(size=(ny, nx)), rng.random((ny, nx)) < 0.8
    total, weight = (
        ndimage.gaussian_filter(each, width, mode="constant") for each in (image * usable, 1.0 * usable)
    )
    found = smooth(np.where(usable, image, np.nan), usable, width)
    np.testing.assert_allclose(found, total / np.where(weight > 1e-3, weight, np.nan), atol=1e-5)


@given(SIDES, SIDES, st.integers(0, 280), st.integers(0, 280))
def test_a_half_turn_is_scipys(ny, nx, x, y):
    image, x, y = np.random.default_rng(0).normal(size=(ny, nx)), x / 8, y / 8
    expected = ndimage.affine_transform(image, [[-1, 0], [0, -1]], [2 * y, 2 * x], order=1, cval=np.nan)
    np.testing.assert_allclose(half_turn(image, x, y), expected, atol=1e-12)


@given(st.lists(st.floats(-1e6, 1e6), min_size=1))
def test_the_median_is_numpys(values):
    assert median(np.array(values)) == pytest.approx(np.median(values))
