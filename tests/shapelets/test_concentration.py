import galsim
import numpy as np
import pytest

from phi_core.shapelets.concentration import petrosian_concentration


@pytest.mark.parametrize(("n", "ratio"), [(1, 2.29), (4, 3.35)])
def test_sersic_profiles_have_their_known_petrosian_ratios(n, ratio):
    profile = galsim.Sersic(n, half_light_radius=25)
    image = profile.drawImage(nx=301, ny=301, scale=1, method="real_space" if n == 4 else "no_pixel").array
    assert 10 ** (petrosian_concentration(image, (150, 150)) / 5) == pytest.approx(ratio, rel=0.02)


def test_a_stamp_inside_the_petrosian_radius_has_none():
    assert np.isnan(petrosian_concentration(np.ones((41, 41)), (20, 20)))
