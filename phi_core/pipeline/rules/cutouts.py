"""Rule `cutouts`: each galaxy's pixels, with all else that the other stamp rules need from its exposure."""

from functools import partial

import numpy as np

from phi_core.arrays import Array
from phi_core.imaging.centring import central_galaxy
from phi_core.imaging.cutout import Box, Placement, place_stamp
from phi_core.imaging.extent import NothingThere
from phi_core.imaging.sky import estimate_sky
from phi_core.pipeline.batches import FIELD
from phi_core.pipeline.inputs.exposures import Sighting, in_frame, in_own_image
from phi_core.pipeline.inputs.mirror import Mirror
from phi_core.pipeline.inputs.watched import watching
from phi_core.pipeline.job import Job
from phi_core.pipeline.storage.items import Item, read_sources, with_sources
from phi_core.pipeline.storage.stage import Failure, run_stage
from phi_core.pipeline.storage.stamps import compact, field_of, wcs_of, with_fitted_band
from phi_core.pipeline.storage.store import OK, Product

_FILES = ("image", "sigma", "variance", "mask")
_COLUMNS = ("ra", "dec", *FIELD, *_FILES, "x", "y", "zeropoint", "pixel_scale", "stamp_size")
_LARGEST_USED_WHOLE = 301  # an image of the user's up to this size is a stamp already


def run(job: Job) -> None:
    fetched = read_sources(job.out, "fetch", filter=job.band)
    items = [
        with_sources(item, {"fetch": fetched[str(field_of(item))]})
        if item.outcome.status == OK and not item.inputs["image"]
        else item
        for item in with_fitted_band(job, job.items(columns=_COLUMNS), "cutouts")
    ]
    cut = _cut_fitted_band if job.band == job.config.band else _cut_extra_band
    run_stage(job, items, watching(_FILES, partial(cut, job, Mirror.of(job.config))))


def _cut_fitted_band(job: Job, mirror: Mirror, item: Item) -> Product:
    target = item.inputs
    if target["image"]:
        seen = in_own_image(target)
    else:
        seen = in_frame(
            mirror, field_of(item), job.band, item.load("fetch")["hashes"], target["ra"], target["dec"]
        )
    exposure = seen.exposure
    x, y = central_galaxy(exposure.image, exposure.bad) if seen.guessed else seen.position
    if target["stamp_size"]:
        box = Box.around(x, y, int(target["stamp_size"]))
    elif target["image"] and max(seen.image_shape) <= min(_LARGEST_USED_WHOLE, job.config.cutouts.max_size):
        box = Box(0, 0, exposure.image.shape)
    else:
        box = None
    try:
        return _product(item, seen, place_stamp(exposure, x, y, job.config.cutouts.max_size, box))
    except NothingThere as error:
        raise Failure("no_source", str(error)) from None


def _cut_extra_band(job: Job, mirror: Mirror, item: Item) -> Product:
    """The same piece of sky as in the fitted band: here the galaxy may be too faint to find."""
    if item.inputs["image"]:
        raise Failure("no_frame", "extra bands are for SDSS targets only")
    fitted = item.load("fitted_cutouts")
    centre = wcs_of(fitted).pixel_to_world(*fitted["centre"]).icrs  # type: ignore[union-attr]
    seen = in_frame(
        mirror, field_of(item), job.band, item.load("fetch")["hashes"], centre.ra.deg, centre.dec.deg
    )
    return _product(
        item, seen, Placement(Box.around(*seen.position, fitted["stamp_size"]), seen.position, ())
    )


def _product(item: Item, seen: Sighting, placement: Placement) -> Product:
    exposure, box, (x, y) = seen.exposure, placement.box, placement.centre
    image, bad = box.cut(exposure.image, np.nan), box.cut(exposure.bad, True)
    sky = _sky_left_in(image, bad) if item.inputs["image"] else 0.0
    stars = exposure.stars.nearest(x, y)
    product: Product = {
        "image": np.nan_to_num(image - sky, posinf=0, neginf=0).astype(np.float32),
        "bad": bad,
        "star_images": stars.images if item.inputs["image"] else compact(stars.images),
        "star_positions": stars.positions + seen.corner,
        "centre": [x - box.left, y - box.bottom],
        "origin": [box.left + seen.corner[0], box.bottom + seen.corner[1]],
        "image_shape": list(seen.image_shape),
        "stamp_size": max(box.shape),
        "sky_subtracted": sky,
        "zeropoint": seen.zeropoint,
        "pixel_scale": seen.pixel_scale,
        "psfield": None if item.inputs["image"] else item.load("fetch")["hashes"][1],
        "flags": ",".join(seen.flags + placement.flags),
    }
    if exposure.variance is not None:  # as a sigma, which cannot underflow in float32
        product["sigma"] = np.sqrt(np.where(bad, 0, box.cut(exposure.variance, 0))).astype(np.float32)
    if exposure.per_flux is not None:
        product["sigma"] = compact(product["sigma"])
        product["per_flux"] = exposure.per_flux.take(box.left + np.arange(box.shape[1]), mode="clip")
    if exposure.wcs:
        product["wcs"] = np.array(box.cut_wcs(exposure.wcs).to_header_string(relax=True).encode())
    return product


def _sky_left_in(image: Array, bad: Array) -> float:
    """A sky that was never subtracted is far above its noise. The user's own subtraction is respected."""
    sky = estimate_sky(image, bad)
    return sky.level if abs(sky.level) > 2 * sky.sigma else 0.0
