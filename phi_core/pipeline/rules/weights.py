"""Rule `weights`: the noise of each pixel, checked against the scatter of blank sky."""

import numpy as np

from phi_core.arrays import Array
from phi_core.imaging.weights import build_variance, estimate_variance, noise_ratio
from phi_core.pipeline.job import Job
from phi_core.pipeline.storage.items import Item
from phi_core.pipeline.storage.stage import run_stage
from phi_core.pipeline.storage.stamps import compact
from phi_core.pipeline.storage.store import Product

_MISMATCH = 1.2
_PRECISION = 7  # bits: 0.2%, far finer than a gain is known, for a fifth of the disk space


def run(job: Job) -> None:
    run_stage(job, job.items(needs=("cutouts", "segmentation"), columns=("gain",)), _weigh)


def _weigh(item: Item) -> Product:
    cutout, mask = item.load("cutouts"), item.load("segmentation")["mask"]
    image = cutout["image"].astype(float)
    if "sigma" not in cutout:
        variance = estimate_variance(image, mask, item.inputs["gain"])
        return _stored(variance, "estimated") | {"flags": "variance_estimated"}
    variance = cutout["sigma"].astype(float) ** 2
    if "per_flux" not in cutout:  # the user's own map, which is checked but left as it is
        return {"variance_source": "file"} | _checked(noise_ratio(image, mask, variance)[0])
    variance = build_variance(image, cutout["bad"], variance, cutout["per_flux"])
    ratio, error = noise_ratio(image, mask, variance)
    # A chip's two amplifiers differ from its listed gain by up to 20%.
    scale = ratio if abs(ratio - 1) > max(3 * error, 0.03) else 1.0
    return _stored(scale**2 * variance, "frame") | _checked(ratio)


def _stored(variance: Array, source: str) -> Product:
    return {"sigma": compact(np.sqrt(variance), _PRECISION), "variance_source": source}


def _checked(ratio: float) -> Product:
    return {"noise_ratio": ratio, "flags": "" if 1 / _MISMATCH < ratio < _MISMATCH else "noise_mismatch"}
