import numpy as np
import pandas as pd
import pytest

from phi_core.population.delta_bic import summarise
from phi_core.population.summaries import class_statistics, power_shares, purity, types_against_classes


def test_class_means_are_weighted_and_skip_missing_values():
    memberships = np.array([[1, 0], [0.5, 0.5], [0, 1], [0, 1], [np.nan, np.nan]])
    table = pd.DataFrame({"n": [1, 4, 7, np.nan, 99], "name": list("abcde")})
    statistics = class_statistics(memberships, table)
    assert statistics["column"].tolist() == ["n", "n"]
    np.testing.assert_allclose(statistics[["count", "mean", "scatter"]], [[1.5, 2, 2**0.5], [1.5, 6, 2**0.5]])


def test_certain_memberships_give_the_ordinary_standard_error():
    values = pd.DataFrame({"colour": np.random.default_rng(0).normal(size=20)})
    assert class_statistics(np.ones((20, 1)), values)["error"][0] == pytest.approx(values["colour"].sem())


def test_a_class_with_no_values_has_no_mean():
    statistics = class_statistics(np.array([[1, 1e-9]]), pd.DataFrame({"n": pd.array([2], "Int64")}))
    np.testing.assert_array_equal(statistics["mean"], [2, np.nan])


def test_types_are_counted_against_classes():
    types = pd.Series(["E", "E ", "Sb", "Sb", "Sb", "", None, "E"])
    counts = types_against_classes(types, pd.Series([1, 1, 1, 2, 2, 2, 2, None]))
    assert counts.to_dict("index") == {"E": {1: 2, 2: 0}, "Sb": {1: 1, 2: 2}}
    assert purity(counts) == 0.8


def test_power_shares_of_a_known_galaxy():
    coefficients = np.array([[3.0, 0, 0, -1, 0, 0]])
    shares = power_shares(coefficients).set_index(["basis", "state"])["mean"]
    assert shares["cartesian"].head(2).to_dict() == {"(0, 0)": 0.75, "(2, 0)": 0.25}
    assert shares["polar", "(2, -2)"] == pytest.approx(0.5 / (4 + 0.5**0.5))


def test_delta_bic_is_summarised_by_group():
    preferred = ["sersic", "sersic", "bulge_disc", "bulge_disc", None]
    choices = pd.DataFrame({"delta_bic": [-10, 0, 20, 110, np.nan], "preferred_model": preferred})
    table = summarise(choices, pd.Series(["E", "E", "S", None, "S"])).set_index("group")
    assert table["count"].to_dict() == {"all": 4, "E": 2, "S": 1}
    assert table.loc["all", ["mean", "p50", "two_component_share"]].tolist() == [30, 10, 0.5]
    assert table["two_component_share"][["E", "S"]].tolist() == [0, 1]
