import numpy as np
import pandas as pd
import pytest

from phi_core.sdss.field import PIXEL_SCALE
from phi_core.sdss.fpm import read_bad_pixels
from phi_core.simulate.files import fpm_file
from phi_core.simulate.galaxies import draw_galaxy
from phi_core.simulate.layout import mock_fields
from phi_core.simulate.survey import CALIBRATION, mock_survey, observe, sky_counts


def test_bulges_and_discs_fill_the_papers_ranges():
    rng = np.random.default_rng(0)
    drawn = pd.DataFrame([draw_galaxy("bulge_disc", rng).values for _ in range(1500)])
    drawn[["bulge_r_e", "disc_h"]] *= PIXEL_SCALE
    table_2 = {"bulge_mag": (15, 21), "bulge_r_e": (0.4, 2.24), "bulge_n": (0.5, 7), "disc_h": (1.3, 7)}
    for name, limits in (table_2 | {"disc_mag": (15, 18), "bulge_to_total": (0.01, 0.8)}).items():
        assert drawn[name].between(*limits).all()
        assert (drawn[name].min(), drawn[name].max()) == pytest.approx(limits, abs=0.02 * np.ptp(limits))


def test_noise_is_that_of_the_papers_gain_and_read_noise():
    counts = observe(np.full((500, 500), 100 * CALIBRATION), "i", np.random.default_rng(0))
    assert counts.mean() == pytest.approx(100 + sky_counts("i"), abs=0.05)
    assert counts.var() == pytest.approx(counts.mean() / 4.86 + (5.76 / 4.86) ** 2, rel=0.01)


def test_a_survey_is_repeatable_and_lies_in_the_planned_fields():
    (first, truth), (again, _) = (next(mock_survey(2, "paper", ["i"], seed=1)) for _ in range(2))
    assert first == again and set(first) == set(mock_fields(2)[0].files("i"))
    assert truth["kind"].tolist() == ["bulge_disc", "elliptical"]


def test_large_surveys_share_galaxies_evenly_between_valid_fields():
    counts = pd.Series(mock_fields(100_001)).value_counts()
    assert counts.between(19, 20).all() and max(field.field for field in counts.index) < 4096


def test_only_the_four_bad_planes_of_an_fpm_are_masked(tmp_path):
    names = ("INTERP", "SATUR", "GHOST", "CR", "OBJECT", "SUBTRACTED")
    planes = {name: np.eye(9, 12, index, bool) for index, name in enumerate(names)}
    (tmp_path / "fpM.fit.gz").write_bytes(fpm_file(planes))
    expected = np.any([planes[name] for name in names[:4]], axis=0)
    np.testing.assert_array_equal(read_bad_pixels(tmp_path / "fpM.fit.gz", (9, 12)), expected)
