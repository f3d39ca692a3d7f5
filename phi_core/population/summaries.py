"""Tables that describe a sample's coefficients and classes."""

import numpy as np
import pandas as pd

from phi_core.arrays import Array
from phi_core.shapelets import basis


def class_statistics(memberships: Array, table: pd.DataFrame) -> pd.DataFrame:
    """The membership-weighted mean and scatter (Kelly & McKay, eq. 21) of every numeric column.

    Args:
        memberships: of shape (rows of the table, classes), NaN for galaxies with no class.

    Returns:
        A row for each `column` and `shapelet_class`: `count` (the summed membership of galaxies with a value),
        `mean`, `scatter`, and `error`, the mean's standard error.
    """
    weights = np.nan_to_num(np.asarray(memberships, float))
    rows = [
        (name, number, *_weighted(column.to_numpy(float, na_value=np.nan), weight))
        for name, column in table.select_dtypes(["number", "bool"]).items()
        for number, weight in enumerate(weights.T, 1)
    ]
    return pd.DataFrame(rows, columns=["column", "shapelet_class", "count", "mean", "scatter", "error"])


def _weighted(values: Array, weights: Array) -> tuple[float, float, float, float]:
    known = np.isfinite(values)
    values, weights = values[known], weights[known]
    count = weights.sum()
    if count < 0.5:  # only faint memberships of other classes' galaxies
        return count, np.nan, np.nan, np.nan
    mean = weights @ values / count
    scatter = np.sqrt(weights @ (values - mean) ** 2 / count)
    freedom = count**2 / (weights @ weights) - 1
    return count, mean, scatter, scatter / np.sqrt(freedom) if freedom > 0.5 else np.nan


def types_against_classes(types: pd.Series, classes: pd.Series) -> pd.DataFrame:
    """Counts, with a row for each known type and a column for each class. Blank types are left out."""
    labels = types.astype("string").str.strip().replace("", pd.NA)
    return pd.crosstab(labels.rename("type"), classes.astype("Int64").rename("shapelet_class"))


def purity(counts: pd.DataFrame) -> float:
    """The share of galaxies that are of their class's commonest type, from `types_against_classes`."""
    return float(counts.max(axis=0).sum() / counts.to_numpy().sum())


def power_shares(coefficients: Array) -> pd.DataFrame:
    """The paper's Table 1: the `mean` and `scatter` of |f| / Σ|f| for each `basis` and `state`, largest first."""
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
