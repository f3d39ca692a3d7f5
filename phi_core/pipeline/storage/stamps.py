"""A galaxy's Stamp, put together from what the four stamp rules stored.

cutouts       image, bad, sigma and per_flux (if known), star_images, star_positions, wcs, centre, origin ...
psf           psf, psf_error, psf_fwhm, psf_source
segmentation  mask
weights       sigma, unless the cutout's is the user's own
"""

from typing import TYPE_CHECKING

import numpy as np

from phi_core.arrays import Array
from phi_core.imaging.stamp import Stamp
from phi_core.pipeline.batches import FIELD
from phi_core.pipeline.job import Job
from phi_core.pipeline.storage.items import Item, read_sources, with_sources
from phi_core.pipeline.storage.store import Product
from phi_core.sdss.field import Field

if TYPE_CHECKING:
    from astropy.wcs import WCS


def load_stamp(item: Item) -> Stamp:
    """The stamp of an item that has the results of all four rules. Its sky is near zero."""
    cutout, psf = item.load("cutouts"), item.load("psf")
    return Stamp(
        image=cutout["image"].astype(float),
        variance=(cutout | item.load("weights"))["sigma"].astype(float) ** 2,
        mask=item.load("segmentation")["mask"],
        psf=psf["psf"].astype(float),
        wcs=wcs_of(cutout),
        zeropoint=cutout["zeropoint"],
        pixel_scale=cutout["pixel_scale"],
        psf_error=psf["psf_error"],
    )


def load_centre(item: Item) -> tuple[float, float]:
    """The target's (x, y) in its stamp."""
    x, y = item.load("cutouts")["centre"]
    return x, y


def with_fitted_band(job: Job, items: list[Item], *rules: str) -> list[Item]:
    """In an extra band, the items with the fitted band's results as well, under `fitted_<rule>`."""
    if job.band == job.config.band:
        return items
    found = {rule: read_sources(job.out, rule, job.config.band, job.batch) for rule in rules}
    return [with_sources(item, {f"fitted_{rule}": found[rule][item.id] for rule in rules}) for item in items]


def field_of(item: Item) -> Field:
    return Field(*(int(item.inputs[name]) for name in FIELD))


def wcs_of(cutout: Product) -> "WCS | None":
    if "wcs" not in cutout:
        return None
    from astropy.io.fits import Header  # slow to import, and not every rule needs it

    from phi_core.imaging.headers import celestial_wcs

    return celestial_wcs(Header.fromstring(cutout["wcs"].item().decode()))


def compact(values: Array, precision: int = 10) -> Array:
    """Float32, rounded to `precision` bits so that it compresses well. Frames themselves keep ten."""
    bits, dropped = np.asarray(values, np.float32).view(np.uint32), 23 - precision
    return ((bits + (1 << dropped - 1)) >> dropped << dropped).view(np.float32)
