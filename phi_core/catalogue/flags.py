"""The catalogue's flags: their plain words, and how much they should worry a reader.

A flag that a model, the shapelets or an extra band raised has that as a prefix, as in `sersic:poor_fit`.
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from phi_core.imaging import flags as stamp_flags
from phi_core.inference import flags as fit_flags
from phi_core.models.components import MODELS
from phi_core.shapelets import flags as shapelet_flags

SHAPELETS = "shapelets"
FLAGS = {
    "uncorrected": "The target table has an extinction or K-correction column but no value for this galaxy, "
    "so its absolute magnitudes lack that correction.",
    "unmeasured": "Follows the letter of an extra band in which no flux could be measured.",
}
NEEDS_A_LOOK = 10.0

# These describe the input, not the galaxy, and usually apply to a whole run.
_ROUTINE = {"no_bad_pixel_map", "psf_assumed", "variance_estimated", "uncorrected"}
# Sound fits often have one of these, so it takes several to single a galaxy out.
_COMMON = {"at_limit", "unresolved_bulge", "psf_truncated"}


def describe(flag: str) -> str:
    """A flag in plain words."""
    scope, _, name = flag.partition(":")
    if scope in MODELS:
        return fit_flags.describe(name)
    if scope == SHAPELETS:
        return shapelet_flags.FLAGS[name]
    if name == "unmeasured":
        return f"No flux could be measured in band {scope}; reason_{scope} says why."
    return f"In band {scope}: {describe(name)}" if name else (stamp_flags.FLAGS | FLAGS)[flag]


def split(flags: str) -> list[str]:
    return flags.split(",") if flags else []


def scoped(scope: str, flags: pd.Series) -> pd.Series:
    """Comma-separated flags, each with a prefix."""
    return flags.fillna("").astype(str).str.replace(r"([^,]+)", rf"{scope}:\1", regex=True)


def joined(columns: Iterable[pd.Series]) -> list[str]:
    """Row by row, the union of several columns of comma-separated flags."""
    rows = zip(*(column.fillna("").tolist() for column in columns), strict=True)
    return [",".join(dict.fromkeys(flag for flags in row for flag in split(flags))) for row in rows]


def concern(catalogue: pd.DataFrame) -> pd.Series:
    """A score that ranks the worst galaxies highest. The report marks those from `NEEDS_A_LOOK` up."""
    preferred = catalogue["preferred_model"].fillna("sersic")
    rows = zip(catalogue["flags"], preferred, strict=True)
    score = np.array([sum(_weight(flag, model) for flag in split(flags)) for flags, model in rows], float)
    score += 100 * (~catalogue[["sersic_converged", "bulge_disc_converged"]]).sum(axis=1).to_numpy()
    score += 1000 * (catalogue["status"] != "ok").to_numpy()
    chi2 = catalogue[["sersic_reduced_chi2", "bulge_disc_reduced_chi2"]].min(axis=1)
    return score + (chi2 / (1 + chi2)).fillna(0)  # under 1, so it only breaks ties


def _weight(flag: str, preferred: str) -> float:
    scope, _, name = flag.partition(":")
    if not name:
        return 0 if flag in _ROUTINE else NEEDS_A_LOOK
    if scope != preferred:  # the rejected model is often flagged just because it is the wrong model
        return 0.5
    return 0.4 * NEEDS_A_LOOK if name.partition(":")[0] in _COMMON else NEEDS_A_LOOK
