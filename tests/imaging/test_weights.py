import numpy as np
import pytest
from scipy import ndimage

from phi_core.errors import InputError
from phi_core.imaging.sky import estimate_sky
from phi_core.imaging.weights import build_variance, estimate_variance, noise_ratio
from tests.imaging.scenes import NOTHING_BAD, galaxy, noise, star


def test_weights_do_not_bias_faint_light_as_the_pixels_own_variance_does():
    sky, light = 50, 3
    image = np.random.default_rng(0).poisson(sky + light, (600, 600)) - sky
    ours = build_variance(image, np.zeros(image.shape, bool), sky, 1.0)
    assert np.average(image, weights=1 / ours) == pytest.approx(light, abs=0.04)
    assert np.average(image, weights=1 / (sky + image)) < light - 0.9


def test_a_bright_peak_gets_its_full_shot_noise():
    light = star(1e6, 75, 75)
    np.testing.assert_allclose(build_variance(light, NOTHING_BAD, 100, 0.25), 100 + light / 4, rtol=0.1)


@pytest.mark.parametrize(("gain", "tolerance"), [(4.0, 0.05), (None, 0.25)])
def test_an_estimated_variance_matches_the_true_one(gain, tolerance):
    expected = 150 + galaxy(4e5, 12)
    counts = 1000 + np.random.default_rng(0).poisson(4 * expected) / 4
    ratio = estimate_variance(counts, NOTHING_BAD, gain) / (expected / 4)
    assert np.median(ratio[expected < 160]) == pytest.approx(1, abs=0.05)
    assert np.median(ratio[expected > 450]) == pytest.approx(1, abs=tolerance)


def test_the_sky_is_measured_beside_sources_in_whole_counts_and_in_correlated_noise():
    sky = estimate_sky(np.rint(100.3 + 3 * (noise() + galaxy(radius=6) + star(5000, 20, 30))), NOTHING_BAD)
    assert (sky.level, sky.sigma) == (pytest.approx(100.3, abs=0.15), pytest.approx(3, rel=0.02))
    resampled = ndimage.uniform_filter(noise(), 2)
    assert estimate_sky(resampled, NOTHING_BAD).sigma == pytest.approx(0.5, rel=0.03)


def test_a_wrong_variance_shows_in_the_noise_ratio():
    ratio, error = noise_ratio(galaxy() + 1.2 * noise(), NOTHING_BAD, np.ones(NOTHING_BAD.shape))
    assert ratio == pytest.approx(1.2, abs=3 * error) and error < 0.02


def test_an_image_without_noise_or_without_pixels_is_refused():
    with pytest.raises(InputError, match="constant"):
        estimate_sky(np.ones(NOTHING_BAD.shape), NOTHING_BAD)
    with pytest.raises(InputError, match="0 pixels are usable"):
        estimate_sky(np.full(NOTHING_BAD.shape, np.nan), NOTHING_BAD)
