import numpy as np
import xarray as xr

from phi_core.pipeline.rules.fit import compact
from phi_core.result import FitResult


def test_compacting_moves_draws_by_under_a_hundredth_of_their_spread_and_keeps_signs():
    normal = np.random.default_rng(0).normal(size=(4, 250))
    draws = {
        "x0": 120 + 1e-3 * normal,
        "sky": 1e-12 * normal,
        "flux": np.exp(5 * normal),
        "n": 4 + 0 * normal,
    }
    posterior = xr.Dataset({name: (("chain", "draw"), values) for name, values in draws.items()})
    stats = xr.Dataset({"lp": (("chain", "draw"), 1e6 + normal)})
    small = compact(FitResult(posterior, stats, {}))
    for name in ("x0", "sky"):
        assert np.sqrt(((small.posterior[name] - draws[name]) ** 2).mean()) < 0.01 * draws[name].std()
    np.testing.assert_allclose(small.posterior["flux"], draws["flux"], rtol=0.005)
    assert (small.posterior["n"] == 4).all()
    np.testing.assert_allclose(small.sample_stats["lp"], stats["lp"], rtol=0, atol=0.01)
