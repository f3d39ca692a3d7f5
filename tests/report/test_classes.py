import numpy as np
import pandas as pd
import pytest

import phi_core
from phi_core.report import classes


def blob(q):
    y, x = np.indices((61, 61)) - 30
    image = np.exp(-np.hypot(x, y / q) / 3)
    return phi_core.decompose_shapelets(image, psf_fwhm=1.2, pixel_scale=0.396, redshift=0.05)


def test_each_class_is_shown_with_its_own_shape_and_structure():
    examples = [("Class 1", blob(1.0)), ("Class 2", blob(0.25))]
    flat = np.arange(40) % 4 == 0
    scatter = np.random.default_rng(0).normal(0, 0.01, 40)
    columns = {
        "pc1": 0.1 + scatter,
        "pc2": -0.05 * flat,
        "bulge_to_total": np.where(flat, 0.1, 0.7) + scatter,
    }
    columns |= {"sersic_n": 4 - 3.0 * flat, "delta_bic": 3000 * flat - 20.0, "shapelet_scale": 2.0}
    columns |= {"shapelet_class": 1 + flat, "membership_1": 1.0 - flat, "membership_2": 1.0 * flat}
    table = pd.DataFrame(columns).assign(id=range(40))
    coefficients = np.array([examples[int(each)][1].coefficients for each in flat])
    shown = {
        exhibit.name: exhibit.content for exhibit in classes.classes(table, coefficients, examples, (), None)
    }

    assert shown["classes"]["galaxies"].tolist() == [30, 10]
    assert shown["classes"]["bulge_to_total"].tolist() == pytest.approx([0.7, 0.1], abs=0.01)
    cores = (axes.collections[0].get_paths()[-1].get_extents() for axes in shown["class_images"].axes)
    round_ratio, flat_ratio = (box.height / box.width for box in cores)
    assert flat_ratio < 0.7 < 0.95 < round_ratio
    boxes = shown["class_structure"].axes[1].patches
    assert [box.get_y() for box in boxes] == [4, 1]
