import numpy as np
import pytest
from astropy.cosmology import FlatLambdaCDM

from phi_core.errors import InputError
from phi_core.imaging.cosmology import Cosmology


@pytest.mark.parametrize(("h0", "omega_m"), [(70, 0.3), (100, 0.25)])
def test_distances_match_astropy(h0, omega_m):
    ours, theirs = Cosmology(h0, omega_m), FlatLambdaCDM(h0, omega_m)
    z = np.array([0.003, 0.07, 1, 10])
    np.testing.assert_allclose(ours.kpc_per_arcsec(z), theirs.kpc_proper_per_arcmin(z).value / 60, rtol=1e-8)
    np.testing.assert_allclose(ours.distance_modulus(z), theirs.distmod(z).value, rtol=1e-8)


def test_redshifts_that_are_no_distance_give_nan():
    assert np.isnan(Cosmology().kpc_per_arcsec(np.array([0, -1, -9999, np.nan]))).all()


def test_impossible_cosmology_is_refused():
    with pytest.raises(InputError, match="h0"):
        Cosmology(h0=0)
