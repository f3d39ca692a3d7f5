import json
from dataclasses import replace

import numpy as np
import pytest

from phi_core.errors import InputError
from phi_core.imaging.cosmology import Cosmology
from phi_core.population.classifier import Classifier
from phi_core.population.mixture import Mixture
from phi_core.population.pca import Features, principal_components
from phi_core.shapelets.settings import ShapeletSettings

COEFFICIENTS = np.random.default_rng(0).normal(size=(40, 91))
CLASSIFIER = Classifier(
    "r",
    ShapeletSettings(),
    Cosmology(),
    Features(dimensionless=True),
    principal_components([COEFFICIENTS]),
    Mixture(np.array([0.3, 0.7]), np.eye(9)[:2], np.array([np.eye(9), 2 * np.eye(9)])),
)


def test_the_file_is_small_and_classifies_identically():
    text = CLASSIFIER.to_json()
    original, read = (
        each.mixture.memberships(each.scores(COEFFICIENTS, np.full(40, 2.0)))
        for each in (CLASSIFIER, Classifier.from_json(text))
    )
    np.testing.assert_allclose(read, original, rtol=1e-12)
    assert len(text) < 50_000


@pytest.mark.parametrize(
    ("band", "settings", "h0", "message"),
    [
        ("i", {}, 70, "band r, but this run has i"),
        ("r", {"order": 10}, 70, "order 12, but this run has 10"),
        ("r", {"resolution_kpc": 3}, 70, "resolution 2 kpc, but this run has 3 kpc"),
        ("r", {"resolution_arcsec": 2}, 70, "resolution 2 kpc, but this run has 2 arcsec"),
        ("r", {"reference_redshift": 0.1}, 70, "reference_redshift"),
        ("r", {"preset": "paper"}, 70, "preset"),
        ("r", {}, 100, "h0"),
    ],
)
def test_a_mismatch_is_refused(band, settings, h0, message):
    with pytest.raises(InputError, match=message):
        CLASSIFIER.check_match(band, ShapeletSettings(**settings), Cosmology(h0))


def test_settings_that_an_angular_resolution_ignores_may_differ():
    angular = replace(CLASSIFIER, shapelets=ShapeletSettings(resolution_arcsec=2))
    angular.check_match("r", ShapeletSettings(resolution_arcsec=2.0, resolution_kpc=5), Cosmology(100))
    with pytest.raises(InputError, match="resolution"):
        angular.check_match("r", ShapeletSettings(resolution_arcsec=2.1), Cosmology())


def edited(section, **changes):
    content = json.loads(CLASSIFIER.to_json())
    (content[section] if section else content).update(changes)
    return json.dumps(content)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"\x80\x04\x95", "not a trained classifier"),
        ("null", "not a trained classifier"),
        (CLASSIFIER.to_json()[:-99], "not a trained classifier"),
        (edited(None, version=2), "version 2"),
        (edited(None, basis=None), "damaged"),
        (edited("shapelets", order=10), "stated order"),
        (edited("mixture", weights=[1.0]), "do not fit"),
        (edited("mixture", weights=[1.0, float("nan")]), "damaged"),
        (edited("mixture", covariances=np.zeros((2, 9, 9)).tolist()), "not positive"),
    ],
    ids=range(9),
)
def test_other_and_damaged_files_are_refused(text, message):
    with pytest.raises(InputError, match=message):
        Classifier.from_json(text)
