"""Source detection, through sep."""

import numpy as np
import sep

from phi_core.arrays import Array

sep.set_sub_object_limit(16384)


def detect(
    image: Array, threshold: float, noise: Array | None = None, least_area: int = 4
) -> tuple[Array, Array]:
    """Deblended sources above `threshold` (times `noise`, if given) in an already filtered image.

    Returns sep's table, and a map that holds k + 1 on the pixels of source k. NaN counts as blank.
    """
    sep.set_extract_pixstack(image.size + 1000)
    return sep.extract(
        np.nan_to_num(image).astype(np.float32, order="C"),
        threshold,
        err=None if noise is None else noise.astype(np.float32, order="C"),
        minarea=least_area,
        filter_kernel=None,
        deblend_cont=0.002,
        clean=False,
        segmentation_map=True,
    )
