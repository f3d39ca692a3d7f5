import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.path import Path as Outline

import phi_core
from phi_core.models.psf import GaussianPsf
from phi_core.report import charts, morphology, posteriors, profiles
from phi_core.report.pages import file_name, to_csv
from phi_core.report.style import restate_units, save

TRUTH = {
    "x0": 30.2,
    "y0": 24.6,
    "disc_flux": 3e-5,
    "disc_h": 4.0,
    "disc_q": 0.5,
    "disc_pa": 30.0,
    "sky": 2e-9,
}


def texts(figure):
    figure.savefig(io.BytesIO(), format="raw")
    return {text for axes in figure.axes for text in (axes.get_xlabel(), axes.get_ylabel(), axes.get_title())}


@pytest.fixture(scope="module")
def result():
    psf, noise = GaussianPsf(2.0), 1e-9
    image = phi_core.render("exponential", TRUTH, psf=psf, shape=(51, 63))
    image += noise * np.random.default_rng(0).standard_normal(image.shape)
    image[5:9, 5:9] = np.nan
    settings = {"zeropoint": 5.0, "pixel_scale": 0.5, "keep_adaptation": True}
    return phi_core.fit(image, sigma=np.full(image.shape, noise), psf=psf, model="exponential", **settings)


def test_the_profile_is_the_discs_own_in_magnitudes_and_arcseconds(result):
    figure = profiles.plot_profile([result])
    (points,) = (line for line in figure.axes[0].lines if line.get_label() == "Image")
    arcsec, mu = points.get_data()
    central = 5 - 2.5 * np.log10(3e-5 / (2 * np.pi * 0.5 * 2.0**2))
    resolved = (arcsec > 3) & (arcsec < 7)
    assert mu[resolved] == pytest.approx(central + 1.0857 * arcsec[resolved] / 2.0, abs=0.12)
    assert {"Semi-major axis (arcsec)", "μ (mag/arcsec²)"} <= texts(figure)


def test_a_fit_shows_in_any_units_and_saves_as_a_pdf_with_real_fonts(result, tmp_path):
    figure = result.plot()
    image, model, residual = (np.asarray(axes.images[0].get_array()) for axes in figure.axes[:3])
    assert image[25, 30, :3].sum() > 600 > 250 > np.median(image[..., :3].sum(axis=-1, dtype=int))
    assert abs(model[25, 30].astype(int) - image[25, 30]).max() < 10
    assert (residual[6, 6] == image[6, 6]).all()  # the colour of masked pixels
    save(figure, tmp_path / "fit.pdf")
    assert b"/CIDFontType2" in (tmp_path / "fit.pdf").read_bytes()


def test_traces_are_coloured_by_the_samplers_levels(result):
    key = posteriors.plot_traces(result).axes[0].get_legend()
    assert [text.get_text() for text in key.get_texts()] == list(pd.unique(result.adaptation["level"].values))


def test_contours_enclose_the_stated_shares_of_the_draws():
    points = np.random.default_rng(0).multivariate_normal([4, 2], [[1, 0.6], [0.6, 1]], 20_000)
    figure = posteriors.plot_corner(pd.DataFrame(points, columns=["bulge_r_e", "bulge_n"]), {"bulge_n": 2.5})
    rings = [
        [Outline(ring) for ring in band.to_polygons()] for band in figure.axes[1].collections[0].get_paths()
    ]
    shares = [max(ring.contains_points(points).mean() for ring in band) for band in rings]
    assert shares == pytest.approx(posteriors.LEVELS, abs=0.015)
    assert {"Bulge Rₑ (px)", "Bulge n"} <= texts(figure)


def test_a_contour_that_does_not_fit_its_panel_is_left_out():
    points = np.random.default_rng(0).standard_normal((20_000, 2))
    points[:600] *= 1000
    figure = posteriors.plot_corner(pd.DataFrame(points, columns=["a", "b"]))
    assert len(figure.axes[1].collections[0].get_paths()) == 2


def test_boxes_show_percentiles_and_count_galaxies_and_not_draws():
    table = pd.DataFrame({"id": np.repeat(range(12), 101), "error": np.tile(np.linspace(0, 1, 101), 12)})
    (axes,) = charts.plot_boxes(table.assign(disc_h=table["id"] * 1.0), [("disc_h", "error")], bins=4).axes
    assert [text.get_text() for text in axes.texts] == ["3"] * 4
    assert (axes.patches[0].get_y(), axes.patches[0].get_height()) == pytest.approx((0.16, 0.68))


def test_histograms_count_every_finite_value_and_users_text_is_not_mathematics():
    table = pd.DataFrame(
        {"delta_bic": [-30, 0, 1e6, np.nan, np.inf], "$\\x$": ["$^$", "$^$", "_b", "_b", "_b"]}
    )
    figure = charts.plot_histograms(table, ["delta_bic"], "$\\x$", cumulative=True, mark=10)
    assert [patch.get_data().values.sum() for patch in figure.axes[0].patches] == [2, 1]
    assert -1000 < figure.axes[0].get_xlim()[0] < -30
    assert {"ΔBIC", "Cumulative share"} <= texts(figure)


def test_a_runs_own_units_replace_the_usual_ones():
    figure = charts.plot_scatter(
        pd.DataFrame({"pc1": [1.0], "shapelet_scale": 2.0}), [("pc1", "shapelet_scale")]
    )
    restate_units(figure, {"pc1": "arcsec-1"})
    assert {"a1 (1/arcsec)", "Shapelet scale γ (kpc)"} <= texts(figure)


def test_the_figures_that_need_no_data():
    assert {"|0, 0⟩", "|1, 1⟩"} <= texts(morphology.plot_basis(2))
    assert "|2, -2⟩" in texts(morphology.plot_basis(2, polar=True))
    assert "Disc h (px)" in texts(profiles.plot_profile_family())
    # An exponential bulge of equal flux crosses the disc where exp(r / h_b - r / h) = (h / h_b)².
    share, radius = profiles.plot_bulge_extent().axes[2].lines[0].get_data()
    scale = 4 / 1.67835
    assert np.interp(0.5, share, radius) == pytest.approx(
        2 * np.log(10 / scale) / (1 / scale - 0.1), rel=0.01
    )


@given(st.text(), st.text())
def test_any_id_has_a_plain_file_name_of_its_own(one, other):
    name = file_name(one)
    assert (
        name.replace("-", "").replace("_", "").isalnum()
        and name.isascii()
        and name[0] != "-"
        and len(name) < 60
    )
    assert (name.lower() == file_name(other).lower()) == (one == other)


def test_text_in_a_table_is_not_a_spreadsheets_formula():
    assert to_csv(pd.DataFrame({"=a": ["@b", "c"], "n": [-1.5, 2]})).split() == ["'=a,n", "'@b,-1.5", "c,2.0"]
