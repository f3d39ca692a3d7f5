"""The user's own FITS images, and the files that come with them."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from astropy.io import fits

from phi_core.arrays import Array
from phi_core.errors import InputError

# The names of the HDUs that are taken, unasked, from an image's own file.
COMPANIONS = {
    "mask": ("MASK",),
    "psf": ("PSF",),
    "sigma": ("SIGMA", "ERR", "ERROR", "RMS"),
    "variance": ("VARIANCE", "VAR"),
}


def split_name(name: str) -> tuple[Path, int | str | None]:
    """The file and the HDU of a name such as `a.fits`, `a.fits[1]` or `a.fits[SCI]`."""
    match = re.fullmatch(r"(.+)\[([^\]/]+)\]", name)
    if not match:
        return Path(name), None
    return Path(match[1]), int(match[2]) if match[2].isdecimal() else match[2]


def read_image(name: str | Path, role: str = "image") -> tuple[Array, fits.Header]:
    """A 2-D image, mapped into memory where the file allows, and its header.

    Unless the name picks an HDU, it is the one named for `role`, or else the first that holds an image.
    """
    path, wanted = split_name(str(name))
    with _opened(path, role) as hdus:
        hdu = _choose(hdus, wanted, role)
        if hdu is None:
            raise InputError(
                f"the {role} file {path} has no image{'' if wanted is None else f' in HDU {wanted}'}"
            )
        pixels, header = hdu.data, hdu.header.copy()
        if hdus[0].data is None:  # which then describes the whole file
            header.extend(hdus[0].header, unique=True)
    if pixels.ndim < 2 or pixels.size != np.prod(pixels.shape[-2:]):
        raise InputError(f"the {role} in {path} has shape {pixels.shape}, and must be a single 2-D image")
    return pixels.reshape(pixels.shape[-2:]), header


def companions(image: str) -> dict[str, str]:
    """By role, the names of those HDUs of an image's file that hold its mask, PSF, sigma or variance."""
    path, _ = split_name(image)
    with _opened(path, "image") as hdus:
        names = [hdu.name for hdu in hdus if hdu.is_image and hdu.shape]
    # With several chips in one file, which companion goes with which is for the user to say.
    return {
        role: f"{path}[{name}]"
        for role, known in COMPANIONS.items()
        for name in known
        if names.count(name) == 1
    }


@contextmanager
def _opened(path: Path, role: str) -> Iterator[fits.HDUList]:
    if not path.is_file():
        raise InputError(f"the {role} file {path} does not exist")
    try:
        with warnings.catch_warnings(action="ignore"), fits.open(path, ignore_missing_end=True) as hdus:
            yield hdus
    except InputError:
        raise
    except PermissionError:
        raise InputError(f"the {role} file {path} may not be read") from None
    except (OSError, TypeError, ValueError, EOFError) as error:
        raise InputError(f"the {role} file {path} is not FITS, or is truncated") from error


def _choose(hdus: fits.HDUList, wanted: int | str | None, role: str) -> fits.ImageHDU | None:
    images = {index: hdu for index, hdu in enumerate(hdus) if hdu.is_image and hdu.shape}
    if isinstance(wanted, int):
        return images.get(wanted)
    names = (wanted.upper(),) if wanted else COMPANIONS.get(role, ("SCI", "IMAGE"))
    named = [hdu for hdu in images.values() if hdu.name in names]
    return next(iter(named if wanted or named else images.values()), None)
