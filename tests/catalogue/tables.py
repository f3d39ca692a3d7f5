"""Small inputs for `assemble`, with no fitting."""

import numpy as np
import pandas as pd

from phi_core.catalogue.assemble import assemble
from phi_core.imaging.cosmology import Cosmology

IDS = ["007", "<script>", "../up"]


def fit_rows(**columns):
    fine = {
        "status": "ok",
        "reason": "",
        "flags": "",
        "converged": True,
        "pixel_scale": 0.4,
        "zeropoint": 22.5,
    }
    table = pd.DataFrame(fine | columns, pd.Index(IDS, name="id"))
    for name in [name for name in columns if name not in fine and name != "reduced_chi2"]:
        table[[f"{name}_lo", f"{name}_hi"]] = np.add.outer(table[name].to_numpy(), [-0.1, 0.1])
        table[f"{name}_err"] = 0.2
    return table[::-1]  # the store does not keep the input's order


def catalogue(own=None, fits=None, others=(), bands=("r",)):
    position = {"ra": 1.0, "dec": 2.0, "redshift": [0.05, 0.05, np.nan], "run": 94, "camcol": 1, "field": 12}
    inputs = {f"input_{name}": values for name, values in (own or {}).items()}
    sample = pd.DataFrame(position | inputs, pd.Index(IDS, name="id"))
    fits = {"sersic": fit_rows(), "bulge_disc": fit_rows()} | (fits or {})
    return assemble(sample, fits, others, bands, Cosmology())
