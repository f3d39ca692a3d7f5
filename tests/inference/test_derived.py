import numpy as np
import pytest

from phi_core.inference.derived import unwrap_angles, with_derived
from phi_core.models.components import MODELS, as_batch, row
from tests.inference import mocks

MODEL = MODELS["bulge_disc"]


def derive(**changes):
    galaxy = mocks.BULGE_DISC | {"x0": 0, "y0": 0} | changes
    return row(with_derived(MODEL, as_batch(galaxy), zeropoint=25.0), 0)


def profiles(galaxy, reach):
    y, x = (np.indices((1000, 1000)) - 499.5) * reach / 500
    return x, y, *(part.profile(galaxy, x, y) for part in MODEL.components)


def test_half_of_the_light_lies_inside_the_total_half_light_isophote():
    galaxy = derive(bulge_q=0.5, bulge_pa=100)
    x, y, bulge, disc = profiles(galaxy, 10)
    inside = MODEL.components[0].elliptical_radius(galaxy, x, y) < galaxy["total_r_e"]
    assert (bulge + disc)[inside].sum() * 0.02**2 == pytest.approx(34000 / 2, rel=1e-3)
    assert galaxy["total_mag"] == pytest.approx(25 - 2.5 * np.log10(34000))
    assert galaxy["disc_i_0"] == pytest.approx(25000 / (2 * np.pi * 0.5 * 36))


@pytest.mark.parametrize("n", [0.7, 1.8, 5])
def test_r_bd_is_the_ellipse_of_the_pixels_that_the_bulge_dominates(n):
    galaxy = derive(bulge_n=n, bulge_q=0.55, bulge_pa=110)
    x, y, bulge, disc = profiles(galaxy, 8)
    major_variance = np.linalg.eigvalsh(np.cov(x[bulge > disc], y[bulge > disc]))[-1]
    assert galaxy["r_bd"] == pytest.approx(2 * np.sqrt(major_variance), rel=0.02)


def test_r_bd_is_zero_where_the_disc_wins_at_the_centre():
    assert derive(bulge_flux=300, bulge_n=0.5)["r_bd"] == 0


def test_angles_either_side_of_zero_stay_together():
    draws = unwrap_angles(MODEL, {"bulge_pa": np.array([178.0, 1, 2]), "disc_pa": np.array([-3.0, 179, 2])})
    assert draws["bulge_pa"] == pytest.approx([-2, 1, 2])
    assert draws["disc_pa"] == pytest.approx([177, 179, 182])
