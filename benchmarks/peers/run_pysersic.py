"""pysersic's render, and its NUTS with a dense mass matrix.

It is spared its search for the maximum: one chain starts at the truth. The chain runs in compiled batches, so
that compilation can be timed apart, and stops at the first batch that meets the target.
"""

import jax
import numpy as np
import numpyro
from case import ARRAYS, B_1, describe_posterior, report, time_render, timed, truth
from numpyro.diagnostics import effective_sample_size, split_gelman_rubin
from pysersic import FitSingle
from pysersic.priors import PySersicSourcePrior
from pysersic.rendering import HybridRenderer
from scipy.special import ndtri
from scipy.stats import rankdata

WARM_UP, BATCH, MOST_DRAWS = 300, 100, 6000
LIMITS = {
    "xc": (45, 55),
    "yc": (45, 55),
    "flux": (5e4, 3e5),
    "f_1": (0.01, 0.99),
    "n": (0.65, 8),
    "r_eff_1": (0.5, 15),
    "r_eff_2": (5, 50),
    "ellip_1": (0, 0.9),
    "ellip_2": (0, 0.9),
    "theta": (np.pi / 6, 7 * np.pi / 6),
    "theta_2": (np.pi / 6, 7 * np.pi / 6),
}


class TwoAngles(HybridRenderer):
    """The stock model gives bulge and disc one position angle; this galaxy has two."""

    def render_sersic_exp(self, params):
        def part(number, share, **own):
            shape = {name: params[f"{name}_{number}"] for name in ("r_eff", "ellip")}
            return self.render_sersic(params | shape | {"flux": share * params["flux"]} | own)

        parts = part(1, params["f_1"]), part(2, 1 - params["f_1"], n=1.0, theta=params["theta_2"])
        return tuple(bulge + disc for bulge, disc in zip(*parts, strict=True))


def _theirs(values):
    flux = values["bulge_flux"] + values["disc_flux"]
    return {
        "xc": values["x0"],
        "yc": values["y0"],
        "flux": flux,
        "f_1": values["bulge_flux"] / flux,
        "n": values["bulge_n"],
        "r_eff_1": values["bulge_r_e"],
        "r_eff_2": B_1 * values["disc_h"],
        "ellip_1": 1 - values["bulge_q"],
        "ellip_2": 1 - values["disc_q"],
        "theta": np.radians(values["bulge_pa"]),
        "theta_2": np.radians(values["disc_pa"]),
    }


def compile_chain():
    """The chain's first state, and a function from a state to the next batch."""
    prior = PySersicSourcePrior("sersic_exp")
    for name, limits in LIMITS.items():
        prior.set_uniform_prior(name, *limits)
    fitter = FitSingle(ARRAYS["image_100"], ARRAYS["sigma_100"], ARRAYS["psf"], prior, renderer=TwoAngles)
    start = {
        f"{name}_base": (value - LIMITS[name][0]) / np.ptp(LIMITS[name])
        for name, value in _theirs(truth(100)).items()
    }
    kernel = numpyro.infer.NUTS(
        fitter.build_model(return_model=False),
        dense_mass=True,
        init_strategy=numpyro.infer.init_to_value(values=start),
    )
    state = kernel.init(jax.random.PRNGKey(0), WARM_UP, model_args=(), model_kwargs={})

    def step(state, _):
        state = kernel.sample(state, (), {})
        return state, state.z

    return state, jax.jit(lambda state: jax.lax.scan(step, state, length=BATCH)).lower(state).compile()


def sample(state, advance):
    batches = []
    for done in range(BATCH, WARM_UP + MOST_DRAWS + 1, BATCH):
        state, draws = advance(state)
        batches.append(np.column_stack([draws[f"{name}_base"] for name in LIMITS]))
        if done > WARM_UP:
            chain = np.concatenate(batches)[WARM_UP:]
            normal = ndtri((rankdata(chain, axis=0) - 3 / 8) / (len(chain) + 1 / 4))[None]
            ess, r_hat = effective_sample_size(normal).min(), split_gelman_rubin(normal).max()
            if ess >= 400 and r_hat < 1.01:
                break
    index = LIMITS["n"][0] + np.ptp(LIMITS["n"]) / (1 + np.exp(-chain[:, list(LIMITS).index("n")]))
    return f"{describe_posterior(index, ess, r_hat)}, {len(chain)} draws"


compiling, chain = timed(compile_chain)
sampling, remark = timed(sample, *chain)
report("posterior_cold", compiling + sampling, remark)
report("posterior", sampling, remark)

RENDERER = TwoAngles((250, 250), jax.numpy.array(ARRAYS["psf"]))
render = jax.jit(lambda params: RENDERER.render_source(params, "sersic_exp"))
time_render(lambda values: np.asarray(render(_theirs(values))))
