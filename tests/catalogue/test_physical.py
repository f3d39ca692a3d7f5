import astropy.units as u
import numpy as np
import pandas as pd
import pytest
from astropy.coordinates import SkyCoord
from astropy.cosmology import FlatLambdaCDM
from astropy.wcs import WCS
from hypothesis import given
from hypothesis import strategies as st

from phi_core.catalogue.physical import distances, with_physical_units
from phi_core.catalogue.row import local_sky
from phi_core.imaging.cosmology import Cosmology


def sky_wcs(turn=0.0, mirrored=False, scale=0.4, centre=(30.0, 30.0), frame=("RA---TAN", "DEC--TAN")):
    """At `turn` = 0, north is +y and east is -x, unless mirrored."""
    wcs = WCS(naxis=2)
    cos, sin = np.cos(np.radians(turn)), np.sin(np.radians(turn))
    wcs.wcs.ctype, wcs.wcs.crval, wcs.wcs.crpix = frame, [0.001, 62.0], np.add(centre, 1)
    wcs.wcs.cd = scale / 3600 * np.array([[cos, -sin], [sin, cos]]) @ np.diag([1 if mirrored else -1, 1])
    return wcs


def converted(wcs=None, redshift=0.05, **values):
    row = {"pixel_scale": 0.4, "zeropoint": 22.5, **local_sky(wcs, 30, 30)}
    for name, interval in values.items():
        suffixes = ("", "_lo", "_hi", "_err") if np.size(interval) > 1 else ("",)
        row |= dict(zip((name + suffix for suffix in suffixes), np.atleast_1d(interval), strict=True))
    table = pd.DataFrame([row]).join(distances(pd.Series([redshift]), Cosmology(67.0, 0.32)))
    return with_physical_units(table).iloc[0]


@given(st.floats(0, 360), st.booleans(), st.floats(0, 179), st.booleans())
def test_an_angle_on_the_sky_is_recovered_from_any_orientation(turn, mirrored, east_of_north, galactic):
    wcs = sky_wcs(turn, mirrored, **({"frame": ("GLON-TAN", "GLAT-TAN")} if galactic else {}))
    centre = SkyCoord(wcs.pixel_to_world(30, 30)).icrs

    def in_pixels(angle):
        x, y = wcs.world_to_pixel(centre.directional_offset_by(angle * u.deg, 4 * u.arcsec))
        return np.degrees(np.arctan2(30 - x, y - 30))

    median = in_pixels(east_of_north)
    ends = sorted((in_pixels(east_of_north + step) - median + 90) % 180 - 90 for step in (-1, 3))
    row = converted(wcs, disc_pa=[*(median % 180 + np.array([0, *ends])), 2.5])

    assert abs((row.disc_pa_sky - east_of_north + 90) % 180 - 90) < 1e-3
    assert 0 <= row.disc_pa_sky <= 180
    assert row.disc_pa_sky_lo - row.disc_pa_sky == pytest.approx(-1, abs=1e-3)
    assert row.disc_pa_sky_hi - row.disc_pa_sky == pytest.approx(3, abs=1e-3)
    assert row.disc_pa_sky_err == 2.5


def test_sizes_and_absolute_magnitudes_agree_with_astropy():
    universe = FlatLambdaCDM(67.0, 0.32)
    row = converted(disc_h=[10, 9, 12, 2], disc_mag=[16, 15.9, 16.2, 0.3], correction=0.25)
    kpc = universe.kpc_proper_per_arcmin(0.05).value / 60

    assert [row.disc_h_arcsec, row.disc_h_arcsec_lo, row.disc_h_arcsec_err] == pytest.approx([4, 3.6, 0.8])
    assert [row.disc_h_kpc, row.disc_h_kpc_hi] == pytest.approx([4 * kpc, 4.8 * kpc])
    assert row.disc_abs_mag == pytest.approx(16 - universe.distmod(0.05).value - 0.25)
    assert row.disc_abs_mag_hi - row.disc_abs_mag == pytest.approx(0.2)
    assert row.disc_abs_mag_err == 0.3


def test_a_nanomaggy_in_a_square_arcsecond_is_22_and_a_half_and_the_brighter_end_is_lo():
    row = converted(bulge_i_e=0.4**2 * np.array([1, 0.1, 100, 0.01]))
    assert [row.bulge_mu_e, row.bulge_mu_e_lo, row.bulge_mu_e_hi] == pytest.approx([22.5, 17.5, 25])
    assert row.bulge_mu_e_err == pytest.approx(0.010857, rel=1e-3)


@pytest.mark.parametrize("redshift", [np.nan, 0.0, -0.001])
def test_what_cannot_be_converted_is_missing(redshift):
    row = converted(None, redshift, disc_h=[10, 9, 12, 2], disc_mag=[16, 15, 17, 1], disc_pa=[5, 4, 6, 1])
    assert row.filter(regex="disc_(h_kpc|abs_mag|pa_sky)").isna().to_list() == [True] * 12
    assert row.disc_h_arcsec == 4
