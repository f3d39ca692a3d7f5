import numpy as np
import pytest
from scipy import integrate, stats

from phi_core.errors import InputError
from phi_core.inference.cuts import CUTS
from phi_core.inference.mixture import Mixture
from phi_core.models.components import MODELS, row
from tests.inference import mocks

BULGE, DISC = MODELS["bulge_disc"].bulge_and_disc


def flat(values):
    return np.zeros(len(values["sky"]))


@pytest.mark.parametrize(
    ("model", "priors", "log_prior"),
    [
        ("sersic", {}, None),
        ("sersic", {"sersic_n": stats.norm(2, 0.5), "sersic_q": [0.3, 0.8], "x0": 24}, None),
        (
            "sersic",
            {"sersic_pa": [10, 50], "sersic_r_e": {"distribution": "lognorm", "s": 0.3, "scale": 4}},
            None,
        ),
        ("sersic", {"x0": 24, "y0": 24, "sky": 0}, lambda values: 3 - values["sersic_n"]),
        ("bulge_disc", {"x0": 24, "y0": 24, "sky": 0, "preset": "paper"}, None),
        ("bulge_disc", {"x0": 24, "y0": 24, "sky": 0, "bulge_pa": "disc_pa", "bulge_n": 4}, None),
    ],
)
def test_the_density_integrates_to_one_in_the_samplers_coordinates(model, priors, log_prior):
    rng, space = np.random.default_rng(0), mocks.space_of(model, mocks.BOUNDS | priors, log_prior)
    points = space.points(space.draw(rng, 4000))
    proposal = Mixture(np.ones(1), points.mean(axis=0)[None], 0.8 * np.cov(points.T)[None])
    points = proposal.draw(rng, 150_000)
    assert np.exp(space.log_posterior(points, flat) - proposal.log_density(points)).mean() == pytest.approx(
        1, abs=0.06
    )


def test_the_jacobians_keep_the_stated_marginals():
    rng, space = (
        np.random.default_rng(0),
        mocks.space_of("sersic", mocks.BOUNDS | {"x0": 24, "y0": 24, "sky": 0}),
    )
    points = rng.uniform([6, -2, -1, -3, -3], [11.5, 2.5, 2.1, 3, 3], (400_000, 5))
    weights = np.exp(space.log_posterior(points, flat))
    values = space.values(points)
    medians = {"sersic_n": 4.2, "sersic_q": 0.525, "sersic_r_e": (0.7 * 12) ** 0.5, "sersic_flux": 6000}
    for name, median in medians.items():
        assert np.average(values[name] < median, weights=weights) == pytest.approx(0.5, abs=0.02), name


def test_points_and_values_are_inverses():
    space = mocks.space_of("bulge_disc_nucleus")
    values = space.draw(np.random.default_rng(0), 50)
    back = space.values(space.points(values))
    for name, column in values.items():
        assert (back[name] % 180 if name.endswith("_pa") else back[name]) == pytest.approx(column)


def by_brute_force(galaxy, noise):
    """The signs of bulge - disc at the start and after each crossing above the noise, and B/D inside r_e."""
    r = np.r_[0, np.geomspace(1e-30, 300, 40_000)]
    bulge, disc = BULGE.intensity(galaxy, r), DISC.intensity(galaxy, r)
    wins = (bulge > disc)[2 * disc > noise]
    inside = [
        galaxy[f"{part.name}_q"]
        * integrate.quad(lambda r, part=part: r * part.intensity(galaxy, r), 0, galaxy["bulge_r_e"])[0]
        for part in (BULGE, DISC)
    ]
    return wins[np.r_[True, wins[1:] != wins[:-1]]].tolist(), inside[0] / inside[1]


def test_the_cuts_agree_with_counting_crossings_on_a_grid():
    batch = mocks.space_of("bulge_disc", mocks.BOUNDS).draw(np.random.default_rng(0), 300)
    paper, relaxed = (CUTS[name].margins(BULGE, DISC, batch, 0.5) > 0 for name in ("paper", "relaxed"))
    patterns = set()
    for i in range(300):
        signs, inner_ratio = by_brute_force(row(batch, i), 0.5)
        patterns.add(tuple(signs))
        assert paper[4, i] == (len(signs) == 2)
        assert relaxed[4, i] == (signs[-2:] != [False, True])
        assert (paper[3, i], relaxed[3, i]) == (inner_ratio > 1, inner_ratio > 0.1)
    assert patterns >= {(True,), (False,), (True, False), (True, False, True)}


@pytest.mark.parametrize(
    ("priors", "cause"),
    [
        ("papers", "unknown prior preset"),
        ({"bulge_index": 4}, "unknown parameter"),
        ({"bulge_n": [4, 1]}, "lower limit of bulge_n"),
        ({"bulge_n": 40}, "bulge_n must lie between"),
        ({"disc_flux": [0, 10]}, "disc_flux must be positive"),
        ({"bulge_n": None}, "must be a number"),
        ({"bulge_q": "disc_q", "disc_q": "bulge_q"}, "in a circle"),
        ({"bulge_q": "disc_h"}, "another kind"),
        ({"bulge_q": "sersic_q"}, "does not have"),
        ({"disc_h": {"distribution": "kstest"}}, "continuous"),
        ({"disc_h": {"distribution": "norm", "mean": 3}}, "wrong arguments"),
        ({"bulge_n": stats.norm(50, 1)}, "outside what bulge_n can be"),
        ({"bulge_r_e": [20, 30], "disc_h": [1, 2]}, "no room"),
    ],
)
def test_a_bad_prior_names_its_fault(priors, cause):
    with pytest.raises(InputError, match=cause):
        _ = mocks.space_of("bulge_disc", priors).log_joint_mass
