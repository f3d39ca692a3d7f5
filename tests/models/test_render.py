import galsim
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from phi_core.errors import InputError
from phi_core.models.components import Exponential, PointSource, Sersic
from phi_core.models.custom import Profile
from phi_core.models.psf import GaussianPsf, ImagePsf, MoffatPsf
from phi_core.models.render import Renderer, render
from tests.models import reference

TIGHT = galsim.GSParams(folding_threshold=1e-4, maxk_threshold=1e-5, kvalue_accuracy=1e-7)
STAR = reference.star((31, 31))


def sersic(x0=20.3, y0=18.6, r_e=4.0, n=2.0, q=0.6, pa=35.0, flux=1.0):
    shape = {"sersic_r_e": r_e, "sersic_n": n, "sersic_q": q, "sersic_pa": pa}
    return {"x0": x0, "y0": y0, "sersic_flux": flux, **shape}


def assert_agrees(ours, truth):
    assert abs(ours - truth).max() < 1e-3 * truth.max()
    assert ours.sum() == pytest.approx(truth.sum(), rel=1.5e-3)


@pytest.mark.parametrize("n", [0.4, 1.3, 8])
@pytest.mark.parametrize("r_e", [0.5, 12, 60])
@pytest.mark.parametrize(
    ("q", "pa", "psf_shape"), [(0.1, 90, (30, 30)), (0.4, 130, (31, 36)), (1, 0, (65, 65))]
)
def test_agrees_with_quadrature_across_the_range(n, r_e, q, pa, psf_shape):
    galaxy, shape = (17.5, 14.2, r_e, n, q, pa), (31, 40)
    ours = render("sersic", sersic(*galaxy), psf=reference.star(psf_shape), shape=shape)
    assert_agrees(ours, reference.sersic(*galaxy, shape))


@pytest.mark.parametrize("galaxy", [(25, 6, 12.4, 0.4, 1, 0), (-8, 30, 9, 4, 0.3, 70)])
def test_a_galaxy_at_or_past_the_edge_does_not_wrap_around(galaxy):
    ours = render("sersic", sersic(*galaxy), psf=STAR, shape=(68, 71))
    assert_agrees(ours, reference.sersic(*galaxy, (68, 71)))


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (GaussianPsf(1.0), galsim.Gaussian(fwhm=1.0)),
        (MoffatPsf(1.6, 4.0), galsim.Moffat(4.0, fwhm=1.6)),
        (MoffatPsf(3.5, 2.5), galsim.Moffat(2.5, fwhm=3.5)),
        (
            ImagePsf(galsim.Gaussian(fwhm=1.3).drawImage(nx=40, ny=40, scale=0.25).array, 4),
            galsim.Gaussian(fwhm=1.3),
        ),
    ],
)
def test_bulge_and_disc_agree_with_galsim_under_sharp_psfs(ours, theirs):
    bulge = galsim.Sersic(3, half_light_radius=1.5 * 0.8**0.5, flux=30).shear(
        q=0.8, beta=120 * galsim.degrees
    )
    disc = galsim.Exponential(scale_radius=4 * 0.5**0.5, flux=70).shear(q=0.5, beta=170 * galsim.degrees)
    scene = galsim.Convolve(bulge + disc, theirs, gsparams=TIGHT)
    truth = scene.drawImage(nx=41, ny=41, scale=1, offset=(0.3, -0.45)).array
    parameters = {"x0": 20.3, "y0": 19.55, "bulge_flux": 30, "bulge_r_e": 1.5, "bulge_n": 3, "bulge_q": 0.8}
    parameters |= {"bulge_pa": 30, "disc_flux": 70, "disc_h": 4, "disc_q": 0.5, "disc_pa": 80}
    assert_agrees(render("bulge_disc", parameters, psf=ours, shape=(41, 41)), truth)


def test_an_analytic_psf_image_is_a_star():
    assert_agrees(GaussianPsf(2.3548 * 0.7).image(), reference.star((13, 13), ((1, 0.7),)))


def test_components_may_have_their_own_centres():
    model = [Sersic("sersic"), PointSource("star", own_centre=True)]
    parameters = sersic() | {"star_x0": 8.4, "star_y0": 30.1, "star_flux": 0.5, "sky": 2.0}
    star = reference.point_sources(np.array([8.4]), np.array([30.1]), 0.5, (40, 40))
    truth = reference.sersic(20.3, 18.6, 4, 2, 0.6, 35, (40, 40)) + star
    assert_agrees(render(model, parameters, psf=STAR, shape=(40, 40)) - 2, truth)
    assert_agrees(Renderer(STAR, (40, 40)).components(model, parameters)["star"], star)


def test_a_users_profile_matches_the_built_in_one():
    own = Profile("disc", lambda r, power: np.exp(-(r**power)), ranges={"power": (0.5, 2)})
    shared = {"x0": 20.3, "y0": 18.6, "disc_flux": 3, "disc_q": 0.4, "disc_pa": 20}
    ours, theirs = shared | {"disc_r_s": 5, "disc_power": 1}, shared | {"disc_h": 5}
    assert_agrees(
        render([own], ours, psf=STAR, shape=(40, 40)), render("exponential", theirs, psf=STAR, shape=(40, 40))
    )
    assert own.half_light_radius(ours) == pytest.approx(
        Exponential("disc").half_light_radius(theirs), rel=1e-3
    )
    assert own.enclosed(ours, 7.0) == pytest.approx(Exponential("disc").enclosed(theirs, 7.0), rel=1e-3)
    assert own.profile(ours, 25, 9) == pytest.approx(Exponential("disc").profile(theirs, 25, 9), rel=1e-3)


@given(st.floats(0.5, 20), st.floats(0.4, 8), st.floats(0.1, 1), st.floats(0, 180), st.integers(-30, 30))
def test_transposing_and_rescaling_commute_with_rendering(r_e, n, q, pa, decade):
    image = render("sersic", sersic(20.3, 15.8, r_e, n, q, pa), psf=STAR, shape=(33, 42))
    turned = render("sersic", sersic(15.8, 20.3, r_e, n, q, 90 - pa, 10.0**decade), psf=STAR, shape=(42, 33))
    assert abs(turned.T / 10.0**decade - image).max() < 1e-4 * image.max()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"model": "sersik"}, "unknown model"),
        ({"parameters": {"x0": 1}}, "also needs y0"),
        ({"parameters": sersic(n=20)}, "sersic_n must lie between"),
        ({"parameters": sersic(flux=np.nan)}, "sersic_flux must be finite"),
        ({"parameters": sersic(x0=1e9)}, "too far outside"),
        ({"psf": np.zeros((5, 5))}, "positive sum"),
        ({"psf": np.full((5, 5), np.nan)}, "NaN"),
        ({"shape": (10**5, 10**5)}, "sides of 1 to"),
    ],
)
def test_bad_input_names_its_cause(change, cause):
    with pytest.raises(InputError, match=cause):
        render(**{"model": "sersic", "parameters": sersic(), "psf": STAR, "shape": (40, 40)} | change)


def test_a_disc_in_closed_form_joins_the_tabulated_profiles():
    exact, near = (render("sersic", sersic(n=n), psf=STAR, shape=(41, 44)) for n in (1, 1 + 1e-7))
    assert abs(exact - near).max() < 2e-6 * exact.max()


def test_an_image_made_in_strips_holds_the_same_galaxy():
    small = render("sersic", sersic(), psf=STAR, shape=(41, 44))
    large = render("sersic", sersic(x0=420.3, y0=318.6), psf=STAR, shape=(650, 700))
    assert abs(large[300:341, 400:444] - small).max() < 1e-4 * small.max()
