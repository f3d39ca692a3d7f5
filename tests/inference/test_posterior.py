"""Posteriors and evidences of galaxies, against answers found in other ways."""

import numpy as np
import pytest
from astropy.io import fits
from scipy import stats
from scipy.special import logsumexp

from benchmarks import real_galaxies
from phi_core.api import fit, fit_stamp
from phi_core.inference import compression, posterior, search
from phi_core.models.render import render
from tests.inference import mocks


def log_likelihood(image, model, values):
    return stats.norm.logpdf(image, render(model, values, psf=mocks.PSF, shape=mocks.SHAPE)).sum()


def test_evidence_and_marginals_agree_with_quadrature():
    image = mocks.observe("sersic", mocks.SERSIC)
    priors = mocks.SERSIC | {"sersic_n": [1, 3], "sersic_flux": [3000, 9000]}
    result = fit(image, sigma=1, psf=mocks.PSF, model="sersic", priors=priors)
    indices, fluxes = np.linspace(1.7, 2.3, 41), np.linspace(5700, 6300, 41)
    shapes = [mocks.SERSIC | {"sersic_n": n, "sersic_flux": 1, "sky": 0} for n in indices]
    units = np.array([render("sersic", shape, psf=mocks.PSF, shape=mocks.SHAPE) for shape in shapes])
    grid = np.array([stats.norm.logpdf(image - 0.3, flux * units).sum(axis=(1, 2)) for flux in fluxes])
    mass = grid + np.log(0.015 / 2 * 15 / (fluxes[:, None] * np.log(3)))
    weights = np.exp(mass - logsumexp(mass)).sum(axis=0)
    mean = weights @ indices
    sigma = np.sqrt(weights @ (indices - mean) ** 2)
    assert result.log_evidence == pytest.approx(logsumexp(mass), abs=0.05)
    assert result.posterior["sersic_n"].mean() == pytest.approx(mean, abs=0.15 * sigma)
    assert result.posterior["sersic_n"].std() == pytest.approx(sigma, rel=0.1)
    assert result.bic == pytest.approx(2 * np.log(image.size) - 2 * grid.max(), abs=0.3)


def test_ranks_of_the_truth_are_uniform_for_galaxies_drawn_from_the_prior():
    ranks = [rank for seed in range(12) for rank in mocks.ranks_of_truth("sersic", seed)[0].values()]
    assert stats.kstest(ranks, "uniform").pvalue > 0.01
    assert np.std(stats.norm.ppf(ranks)) == pytest.approx(1, abs=0.25)


def scatter_against_exact(result, image):
    draws = result.posterior.isel(chain=0, draw=slice(None, None, 8))
    exact = [
        log_likelihood(image, "sersic", {name: draws[name].values[i] for name in draws}) for i in range(32)
    ]
    return np.std(exact - result.sample_stats["log_likelihood"].values[0, ::8])


def test_a_failed_compression_is_repaired(monkeypatch):
    image = mocks.observe("sersic", mocks.SERSIC)
    compress = compression.Snapshots.compress

    def tilted(snapshots):
        likelihood = compress(snapshots)
        likelihood.target[:] += 0.5
        return likelihood

    good = fit(image, sigma=1, psf=mocks.PSF, model="sersic")
    monkeypatch.setattr(compression.Snapshots, "compress", tilted)
    repaired = fit(image, sigma=1, psf=mocks.PSF, model="sersic")
    assert scatter_against_exact(good, image) < 0.05
    assert scatter_against_exact(repaired, image) < 0.05
    assert repaired.log_evidence == pytest.approx(good.log_evidence, abs=0.2)
    assert repaired.bic == pytest.approx(good.bic, abs=0.2)


def test_a_search_that_does_not_settle_is_never_converged(monkeypatch):
    monkeypatch.setattr(search, "_MAX_ROUNDS", 1)
    result = fit(mocks.observe("sersic", mocks.SERSIC), sigma=1, psf=mocks.PSF, model="sersic")
    assert not result.converged
    assert "search_unsettled" in result.flags


def test_a_hopeless_image_is_flagged_without_sampling_the_slow_likelihood(monkeypatch):
    monkeypatch.setattr(posterior, "_ATTEMPTS", 2)
    result = fit(-mocks.observe("sersic", mocks.SERSIC), sigma=1, psf=mocks.PSF)
    assert "not_converged" in result.flags
    assert result.compression_error > 0.3


@pytest.mark.parametrize("name", ["SDSS/G265940", "SDSS/G267525"])
def test_seeds_agree_on_real_galaxies_with_several_modes(data, name):
    first, second = (fit_stamp(real_galaxies.load(data, name), "bulge_disc", seed=seed) for seed in (3, 4))
    assert first.converged and second.converged
    assert real_galaxies.shift_in_sigma(first, second) < 0.5
    assert first.log_evidence == pytest.approx(second.log_evidence, abs=0.5)


def test_ic_3478_matches_imfits_published_fit(data):
    files = ("ic3478rss_256", "ic3478rss_256_mask", "psf_moffat_51")
    image, mask, psf = (fits.getdata(data / f"cutouts/ic3478/{name}.fits") for name in files)
    variance = (image + 130.14) / 4.725 + (4.3 / 4.725) ** 2
    result = fit(image, variance=variance, mask=mask, psf=psf, model="sersic", sky=0)
    assert result.best_fit["sersic_n"] == pytest.approx(2.4805, rel=0.03)
    assert result.best_fit["sersic_r_e"] == pytest.approx(59.52, rel=0.03)
    assert result.best_fit["sersic_pa"] == pytest.approx(19.06, abs=0.5)
    assert result.reduced_chi2 == pytest.approx(1.0742, abs=0.002)


def test_the_galsim_benchmark_galaxy_is_recovered(data):
    image, sigma, psf = (
        fits.getdata(data / f"benchmark/{name}.fits") for name in ("image_250", "sigma_250", "psf")
    )
    result = fit(image, sigma=sigma, psf=psf)
    table = result.summary()
    assert result.converged and table.r_hat.max() < 1.01 and table.ess.min() >= 400
    for name, truth in real_galaxies.benchmark_truth(data, 250).items():
        assert table.loc[name, "median"] == pytest.approx(truth, abs=3 * table.loc[name, "err"]), name
