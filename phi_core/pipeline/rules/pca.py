"""Rule `pca`: the table of coefficients, their principal components, and each galaxy's scores."""

import json
import tempfile
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd

from phi_core.arrays import Array
from phi_core.atomic import write_text
from phi_core.pipeline import layout
from phi_core.pipeline.inputs.trained import read_trained
from phi_core.pipeline.job import Job
from phi_core.pipeline.storage.store import OK, read_values
from phi_core.pipeline.storage.tables import read_manifest, read_sample, write_table, write_table_in_parts
from phi_core.population.pca import Features, PrincipalComponents, principal_components
from phi_core.shapelets.basis import indices
from phi_core.shapelets.flags import NOT_FOR_TRAINING

_MEASURES = ["scale", "flux", "x0", "y0", "pa", "q", "concentration"]
_CHUNK = 4096


def run(job: Job) -> None:
    galaxies = read_manifest(job.out, "shapelets").sort_values("id", ignore_index=True)
    states = [f"f_{n1}_{n2}" for n1, n2 in zip(*indices(job.config.shapelets.order), strict=True)]
    # Coefficients wait on disk, in the order of the ids: memory stays flat, and sums do not depend on packs.
    with tempfile.TemporaryFile(dir=job.out) as scratch:
        coefficients = np.memmap(scratch, float, "w+", shape=(len(galaxies), len(states)))
        galaxies = _gather(job.out, galaxies, coefficients)
        parts = (
            pd.concat(
                [rows[["id", "scale"]], pd.DataFrame(coefficients[rows.index], rows.index, states)], axis=1
            )
            for rows in _chunks(galaxies[galaxies["status"] == OK])
        )
        write_table_in_parts(job.out / layout.COEFFICIENTS, parts, job.provenance())
        features, basis = _basis(job, galaxies[galaxies["training"]], coefficients)
        scores = _scores(galaxies, coefficients, features, basis, job.config.pca.components)
    _write(job, galaxies, scores, features, basis)


def _chunks(rows: pd.DataFrame) -> Iterator[pd.DataFrame]:
    return (rows.iloc[start : start + _CHUNK] for start in range(0, max(len(rows), 1), _CHUNK))


def _gather(out: Path, galaxies: pd.DataFrame, coefficients: Array) -> pd.DataFrame:
    """Fill `coefficients` from the store. Returns the galaxies with their measures, and which will train."""
    done = galaxies["status"] == OK
    measures = np.full((len(galaxies), len(_MEASURES)), np.nan)
    for pack, rows in galaxies[done].groupby("pack"):
        values = [read_values(out / str(pack))[key] for key in rows["key"]]
        coefficients[rows.index] = [each["coefficients"] for each in values]
        measures[rows.index] = [[each[name] for name in _MEASURES] for each in values]
    repeated = done & galaxies["digest"].duplicated()
    flags = galaxies["flags"].mask(repeated, (galaxies["flags"] + ",duplicate").str.lstrip(","))
    sound = np.array([NOT_FOR_TRAINING.isdisjoint(each.split(",")) for each in flags])
    training = done & sound if (done & sound).any() else done & ~repeated
    return galaxies.assign(flags=flags, training=training).join(pd.DataFrame(measures, columns=_MEASURES))


def _basis(
    job: Job, training: pd.DataFrame, coefficients: Array
) -> tuple[Features, PrincipalComponents | None]:
    if trained := read_trained(job.config):
        return trained.features, trained.basis
    settings = job.config.pca
    features = Features(settings.even_only, settings.dimensionless)
    chunks = (features.of(coefficients[rows.index], rows["scale"].to_numpy()) for rows in _chunks(training))
    return features, principal_components(chunks, settings.components) if len(training) else None


def _scores(
    galaxies: pd.DataFrame,
    coefficients: Array,
    features: Features,
    basis: PrincipalComponents | None,
    wanted: int,
) -> pd.DataFrame:
    """pc1 onwards; NaN for galaxies with no decomposition, and for components that the sample cannot give."""
    found = len(basis.components) if basis else 0
    scores = np.full((len(galaxies), max(found, wanted)), np.nan)
    if basis:
        for rows in _chunks(galaxies[galaxies["status"] == OK]):
            scores[rows.index, :found] = basis.project(
                features.of(coefficients[rows.index], rows["scale"].to_numpy())
            )
    return pd.DataFrame(scores).rename(columns=lambda index: f"pc{index + 1}")


def _write(
    job: Job,
    galaxies: pd.DataFrame,
    scores: pd.DataFrame,
    features: Features,
    basis: PrincipalComponents | None,
) -> None:
    described = galaxies[["status", "reason", "flags", "training", *_MEASURES]].add_prefix("shapelet_")
    table = read_sample(job.out, ["id"]).merge(
        pd.concat([galaxies["id"], described, scores], axis=1), how="left"
    )
    write_table(job.out / layout.POPULATION / "pca.parquet", table, job.provenance())
    summary = {
        "decomposed": int((galaxies["status"] == OK).sum()),
        "training": int(galaxies["training"].sum()),
        "features": asdict(features),
        "basis": basis and asdict(basis),
        "provenance": job.provenance(),
    }
    write_text(job.out / layout.POPULATION / "pca.json", json.dumps(summary, default=np.ndarray.tolist))
