"""Joining every stage's results into one row for each target."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from phi_core.catalogue import flags
from phi_core.catalogue.columns import FIT, POPULATION, TARGET, catalogue_name, lookup
from phi_core.catalogue.physical import INTERVAL, distances, with_physical_units
from phi_core.catalogue.row import CALIBRATION, JACOBIAN
from phi_core.imaging.cosmology import Cosmology
from phi_core.inference.derived import with_derived
from phi_core.models.components import get_model

INPUT = "input_"
_POSITION = ["ra", "dec", "redshift", "run", "camcol", "field"]
_CORRECTIONS = (("extinction",), ("kcorrection", "k_correction", "kcorr"))
_LARGEST_CORRECTION = 30  # magnitudes; beyond are placeholders such as 99 and -9999


def assemble(
    sample: pd.DataFrame,
    fits: Mapping[str, pd.DataFrame],
    others: Sequence[pd.DataFrame],
    bands: Sequence[str],
    cosmology: Cosmology,
) -> pd.DataFrame:
    """The catalogue, in the sample's order. Every table is indexed by id.

    Args:
        sample: the targets, with the user's own columns as `input_<name>`.
        fits: by model, `status`, `reason` and the values of `fit_row` and `band_row`.
        others: tables whose `flags`, and whichever columns the catalogue describes, are taken as they are.
        bands: the fitted band, then the extra ones.
    """
    fits = {model: table.reindex(sample.index) for model, table in fits.items()}
    others = [table.reindex(sample.index) for table in others]
    context = distances(sample["redshift"], cosmology).join(corrections(sample, bands))
    warnings = [table["flags"] for table in (*others, context) if "flags" in table]
    warnings += [flags.scoped(model, table["flags"]) for model, table in fits.items()]
    targets = first_failure(list(fits.values())).assign(flags=flags.joined(warnings))
    for name in CALIBRATION:
        targets[name] = pd.DataFrame({model: _numbers(table, name) for model, table in fits.items()}).max(
            axis=1
        )
    described = [
        table[[name for name in table if lookup(name) and name not in targets]]
        for table in (context, *others)
    ]
    parts = [
        sample[_POSITION].join(_input_columns(sample)),
        targets,
        *(table for table in described if table.columns.isin(TARGET).any()),
        *(_model_columns(model, table, context) for model, table in fits.items()),
        *(table for table in described if not table.columns.isin(TARGET).any()),
    ]
    return pd.concat([sample.index.to_series(name="id"), *parts], axis=1).reset_index(drop=True)


def corrections(sample: pd.DataFrame, bands: Sequence[str]) -> pd.DataFrame:
    """Extinction plus K-correction as `correction[_band]`, and `flags` where a given column has a gap."""
    given = {name.removeprefix(INPUT).lower(): name for name in sample if name.startswith(INPUT)}
    table, gaps = pd.DataFrame(index=sample.index), np.zeros(len(sample), bool)
    for band in bands:
        endings = (f"_{band}", "") if band == bands[0] else (f"_{band}",)
        total = pd.Series(0.0, sample.index)
        for stems in _CORRECTIONS:
            names = [given[stem + ending] for ending in endings for stem in stems if stem + ending in given]
            if names:
                values = pd.to_numeric(sample[names[0]], errors="coerce").astype(float)
                usable = values.abs() < _LARGEST_CORRECTION
                total += values.where(usable, 0.0)
                gaps |= (~usable & (sample["redshift"] > 0).fillna(False)).to_numpy(bool)
        table[f"correction{endings[-1]}"] = total
    return table.assign(flags=np.where(gaps, "uncorrected", ""))


def first_failure(fits: list[pd.DataFrame]) -> pd.DataFrame:
    """Each galaxy's first failure among its fits, which inherit those of the earlier stages."""
    outcome = fits[0][["status", "reason"]]
    for table in fits[1:]:
        outcome = outcome.where(outcome["status"] != "ok", table[["status", "reason"]], axis=0)
    return outcome.fillna({"reason": ""})


def _input_columns(sample: pd.DataFrame) -> pd.DataFrame:
    """The user's columns under their own names, except where FITS, which ignores case, would see a clash."""
    columns: dict[str, pd.Series] = {}
    taken: set[str] = set()
    for source in (name for name in sample if name.startswith(INPUT)):
        name = source.removeprefix(INPUT)
        while lookup(name.lower()) or name.lower() in taken:
            name = INPUT + name
        columns[name] = sample[source]
        taken.add(name.lower())
    return pd.DataFrame(columns, index=sample.index)


def _numbers(table: pd.DataFrame, name: str) -> pd.Series:
    return table[name].astype(float) if name in table else pd.Series(np.nan, table.index)


def _model_columns(model: str, fits: pd.DataFrame, context: pd.DataFrame) -> pd.DataFrame:
    """One model's columns. Its parameters are there even if no galaxy was fitted."""
    ones = dict.fromkeys(get_model(model).parameters, np.ones(1))
    quantities = with_derived(get_model(model), ones, zeropoint=0.0)
    parameters = [name + suffix for name in quantities for suffix in (*INTERVAL, "_best")]
    other_bands = [name for name in fits if name not in TARGET and lookup(catalogue_name(model, name))]
    names = dict.fromkeys([*FIT, *parameters, *other_bands, *CALIBRATION, *JACOBIAN])
    numbers = pd.DataFrame({name: _numbers(fits, name) for name in names}, copy=False)
    table = with_physical_units(numbers.join(context.drop(columns="flags")))
    table["converged"] = table["converged"] == 1
    table["n_pixels"] = table["n_pixels"].astype("Int64")
    single = len(get_model(model).components) == 1  # its totals only repeat its one component
    kept = [
        name
        for name in table
        if (name in FIT or name not in TARGET | POPULATION)
        and lookup(catalogue_name(model, name))
        and not (single and name.startswith("total_"))
    ]
    return table[kept].rename(columns=lambda name: catalogue_name(model, name))
