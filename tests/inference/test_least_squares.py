import numpy as np
import pytest
from scipy.optimize import minimize

from phi_core.inference.least_squares import LeastSquares


def rosenbrock(points):
    return np.stack([100 * (points[..., 1] - points[..., 0] ** 2), 10 * (1 - points[..., 0])], axis=-1)


@pytest.mark.parametrize(("radius", "ceiling"), [(3, 3), (1, 3), (1, 0.3)])
def test_slides_along_curved_limits_to_the_minimum_that_scipy_finds(radius, ceiling):
    def margins(points):
        return np.stack([radius**2 - (points**2).sum(axis=-1), ceiling - points[..., 1]], axis=-1)

    limits = {"type": "ineq", "fun": margins}
    expected = minimize(lambda x: (rosenbrock(x) ** 2).sum() / 100, [0.1, 0.1], constraints=limits, tol=1e-12)
    starts = np.random.default_rng(0).uniform(-0.2, 0.25, (8, 2))
    found = LeastSquares(rosenbrock, margins, np.ones(2)).minimise(starts, 1e-6, 200)
    assert (margins(found.points) >= 0).all()
    assert found.points[found.costs.argmin()] == pytest.approx(expected.x, abs=0.01)
