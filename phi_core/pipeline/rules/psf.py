"""Rule `psf`: the PSF at each galaxy, and the uncertainty of its width."""

from functools import lru_cache, partial

import numpy as np

from phi_core.arrays import Array
from phi_core.errors import InputError
from phi_core.imaging.moffat import UNCHECKED_WIDTH_ERROR, Moffat, TooFewStars, moffat_from_stars, width_error
from phi_core.models.psf import ImagePsf
from phi_core.pipeline.batches import FIELD
from phi_core.pipeline.inputs.images import companions, read_image
from phi_core.pipeline.inputs.mirror import Mirror
from phi_core.pipeline.inputs.watched import watching
from phi_core.pipeline.job import Job
from phi_core.pipeline.storage.items import Item
from phi_core.pipeline.storage.stage import Failure, run_stage
from phi_core.pipeline.storage.stamps import field_of
from phi_core.pipeline.storage.store import Product
from phi_core.sdss.psfield import PsField, read_psfield

_ASSUMED_ERROR = 0.1  # of the width, as a fraction, when only a FWHM is given
_LARGEST_FWHM = 50  # pixels

_read_psfield = lru_cache(maxsize=1)(read_psfield)


def run(job: Job) -> None:
    items = job.items(needs=("cutouts",), columns=(*FIELD, "image", "psf", "psf_fwhm"))
    run_stage(job, items, watching(("image", "psf"), partial(_measure, job, Mirror.of(job.config))))


def _measure(job: Job, mirror: Mirror, item: Item) -> Product:
    """The first that there is of: the user's image of it, the psField, a given FWHM, and nearby stars."""
    cutout, fitted = item.load("cutouts"), job.band == job.config.band
    name = item.inputs["psf"] or (item.inputs["image"] and companions(item.inputs["image"]).get("psf"))
    if name and fitted:
        return _product(read_image(name, "psf")[0], "file", UNCHECKED_WIDTH_ERROR)
    usable = cutout["psfield"] and job.config.psf.method == "psfield"
    if usable and (model := _read_psfield(mirror.path(field_of(item).psfield()), job.band)):
        return _from_psfield(model, cutout)
    if item.inputs["psf_fwhm"] and fitted:
        return _from_fwhm(item.inputs["psf_fwhm"], cutout["pixel_scale"])
    try:
        moffat, error = moffat_from_stars(cutout["star_images"])
    except TooFewStars as shortage:
        if job.config.psf.fallback_fwhm:
            return _from_fwhm(job.config.psf.fallback_fwhm, cutout["pixel_scale"])
        raise Failure(
            "no_psf", f"{shortage}: add a psf or psf_fwhm column, or set psf.fallback_fwhm"
        ) from None
    return _product(moffat.image(), "stars", error)


def _from_psfield(model: PsField, cutout: Product) -> Product:
    error = width_error(cutout["star_images"], [model.at(x, y) for x, y in cutout["star_positions"]])
    return _product(
        model.at(*np.add(cutout["origin"], cutout["centre"])), "psField", error or UNCHECKED_WIDTH_ERROR
    )


def _from_fwhm(arcsec: float, pixel_scale: float | None) -> Product:
    if not pixel_scale:
        raise InputError("psf_fwhm is in arcsec, but the image has no WCS: add a pixel_scale column")
    if not 1 <= arcsec / pixel_scale <= _LARGEST_FWHM:
        raise InputError(f"psf_fwhm is {arcsec / pixel_scale:.3g} pixels, and must be 1 to {_LARGEST_FWHM}")
    image = Moffat.as_measured(arcsec / pixel_scale).image()
    return _product(image, "psf_fwhm", _ASSUMED_ERROR) | {"flags": "psf_assumed"}


def _product(image: Array, source: str, error: float) -> Product:
    psf = ImagePsf(image)
    return {
        "psf": psf.image().astype(np.float32),
        "psf_fwhm": psf.fwhm,
        "psf_error": error,
        "psf_source": source,
    }
