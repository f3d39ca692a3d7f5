import numpy as np
import pytest

from phi_core.api import fit
from phi_core.inference import flags
from phi_core.inference.derived import with_derived
from phi_core.models.components import MODELS, as_batch, row
from phi_core.models.psf import GaussianPsf, ImagePsf, MoffatPsf
from tests.inference import mocks

Y, X = np.indices(mocks.SHAPE)


@pytest.mark.parametrize(
    ("galaxy", "options", "expected"),
    [
        ({}, {}, ()),
        ({}, {"priors": {"sersic_n": [0.5, 1.8]}}, ("at_limit:sersic_n",)),
        ({}, {"mask": (X + Y) % 2 == 0}, ("mostly_masked",)),
        ({"x0": 1.2}, {}, ("edge_cut",)),
        ({}, {"mask": X > 24}, ("edge_cut",)),
        ({}, {"sigma": 0.5}, ("poor_fit",)),
    ],
)
def test_a_fit_raises_just_the_flags_that_it_should(galaxy, options, expected):
    image = mocks.observe("sersic", mocks.SERSIC | galaxy)
    assert fit(image, **{"sigma": 1, "psf": mocks.PSF, "model": "sersic"} | options).flags == expected


def test_an_unmasked_cosmic_ray_does_not_hide_the_galaxy():
    image = mocks.observe("sersic", mocks.SERSIC)
    image[3, 3] = 1e4
    result = fit(image, sigma=1, psf=mocks.PSF, model="sersic")
    assert result.best_fit["x0"] == pytest.approx(23.7, abs=0.1)
    assert "poor_fit" in result.flags


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({}, []),
        ({"bulge_r_e": 1.5}, ["unresolved_bulge"]),
        ({"bulge_r_e": 9.9, "bulge_n": 0.6}, ["swapped_components"]),
        ({"bulge_r_e": 0.2, "disc_h": 0.2}, ["unresolved", "unresolved_bulge"]),
    ],
)
def test_structure_flags(change, expected):
    model = MODELS["bulge_disc"]
    galaxy = row(with_derived(model, as_batch(mocks.BULGE_DISC | change), None), 0)
    assert flags.structure_flags(model, galaxy, GaussianPsf(3.0)) == expected


def test_two_clumps_of_draws_are_several_modes_but_a_flat_or_skewed_spread_is_not():
    rng, space = np.random.default_rng(0), mocks.space_of("sersic")
    centre = space.points(as_batch(mocks.SERSIC))
    spreads = {"flat": rng.random((1000, 8)), "skewed": rng.exponential(size=(1000, 8))}
    spreads["clumped"] = rng.standard_normal((1000, 8)) + 8 * (rng.random((1000, 1)) < 0.15)
    found = {name: flags.posterior_flags(space, centre + 1e-3 * spread) for name, spread in spreads.items()}
    assert found == {"flat": [], "skewed": [], "clumped": ["several_modes"]}


def test_psf_flags():
    star = MoffatPsf(3.5, 3).image()
    inner = slice(len(star) // 2 - 5, len(star) // 2 + 6)
    assert flags.psf_flags(ImagePsf(star)) == []
    assert flags.psf_flags(ImagePsf(star[inner, inner])) == ["psf_truncated"]
    assert flags.psf_flags(ImagePsf(GaussianPsf(1.2).image())) == ["psf_undersampled"]


def test_a_flag_with_a_detail_is_described_with_it():
    assert flags.describe("at_limit:bulge_n").endswith("shapes the result (bulge_n).")
