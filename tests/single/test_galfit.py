import re
from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits

from phi_core import render
from phi_core.cli import main
from phi_core.errors import InputError
from tests.single.scenes import (
    SEEING,
    SIGMA,
    draw,
    field,
    noisy,
    request,
    save,
    sersic,
    star,
    starting_values,
    table,
    translated,
)

CONTROL = """===============
A) image.fits   # Input data image
B) block.fits
C) none
D) psf.fits #   # Input PSF image and (optional) diffusion kernel
E) 1
F) none
G) limits.txt
H) 6 80 4 70
I) 100 100
J) 25.0
K) 0.4 0.4
O) regular
P) 0
"""
SERSIC = """ 0) sersic
 1) 41.3 34.6 1 1
 3) 14.0 1
 4) 3.0 1
 5) 2.0 1
 8) 0.0000 0   # -----
 9) 0.6 1
10) -60 1
 Z) 0
"""
DISC = " 0) expdisk\n 1) 41.3 34.6 1 1\n 3) 13.0 1\n 4) 6.0 1\n 9) 0.5 1\n10) 20 1\n"
STAR = " 0) psf\n 1) 67 53 1 1\n 3) 15.0 1\n"
SKY = " 0) sky\n 1) 100 1\n 2) 0.0 0\n 3) 0.0 0\n"


@pytest.fixture(autouse=True)
def files(in_scratch):
    save(image=field())


def write(text, constraints=""):
    Path("galfit.in").write_text(text)
    Path("limits.txt").write_text(constraints)


def read(text, constraints=""):
    write(text, constraints)
    return translated("galfit.in")


def flux(magnitude):
    return 10 ** (0.4 * (25 - magnitude))


@pytest.mark.parametrize("sampling, side", [(1, 21), (1, 20), (3, 63)])
def test_a_file_draws_what_it_means_in_galfit(sampling, side):
    """Origin, angle, exposure time, sizes, and a PSF that is unnormalised, even or finely sampled."""
    offset = [0.5 * (1 - side % 2)] * 2
    psf = 9 * SEEING.drawImage(nx=side, ny=side, scale=1 / sampling, offset=offset).array
    save(fits.Header({"EXPTIME": "50"}), image=field(), psf=psf)
    gaussian = " 0) gaussian\n 1) 20 50 1 1\n 3) 15 1\n 4) 8 1\n 9) 0.7 1\n10) 100 1\n"
    devauc = " 0) devauc\n 1) 60 20 1 1\n 3) 15 1\n 4) 2 1\n 9) 1 1\n10) 0 1\n"
    text = CONTROL.replace("E) 1", f"E) {sampling}") + SERSIC + DISC + STAR + gaussian + devauc + SKY
    translation, ready = read(text)
    expected = [
        (sersic(flux(14), 3, 2, 0.6, -60) + sersic(flux(13), 6 * 1.67835, 1, 0.5, 20), 40.3, 33.6),
        (star(flux(15)), 66, 52),
        (sersic(flux(15), 4, 0.5, 0.7, 100), 19, 49),
        (sersic(flux(15), 2, 4), 59, 19),
    ]
    light = 50 * sum(draw(*each, (70, 80)) for each in expected)[3:, 5:] + 100
    ours = render(translation.model, starting_values(translation), psf=ready.stamp.psf, shape=light.shape)
    assert abs(ours - light).max() < 3e-3 * light.max()


def test_versions_two_and_three_agree():
    old = (
        SERSIC.replace(" 8) 0.0000 0", " 8) 0.6 1")
        .replace(" 9) 0.6 1", " 9) -60 1")
        .replace("10) -60 1", "10) 0 0")
    )
    assert starting_values(read(CONTROL + old)[0]) == starting_values(read(CONTROL + SERSIC)[0])


def test_fixed_values_and_limits_become_priors():
    limits = "1 n 0.1 to 6\n1 x -1 0.5 # from the input value\n1 mag 13 to 15\n1 pa -360 to 360\n1 4 1 to 9"
    translation, _ = read(CONTROL + SERSIC.replace("0.6 1", "0.6 0"), limits)
    assert translation.model.name == "sersic"
    assert translation.priors == {
        "cuts": "none",
        "x0": pytest.approx([34.3, 35.8]),
        "sersic_flux": pytest.approx([flux(15), flux(13)]),
        "sersic_r_e": [1, 9],
        "sersic_n": [0.3, 6],
        "sersic_q": 0.6,
        "sky": 0,
    }
    assert "sersic_n 0.3 to 6" in " ".join(translation.notes)


@pytest.mark.parametrize(
    "constraints, model",
    [
        ("", "galfit"),
        ("1_2 x offset\n2_1 y offset", "bulge_disc"),
        ("1-2 x -.001 .001\n1-2 y -.001 .001", "bulge_disc"),
    ],
)
def test_centres_are_shared_only_if_they_are_tied(constraints, model):
    assert read(CONTROL + SERSIC + DISC, constraints)[0].model.name == model


def test_relations_between_components_hold():
    translation, _ = read(
        CONTROL + SERSIC + DISC, "1_2 pa offset\n1_2 mag offset\n1/2 re 0.2 1\n1-2 q -0.3 0"
    )
    priors, start = translation.priors, starting_values(translation)
    assert priors["disc_pa"](start | {"bulge_pa": -50}) == pytest.approx(30)
    assert priors["disc_flux"](start | {"bulge_flux": 10.0}) == pytest.approx(10 * 10**0.4)
    ratios = priors["limits"]["1/2 re"](start | {"bulge_r_e": np.array([1.1, 1.3, 5.9, 6.1])})
    assert (ratios > 0).tolist() == [False, True, True, False]
    differences = priors["limits"]["1-2 q"](start | {"disc_q": np.array([0.29, 0.31, 0.59, 0.61])})
    assert (differences > 0).tolist() == [False, True, True, False]


def test_ties_follow_one_leader_however_they_are_chained():
    third = SERSIC.replace("4) 3.0", "4) 12").replace("41.3", "42.3").replace("2.0 1", "2.0 0")
    lines = "3_2 re ratio\n2_1 re ratio\n1_3 re ratio\n3_1 x offset\n1_3 n offset"
    translation, _ = read(CONTROL + SERSIC + DISC + third, lines)
    priors, values = translation.priors, {"sersic1_r_e": 1.0, "x0": 10.0}
    assert [priors[name](values) for name in ("disc_h", "sersic3_r_e", "sersic3_x0")] == pytest.approx(
        [2, 4, 11]
    )
    assert (priors["sersic1_n"], priors["sersic3_n"]) == ("sersic3_n", 2)
    assert "Totals leave out disc, sersic3" in " ".join(translation.notes)


def test_files_are_found_beside_the_input_and_a_mask_may_list_pixels(monkeypatch):
    write(CONTROL.replace("F) none", "F) bad.txt").replace("\n", "\r\n") + SERSIC)
    Path("bad.txt").write_text("10 20\n1 1\n")
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    assert np.argwhere(translated("../galfit.in")[1].stamp.mask).tolist() == [[16, 4]]


def test_flags_replace_what_the_file_says():
    write(CONTROL.replace("C) none", "C) sigma.fits") + SERSIC)
    asked = request("galfit.in --variance v.fits --zeropoint 20 --model bulge_disc")
    assert (asked.sigma, asked.variance, asked.zeropoint, asked.auto_mask) == (None, "v.fits", 20, True)


@pytest.mark.parametrize(
    "old, new, message",
    [
        ("0) sersic", "0) nuker", "'nuker' is not supported"),
        ("0) sersic", "0) sersic2", "'sersic2' is not supported"),
        (" Z) 0", "C0) 0.1 0", "boxiness"),
        (" Z) 0", "C0) 0 1", "boxiness"),
        (" Z) 0", "F1) 0.1 30 1 1", "Fourier modes (F1)"),
        (" Z) 0", "B2) 0.1 1", "bending modes"),
        (" Z) 0", "R0) powerlaw", "coordinate rotation"),
        (" Z) 0", "Ti) 2", "truncation"),
        (" 2) 0.0 0", " 2) 0.0 1", "sky gradient"),
        ("D) psf.fits", "D) psf.fits kernel.txt", "diffusion kernel"),
        ("D) psf.fits", "D) none", "a PSF is needed"),
        ("C) none", "C) lost.fits", "lost.fits does not exist"),
        ("P) 0", "P) 2", "no fit"),
        ("A) image.fits", "A) g.fits,r.fits", "GALFITM"),
        (" 4) 3.0 1\n", "", "no parameter 4)"),
        (" 4) 3.0 1", " 4) 3,0 1", "line 18: expected 2 numbers"),
        ("H) 6 80 4 70", "H) 200 300 200 300", "outside the image"),
    ],
)
def test_what_is_not_supported_is_refused_by_name(old, new, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read((CONTROL + SERSIC + SKY).replace(old, new))


@pytest.mark.parametrize(
    "line, message",
    [("1 f1a 0 to 1", "'f1a'"), ("4 n 1 to 2", "no component 4"), ("1 n 1 to 2\n1 n 3 to 4", "exclude")],
)
def test_a_constraint_that_cannot_hold_is_refused(line, message):
    with pytest.raises(InputError, match=message):
        read(CONTROL + SERSIC, line)


def test_a_galaxy_is_fitted_together_with_its_neighbour():
    parts = (sersic(flux(13.5), 5, 1.5, 0.6, 30), 40.3, 33.6), (sersic(flux(14.5), 2.5, 1, 0.8), 54, 43)
    save(image=noisy(sum(draw(*each, (70, 80)) for each in parts) + 100), sigma=np.full((70, 80), SIGMA))
    write(CONTROL.replace("C) none", "C) sigma.fits") + DISC.replace("41.3 34.6", "56 43") + SERSIC + SKY)
    assert main(["fit", "galfit.in", "--out", "out"]) == 0
    found = table("galfit")
    truth = {"sersic_mag": 13.5, "sersic_n": 1.5, "x0": 40.3, "total_mag": 13.5}
    for name, value in (truth | {"expdisk1_mag": 14.5, "expdisk1_x0": 54, "expdisk1_h": 2.5 / 1.678}).items():
        assert found.loc[name, "median"] == pytest.approx(value, abs=4 * found.loc[name, "err"]), name
    assert found.loc["expdisk1_h", "unit"] == "px"


@pytest.mark.parametrize("number", ["01", "08", "23"])
def test_real_files_give_what_galfit_found(data, number):
    stem = data / f"cutouts/galfit/G_r_000000{number}_r_stamp"
    assert main(["fit", f"{stem}.in", "--out", "out"]) == 0
    theirs = {
        key: float(re.search(rf"^ {key}\) (\S+)", Path(f"{stem}.out").read_text(), re.M)[1]) for key in "345"
    }
    best = table("sersic")["best"]
    assert best["sersic_mag"] == pytest.approx(theirs["3"], abs=0.01)
    assert best["sersic_r_e"] == pytest.approx(theirs["4"], rel=0.01)
    assert best["sersic_n"] == pytest.approx(theirs["5"], rel=0.03)
