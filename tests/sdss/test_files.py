"""The readers of frames, psField and fpM files, on real files."""

from functools import cache

import numpy as np
import pytest
from astropy.io import fits

from benchmarks.stamps import (
    COMPLETE_FIELD,
    FIELDS_WITH_PSFIELD,
    moffat_errors,
    moment_errors,
    open_frame,
    sky_scatter,
    stack_error,
)
from phi_core.sdss.field import Field, decode_objid, is_current
from phi_core.sdss.fpm import PLANES, read_bad_pixels
from phi_core.sdss.noise import chip_noise
from phi_core.sdss.psfield import read_psfield

frame_of = cache(open_frame)


def test_restored_counts_are_whole_numbers(data):
    frame, (gain, dark_variance) = frame_of(data / "sdss", COMPLETE_FIELD), chip_noise(COMPLETE_FIELD, "r")
    calibration = frame.per_flux * gain
    counts = frame.image / calibration + (frame.variance / calibration**2 - dark_variance) * gain
    faint = counts[(abs(frame.image / calibration) < 20) & ~frame.bad]
    assert np.std(faint - np.rint(faint)) < 0.01


@pytest.mark.parametrize("field", [COMPLETE_FIELD, Field(1302, 4, 169), Field(4894, 1, 124)], ids=str)
def test_blank_sky_has_unit_normalised_scatter(data, field):
    assert sky_scatter(frame_of(data / "sdss", field)) == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize("band", "gri")
def test_psfield_matches_the_catalogues_moments(data, band):
    assert (abs(moment_errors(data / "sdss", band, every=3)) < [0.1, 0.01, 0.01]).all()


@pytest.mark.parametrize("field", FIELDS_WITH_PSFIELD, ids=str)
def test_moffat_from_stars_matches_the_psfield(data, field):
    errors = moffat_errors(data / "sdss", field, frame_of(data / "sdss", field))
    assert abs(np.median(errors)) < 0.05
    assert abs(stack_error(frame_of(data / "sdss", field))) < 0.015


def test_a_psfield_whose_fit_failed_is_not_used(data, tmp_path):
    with fits.open(data / "sdss" / COMPLETE_FIELD.psfield()) as hdus:
        hdus[6].data["status"][0][1:3] = 32 + 1, 3
        hdus.writeto(tmp_path / "psField.fit")
    assert read_psfield(tmp_path / "psField.fit", "g").at(10, 10).sum() == pytest.approx(1)
    assert read_psfield(tmp_path / "psField.fit", "r") is None


def test_columns_that_see_no_light_are_masked_without_an_fpm(data):
    frame = frame_of(data / "sdss", Field(1992, 1, 87))
    across_a_galaxy = frame.image[976, :10] / np.sqrt(frame.variance[976, :10])
    np.testing.assert_array_equal(frame.bad[976, :10], across_a_galaxy < 5)
    assert frame.bad[976, 0]


def test_bad_pixels_are_the_four_planes_of_the_fpm(data):
    path = data / "sdss" / Field(2583, 2, 136).fpm("r")
    bad, boxes = read_bad_pixels(path, (1489, 2048)), np.zeros((1489, 2048), bool)
    with fits.open(path) as hdus:
        planes = [hdus[PLANES.index(plane) + 1].data for plane in ("INTERP", "SATUR", "GHOST", "CR")]
        for region in (region for plane in planes for region in plane):
            box = np.s_[region["rmin"] : region["rmax"] + 1, region["cmin"] : region["cmax"] + 1]
            assert bad[box].sum() >= region["npix"]
            boxes[box] = True
        assert bad.sum() <= sum(plane["npix"].sum() for plane in planes)
    assert bad.any() and not bad[~boxes].any()


@pytest.mark.parametrize("field", FIELDS_WITH_PSFIELD, ids=str)
def test_published_gains_agree_with_the_psfields(data, field):
    for band in "ugrz":  # in i, the published gain of camcol 2 is not that of every run
        assert chip_noise(field, band) == pytest.approx(
            chip_noise(field, band, data / "sdss" / field.psfield())
        )


def test_objids_name_their_fields():
    assert decode_objid("1237653651835781245") == Field(1904, 3, 163)
    assert decode_objid("587727221951234166") == Field(1739, 3, 315)
    assert is_current("1237653651835781245") and not is_current("587727221951234166")
    assert [decode_objid(text) for text in ("NGC 5866", "145508", "9" * 19, "4295806720038528768")] == [
        None
    ] * 4
