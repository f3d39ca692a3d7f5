"""The report's account of the shapelet components and classes, after Kelly & McKay."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from phi_core.arrays import Array
from phi_core.population.pca import PrincipalComponents
from phi_core.population.summaries import class_statistics, power_shares, types_against_classes
from phi_core.report import morphology
from phi_core.report.charts import plot_boxes, plot_counts, plot_histograms, plot_means, plot_scatter
from phi_core.report.pages import Exhibit
from phi_core.shapelets.result import Shapelets

CLASS = "shapelet_class"
_STRUCTURE = ("bulge_to_total", "sersic_n", "delta_bic")
_PROPERTIES = (
    "shapelet_concentration",
    "sersic_mu_e",
    "sersic_n",
    "sersic_q",
    "sersic_abs_mag",
    "shapelet_scale",
)
_FEWEST_FOR_TRENDS = 20


def components(
    catalogue: pd.DataFrame,
    basis: PrincipalComponents,
    coefficients: Array,
    types: str | None,
    extra: Sequence[str],
) -> Iterator[Exhibit]:
    """`catalogue` holds the decomposed galaxies only, and `coefficients` has a row for each."""
    scores = _scores(catalogue)
    yield Exhibit(
        "pca_spectrum", "Spectrum of the uncentred PCA.", morphology.plot_spectrum(basis.variance_share)
    )
    yield Exhibit(
        "pca_components",
        "Principal components; red is positive.",
        morphology.plot_components(basis.components),
    )
    shares = power_shares(coefficients).groupby("basis").head(10)
    yield Exhibit("power_shares", "The largest coefficients, as shares |f| / Σ|f|.", shares)
    if len(catalogue) < _FEWEST_FOR_TRENDS or len(scores) < 2:
        return
    amplitudes = catalogue[scores].div(catalogue["pc1"], axis=0).abs().quantile(0.95).to_numpy()
    figure = morphology.plot_component_profiles(basis.components[: len(scores)], amplitudes)
    yield Exhibit("pca_profiles", "Major-axis profiles, at the 95th percentile of each |a| / a1.", figure)
    pairs = [("pc2" if name == "sersic_q" else "pc1", name) for name in _properties(catalogue, extra)]
    figure = plot_scatter(catalogue, [(name, score) for score, name in pairs])
    yield Exhibit("pca_trends", "Scores against other properties.", figure)
    yield Exhibit("pca_scores", "Scores on each component.", plot_histograms(catalogue, scores, types))


def classes(
    catalogue: pd.DataFrame,
    coefficients: Array,
    examples: Sequence[tuple[str, Shapelets]],
    extra: Sequence[str],
    types: str | None,
) -> Iterator[Exhibit]:
    """As for `components`. `examples` are titled typical members, and `extra` more columns to average."""
    memberships = catalogue.filter(regex=r"^membership_\d+$").fillna(0).to_numpy()
    if "pc2" in _scores(catalogue):
        yield Exhibit(
            "a1_a2", "The first two scores, by class.", plot_scatter(catalogue, [("pc1", "pc2")], CLASS)
        )
    present = np.flatnonzero(memberships.sum(axis=0) >= 0.5)
    weights = memberships[:, present] / memberships[:, present].sum(axis=0)
    means = dict(zip((f"Class {index + 1}" for index in present), weights.T @ coefficients, strict=True))
    figure = morphology.plot_mean_images(
        means, weights.T @ catalogue["shapelet_scale"].to_numpy(), examples[0][1].unit
    )
    yield Exhibit("class_images", "Mean image of each class, contoured at 1/e, 1/e², … of the peak.", figure)
    yield Exhibit(
        "class_examples", "Typical members, before and after smoothing.", morphology.plot_examples(examples)
    )
    properties = list(dict.fromkeys([*_properties(catalogue, extra), "bulge_to_total"]))
    statistics = class_statistics(memberships, catalogue[properties])
    yield Exhibit(
        "classes", "Each class's size and mean properties.", _class_table(catalogue, memberships, statistics)
    )
    if len(present) > 1:
        yield from _between_classes(catalogue, memberships, statistics)
    if types:
        yield from _known_types(catalogue, types)


def _between_classes(
    catalogue: pd.DataFrame, memberships: Array, statistics: pd.DataFrame
) -> Iterator[Exhibit]:
    bars = "Thin bars are the scatter; thick ones, the error of the mean."
    yield Exhibit("class_properties", f"Mean properties. {bars}", plot_means(statistics))
    figure = plot_means(class_statistics(memberships, catalogue[_scores(catalogue)]))
    yield Exhibit("class_scores", f"Mean scores. {bars}", figure)
    figure = plot_boxes(catalogue, [(CLASS, name) for name in _STRUCTURE])
    yield Exhibit("class_structure", "The fits of each class: 16th, 50th and 84th percentiles.", figure)


def _known_types(catalogue: pd.DataFrame, types: str) -> Iterator[Exhibit]:
    counts = types_against_classes(catalogue[types], catalogue[CLASS])
    if counts.empty:
        return
    yield Exhibit("types", "Known types against classes.", counts.add_prefix("class ").reset_index())
    yield Exhibit("types", "Known types in each class.", plot_counts(catalogue, CLASS, types))
    if "pc2" in _scores(catalogue):
        figure = plot_scatter(catalogue, [("pc1", "pc2")], types)
        yield Exhibit("a1_a2_types", "The first two scores, by known type.", figure)


def _scores(catalogue: pd.DataFrame) -> list[str]:
    return list(catalogue.filter(regex=r"^pc\d+$").dropna(axis=1, how="all").columns)


def _properties(catalogue: pd.DataFrame, extra: Sequence[str]) -> list[str]:
    colours = catalogue.filter(regex=r"^sersic_colour_[a-z]$").columns
    names = dict.fromkeys([*_PROPERTIES, *colours, *extra])
    return [name for name in names if name in catalogue and catalogue[name].notna().any()]


def _class_table(catalogue: pd.DataFrame, memberships: Array, statistics: pd.DataFrame) -> pd.DataFrame:
    table = statistics.pivot(index=CLASS, columns="column", values="mean")[statistics["column"].unique()]
    table.insert(0, "share", memberships.mean(axis=0))
    table.insert(0, "galaxies", catalogue[CLASS].value_counts().reindex(table.index, fill_value=0))
    return table.reset_index()
