"""The data behind the report's table, and the choice of galaxies that get a page."""

import json
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from phi_core.catalogue.columns import describe, lookup
from phi_core.catalogue.flags import NEEDS_A_LOOK

_COLUMNS = (
    *("id", "status", "flags", "sersic_mag", "sersic_r_e_arcsec", "sersic_n", "sersic_q", "bulge_to_total"),
    *("bulge_n", "delta_bic", "bulge_disc_reduced_chi2", "shapelet_class", "redshift"),
)
_OWN_COLUMNS = 3
_LONGEST_TEXT = 200


def rows_script(
    catalogue: pd.DataFrame, concern: pd.Series, pages: Mapping[str, str], extra: Sequence[str]
) -> str:
    """JavaScript, since a page opened from disk may load scripts but not data. `pages` maps ids to links."""
    own = extra or [name for name in catalogue if not lookup(name)][:_OWN_COLUMNS]
    names = [name for name in dict.fromkeys([*_COLUMNS, *own]) if name in catalogue]
    converged = catalogue["sersic_converged"] & catalogue["bulge_disc_converged"]
    columns = [_column(catalogue[name]) for name in names if catalogue[name].notna().any()]
    columns.insert(2, _column(converged.map({True: "yes", False: "no"}).rename("Converged")))
    content = {
        "columns": columns,
        "concern": concern.round(2).tolist(),
        "threshold": NEEDS_A_LOOK,
        "pages": {row: pages[name] for row, name in enumerate(catalogue["id"].tolist()) if name in pages},
    }
    text = json.dumps(content, separators=(",", ":"), allow_nan=False)
    # Browsers parse a JSON string several times faster than the same data as a literal.
    return f"const PHI_ROWS = JSON.parse({json.dumps(text)});\n".replace("<", "\\u003c")


def _column(values: pd.Series) -> dict[str, Any]:
    column = describe(str(values.name))
    exact = values.dtype.kind in "iu" and not (values.astype(float).abs() > 2**53).any()
    cells: list[Any]
    if values.dtype.kind == "f":
        numbers = values.to_numpy(float, na_value=np.nan).tolist()
        cells = [float(f"{number:.4g}") if math.isfinite(number) else None for number in numbers]
    elif exact:
        cells = values.astype(object).where(values.notna(), None).tolist()
    else:
        text = values.astype("string").fillna("")
        cells = (text if lookup(column.name) else text.str[:_LONGEST_TEXT]).tolist()
    numeric = exact or values.dtype.kind == "f"
    description = f"{column.name}: {column.description}" if lookup(column.name) else column.name
    return {
        "name": column.name,
        "label": column.axis_label,
        "description": description,
        "numeric": numeric,
        "values": cells,
    }


def typical_members(catalogue: pd.DataFrame, each: int) -> pd.Series:
    """Up to `each` galaxies of every class, the nearest to its median scores first: their class, by id."""
    catalogue = catalogue.filter(regex=r"^(id|flags|shapelet_class|pc\d+)$").dropna(subset="shapelet_class")
    scores = catalogue.filter(regex=r"^pc\d+$")
    offsets = (scores - scores.groupby(catalogue["shapelet_class"]).transform("median")) / scores.std()
    distance = (offsets**2).sum(axis=1) + 1e6 * (catalogue["flags"].str.contains("shapelets:"))
    ranked = catalogue.loc[distance.sort_values(kind="stable").index, ["id", "shapelet_class"]]
    return (
        ranked.groupby("shapelet_class")
        .head(each)
        .set_index("id")["shapelet_class"]
        .sort_values(kind="stable")
    )


def pictured(catalogue: pd.DataFrame, concern: pd.Series, count: int) -> list[str]:
    """Ids for up to `count` pages: half for the worst, then typical members, then any of the rest."""
    ranked = concern.sort_values(ascending=False, kind="stable")
    # A galaxy with no fit has little to draw, so those must not crowd out the bad fits.
    fitted = catalogue["sersic_n_pixels"].notna() | catalogue["bulge_disc_n_pixels"].notna()
    worst = catalogue["id"][ranked[(ranked >= NEEDS_A_LOOK) & fitted[ranked.index]].index]
    spread = catalogue["id"].sample(frac=1, random_state=0)
    candidates = [
        worst[: count // 2],
        typical_members(catalogue, 2).index,
        spread[fitted[spread.index]],
        spread,
    ]
    chosen = list(dict.fromkeys(name for names in candidates for name in names[:count]))[:count]
    return [name for name in catalogue["id"][ranked.index].tolist() if name in chosen]
