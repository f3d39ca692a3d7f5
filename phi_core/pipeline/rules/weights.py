"""Rule `weights`: the noise of each pixel, checked against the scatter of blank sky."""

import numpy as np

from phi_core.imaging.weights import build_variance, estimate_variance, noise_ratio
from phi_core.pipeline.items import Item
from phi_core.pipeline.job import Job
from phi_core.pipeline.stage import run_stage
from phi_core.pipeline.stamps import compact
from phi_core.pipeline.store import Product

_MISMATCH = 1.2


def run(job: Job) -> None:
    run_stage(job, job.items(needs=("cutouts", "segmentation"), columns=("gain",)), _weigh)


def _weigh(item: Item) -> Product:
    cutout, mask = item.load("cutouts"), item.load("segmentation")["mask"]
    image = cutout["image"].astype(float)
    if "sigma" not in cutout:
        variance = estimate_variance(image, mask, item.inputs["gain"])
        return {
            "sigma": compact(np.sqrt(variance)),
            "variance_source": "estimated",
            "flags": "variance_estimated",
        }
    variance, from_frame = cutout["sigma"].astype(float) ** 2, "per_flux" in cutout
    if from_frame:
        variance = build_variance(image, cutout["bad"], variance, cutout["per_flux"])
    ratio, error = noise_ratio(image, mask, variance)
    # A chip's two amplifiers differ from its listed gain by up to 20%. The user's own map is left as it is.
    scale = ratio if from_frame and abs(ratio - 1) > max(3 * error, 0.03) else 1.0
    return {
        "sigma": compact(scale * np.sqrt(variance)) if from_frame else cutout["sigma"],
        "variance_source": "frame" if from_frame else "file",
        "noise_ratio": ratio,
        "flags": "" if 1 / _MISMATCH < ratio < _MISMATCH else "noise_mismatch",
    }
