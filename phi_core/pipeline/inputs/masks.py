"""A mask of the user's own, from a FITS image or DS9 regions, on a stamp's pixels."""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from phi_core.arrays import Array
from phi_core.errors import InputError
from phi_core.imaging.cutout import Box
from phi_core.imaging.headers import celestial_wcs, resample_mask
from phi_core.pipeline.inputs.images import read_image
from phi_core.pipeline.storage.store import Product
from phi_core.pipeline.targets.roles import FITS_NAME

if TYPE_CHECKING:
    from astropy.wcs import WCS


def read_user_mask(name: str | None, cutout: Product, wcs: "WCS | None") -> tuple[Array, Array]:
    """The pixels that the file covers, and those that its excluded regions spare from any automatic mask."""
    nothing = np.zeros_like(cutout["bad"])
    if not name:
        return nothing, nothing
    if FITS_NAME.search(name):
        return _from_image(name, cutout, wcs), nothing
    return read_regions(Path(name), Box(0, 0, nothing.shape), wcs)


def _from_image(name: str, cutout: Product, wcs: "WCS | None") -> Array:
    mask, header = read_image(name, "mask")
    shape, whole = cutout["bad"].shape, tuple(cutout["image_shape"])
    if mask.shape == whole:
        left, bottom = cutout["origin"]
        return Box(left, bottom, shape).cut(mask, 0) != 0
    if wcs and (own_wcs := celestial_wcs(header)):
        if not resample_mask(np.broadcast_to(True, mask.shape), own_wcs, wcs, shape).any():
            raise InputError(f"the mask {name} is of another part of the sky")
        return resample_mask(mask, own_wcs, wcs, shape)
    if mask.shape != shape:
        raise InputError(
            f"the mask {name} has shape {mask.shape}: without a WCS it must be {shape} or {whole}"
        )
    return mask != 0


def read_regions(path: Path, box: Box, wcs: "WCS | None") -> tuple[Array, Array]:
    """Covered and spared pixels in `box`, of the image to which `wcs` and `image` coordinates refer.

    In a run, that image is the stamp, as `phi export` writes it.
    """
    from regions import PixCoord, Regions, SkyRegion  # slow to import, and rarely needed

    if not path.is_file():
        raise InputError(f"the mask file {path} does not exist")
    try:
        with warnings.catch_warnings(action="error"):  # a line that is skipped is a source left unmasked
            # DS9 saves an image without a WCS in physical coordinates, which a stamp's pixels are.
            regions = Regions.parse(
                path.read_text(encoding="utf-8-sig").replace("physical", "image"), format="ds9"
            )
    except (ValueError, TypeError, IndexError, Warning) as error:
        raise InputError(f"the mask {path} is neither FITS nor DS9 regions: {error}") from error
    covered, spared = np.zeros((2, *box.shape), bool)
    pixels = PixCoord(*np.indices(box.shape)[::-1]) + PixCoord(box.left, box.bottom)
    for region in regions:
        if isinstance(region, SkyRegion) and wcs is None:
            raise InputError(f"the regions of {path} are on the sky, but the image has no WCS")
        target = covered if region.meta.pop("include", True) else spared
        target |= (region.to_pixel(wcs) if isinstance(region, SkyRegion) else region).contains(pixels)
    if not (covered | spared).any():
        raise InputError(
            f"no region of {path} lies on the stamp: use sky coordinates, or the stamp's own pixels"
        )
    return covered & ~spared, spared
