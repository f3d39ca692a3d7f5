"""The units that a run's settings give to the shapelet columns."""

import json
import re
from collections.abc import Iterable

from phi_core.pipeline import layout
from phi_core.pipeline.config import Config


def shapelet_units(config: Config, names: Iterable[str]) -> dict[str, str]:
    """By column, for the scale and for those of `names` that are scores."""
    length = "arcsec" if config.shapelets.resolution_arcsec else "kpc"
    features = json.loads((config.out / layout.POPULATION / "pca.json").read_bytes())["features"]
    scores = [name for name in names if re.fullmatch(r"pc\d+", name)]
    return {"shapelet_scale": length} | dict.fromkeys(
        scores, "" if features["dimensionless"] else f"{length}-1"
    )
