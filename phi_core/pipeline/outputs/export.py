"""`phi export`: the pixels that a galaxy was fitted with, as FITS files for any other program."""

from pathlib import Path

import numpy as np
from astropy.io import fits

from phi_core import __version__
from phi_core.atomic import atomic
from phi_core.errors import InputError
from phi_core.imaging.stamp import Stamp
from phi_core.models.psf import as_psf
from phi_core.pipeline import layout
from phi_core.pipeline.outputs.results import Results
from phi_core.pipeline.storage.stamps import load_centre
from phi_core.report.pages import file_name


def export(out: Path, galaxy_id: str, folder: Path | None = None, band: str | None = None) -> list[Path]:
    """Write image, sigma, mask (1 on ignored pixels) and PSF. Return their paths."""
    results = Results(out)
    stamp, band = results.stamp(galaxy_id, band), band or results.config.band
    header = _header(stamp, galaxy_id, band, load_centre(results.item(galaxy_id, band)))
    images = {
        "image": fits.PrimaryHDU(stamp.image.astype(np.float32), header),
        "sigma": fits.PrimaryHDU(np.sqrt(stamp.variance).astype(np.float32), header),
        "mask": fits.PrimaryHDU(stamp.mask.astype(np.uint8), header),
        "psf": fits.PrimaryHDU(as_psf(stamp.psf).image().astype(np.float32)),
    }
    folder = folder or out / layout.EXPORT / file_name(galaxy_id)
    suffix = "" if band == results.config.band else f"_{band}"
    paths = {folder / f"{name}{suffix}.fits": image for name, image in images.items()}
    for path, image in paths.items():
        # People edit an exported mask and hand it back to the run.
        if path.exists() and not _holds(path, image):
            raise InputError(f"{path} exists with other pixels: move it, or choose another folder with --to")
    for path, image in paths.items():
        if not path.exists():
            with atomic(path) as temporary:
                image.writeto(temporary)
    return list(paths)


def _holds(path: Path, image: fits.PrimaryHDU) -> bool:
    try:
        return np.array_equal(fits.getdata(path), image.data, equal_nan=True)
    except (OSError, IndexError, TypeError):
        return False


def _header(stamp: Stamp, galaxy_id: str, band: str, centre: tuple[float, float]) -> fits.Header:
    header = stamp.wcs.to_header(relax=True) if stamp.wcs else fits.Header()
    header["OBJECT"] = galaxy_id.encode("unicode_escape").decode()
    header["FILTER"] = band
    header["TARGETX"] = centre[0], "[pix] column of the target, from 0"
    header["TARGETY"] = centre[1], "[pix] row of the target, from 0"
    if stamp.zeropoint is not None:
        header["MAGZERO"] = stamp.zeropoint, "[mag] AB magnitude of a flux of one unit"
    if stamp.pixel_scale is not None:
        header["PIXSCALE"] = stamp.pixel_scale, "[arcsec] side of a pixel"
    header["PHIVERS"] = __version__, "version of PHI"
    return header
