"""Rule `shapelets`: each galaxy's decomposition, over Dask."""

from functools import partial
from typing import TYPE_CHECKING

from phi_core.imaging.cosmology import Cosmology
from phi_core.pipeline.config import Config
from phi_core.pipeline.job import Job
from phi_core.pipeline.registry import STAMP_RULES
from phi_core.pipeline.storage.items import Item
from phi_core.pipeline.storage.stage import Failure, run_stage
from phi_core.pipeline.storage.store import Product
from phi_core.pipeline.workers.cluster import dask_map
from phi_core.shapelets.resolution import LeftOut

if TYPE_CHECKING:
    from phi_core.shapelets.result import Shapelets


def run(job: Job) -> None:
    items = job.items(needs=STAMP_RULES, columns=("redshift",))
    run_stage(job, items, partial(_measure, config=job.config), over=dask_map)


def decompose_item(item: Item, config: Config) -> "Shapelets":
    """`item` needs the results of the stamp rules, and the sample's `redshift`."""
    # Imported here so that only workers load the compiled kernels.
    from phi_core.pipeline.storage.stamps import load_centre, load_stamp
    from phi_core.shapelets.decompose import decompose_shapelets

    stamp = load_stamp(item)
    if stamp.pixel_scale is None:
        raise Failure("no_pixel_scale", "the image has no WCS, and the targets no pixel_scale")
    return decompose_shapelets(
        stamp.image,
        pixel_scale=stamp.pixel_scale,
        redshift=item.inputs["redshift"],
        mask=stamp.mask,
        psf=stamp.psf,
        centre=load_centre(item),
        cosmology=Cosmology(**dict(config.cosmology)),
        **dict(config.shapelets),
    )


def _measure(item: Item, config: Config) -> Product:
    try:
        shapelets = decompose_item(item, config)
    except LeftOut as reason:
        raise Failure(reason.status, str(reason)) from None
    return {
        "flags": ",".join(shapelets.flags),
        "coefficients": shapelets.coefficients.tolist(),
        "scale": shapelets.scale,
        "flux": shapelets.flux,
        "x0": shapelets.centre[0],
        "y0": shapelets.centre[1],
        "pa": shapelets.pa,
        "q": shapelets.axis_ratio,
        "concentration": shapelets.concentration,
    }
