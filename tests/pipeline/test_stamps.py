"""The four stamp rules together: on mock frames, on the user's own images, and with overrides."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from astropy.io import fits

from phi_core.imaging.flags import FLAGS
from phi_core.imaging.headers import pixel_of
from phi_core.models.psf import ImagePsf
from phi_core.pipeline.storage.stamps import load_centre, load_stamp
from phi_core.sdss.psfield import read_psfield
from phi_core.simulate.galaxies import MockGalaxy
from tests.imaging.scenes import MIDDLE, SIZE, galaxy, noise, star, star_field
from tests.pipeline.stages import flags_of, items_of, make_stamps

PSF = star(1, 12, 12, 25)


@pytest.fixture(scope="module")
def finished(mock_survey, tmp_path_factory):
    out = tmp_path_factory.mktemp("stamps")
    make_stamps(out, mock_survey / "targets.csv", sdss_root=str(mock_survey / "sdss"), extra_bands=["g"])
    return out


@pytest.fixture
def fix(finished, mock_survey, tmp_path):
    """Reruns a copy of the finished run with an override for one galaxy, and returns that galaxy."""
    out = shutil.copytree(finished, tmp_path / "out")

    def fix(**override):
        settings = {"sdss_root": str(mock_survey / "sdss"), "overrides": {"mock0003": override}}
        items = make_stamps(out, mock_survey / "targets.csv", **settings)
        for name, earlier in items_of(finished).items():
            keys = [
                {rule: each.key for rule, each in item.sources.items()} for item in (earlier, items[name])
            ]
            assert name == "mock0003" or keys[0] == keys[1]
        return items["mock0003"]

    return fix


@pytest.mark.parametrize("band", "rg")
def test_the_true_galaxy_fits_its_stamp_with_unit_chi_squared(finished, mock_survey, band):
    items = items_of(finished, band)
    for truth in pd.read_csv(mock_survey / "truth.csv").to_dict("records"):
        stamp = load_stamp(items[truth["id"]])
        centre = pixel_of(stamp.wcs, truth["ra"], truth["dec"])
        model = MockGalaxy(truth["kind"], "r", truth).image(stamp.psf, stamp.image.shape, *centre, band)
        pulls = (stamp.image - model)[~stamp.mask] / np.sqrt(stamp.variance[~stamp.mask])
        assert np.mean(pulls**2) == pytest.approx(1, abs=0.04) and abs(pulls).max() < 6
        assert load_centre(items[truth["id"]]) == pytest.approx(centre, abs=0.5)
        assert (stamp.zeropoint, stamp.pixel_scale) == (22.5, pytest.approx(0.396))
        assert 0.01 <= stamp.psf_error <= 0.02


def test_a_fits_mask_replaces_the_automatic_one_and_may_be_edited(fix, finished, tmp_path):
    before = items_of(finished)["mock0003"]
    for row in (3, 7):
        mask = np.zeros(load_stamp(before).image.shape, "u1")
        mask[row] = 1
        fits.writeto(tmp_path / "mask.fits", mask, overwrite=True)
        after = load_stamp(fix(mask=tmp_path / "mask.fits"))
        np.testing.assert_array_equal(after.mask, mask | before.load("cutouts")["bad"])


def test_a_mask_with_a_wcs_follows_the_sky_when_the_stamp_changes(fix, finished, tmp_path):
    before = load_stamp(items_of(finished)["mock0003"])
    mask, middle = np.zeros(before.image.shape, "u1"), len(before.image) // 2
    mask[middle + 10, middle - 20] = 1
    fits.writeto(tmp_path / "mask.fits", mask, before.wcs.to_header())
    after = fix(mask=tmp_path / "mask.fits", stamp_size=61)
    assert np.argwhere(load_stamp(after).mask & ~after.load("cutouts")["bad"]).tolist() == [[40, 10]]


def test_regions_add_to_the_automatic_mask_and_take_from_it(fix, finished, tmp_path):
    before = items_of(finished)["mock0003"]
    stamp, bad = load_stamp(before), before.load("cutouts")["bad"]
    ra, dec = stamp.wcs.pixel_to_world_values(20, 30)
    (tmp_path / "a.reg").write_text(f'# Region file format: DS9\nfk5\ncircle({ra},{dec},1.3")\n')
    rows, columns = np.indices(bad.shape)
    circle = np.hypot(columns - 20, rows - 30) < 1.3 / 0.396
    after = load_stamp(fix(mask=tmp_path / "a.reg")).mask
    assert (
        after[circle].all()
        and ((after != stamp.mask) & ~circle).mean() < 0.005
        and (after & ~circle & ~bad).any()
    )
    (tmp_path / "b.reg").write_text("physical\n-circle(1,1,999)\n")
    np.testing.assert_array_equal(load_stamp(fix(mask=tmp_path / "b.reg")).mask, bad)


def test_a_missing_psf_fails_its_galaxy_until_it_appears(fix, tmp_path):
    assert "psf.fits does not exist" in fix(psf=tmp_path / "psf.fits").outcome.reason
    fits.writeto(tmp_path / "psf.fits", 7 * PSF)
    item = fix(psf=tmp_path / "psf.fits", priors={"bulge_n": 4})
    np.testing.assert_allclose(load_stamp(item).psf, PSF / PSF.sum(), rtol=1e-6)
    assert json.loads(item.inputs["priors"]) == {"bulge_n": 4}


@pytest.fixture
def own(tmp_path):
    """Makes stamps from rows, given by id, that name files in `tmp_path`."""

    def own(settings=None, **rows):
        pd.DataFrame.from_dict(rows, "index").to_csv(tmp_path / "own.csv", index_label="id")
        return make_stamps(tmp_path / "out", tmp_path / "own.csv", **settings or {})

    fits.writeto(tmp_path / "a.fits", galaxy() + star(3000, 30, 120) + noise())
    fits.writeto(tmp_path / "psf.fits", PSF)
    return own


def test_an_own_stamp_is_used_whole_with_its_companions_in_any_units(own, tmp_path):
    image, mask = 1e-21 * fits.getdata(tmp_path / "a.fits"), np.eye(SIZE, k=40, dtype="u1")
    parts = {"MASK": mask, "SCI": image, "VAR": np.full_like(image, 1e-42), "PSF": PSF}
    hdus = [fits.ImageHDU(pixels, name=name) for name, pixels in parts.items()]
    fits.HDUList([fits.PrimaryHDU(header=fits.Header({"MAGZERO": 27.0})), *hdus]).writeto(tmp_path / "b.fits")
    stamp = load_stamp(own(b={"image": "b.fits"})["b"])
    np.testing.assert_allclose(stamp.image, image, rtol=1e-6)
    np.testing.assert_allclose(stamp.variance[~stamp.mask], 1e-42, rtol=1e-6)
    assert stamp.mask[mask == 1].all() and stamp.mask[120, 30] and not stamp.mask[MIDDLE, MIDDLE]
    assert stamp.zeropoint == 27 and flags_of(tmp_path / "out", "b") == set()


def test_a_large_image_is_cut_by_its_wcs_and_gives_its_own_psf_and_noise(own, tmp_path):
    image = noise(2600)[:500]
    image[:400, 2100:2500] = star_field(12)
    image[300:451, 2300:2451] += galaxy()
    header = fits.Header({"CTYPE1": "RA---TAN", "CTYPE2": "DEC--TAN", "CRVAL1": 30, "CRVAL2": 50})
    header.update(CRPIX1=2376, CRPIX2=376, CD1_2=0.2 / 3600, CD2_1=0.2 / 3600)
    fits.writeto(tmp_path / "wide.fits", np.rint(1000 + 8 * image).astype("u2"), header)
    rows = {
        name: {"image": "wide.fits", "ra": 30, "dec": dec}
        for name, dec in (("a", 50), ("b", 49.95), ("c", 51))
    }
    items = own(**rows)
    stamp, cutout = load_stamp(items["a"]), items["a"].load("cutouts")
    assert np.add(cutout["origin"], cutout["centre"]) == pytest.approx((2375, 375), abs=0.3)
    assert pixel_of(stamp.wcs, 30, 50) == pytest.approx(cutout["centre"], abs=0.3)
    assert cutout["sky_subtracted"] == pytest.approx(1000, abs=1) and stamp.pixel_scale == pytest.approx(0.2)
    assert np.median(stamp.variance) == pytest.approx(64, rel=0.05) and stamp.psf.max() == pytest.approx(
        PSF.max(), rel=0.03
    )
    assert flags_of(tmp_path / "out", "a") == {"variance_estimated"}
    assert [items[name].outcome.status for name in "bc"] == ["no_source", "off_image"]


def test_each_unusable_image_says_why(own, tmp_path):
    (tmp_path / "short.fits").write_bytes((tmp_path / "a.fits").read_bytes()[:9000])
    (tmp_path / "text.fits").write_text("no")
    (tmp_path / "typo.reg").write_text("image\ncirkle(1,2,3)\n")
    fits.writeto(tmp_path / "cube.fits", np.ones((2, 60, 60)))
    cases = {
        "does not exist": {"image": "absent.fits"},
        "is truncated": {"image": "short.fits"},
        "is not FITS": {"image": "text.fits"},
        "single 2-D image": {"image": "cube.fits"},
        "no image in HDU 3": {"image": "a.fits[3]"},
        "sigma has shape (25, 25)": {"sigma": "psf.fits"},
        "has shape (25, 25): without a WCS": {"mask": "psf.fits"},
        "neither FITS nor DS9": {"mask": "typo.reg"},
        "fewer than 5": {"psf": None},
        "add a pixel_scale": {"psf": None, "psf_fwhm": 1.3},
    }
    items = own(**{cause: {"image": "a.fits", "psf": "psf.fits"} | row for cause, row in cases.items()})
    assert [cause for cause in cases if cause not in items[cause].outcome.reason] == []


def test_guesses_and_mismatches_are_flagged(own, tmp_path):
    fits.writeto(tmp_path / "sigma.fits", np.full((SIZE, SIZE), 2.0))
    items = own(
        {"psf": {"fallback_fwhm": 1.0}}, a={"image": "a.fits", "pixel_scale": 0.25, "sigma": "sigma.fits"}
    )
    assert flags_of(tmp_path / "out", "a") == {"psf_assumed", "noise_mismatch"} < FLAGS.keys()
    assert (load_stamp(items["a"]).variance == 4).all()


def test_real_images_from_other_surveys(own, data):
    kids, mixed = f"{data}/cutouts/gama/KiDS/G266033", pd.read_csv(data / "stamps/mixed/index.csv").iloc[8]
    items = own(
        kids={"image": f"{kids}fitim.fits", "psf": f"{kids}psfim.fits", "sigma": f"{kids}sigma.fits"},
        spiral={"image": data / "stamps/spirals/fits/145508.fits.gz"},
        mixed={
            "image": data / "stamps/mixed" / mixed["file"],
            "ra": mixed["ra"],
            "dec": mixed["dec"],
            "psf_fwhm": 1.4,
        },
        dr7={"image": data / "dr7/fpC-005754-r3-0280.fit.gz", "x": 446, "y": 370},
    )
    stamps = {name: load_stamp(item) for name, item in items.items()}
    labels = fits.getdata(f"{kids}segim.fits")
    target = labels == labels[labels.shape[0] // 2, labels.shape[1] // 2]
    shares = [
        stamps["kids"].image[part & stamps["kids"].mask].sum() / stamps["kids"].image[part].sum()
        for part in (target, ~target & (labels > 0))
    ]
    assert shares[0] < 0.01 and shares[1] > 0.8
    assert (stamps["spiral"].zeropoint, stamps["spiral"].pixel_scale, stamps["spiral"].psf.shape) == (
        22.5,
        0.396,
        (11, 11),
    )
    assert items["mixed"].load("cutouts")["sky_subtracted"] > 1000
    psfield = data / "dr7/psField-005754-3-0280.fit"
    summary = fits.getdata(psfield, 6)[0]
    counts = items["dr7"].load("cutouts")["sky_subtracted"] - 1000
    assert np.median(stamps["dr7"].variance) == pytest.approx(
        counts / summary["gain"][2] + summary["dark_variance"][2], rel=0.1
    )
    cutout = items["dr7"].load("cutouts")
    model = read_psfield(psfield, "r").at(*np.add(cutout["origin"], cutout["centre"]))
    assert items["dr7"].load("psf")["psf_fwhm"] == pytest.approx(ImagePsf(model).fwhm, rel=0.05)
