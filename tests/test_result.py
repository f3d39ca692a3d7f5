import json
import pickle

import arviz
import numpy as np
import pytest
import xarray as xr
from astropy.wcs import WCS

import phi_core
from phi_core.errors import InputError
from phi_core.result import FitResult
from phi_core.result_file import read_draws
from tests.inference import mocks

IMAGE = mocks.observe("bulge_disc", mocks.BULGE_DISC)


@pytest.fixture(scope="module")
def result():
    wcs = WCS({"CTYPE1": "RA---TAN", "CTYPE2": "DEC--TAN", "CDELT1": -1e-4, "CDELT2": 1e-4})
    return phi_core.fit(IMAGE, sigma=1, psf=mocks.PSF, zeropoint=25, wcs=wcs, keep_adaptation=True)


def test_the_best_fit_is_the_most_likely_and_gives_the_bic(result):
    chi2 = ((IMAGE - result.model_image()) ** 2).sum()
    log_likelihood = -(chi2 + IMAGE.size * np.log(2 * np.pi)) / 2
    assert log_likelihood > result.sample_stats["log_likelihood"].max()
    assert result.bic == pytest.approx(12 * np.log(IMAGE.size) - 2 * log_likelihood, abs=0.1)
    assert sum(result.component_images().values()) + result.best_fit["sky"] == pytest.approx(
        result.model_image(), abs=0.02
    )


def test_arviz_finds_the_same_diagnostics(result):
    table = result.summary()
    assert arviz.rhat(result.posterior).to_pandas().to_dict() == pytest.approx(table.r_hat.to_dict())
    assert arviz.ess(result.posterior).to_pandas().to_dict() == pytest.approx(table.ess.to_dict(), rel=0.01)


def test_a_brighter_draw_is_a_larger_one(result):
    assert result.covariance("total_r_e", "total_mag").loc["total_r_e", "total_mag"] < 0


def test_the_adaptation_ends_in_the_posteriors_draws(result):
    assert list(dict.fromkeys(result.adaptation.level.values)) == [
        "one",
        "transition",
        "two",
        "tuning",
        "three",
    ]
    assert result.adaptation.bulge_n.values[:, -250:] == pytest.approx(result.posterior.bulge_n.values)


@pytest.mark.parametrize("name", ["fit.zarr", "fit.zip"])
def test_a_saved_result_comes_back_whole_and_can_be_saved_over(result, tmp_path, name):
    result.save(tmp_path / name, include_stamp=False)
    with pytest.raises(InputError, match="without its image"):
        FitResult.load(tmp_path / name).model_image()
    result.save(tmp_path / name)
    back = FitResult.load(tmp_path / name)
    assert back.summary().to_numpy() == pytest.approx(result.summary().to_numpy(), rel=1e-6)
    assert back.facts == result.facts
    assert back.model_image() == pytest.approx(result.model_image())
    assert back.stamp.pixel_scale == pytest.approx(0.36) and back.stamp.wcs.has_celestial
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_saving_loses_no_digit_and_some_draws_can_be_read_alone(result, tmp_path):
    result.save(tmp_path / "fit.zip")
    back = FitResult.load(tmp_path / "fit.zip")
    for group in ("posterior", "sample_stats", "adaptation"):
        xr.testing.assert_identical(getattr(back, group), getattr(result, group))
    draws = read_draws(tmp_path / "fit.zip", ["disc_h", "sersic_n"])
    assert list(draws) == ["disc_h"] and (draws["disc_h"] == result.posterior.disc_h.values.ravel()).all()


def test_xarray_opens_a_saved_folder(result, tmp_path):
    result.save(tmp_path / "fit")
    tree = xr.open_datatree(tmp_path / "fit", engine="zarr", consolidated=False)
    assert tree["posterior"]["disc_h"].values == pytest.approx(result.posterior.disc_h.values)


def test_saving_never_replaces_a_folder_of_other_things(result, tmp_path):
    (tmp_path / "thesis.tex").write_text("years")
    with pytest.raises(InputError, match="other than a fit"):
        result.save(tmp_path)
    assert (tmp_path / "thesis.tex").read_text() == "years"


def test_a_damaged_or_newer_file_is_refused(result, tmp_path):
    result.save(tmp_path / "fit.zip")
    (tmp_path / "cut.zip").write_bytes((tmp_path / "fit.zip").read_bytes()[:-500])
    result.save(tmp_path / "newer")
    root = json.loads((tmp_path / "newer/zarr.json").read_text())
    root["attributes"]["format_version"] += 1
    (tmp_path / "newer/zarr.json").write_text(json.dumps(root))
    for name, cause in (
        ("cut.zip", "not a whole saved fit"),
        ("absent", "not a whole"),
        ("newer", "newer release"),
    ):
        with pytest.raises(InputError, match=cause):
            FitResult.load(tmp_path / name)


def test_it_pickles_and_displays(result):
    result.model_image()
    assert pickle.loads(pickle.dumps(result)).summary().equals(result.summary())
    assert "bulge_to_total" in repr(result) and "<table" in result._repr_html_()
