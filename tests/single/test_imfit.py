from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits

from phi_core import render
from phi_core.cli import main
from phi_core.errors import InputError
from tests.single.scenes import field, noisy, request, save, starting_values, table, translated

FLAGS = "image.fits --psf psf.fits --imfit config.dat"
SERSIC = "X0 41.3 38,44\nY0 34.6 fixed\nFUNCTION Sersic  # LABEL main\n"
SERSIC += "PA 25 0,90\nell 0.3 0.1,0.5\nn 1.5\nI_e 12\nr_e 5\n"
EVERY_FUNCTION = """X0 30.3\nY0 22.6
FUNCTION Sersic\nPA 25\nell 0.3\nn 1.5\nI_e 12\nr_e 5
FUNCTION Exponential\nPA 110\nell 0.5\nI_0 40\nh 7
X0 55.0\nY0 38.4
FUNCTION Gaussian\nPA 60\nell 0.4\nI_0 30\nsigma 3
FUNCTION FlatSky\nI_sky 2.5
X0 12.7\nY0 40.2
FUNCTION PointSource\nI_tot 900
"""
# What pyimfit 1.1 draws for it, by zero-based (x, y), with the PSF of the test below.
PYIMFIT = {(29, 22): 50.402, (26, 27): 18.760, (38, 24): 14.176, (32, 15): 15.369, (54, 37): 16.273}
PYIMFIT |= {(50, 40): 9.262, (57, 40): 8.813, (12, 39): 25.316, (14, 37): 12.973, (2, 2): 2.715}


@pytest.fixture(autouse=True)
def files(in_scratch):
    save(image=field())


def read(text):
    Path("config.dat").write_text(text)
    return translated(FLAGS)


@pytest.mark.parametrize("side", [20, 21])
def test_a_config_draws_what_pyimfit_draws(side):
    y, x = np.indices((side, side)) - 10
    save(image=noisy(np.zeros((50, 70))), psf=3 * np.exp(-(x**2 + y**2) / (2 * 2.5**2)))
    translation, ready = read(EVERY_FUNCTION)
    ours = render(translation.model, starting_values(translation), psf=ready.stamp.psf, shape=(50, 70))
    assert {(x, y): ours[y, x] for x, y in PYIMFIT} == pytest.approx(PYIMFIT, rel=0.01)


def test_limits_and_fixed_values_become_priors_in_a_section():
    Path("config.dat").write_text(SERSIC)
    translation, _ = translated(FLAGS.replace("image.fits", "image.fits[11:70,6:60]"))
    expected = {"x0": [27, 33], "y0": pytest.approx(28.6), "sersic_pa": [0, 90], "sersic_q": [0.5, 0.9]}
    assert translation.priors == expected | {"cuts": "none", "sky": 0}


def test_options_describe_the_detector_and_flags_replace_them():
    Path("config.dat").write_text("GAIN 2\nREADNOISE 3\nNCOMBINED 4\nEXPTIME 10\nORIGINAL_SKY 7\n" + SERSIC)
    asked = request(FLAGS)
    assert (asked.gain, asked.read_noise, asked.subtracted_sky) == (80, 6, 7)
    assert request(f"{FLAGS} --gain 5").gain == 200


@pytest.mark.parametrize("setting, low, high", [("60 fixed", 59.99, 60.01), ("60 0,70", 69, 70)])
def test_a_fit_keeps_to_what_is_said_of_an_intensity(setting, low, high):
    """The galaxy's own I_e is 185."""
    Path("config.dat").write_text(
        SERSIC.replace("I_e 12", f"I_e {setting}") + "FUNCTION FlatSky\nI_sky 100\n"
    )
    assert main(["fit", *FLAGS.split(), "--out", "out"]) == 0
    assert table("sersic").loc["sersic_i_e", ["lo", "hi", "best"]].between(low, high + 1e-3).all()


@pytest.mark.parametrize(
    "old, new, message",
    [
        ("Sersic", "Sersic_GenEllipse", "'Sersic_GenEllipse' is not supported"),
        ("X0", "PIXSCALE 3\nX0", "'PIXSCALE' is not supported"),
        ("PA 25", "OPTIONAL_PARAMS_START\nPA 25", "optional parameters"),
        ("n 1.5\nI_e 12", "I_e 12\nn 1.5", "in that order"),
        ("n 1.5\n", "", "expected the parameters"),
        ("n 1.5", "n 1.5 2,3", "line 6: n needs a value"),
    ],
)
def test_what_is_not_supported_is_refused_by_name(old, new, message):
    with pytest.raises(InputError, match=message):
        read(SERSIC.replace(old, new))


def test_the_tutorial_galaxy_gives_imfits_published_fit_with_imfits_variance(data):
    folder = data / "cutouts/ic3478"
    image = folder / "ic3478rss_256.fits"
    save(variance=(fits.getdata(image) + 130.14) / 4.725 + (4.3 / 4.725) ** 2)
    files = {
        "psf": "psf_moffat_51.fits",
        "mask": "ic3478rss_256_mask.fits",
        "imfit": "config_sersic_ic3478_256.dat",
    }
    flags = [f"--{flag}={folder / name}" for flag, name in files.items()]
    assert main(["fit", str(image), *flags, "--variance", "variance.fits", "--out", "out"]) == 0
    best = table("sersic")["best"]
    assert best[["x0", "y0"]].tolist() == pytest.approx([127.917, 128.080], abs=0.02)
    names = ["sersic_pa", "sersic_q", "sersic_n", "sersic_i_e", "sersic_r_e"]
    assert best[names].tolist() == pytest.approx([19.06, 1 - 0.2276, 2.4805, 19.910, 59.52], rel=0.02)
