import galsim
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter1d
from scipy.special import eval_hermite, factorial

from phi_core.errors import InputError
from phi_core.shapelets import basis

ORDER, SCALE, STEP = 12, 1.7, 0.25
# The trapezoid rule converges exponentially for these functions, so a fine grid is an exact quadrature.
X = np.arange(-80, 81) * STEP

seeds = st.integers(0, 2**32 - 1)
angles = st.floats(-7, 7)


def galaxy(seed):
    coefficients = np.random.default_rng(seed).normal(0, 0.1, 91)
    coefficients[0] = 3
    return coefficients


def test_states_are_ordered_by_total_then_by_n2():
    n1, n2 = basis.indices(ORDER)
    assert len(n1) == 91
    assert list(zip(n1[:6], n2[:6], strict=True)) == [(0, 0), (1, 0), (0, 1), (2, 0), (1, 1), (0, 2)]


def test_functions_follow_the_printed_formula():
    n, u = np.arange(ORDER + 1)[:, None], X / SCALE
    printed = (
        eval_hermite(n, u) * np.exp(-(u**2) / 2) / np.sqrt(2.0**n * np.sqrt(np.pi) * factorial(n) * SCALE)
    )
    np.testing.assert_allclose(basis.hermite_functions(ORDER, X, SCALE), printed, atol=1e-12)


@pytest.mark.parametrize("draw", [basis.reconstruct, basis.reconstruct_polar])
def test_states_are_orthonormal(draw):
    coarse = X[::2]
    states = np.array([draw(unit, coarse, coarse, SCALE).ravel() for unit in np.eye(91)])
    np.testing.assert_allclose(states.conj() @ states.T * (2 * STEP) ** 2, np.eye(91), atol=1e-10)


def test_blurred_functions_equal_a_numerical_convolution():
    sharp = basis.hermite_functions(ORDER, X, SCALE)
    convolved = gaussian_filter1d(sharp, 1.3 / STEP, truncate=9, mode="constant")
    np.testing.assert_allclose(basis.hermite_functions(ORDER, X, SCALE, 1.3**2), convolved, atol=1e-10)


@given(seeds)
def test_flux_and_centroid_agree_with_quadrature(seed):
    coefficients = galaxy(seed)
    image = basis.reconstruct(coefficients, X, X, SCALE) * STEP**2
    centroid = np.array([image.sum(axis=0) @ X, image.sum(axis=1) @ X]) / image.sum()
    assert basis.flux(coefficients, SCALE) == pytest.approx(image.sum(), rel=1e-10)
    np.testing.assert_allclose(basis.centroid(coefficients, SCALE), centroid, atol=1e-10)


def test_polar_coefficients_agree_with_quadrature():
    coefficients, coarse = galaxy(0), X[::2]
    image = basis.reconstruct(coefficients, coarse, coarse, SCALE) * (2 * STEP) ** 2
    overlaps = [np.vdot(basis.reconstruct_polar(unit, coarse, coarse, SCALE), image) for unit in np.eye(91)]
    np.testing.assert_allclose(basis.to_polar(coefficients), overlaps, atol=1e-10)
    np.testing.assert_allclose(basis.from_polar(np.array(overlaps)), coefficients, atol=1e-10)


def test_polar_reconstruction_agrees_with_galsim():
    polar = basis.to_polar(galaxy(1))
    by_state = dict(zip(zip(*basis.polar_indices(ORDER), strict=True), polar, strict=True))
    # GalSim lists m >= 0 in falling order, as real and imaginary parts, for states of unit flux.
    packed = [
        part
        for n in range(ORDER + 1)
        for m in range(n, -1, -2)
        for part in (by_state[n, m].real, by_state[n, m].imag)[: 2 if m else 1]
    ]
    profile = galsim.Shapelet(SCALE, ORDER, 2 * np.sqrt(np.pi) * SCALE * np.array(packed))
    theirs = profile.drawImage(nx=X.size, ny=X.size, scale=STEP, method="sb", dtype=float).array
    np.testing.assert_allclose(basis.reconstruct_polar(polar, X, X, SCALE), theirs, atol=1e-10)


@given(seeds, angles)
def test_rotated_coefficients_draw_the_rotated_image(seed, angle):
    coefficients, point = galaxy(seed), 1.1 - 2.3j
    moved = point * np.exp(1j * angle)
    before = basis.reconstruct(coefficients, [point.real], [point.imag], SCALE)
    after = basis.reconstruct(basis.rotate(coefficients, angle), [moved.real], [moved.imag], SCALE)
    np.testing.assert_allclose(after, before, atol=1e-12)


@given(seeds, st.sampled_from([1, -1]), st.sampled_from([1, -1]))
def test_mirrored_coefficients_draw_the_mirrored_image(seed, x_sign, y_sign):
    image = basis.reconstruct(galaxy(seed), X, X, SCALE)
    mirrored = basis.reconstruct(basis.mirror(galaxy(seed), x_sign, y_sign), X, X, SCALE)
    np.testing.assert_allclose(mirrored, image[::y_sign, ::x_sign], atol=1e-12)


@given(seeds, st.floats(0.1, 10))
def test_enlarging_an_image_and_the_scale_divides_its_coefficients(seed, factor):
    fluxes = basis.reconstruct(galaxy(seed), X, X, SCALE) * STEP**2
    enlarged = basis.project(fluxes, factor * X, factor * X, ORDER, factor * SCALE)
    np.testing.assert_allclose(enlarged * factor, galaxy(seed), atol=1e-10)


def test_a_partial_order_is_refused():
    with pytest.raises(InputError, match="90 coefficients"):
        basis.flux(np.ones(90))
