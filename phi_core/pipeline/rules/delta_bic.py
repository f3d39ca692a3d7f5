"""Rule `delta_bic`: whether each galaxy needs two components (Argyle et al., eq. 10)."""

import json

import numpy as np
import pandas as pd

from phi_core.atomic import write_text
from phi_core.inference.comparison import DELTA_BIC_THRESHOLD, delta_bic_threshold
from phi_core.pipeline import layout
from phi_core.pipeline.inputs.known_types import read_types
from phi_core.pipeline.job import Job
from phi_core.pipeline.storage.tables import read_results, read_sample, write_table
from phi_core.population.delta_bic import summarise


def run(job: Job) -> None:
    chosen = job.config.delta_bic.threshold
    ids = read_sample(job.out, ["id"])["id"]
    one, two = (
        read_results(job.out, "fit", where={"model": model})
        .set_index("id")
        .reindex(index=ids, columns=["bic", "bic_penalty", "log_evidence"])
        .astype(float)
        for model in ("sersic", "bulge_disc")
    )
    delta_bic = one["bic"] - two["bic"]
    threshold = delta_bic_threshold(two["bic_penalty"] - one["bic_penalty"]) if chosen is None else chosen
    preferred = pd.Series(np.where(delta_bic > threshold, "bulge_disc", "sersic"), ids, "str")
    table = pd.DataFrame(
        {
            "delta_bic": delta_bic,
            "log_bayes_factor": two["log_evidence"] - one["log_evidence"],
            "preferred_model": preferred.where(delta_bic.notna()),
        }
    )
    write_table(job.out / layout.POPULATION / "delta_bic.parquet", table.reset_index(), job.provenance())
    groups = json.loads(summarise(table, read_types(job.config)).to_json(orient="records"))
    summary = {
        "threshold": DELTA_BIC_THRESHOLD if chosen is None else chosen,
        "groups": groups,
        "provenance": job.provenance(),
    }
    write_text(job.out / layout.POPULATION / "delta_bic.json", json.dumps(summary, indent=1))
