"""What a finished run gives people: the catalogue, the report in a browser, `phi show` and `phi export`."""

import html
import re
import shlex
import shutil
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from astropy.io import fits
from astropy.table import Table
from astropy.wcs import WCS
from selenium.webdriver.common.keys import Keys

import phi_core
from benchmarks.report import chromium, tile
from phi_core.cli import main
from phi_core.pipeline import layout
from phi_core.report.pages import file_name
from tests.report.runs import run_rules

IDS = ["../up", "<script>document.title='run'</script>", "-Sérsic's $x", "nowhere"]
NOTE = "<img src=x onerror=alert(1)>"
ROWS = 44


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    """Three mock galaxies with awkward ids, and a target with no position, all repeated to 44 rows."""
    folder = tmp_path_factory.mktemp("run")
    common = {"extra_bands": ["g"], "simulate": {"galaxies": 3}}
    run_rules(common | {"out": folder}, "simulate", "simulate")
    truth = pd.read_csv(folder / layout.MOCK_TRUTH).reindex(range(4)).assign(id=IDS)
    targets = truth[["id", "ra", "dec", "redshift", "run", "camcol", "field", "kind"]]
    targets.assign(**{NOTE: NOTE, "status": "mine"}).to_csv(folder / "targets.csv", index=False)
    names = [*IDS, *(f"copy{number:06d}" for number in range(4, ROWS))]
    truth.iloc[np.arange(ROWS) % 4].assign(id=names).to_csv(folder / "truth.csv", index=False)
    return common | {
        "out": folder / "out",
        "targets": folder / "targets.csv",
        "sdss_root": str(folder / layout.MOCK_ARCHIVE),
        "classify": {"types": "kind"},
        "report": {"pictures": 1, "reference": folder / "truth.csv"},
    }


@pytest.fixture(scope="module")
def out(settings):
    tile(run_rules(settings, last="delta_bic"), ROWS)
    return run_rules(settings, first="catalogue")


@pytest.fixture(scope="module")
def browser():
    if not (shutil.which("chromium") and shutil.which("chromedriver")):
        pytest.skip("needs chromium and chromedriver on PATH")
    with chromium() as driver:
        yield driver


@pytest.fixture
def page(browser, out, tmp_path):
    """The report, copied away from its run."""
    copy = shutil.copytree((out / layout.REPORT).parent, tmp_path / "a copy")
    browser.get((copy / "index.html").as_uri())
    yield browser
    assert browser.get_log("browser") == []


def column(page, number):
    cells = f"#catalogue td:nth-child({number + 1})"
    return page.execute_script(
        "return [...document.querySelectorAll(arguments[0])].map(c => c.textContent)", cells
    )


def test_both_catalogues_hold_every_target_and_the_chains_medians(out):
    results, in_fits = phi_core.open_results(out), Table.read(out / layout.CATALOGUE_FITS)
    table, fit = results.catalogue, results.fit("../up", "sersic")

    assert table["id"][:4].tolist() == list(in_fits["id"][:4]) == IDS
    assert table["status"][:4].eq("ok").tolist() == [True, True, True, False]
    assert table.loc[0, ["input_status", NOTE]].tolist() == ["mine", NOTE]
    assert in_fits.colnames == list(table.columns)
    assert table["sersic_n"][0] == in_fits["sersic_n"][0] == pytest.approx(fit.posterior["sersic_n"].median())
    assert table["delta_bic"][0] == fit.bic - results.fit("../up", "bulge_disc").bic
    assert np.hypot(table["sersic_ra"] - table["ra"], table["sersic_dec"] - table["dec"]).max() < 0.1 / 3600


def test_the_extra_bands_colours_are_the_mocks(out):
    table = phi_core.open_results(out).catalogue
    for row, name, truth in ((0, "sersic", 0.85), (1, "bulge", 0.85), (1, "disc", 0.5)):
        assert abs(table[f"{name}_colour_g"][row] - truth) < 3 * table[f"{name}_colour_g_err"][row] < 0.2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("absent",), "no galaxy with the id 'absent'"),
        (("nowhere",), "has no bulge_disc fit"),
        (("../up", "x"), "only sersic"),
    ],
)
def test_asking_for_a_fit_that_is_not_there_says_why(out, arguments, cause):
    with pytest.raises(phi_core.InputError, match=cause):
        phi_core.open_results(out).fit(*arguments)


def test_the_manuals_examples_run(out, monkeypatch, capsys):
    monkeypatch.chdir(out.parent)
    for name in ("catalogue", "report"):
        manual = (Path(__file__).parents[2] / f"docs/{name}.md").read_text(encoding="utf-8")
        exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], {})
    assert "sersic_r_e" in capsys.readouterr().out
    assert Path("structure.pdf").read_bytes().startswith(b"%PDF")


def test_export_writes_the_fitted_pixels_and_never_overwrites_an_edited_mask(out, capsys):
    assert main(["export", str(out), "../up"]) == 0
    image, sigma, mask, psf = map(Path, capsys.readouterr().out.splitlines())
    results = phi_core.open_results(out)
    fit, row = results.fit("../up", "sersic"), results.catalogue.iloc[0]
    model = phi_core.render("sersic", fit.best_fit, psf=fits.getdata(psf), shape=fits.getdata(image).shape)
    used = fits.getdata(mask) == 0
    chi = (fits.getdata(image) - model)[used] / fits.getdata(sigma)[used]

    assert image.parent.parent == out / "export"
    assert np.sum(chi**2) / (chi.size - 8) == pytest.approx(fit.reduced_chi2, rel=1e-3)
    position = WCS(fits.getheader(mask)).pixel_to_world_values(row.sersic_x0, row.sersic_y0)
    assert position == pytest.approx((row.ra, row.dec), abs=1e-4)
    assert main(["export", str(out), "../up"]) == 0
    fits.writeto(mask, 1 - fits.getdata(mask), overwrite=True)
    assert main(["export", str(out), "../up"]) == 1
    assert "mask.fits exists" in capsys.readouterr().err


def test_the_comparison_has_the_papers_tables_and_figures(out):
    folder = (out / layout.REPORT).parent
    stacked = pd.read_csv(folder / "tables/stacked_errors.csv", index_col="column")
    manual = (Path(__file__).parents[2] / "docs/papers.md").read_text(encoding="utf-8")
    named = set(re.findall(r"`((?:figures|tables)/\w+\.\w+)`", manual))

    assert stacked["galaxies"].to_dict().items() >= {"sersic_i_e": 11, "disc_i_0": 22}.items()
    assert stacked.loc[["sersic_r_e", "sersic_i_e", "disc_h"], "median"].abs().max() < 0.1
    assert len(named) > 20
    # With one class, there is nothing to show between classes.
    assert {name for name in named if not (folder / name).exists()} <= {
        f"figures/class_{name}.png" for name in ("properties", "scores", "structure")
    }


def test_users_text_stays_text_and_every_picture_loads(page):
    assert page.title.startswith("PHI report")
    assert column(page, 0)[:4] == IDS
    assert NOTE in page.find_element("id", "catalogue").get_property("textContent")
    page.find_element("css selector", ".gallery img").click()
    widths = page.execute_script("return [...document.images].map(image => image.naturalWidth)")
    assert len(widths) == 9 and min(widths) > 300
    assert "arcsec" in page.find_element("id", "parameters").text
    page.find_element("partial link text", "All galaxies").click()
    assert page.execute_script(
        "return [...document.querySelectorAll('figure > img')].every(i => i.naturalWidth)"
    )


def test_the_table_sorts_filters_searches_and_pages(page):
    headings = page.find_elements("css selector", "#catalogue th button")
    number = [heading.get_property("textContent") for heading in headings].index("Sérsic n")
    count = page.find_element("id", "count")
    for _ in range(2):
        headings[number].click()
    indices = [float(value) for value in column(page, number)]
    assert indices == sorted(indices, reverse=True) and indices[0] > indices[-1]

    page.find_element("id", "next").click()
    assert count.text == "16 to 30 of 44"
    field = page.find_elements("css selector", "#catalogue th input")[number]
    field.send_keys(f">={indices[0]}")
    assert count.text == "1 to 11 of 11"
    field.send_keys(Keys.BACKSPACE * 10)
    page.find_element("id", "search").send_keys("SÉRSIC'")
    assert column(page, 0) == [IDS[2]]


def test_the_worst_come_first_and_a_galaxy_with_no_page_gives_its_command(page, out, capsys):
    page.find_element("id", "worst").click()
    assert column(page, 0)[0] == "nowhere"
    page.find_element("id", "worst").click()
    page.find_element("id", "search").send_keys("-Sérsic")
    page.find_element("css selector", "#catalogue td button").click()
    command = shlex.split(page.find_element("css selector", "#hint code").text)

    assert main([str(out) if word == "OUT" else word for word in command[1:]]) == 0
    page.get(Path(capsys.readouterr().out.strip()).as_uri())
    assert page.title == IDS[2]


def test_a_failed_galaxy_has_a_page_that_says_why(out, tmp_path, capsys):
    assert main(["show", str(out), "nowhere", "--to", str(tmp_path)]) == 0
    reason = phi_core.open_results(out).catalogue["reason"][3]
    assert reason in html.unescape(Path(capsys.readouterr().out.strip()).read_text(encoding="utf-8"))


def test_a_new_report_keeps_current_pictures_and_drops_stale_ones(out, settings, tmp_path):
    copy = shutil.copytree(out, tmp_path / "out")
    folder, stale = copy / "report/galaxies", copy / "report/galaxies" / f"{file_name('gone')}.html"
    stale.touch()
    before = {path: path.stat().st_mtime_ns for path in folder.glob("*.png")}
    with patch("phi_core.pipeline.rules.report._sections", return_value=[]):
        run_rules(settings | {"out": copy}, first="report")
    after = {path: path.stat().st_mtime_ns for path in folder.glob("*.png")}
    assert len(after) == 9 and after.items() <= before.items()
    assert not stale.exists()
