import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits
from astropy.wcs import WCS

from phi_core.cli import main
from phi_core.result import FitResult
from phi_core.single.summary import _rounded
from tests.single.scenes import field, save, sky_header, table

FIT = ["fit", "image.fits", "--psf", "psf.fits", "--out", "out"]


@pytest.fixture(autouse=True)
def files(in_scratch):
    save(sky_header(), image=field())


def test_one_command_recovers_a_galaxy_and_its_files_agree(capsys):
    assert main([*FIT[:1], "image.fits[6:80,4:70]", *FIT[2:], "--zeropoint", "25"]) == 0
    printed, found = capsys.readouterr().out, table("sersic")
    assert "Preferred model: sersic" in printed and "arcsec" in printed
    assert printed.split("\nWrote")[0] in Path("out/summary.txt").read_text()
    truth = {"x0": 40.3, "y0": 33.6, "sky": 100, "sersic_mag": 25 - 2.5 * np.log10(4e4), "sersic_n": 1.5}
    truth |= {"sersic_r_e_arcsec": 2.0, "sersic_q": 0.6, "sersic_pa_sky": 30}
    for name, value in truth.items():
        assert found.loc[name, "median"] == pytest.approx(value, abs=4 * found.loc[name, "err"]), name
    with fits.open("out/bulge_disc.fits") as hdus:
        images = {hdu.name: hdu.data for hdu in hdus}
        assert images["BULGE"] + images["DISC"] + hdus[0].header["SKY"] == pytest.approx(
            images["MODEL"], abs=0.1
        )
        assert images["MODEL"] + images["RESIDUAL"] == pytest.approx(field()[3:, 5:], abs=1e-3)
        assert (images["RESIDUAL"] / images["SIGMA"])[images["MASK"] == 0].std() == pytest.approx(1, abs=0.05)
        assert WCS(hdus["MODEL"].header).world_to_pixel_values(150, -0.5) == pytest.approx((35.3, 30.6))
    assert FitResult.load("out/bulge_disc.zarr").model_image() == pytest.approx(images["MODEL"], rel=1e-5)
    assert Path("out/fit.png").read_bytes().startswith(b"\x89PNG")


def test_a_rerun_replaces_its_own_results_and_nothing_else(capsys):
    quick = [*FIT, "--model", "exponential"]
    assert main(quick) == 0 and main([*quick, "--fix-sky", "99"]) == 0
    assert table("exponential").loc["sky", "median"] == 99
    fits.writeto("out/sersic.fits", field())
    assert main(FIT) == 1 and "did not write it" in capsys.readouterr().err
    assert np.array_equal(fits.getdata("out/sersic.fits"), field())


@pytest.mark.parametrize(
    "flags, message",
    [
        (["--model", "spiral"], "unknown model"),
        (["--priors", "absent.yaml"], "absent.yaml"),
        (["--out", "psf.fits"], "must be a folder"),
        (["--imfit", "psf.fits"], "not an Imfit config"),
    ],
)
def test_a_refusal_is_one_line_and_writes_nothing(flags, message, capsys):
    assert main(FIT + flags) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line and not Path("out").exists()


@pytest.mark.parametrize(
    "value, error, text",
    [
        (16.1834, 0.0123, "16.183"),
        (1093211, 61234, "1093000"),
        (3.14159e-7, 2.2e-9, "3.142e-07"),
        (4, 0, "4"),
    ],
)
def test_numbers_are_rounded_to_their_errors(value, error, text):
    assert _rounded(value, error) == text


def test_help_loads_no_science():
    check = "import sys, phi_core.cli; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
