"""The mock experiment's bulge+disc galaxies, fitted again under the distribution that they were drawn from.

Usage: python -m benchmarks.own_prior OUT, where OUT is a finished run of config/argyle2018_mocks.yaml.

Under that prior a draw and the truth are exchangeable, so the median of the stacked errors is exactly zero
unless the stamps or the fit are at fault. Whatever else the run's own table shows is due to the prior.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import benchmarks  # noqa: F401  (one thread)

# isort: split
import pandas as pd
from scipy import stats

import phi_core
from phi_core.api import fit_stamp
from phi_core.catalogue import comparison
from phi_core.pipeline import layout
from phi_core.pipeline.storage.items import Item
from phi_core.pipeline.storage.stamps import load_centre, load_stamp
from phi_core.report.recovery import STACKED
from phi_core.sdss.field import PIXEL_SCALE
from phi_core.simulate.galaxies import KINDS, margins, nanomaggies


def own_prior() -> dict:
    prior = {"cuts": "none", "limits": {"mock": _margin}}
    for name, (low, high) in KINDS["bulge_disc"].items():
        if name.endswith("_mag"):
            prior[name.replace("_mag", "_flux")] = [nanomaggies(high), nanomaggies(low)]
        elif name.endswith(("_r_e", "_h")):  # a pair of limits would make a radius log-uniform
            prior[name] = stats.uniform(low / PIXEL_SCALE, (high - low) / PIXEL_SCALE)
        else:
            prior[name] = [low, high]
    return prior


def _margin(values):
    share = values["bulge_flux"] / (values["bulge_flux"] + values["disc_flux"])
    return margins(share, values["bulge_r_e"] / values["disc_h"]).min(axis=0)


def draws(prior: dict, item: Item) -> pd.DataFrame:
    result = fit_stamp(load_stamp(item), "bulge_disc", prior, seed=item.seed(0), centre=load_centre(item))
    return pd.DataFrame(result.draws(200), index=[item.id] * 200)[list(STACKED["bulge_disc"])]


def main(out: str) -> None:
    results = phi_core.open_results(out)
    truth = pd.read_csv(Path(out, layout.MOCK_TRUTH), dtype={"id": str}, index_col="id")
    items = [galaxy.item for galaxy in results.galaxies(truth.index[truth.kind == "bulge_disc"]).values()]
    with ProcessPoolExecutor() as pool:
        stack = pd.concat(pool.map(partial(draws, own_prior()), items, chunksize=5))
    known = comparison.aligned(truth.select_dtypes("number"), results.catalogue.set_index("id"))
    errors = comparison.errors(stack, known.loc[stack.index, stack.columns])
    print(comparison.stacked_percentiles(errors).round(4).to_string(index=False))


if __name__ == "__main__":
    main(*sys.argv[1:])
