"""Tables that describe a sample's coefficients and classes."""

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from phi_core.arrays import Array
from phi_core.shapelets import basis


def class_statistics(memberships: Array, table: pd.DataFrame) -> pd.DataFrame:
    """The membership-weighted mean and scatter (Kelly & McKay, eq. 21) of every numeric column.

    Args:
        memberships: of shape (rows of the table, classes), NaN for galaxies with no class.

    Returns:
        A row for each `column` and `shapelet_class`: `count` (the summed membership of those with a value),
        `mean`, `scatter`, and `error`, the mean's standard error.
    """
    weights = np.nan_to_num(np.asarray(memberships, float))
    parts = [
        (name, number, *statistics)
        for name, column in table.items()
        if is_numeric_dtype(column)
        for number, statistics in enumerate(_weighted(column.to_numpy(float, na_value=np.nan), weights), 1)
    ]
    return pd.DataFrame(parts, columns=["column", "shapelet_class", "count", "mean", "scatter", "error"])


@np.errstate(divide="ignore", invalid="ignore")
def _weighted(values: Array, weights: Array) -> Array:
    """Count, mean, scatter and error, of shape (classes, 4)."""
    known = np.isfinite(values)
    offset = values[known.argmax()] if known.any() else 0.0  # keeps a small scatter about a large mean exact
    deviations = np.where(known, values - offset, 0.0)
    count, first, second = np.array([known, deviations, deviations**2]) @ weights
    divisor = np.where(
        count < 0.5, np.nan, count
    )  # less is only faint memberships of other classes' galaxies
    scatter = np.sqrt(np.maximum(second / divisor - (first / divisor) ** 2, 0))
    freedom = count**2 / np.einsum("i,ij,ij->j", known, weights, weights) - 1
    error = np.where(freedom > 0.5, scatter / np.sqrt(freedom), np.nan)
    return np.transpose([count, offset + first / divisor, scatter, error])


def types_against_classes(types: pd.Series, classes: pd.Series) -> pd.DataFrame:
    """Counts, with a row for each known type and a column for each class. Blank types are left out."""
    labels = types.astype("string").str.strip().replace("", pd.NA)
    return pd.crosstab(labels.rename("type"), classes.astype("Int64").rename("shapelet_class"))


def purity(counts: pd.DataFrame) -> float:
    """The share of galaxies that are of their class's commonest type, from `types_against_classes`."""
    return float(counts.max(axis=0).sum() / counts.to_numpy().sum())


def power_shares(coefficients: Array) -> pd.DataFrame:
    """The paper's Table 1: `mean` and `scatter` of |f| / Σ|f| by `basis` and `state`, largest first."""
    order = basis.order_of(coefficients)
    tables = []
    for name, values, states in (
        ("cartesian", coefficients, basis.indices(order)),
        ("polar", basis.to_polar(coefficients), basis.polar_indices(order)),
    ):
        shares = np.abs(values) / np.abs(values).sum(axis=1, keepdims=True)
        labels = [f"({first}, {second})" for first, second in zip(*states, strict=True)]
        columns = {"basis": name, "state": labels, "mean": shares.mean(axis=0), "scatter": shares.std(axis=0)}
        tables.append(pd.DataFrame(columns).sort_values("mean", ascending=False, kind="stable"))
    return pd.concat(tables, ignore_index=True)
