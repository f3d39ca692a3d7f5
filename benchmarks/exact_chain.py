"""Does a long, plain Metropolis chain on the exact likelihood find the medians that a default fit finds?

The reference shares only the prior and the renderer with the fit. Usage: python -m benchmarks.exact_chain
"""

from benchmarks import DATA, real_galaxies

# isort: split
import numpy as np

from phi_core.api import fit_stamp
from phi_core.inference.derived import nearest_angle
from phi_core.inference.diagnostics import diagnose
from phi_core.inference.likelihood import ExactLikelihood
from phi_core.inference.pixels import Pixels
from phi_core.inference.priors import Marginal, Prior
from phi_core.inference.space import Space
from phi_core.inference.walkers import Walkers
from phi_core.models.components import as_batch
from phi_core.models.render import Renderer

CHAINS, STEPS, BURN_IN = 20, 3000, 300


def compare(name: str) -> str:
    stamp, rng = real_galaxies.load(DATA, name), np.random.default_rng(0)
    result, pixels = fit_stamp(stamp, "bulge_disc"), Pixels.of(stamp)
    free = {
        key: Marginal(each["low"], each["high"], each["density"] != "uniform")
        for key, each in result.prior["free"].items()
    }
    space = Space(result.definition, Prior(free, {}, {}, {}, result.prior["cuts"], {}), pixels)
    exact = ExactLikelihood(
        pixels, space.model, Renderer(stamp.psf, stamp.image.shape), as_batch(result.best_fit)
    )
    points = space.points({key: result.posterior[key].values.ravel() for key in free})
    walkers = Walkers(lambda z: space.log_posterior(z, exact.log_likelihood), rng.choice(points, CHAINS), rng)
    root, history = 0.55 * np.linalg.cholesky(np.cov(points.T)), []
    for _ in range(STEPS):
        walkers.step(walkers.points + rng.standard_normal(walkers.points.shape) @ root.T)
        history.append(walkers.points.copy())
    table, draws = result.summary(), space.values(np.concatenate(history[BURN_IN:]))
    draws |= {key: nearest_angle(draws[key], table.loc[key, "median"]) for key in ("bulge_pa", "disc_pa")}
    shift = max(
        abs(np.median(draws[key]) - table["median"][key]) / ((table.hi - table.lo)[key] / 2) for key in free
    )
    ess = min(diagnose({key: values.reshape(-1, CHAINS).T for key, values in draws.items()}).ess.values())
    return f"{name:19} largest shift {shift:.3f} sigma; the reference's least ESS is {ess:.0f}"


if __name__ == "__main__":
    small = [name for name in real_galaxies.names(DATA) if len(real_galaxies.load(DATA, name).image) <= 101]
    for name in small[:: len(small) // 10][:10]:
        print(compare(name), flush=True)
