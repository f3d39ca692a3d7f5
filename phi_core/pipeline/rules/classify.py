"""Rule `classify`: the mixture, each galaxy's class, and the classifier that other runs can use."""

import json
from typing import Any

import numpy as np
import pandas as pd

from phi_core.arrays import Array
from phi_core.atomic import write_text
from phi_core.pipeline import layout
from phi_core.pipeline.inputs.known_types import read_types
from phi_core.pipeline.inputs.trained import measurement, read_trained
from phi_core.pipeline.job import Job
from phi_core.pipeline.storage.store import OK
from phi_core.pipeline.storage.tables import read_table, write_table
from phi_core.population.classifier import Classifier
from phi_core.population.pca import Features, PrincipalComponents
from phi_core.population.summaries import purity, types_against_classes
from phi_core.population.training import bootstrap_stability, most_classes, train_mixture

_NOTHING = "No galaxy has a shapelet decomposition, so there are no components or classes."


def run(job: Job) -> None:
    folder = job.out / layout.POPULATION
    galaxies = read_table(folder / "pca.parquet").set_index("id")
    decomposed = galaxies[galaxies["shapelet_status"] == OK]
    summary: dict[str, Any] = {"notes": [], "bic": {}, "bootstrap_ari": []}
    if classifier := read_trained(job.config):
        summary["notes"] = [f"The components and classes are those of {job.config.classify.trained}."]
    elif decomposed.empty:
        summary["notes"] = [_NOTHING]
    else:
        classifier, summary = _train(job, decomposed[decomposed["shapelet_training"]].sort_index())
    table = _classes(decomposed, classifier).reindex(galaxies.index)
    write_table(folder / "classify.parquet", table.reset_index(), job.provenance())
    summary |= _counts(table["shapelet_class"], read_types(job.config)) | {"provenance": job.provenance()}
    write_text(folder / "classify.json", json.dumps(summary, indent=1))
    write_text(job.out / layout.CLASSIFIER, classifier.to_json(job.provenance()) if classifier else "null")
    print(*summary["notes"], sep="\n")


def _scores(galaxies: pd.DataFrame, basis: PrincipalComponents) -> Array:
    return galaxies.filter(regex=r"^pc\d+$").to_numpy()[:, : len(basis.components)]


def _train(job: Job, galaxies: pd.DataFrame) -> tuple[Classifier, dict[str, Any]]:
    pca = json.loads((job.out / layout.POPULATION / "pca.json").read_bytes())
    basis = PrincipalComponents(**{name: np.array(values) for name, values in pca["basis"].items()})
    scores, settings, seed = _scores(galaxies, basis), job.config.classify, job.config.seed
    training = train_mixture(scores, settings.max_classes, settings.restarts, seed)
    summary = {
        "notes": _notes(job, len(scores), len(basis.components), len(training.mixture.weights)),
        "bic": training.bic,
        "bootstrap_ari": bootstrap_stability(
            scores, training.mixture, settings.bootstraps, settings.restarts, seed
        ),
    }
    return Classifier(*measurement(job.config), Features(**pca["features"]), basis, training.mixture), summary


def _notes(job: Job, galaxies: int, components: int, classes: int) -> list[str]:
    """Where the sample or the settings, and not the data, decided the result."""
    wanted, supported = job.config.pca.components, most_classes(galaxies, components)
    notes = []
    if components < wanted:
        notes.append(f"Too few galaxies ({galaxies}) for {wanted} components: they give {components}.")
    if classes == supported < job.config.classify.max_classes:
        notes.append(
            f"Too few galaxies ({galaxies}) for more classes than {classes}: "
            "enlarge the sample, or set classify.trained to a larger one's classifier."
        )
    elif classes == job.config.classify.max_classes:
        notes.append(f"The BIC was lowest at classify.max_classes, {classes}, and might favour more classes.")
    return notes


def _classes(galaxies: pd.DataFrame, classifier: Classifier | None) -> pd.DataFrame:
    if classifier is None:
        return pd.DataFrame({"shapelet_class": []}, dtype="Int64")
    memberships = classifier.mixture.memberships(_scores(galaxies, classifier.basis))
    table = pd.DataFrame(memberships, galaxies.index).rename(columns=lambda index: f"membership_{index + 1}")
    table.insert(0, "shapelet_class", pd.array(memberships.argmax(axis=1) + 1, "Int64"))
    return table


def _counts(classes: pd.Series, types: pd.Series | None) -> dict[str, Any]:
    counts: dict[str, Any] = {"counts": json.loads(classes.value_counts().sort_index().to_json())}
    if types is not None and not (table := types_against_classes(types, classes)).empty:
        counts |= {"types": json.loads(table.to_json(orient="index")), "purity": purity(table)}
    return counts
