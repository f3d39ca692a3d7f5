"""The exposure that holds a target: an SDSS frame, or part of the user's own image."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from phi_core.arrays import Array
from phi_core.errors import InputError, TransientError
from phi_core.imaging.cutout import Exposure, missing_pixels
from phi_core.imaging.headers import celestial_wcs, pixel_of, pixel_scale_of, zeropoint_of
from phi_core.imaging.isophotes import window_around
from phi_core.pipeline.inputs.images import companions, read_image
from phi_core.pipeline.inputs.mirror import Mirror
from phi_core.pipeline.storage.stage import Failure
from phi_core.pipeline.targets.roles import FITS_NAME
from phi_core.sdss.archive import is_whole
from phi_core.sdss.field import Field
from phi_core.sdss.frame import ab_zeropoint, read_frame
from phi_core.sdss.noise import chip_noise

if TYPE_CHECKING:
    from astropy.wcs import WCS

_REGION = 1024  # pixels either side of a target that are read from a large image, for its stars
_LARGEST_STAMP = 1000  # an image beyond this is no stamp, so its middle says nothing of a target's place
_read_once = lru_cache(maxsize=4)(read_image)  # targets come sorted, so an image is done with before the next


@dataclass(frozen=True, eq=False)
class Sighting:
    """A target in its exposure.

    Attributes:
        position: (x, y) in `exposure`.
        guessed: whether that is merely the image's middle.
        corner, image_shape: the exposure's first (column, row) in the whole image, and that image's shape.
    """

    exposure: Exposure
    position: tuple[float, float]
    zeropoint: float | None
    pixel_scale: float | None
    image_shape: tuple[int, ...]
    corner: tuple[int, int] = (0, 0)
    guessed: bool = False
    flags: tuple[str, ...] = ()


def in_frame(
    mirror: Mirror, field: Field, band: str, hashes: Sequence[str | None], ra: float, dec: float
) -> Sighting:
    """`hashes` are those of the field's files as they were fetched: None for one that the archive lacks."""
    exposure = _frame(mirror, field, band, tuple(hashes))
    position = _on_image(pixel_of(exposure.wcs, ra, dec), exposure.image.shape, f"frame {field}")
    flags = () if hashes[2] else ("no_bad_pixel_map",)
    scale = pixel_scale_of({}, exposure.wcs)
    return Sighting(exposure, position, ab_zeropoint(band), scale, exposure.image.shape, flags=flags)


@lru_cache(maxsize=1)
def _frame(mirror: Mirror, field: Field, band: str, hashes: tuple[str | None, ...]) -> Exposure:
    frame, psfield, fpm = paths = [mirror.path(name) for name in field.files(band)]
    try:
        gain, dark_variance = chip_noise(field, band, psfield if hashes[1] else None)
        return read_frame(frame, gain, dark_variance, fpm if hashes[2] else None)
    except (OSError, EOFError, ValueError, TypeError, LookupError):
        for path in compress(paths, hashes):
            _require_whole(path, mirror)
        raise


def _require_whole(path: Path, mirror: Mirror) -> None:
    if path.is_file() and is_whole(path.name, path.read_bytes()):
        return
    if not mirror.is_remote:
        raise InputError(f"{path} is truncated or damaged")
    path.unlink(missing_ok=True)
    raise TransientError(f"the cached {path.name} was damaged: the next run fetches it again")


def in_own_image(target: Mapping[str, Any]) -> Sighting:
    """`target` has the sample's columns: image, sigma, variance, mask, x, y, ra, dec and calibration."""
    pixels, header = _read_once(target["image"])
    wcs = celestial_wcs(header)
    given = _given_position(target, wcs, pixels.shape)
    x, y = _on_image(
        given or ((pixels.shape[1] - 1) / 2, (pixels.shape[0] - 1) / 2), pixels.shape, "its image"
    )
    rows, columns = window = window_around(x, y, max(_REGION, target["stamp_size"] or 0), pixels.shape)
    image = pixels[window].astype(float)
    variance, masked = _noise_and_mask(target, pixels.shape, window)
    bad = masked | missing_pixels(image)
    if variance is not None:
        bad |= ~(np.isfinite(variance) & (variance > 0))
    return Sighting(
        Exposure(image, bad, wcs[window] if wcs else None, variance),
        (x - columns.start, y - rows.start),
        zeropoint_of(header) if target["zeropoint"] is None else target["zeropoint"],
        target["pixel_scale"] or pixel_scale_of(header, wcs),
        pixels.shape,
        corner=(columns.start, rows.start),
        guessed=given is None,
    )


def _given_position(
    target: Mapping[str, Any], wcs: "WCS | None", shape: tuple[int, ...]
) -> tuple[float, float] | None:
    if target["x"] is not None and target["y"] is not None:
        return target["x"], target["y"]
    if wcs and target["ra"] is not None:
        return pixel_of(wcs, target["ra"], target["dec"])
    if max(shape) > _LARGEST_STAMP:
        needed = "ra and dec, or x and y" if wcs else "x and y, as it has no WCS"
        raise InputError(f"a target in an image of {shape[1]} x {shape[0]} pixels needs columns {needed}")
    return None


def _noise_and_mask(
    target: Mapping[str, Any], shape: tuple[int, ...], window: tuple[slice, slice]
) -> tuple[Array | None, Array | bool]:
    given = {role: target[role] for role in ("sigma", "variance", "mask") if target[role]}
    names = companions(target["image"]) | given
    variance, masked = None, False
    if role := next((role for role in (*given, *names) if role in ("sigma", "variance")), None):
        noise = _read_once(names[role], role)[0]
        if noise.shape != shape:
            raise InputError(f"the {role} has shape {noise.shape} but the image has {shape}")
        values = noise[window].astype(float)
        variance = values * np.abs(values) if role == "sigma" else values
    # Regions, and masks of another shape, are laid on the stamp by the segmentation.
    if (
        FITS_NAME.search(names.get("mask", ""))
        and (mask := _read_once(names["mask"], "mask")[0]).shape == shape
    ):
        masked = mask[window] != 0
    return variance, masked


def _on_image(position: tuple[float, float], shape: tuple[int, ...], name: str) -> tuple[float, float]:
    x, y = position
    if not (-0.5 < x < shape[1] - 0.5 and -0.5 < y < shape[0] - 0.5):
        raise Failure("off_image", f"the position is outside {name}, at x = {x:.0f}, y = {y:.0f}")
    return position
