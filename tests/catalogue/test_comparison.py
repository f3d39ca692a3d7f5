import galsim
import numpy as np
import pandas as pd
import pytest

from phi_core.catalogue import comparison
from phi_core.errors import InputError
from phi_core.pipeline.inputs.reference import read_reference


def ours(count=1, **columns):
    errors = {f"{name}_err": 1.0 for name in columns if not name.endswith("_err")}
    return pd.DataFrame({"pixel_scale": 0.4, "zeropoint": 22.5} | errors | columns, map(str, range(count)))


def test_a_known_bias_scatter_and_coverage_are_measured():
    truth = pd.DataFrame({"sersic_n": 4.0, "sersic_mag": 16.0}, map(str, range(4000)))
    noise = np.random.default_rng(0).standard_normal(4000)
    table = ours(4000, sersic_n=4 * (1.02 + 0.1 * noise), sersic_mag=16 + 0.05 * noise, sersic_mag_err=0.05)
    summary = comparison.summarise(table, comparison.aligned(truth, table)).set_index("column")

    assert abs(summary.loc["sersic_n", "median"] - 0.02) < 3 * summary.loc["sersic_n", "median_error"] < 0.007
    assert summary.loc["sersic_n", "median_error"] == pytest.approx(1.2533 * 0.1 / np.sqrt(4000), rel=0.2)
    assert summary["scatter"].tolist() == pytest.approx([0.1, 0.05], rel=0.05)
    assert summary.loc["sersic_mag", ["within_1_err", "within_2_err"]].tolist() == pytest.approx(
        [0.683, 0.954], abs=0.02
    )


def test_angles_wrap_and_placeholders_and_strangers_are_left_out():
    table = ours(3, sersic_pa=[1.0, 90.0, 50.0])
    reference = pd.DataFrame({"sersic_pa": [179.0, -88.0, -9999, 5]}, ["0", "1", "2", "other"])
    errors = comparison.errors(table, comparison.aligned(reference, table))
    np.testing.assert_allclose(errors["sersic_pa"], [2, -2, np.nan])


def test_intensities_follow_from_magnitudes_and_arcseconds():
    given = {"bulge_mag": 17.5, "bulge_r_e_arcsec": 2.0, "bulge_n": 3.0, "bulge_q": 0.5}
    reference = pd.DataFrame(given | {"disc_mag": 15.0, "disc_h": 10.0, "disc_q": 0.25}, ["0"])
    completed = comparison.aligned(reference, ours(bulge_i_e=1, disc_i_0=1)).iloc[0]

    assert completed["bulge_i_e"] == pytest.approx(galsim.Sersic(3, 5, flux=100 / 0.5).xValue(5, 0), rel=1e-4)
    assert completed["disc_i_0"] == pytest.approx(galsim.Exponential(scale_radius=10, flux=4000).xValue(0, 0))


def test_the_stack_counts_galaxies_and_not_draws():
    stack = pd.DataFrame({"disc_h": np.linspace(-1, 1, 404)}, np.repeat(list("abcd"), 101))
    (row,) = comparison.stacked_percentiles(stack).itertuples()
    assert (row.galaxies, row.p16, row.p84) == pytest.approx((4, -0.68, 0.68))
    assert row.median_error == pytest.approx(0.5)  # one trial in four moves it by a quarter of the range


def test_a_reference_is_read_as_people_save_it(tmp_path):
    (tmp_path / "r.csv").write_bytes(b"\xef\xbb\xbfName;Sersic_N;note\r\n007;4,5;a\r\n\r\n8;null;b\r\n")
    reference = read_reference(tmp_path / "r.csv")
    pd.testing.assert_frame_equal(
        reference, pd.DataFrame({"sersic_n": [4.5, np.nan]}, ["007", "8"]).rename_axis("id")
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("ra,dec,sersic_n\n1,2,3", "no id column"),
        ("sersic_n,sersic_q\n1,2", "no id column"),
        ("id,n\na,4", "such as sersic_n"),
        ("id,sersic_n\na,4\na,5", "duplicate id"),
    ],
)
def test_an_unusable_reference_names_the_cause(tmp_path, text, cause):
    (tmp_path / "r.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_reference(tmp_path / "r.csv")
