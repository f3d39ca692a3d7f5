import numpy as np
import pytest
from astropy.nddata import CCDData, InverseVariance
from scipy import stats
from threadpoolctl import threadpool_info, threadpool_limits

import phi_core
from phi_core.errors import InputError
from phi_core.models.components import MODELS, PointSource, Sersic
from phi_core.models.custom import Profile
from phi_core.models.psf import MoffatPsf
from tests.inference import mocks

IMAGE = mocks.observe("sersic", mocks.SERSIC)
MASK = np.zeros(mocks.SHAPE, bool)
MASK[5:12, 30:40] = True


def fit(image=IMAGE, **options):
    return phi_core.fit(image, **{"sigma": 1.0, "psf": mocks.PSF, "model": "sersic"} | options)


def assert_recovers(result, truth):
    table = result.summary()
    assert result.converged
    for name, value in truth.items():
        shift = table.loc[name, "median"] - value
        assert (
            abs((shift + 90) % 180 - 90 if name.endswith("_pa") else shift) <= 4 * table.loc[name, "err"]
        ), name


@pytest.fixture(scope="module")
def plain():
    return fit(mask=MASK)


@pytest.mark.parametrize("name", MODELS)
def test_every_model_recovers_its_own_galaxy(name):
    galaxies = mocks.SERSIC | mocks.BULGE_DISC | {"nucleus_flux": 1500}
    truth = {parameter: galaxies[parameter] for parameter in MODELS[name].parameters}
    assert_recovers(fit(mocks.observe(name, truth), model=name), truth)


def test_the_quick_best_fit_is_the_full_fits(plain):
    quick = phi_core.best_fit(IMAGE, sigma=1, psf=mocks.PSF, mask=MASK, model="sersic")
    for name, error in plain.summary().err.items():
        assert quick[name] == pytest.approx(plain.best_fit[name], abs=0.1 * error)


@pytest.mark.parametrize("scale", [1e-9, 1e6])
def test_units_do_not_matter(plain, scale):
    scaled, expected = fit(IMAGE * scale, sigma=scale, mask=MASK), plain.summary()
    units = np.where(expected.index.str.contains("flux|_i_|sky"), scale, 1)
    assert (abs(scaled.summary()["median"] / units - expected["median"]) < 0.2 * expected.err).all()
    assert scaled.log_evidence + plain.n_pixels * np.log(scale) == pytest.approx(plain.log_evidence, abs=0.05)
    assert scaled.flags == plain.flags


@pytest.mark.parametrize(
    "inputs",
    [
        {"image": IMAGE.astype(">f8"), "sigma": np.ones(mocks.SHAPE, ">f4"), "mask": MASK.astype(">i2")},
        {"image": np.where(MASK, np.nan, IMAGE), "sigma": np.where(MASK, np.nan, 1), "mask": MASK},
        {"image": np.asfortranarray(IMAGE), "sigma": None, "variance": np.where(MASK, 0, 1)},
        {"image": np.ma.array(np.where(MASK, 1e30, IMAGE), mask=MASK)},
        {"image": CCDData(IMAGE, InverseVariance(np.ones(mocks.SHAPE)), MASK, unit="adu"), "sigma": None},
        {"mask": 4 * MASK + 1, "mask_bits": 6, "psf": 256 * mocks.PSF},
    ],
    ids=["big-endian", "NaN", "zero variance", "masked array", "CCDData", "mask bits"],
)
def test_the_form_of_the_input_does_not_matter_and_it_is_left_alone(plain, inputs):
    before = {name: np.array(value) for name, value in inputs.items()}
    assert fit(**inputs).posterior.equals(plain.posterior)
    np.testing.assert_equal({name: np.array(value) for name, value in inputs.items()}, before)


@pytest.mark.parametrize("side", [30, 81])
def test_even_and_oversized_psfs(side):
    star = {"x0": (side - 1) / 2, "y0": (side - 1) / 2, "star_flux": 1}
    psf = phi_core.render([PointSource("star")], star, psf=MoffatPsf(3.0, 3.5), shape=(side, side))
    assert_recovers(fit(psf=psf), mocks.SERSIC)


@pytest.mark.parametrize("priors", [{}, {"sersic_q": 0.6}])
def test_an_angle_of_zero_keeps_a_narrow_interval(priors):
    truth = mocks.SERSIC | {"sersic_pa": 0.0}
    result = fit(mocks.observe("sersic", truth), priors=priors)
    angle = result.summary().loc["sersic_pa"]
    assert_recovers(result, truth)
    assert 0 <= angle["median"] < 180
    assert angle.hi - angle.lo < 3 and angle.err < 2


def test_parameters_can_be_fixed_bounded_tied_and_given_distributions():
    truth = mocks.BULGE_DISC | {"bulge_pa": 100.0}
    priors = {"bulge_n": 1.8, "disc_h": [5.98, 7], "bulge_pa": "disc_pa", "bulge_q": stats.norm(0.8, 0.001)}
    result = fit(mocks.observe("bulge_disc", truth), model="bulge_disc", priors=priors, sky=0.3)
    draws = result.posterior
    assert_recovers(result, truth)
    assert (
        (draws.bulge_n == 1.8).all() and (draws.sky == 0.3).all() and (draws.bulge_pa == draws.disc_pa).all()
    )
    assert draws.disc_h.min() >= 5.98
    assert draws.bulge_q.std() == pytest.approx(0.001, rel=0.15)
    assert len(result.prior["free"]) == 9


def test_a_users_log_prior_acts_like_the_same_distribution():
    by_function = fit(log_prior=lambda values: 5 - ((values["sersic_n"] - 2.2) / 0.1) ** 2 / 2)
    by_distribution = fit(priors={"sersic_n": stats.norm(2.2, 0.1)})
    assert_recovers(by_function, {"sersic_n": by_distribution.posterior.sersic_n.median()})
    assert by_function.log_evidence == pytest.approx(by_distribution.log_evidence, abs=0.15)


def test_a_users_robust_likelihood_ignores_a_hot_pixel():
    image = IMAGE.copy()
    image[26, 22] += 60
    robust = fit(image, log_likelihood=lambda model: -10 * np.log1p((image - model) ** 2 / 19).sum())
    table = robust.summary()
    assert robust.converged
    assert abs(table.loc["x0", "median"] - 23.7) < 3 * (table.hi - table.lo)["x0"] / 2
    assert abs(fit(image).best_fit["x0"] - 23.7) > 5 * (table.hi - table.lo)["x0"] / 2


def test_a_users_profile_gives_the_posterior_of_the_built_in_one():
    truth = {"x0": 23.7, "y0": 24.2, "disc_flux": 6000, "disc_q": 0.6, "disc_pa": 40}
    own = Profile("disc", lambda r, power: np.exp(-(r**power)), ranges={"power": (0.5, 2)})
    result = fit(mocks.observe("exponential", truth | {"disc_h": 3}), model=[own])
    assert_recovers(result, truth | {"disc_r_s": 3, "disc_power": 1, "total_r_e": 3 * 1.678})


def test_a_neighbour_is_fitted_at_its_own_centre():
    model = [Sersic("sersic"), PointSource("star", own_centre=True)]
    truth = mocks.SERSIC | {"star_x0": 33.4, "star_y0": 15.1, "star_flux": 1500}
    result = fit(mocks.observe(model, truth), model=model, priors={"star_x0": [31, 36], "star_y0": [13, 18]})
    assert_recovers(result, truth | {"total_flux": 6000})


def test_an_uncertain_psf_widens_err_by_the_shift_that_it_would_cause():
    sure, unsure = (fit(psf=MoffatPsf(3.0, 3.5), psf_error=error).summary() for error in (0, 0.05))
    shift = fit(psf=MoffatPsf(3.15, 3.5)).summary()["median"] - sure["median"]
    assert np.sqrt(unsure.err**2 - sure.err**2)["sersic_n"] == pytest.approx(abs(shift["sersic_n"]), rel=0.25)
    assert unsure.lo.equals(sure.lo)


def test_err_grows_with_correlated_noise_as_the_true_scatter_does(plain):
    noise = np.random.default_rng(1).standard_normal((24, 24)).repeat(2, axis=0).repeat(2, axis=1)
    table = fit(phi_core.render("sersic", mocks.SERSIC, psf=mocks.PSF, shape=mocks.SHAPE) + noise).summary()
    assert (table.err / ((table.hi - table.lo) / 2)).median() == pytest.approx(2, abs=0.7)
    assert (plain.summary().eval("err / ((hi - lo) / 2)")).median() < 1.4


@pytest.mark.parametrize(
    ("inputs", "cause"),
    [
        ({"image": np.zeros(mocks.SHAPE)}, "no galaxy stands out"),
        ({"image": np.random.default_rng(0).normal(100, 1, (200, 200))}, "no galaxy stands out"),
        ({"image": IMAGE - 1e6 * (np.arange(IMAGE.size) == 100).reshape(IMAGE.shape)}, "x = 4, y = 2 lies"),
        ({"mask": np.ones(mocks.SHAPE)}, "only 0 of 2304 pixels"),
        ({"sigma": 0}, "positive variance"),
        ({"sigma": np.ones((48, 47))}, "noise map has shape"),
        ({"mask": MASK[1:]}, "mask has shape"),
        ({"sigma": None}, "either sigma or variance"),
        ({"variance": 1}, "either sigma or variance"),
        ({"sigma": 1e-9}, "check the noise map"),
        ({"image": np.zeros((3, 48, 48))}, "must be 2-D"),
        ({"image": np.broadcast_to(0.0, (3100, 3100))}, "the limit is"),
        ({"image": "galaxy.fits"}, "array of numbers"),
        ({"sky": "fixed"}, "sky must be"),
        ({"seed": -1}, "seed must be"),
        ({"mask": 1.0 * MASK, "mask_bits": 1}, "mask of integers"),
    ],
)
def test_bad_input_names_its_cause(inputs, cause):
    with pytest.raises(InputError, match=cause):
        fit(**inputs)


def test_a_fit_uses_one_thread_and_leaves_the_callers_setting():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    def spy(values):
        during.update(during or threads())
        return np.ones_like(values["sky"])

    during = set()
    with threadpool_limits(2):
        before = threads()
        fit(priors={"limits": {"spy": spy}})
        assert (during, threads()) == ({1}, before)
