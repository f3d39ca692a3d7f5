"""What to fit, whether it was asked for on the command line or in another program's file."""

import re
from dataclasses import dataclass, field
from typing import Any

from phi_core.errors import InputError
from phi_core.imaging.cutout import Box
from phi_core.single.sources import Sources

_SECTION = re.compile(r"(.+)\[(\d+):(\d+),\s*(\d+):(\d+)\]")


@dataclass(frozen=True)
class Request:
    """Files are named as `read_image` takes them. What is None is looked for in the image, or measured.

    Attributes:
        section: the part of the image to fit.
        sigma, variance, inverse_variance: a noise map; at most one.
        gain: electrons per unit of the image.
        read_noise: in electrons.
        subtracted_sky: a level that was taken off the image, and still adds its shot noise.
        xy, radec: where the galaxy is, in zero-based pixels or as text.
        sources: the components of a GALFIT or Imfit file.
        notes: what was assumed in reading that file.
    """

    image: str
    section: Box | None = None
    psf: str | None = None
    psf_oversampling: int = 1
    sigma: str | None = None
    variance: str | None = None
    inverse_variance: str | None = None
    gain: float | None = None
    read_noise: float | None = None
    subtracted_sky: float | None = None
    trust_noise: bool = False
    mask: str | None = None
    auto_mask: bool = True
    xy: tuple[float, float] | None = None
    radec: tuple[str, str] | None = None
    zeropoint: float | None = None
    pixel_scale: float | None = None
    sources: Sources | None = None
    notes: tuple[str, ...] = field(default=())


NOISE_MAPS = ("sigma", "variance", "inverse_variance")
FILES = ("image", "psf", "mask", *NOISE_MAPS)


def section_box(x_min: int, x_max: int, y_min: int, y_max: int) -> Box:
    """From limits that count from 1 and include both ends, as in IRAF, GALFIT and Imfit."""
    if x_max < x_min or y_max < y_min:
        raise InputError(f"the region [{x_min}:{x_max},{y_min}:{y_max}] is empty")
    return Box(x_min - 1, y_min - 1, (y_max - y_min + 1, x_max - x_min + 1))


def with_section(given: dict[str, Any]) -> dict[str, Any]:
    """Move a section, as in `a.fits[101:300,51:250]`, out of the files' names."""
    matches = {role: match for role in FILES if (match := _SECTION.fullmatch(given.get(role, "")))}
    for role, match in matches.items():
        if role == "psf" or "image" not in matches or match.groups()[1:] != matches["image"].groups()[1:]:
            raise InputError(f"{match[0]}: only the image takes a section, which its mask and noise follow")
    section = {"section": section_box(*map(int, matches["image"].groups()[1:]))} if matches else {}
    return given | {role: match[1] for role, match in matches.items()} | section
