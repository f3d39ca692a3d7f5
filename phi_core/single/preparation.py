"""From a request's files to a stamp, with a record of everything that was assumed on the way."""

from dataclasses import dataclass, replace

import numpy as np
from astropy.io.fits import Header
from scipy import ndimage

from phi_core.arrays import Array
from phi_core.errors import InputError
from phi_core.imaging.cutout import Box, Exposure, Placement, missing_pixels, place_stamp
from phi_core.imaging.extent import NothingThere
from phi_core.imaging.headers import celestial_wcs, pixel_scale_of, zeropoint_of
from phi_core.imaging.moffat import UNCHECKED_WIDTH_ERROR
from phi_core.imaging.segmentation import segment
from phi_core.imaging.sky import estimate_sky
from phi_core.imaging.stamp import Stamp
from phi_core.inference.pixels import MAX_PIXELS
from phi_core.models.psf import ImagePsf
from phi_core.pipeline.inputs.images import companions, read_image
from phi_core.single.frame import Frame, size
from phi_core.single.masks import galaxy_label, read_mask
from phi_core.single.noise import NoiseMap, noise_from_image, noise_from_map
from phi_core.single.request import NOISE_MAPS, Request
from phi_core.single.target import (
    LARGEST_CUTOUT,
    Position,
    galaxy_near_middle,
    given_position,
    holds,
    inside,
    middle,
    overlap,
)
from phi_core.single.translation import galaxy_in

_LARGEST_SIDE = int(MAX_PIXELS**0.5)
_SMALL_CUTOUT = 301  # an image up to this size is fitted whole, even if a position is given


@dataclass(frozen=True, eq=False)
class Prepared:
    """The stamp, its `box` in the image, the galaxy's `centre` in the stamp, and assumptions by topic."""

    stamp: Stamp
    box: Box
    centre: Position
    flags: tuple[str, ...]
    notes: dict[str, str]


@dataclass(frozen=True, eq=False)
class _Pixels:
    """Arrays of one shape. `ignored` is what is missing or masked by the user."""

    image: Array
    ignored: Array
    spared: Array
    noise: NoiseMap | None

    def cut(self, box: Box) -> "_Pixels":
        noise = self.noise and self.noise._replace(values=box.cut(self.noise.values, 0))
        return _Pixels(
            box.cut(self.image, 0), box.cut(self.ignored, True), box.cut(self.spared, False), noise
        )


def prepare(request: Request) -> Prepared:
    request = _with_companions(request)
    whole, header = read_image(request.image)
    psf, psf_note = _psf(request)
    frame, position = _frame(request, whole.shape, header)
    unmasked = _read_pixels(request, frame, frame.cut(whole))
    pixels, place, masked = _find(request, frame, unmasked, position, psf.fwhm)
    pixels, centre = pixels.cut(place.box), inside(place.box, place.centre)
    box = Box(frame.window.left + place.box.left, frame.window.bottom + place.box.bottom, place.box.shape)
    mask, flags = pixels.ignored, place.flags
    if request.auto_mask:
        found = segment(pixels.image, mask, centre, psf.fwhm)
        mask, flags = mask | (found.mask & ~pixels.spared), flags + found.flags
        masked.append(f"neighbours found here ({np.mean(mask & ~pixels.ignored):.1%})")
    if pixels.noise:
        noise = noise_from_map(pixels.image, mask, pixels.noise, request.trust_noise)
    else:
        noise = noise_from_image(pixels.image, mask, request)
    zeropoint = zeropoint_of(header) if request.zeropoint is None else request.zeropoint
    scale = request.pixel_scale or pixel_scale_of(header, frame.wcs)
    wcs = box.cut_wcs(frame.wcs) if frame.wcs else None
    stamp = Stamp(pixels.image, noise.variance, mask, psf, wcs, zeropoint, scale, UNCHECKED_WIDTH_ERROR)
    notes = {
        "Image": _image_note(request.image, frame.shape, box),
        "Galaxy": _galaxy_note(position is not None, centre[0] + box.left, centre[1] + box.bottom),
        "PSF": psf_note,
        "Mask": f"{np.mean(mask):.1%} of pixels are ignored{': ' * bool(masked)}{', '.join(masked)}.",
        "Noise": noise.note,
        "Units": _units_note(zeropoint, scale),
        **_hidden_sky_note(unmasked.cut(place.box), pixels.ignored),
    }
    return Prepared(stamp, box, centre, flags + noise.flags, notes)


def _with_companions(request: Request) -> Request:
    """Take from the image's own file what was not given. GALFIT and Imfit do not, so nor do their files."""
    found = {} if request.sources else companions(request.image)
    if request.gain or any(getattr(request, kind) for kind in NOISE_MAPS):
        found = {role: name for role, name in found.items() if role not in NOISE_MAPS}
    return replace(request, **{role: name for role, name in found.items() if not getattr(request, role)})  # type: ignore[arg-type]


def _psf(request: Request) -> tuple[ImagePsf, str]:
    if not request.psf:
        raise InputError("a PSF is needed: give an image of a star, or of a model of one, with --psf")
    pixels = read_image(request.psf, "psf")[0]
    if request.sources:  # both programs centre an even PSF on the pixel after its middle
        pixels = np.pad(pixels, [(0, 1 - side % 2) for side in pixels.shape])
    psf = ImagePsf(pixels, request.psf_oversampling)
    finer = f", {psf.oversampling} times finer than the image" * (psf.oversampling > 1)
    note = f"{request.psf}{finer}: FWHM {psf.fwhm:.2f} px, taken to be good to {UNCHECKED_WIDTH_ERROR:.0%}."
    core = psf.array.clip(psf.array.max() / 4) - psf.array.max() / 4
    y, x = (ndimage.center_of_mass(core) - (np.array(core.shape) - 1) / 2) / psf.oversampling
    if np.hypot(x, y) > 2 * psf.fwhm:
        raise InputError(f"the PSF {request.psf} peaks {np.hypot(x, y):.0f} px from its middle: centre it")
    shifted = (
        f" It peaks ({x:+.1f}, {y:+.1f}) px from its middle, which moves the fitted centre the other way."
    )
    return psf, note + shifted * bool(np.hypot(x, y) > 0.25)


def _frame(request: Request, shape: tuple[int, int], header: Header) -> tuple[Frame, Position | None]:
    """The window to read, and the galaxy's position in the image if one was given."""
    wcs, everything = celestial_wcs(header), Box(0, 0, shape)
    window = overlap(request.section or everything, everything)
    if not min(window.shape):
        raise InputError(f"the region to fit lies outside the image, which is {size(shape)}")
    position = (
        galaxy_in(request.sources, window)[0].position if request.sources else given_position(request, wcs)
    )
    if position and not holds(window, position):
        raise InputError(
            f"the galaxy, at x = {position[0]:.1f}, y = {position[1]:.1f}, is outside the pixels to fit: "
            + _image_note(request.image, shape, window)
        )
    if not (request.sources or request.section):
        window = overlap(Box.around(*(position or middle(window)), _LARGEST_SIDE), window)
    if np.prod(window.shape) > MAX_PIXELS:
        raise InputError(
            f"{size(window.shape)} is too much to fit: choose a region of up to {_LARGEST_SIDE} px a side"
        )
    return Frame(shape, wcs, window), position


def _read_pixels(request: Request, frame: Frame, image: Array) -> _Pixels:
    missing = missing_pixels(image)
    if missing.all():
        raise InputError(f"every pixel of {request.image} is zero or not a number")
    noise = None
    if kind := next((kind for kind in NOISE_MAPS if getattr(request, kind)), None):
        noise = NoiseMap(name := getattr(request, kind), kind, frame.read(name, kind))
        if not noise.usable.any():
            raise InputError(f"no pixel of the noise map {name} is positive")
        missing |= ~noise.usable
    return _Pixels(image, missing, np.zeros_like(missing), noise)


def _find(
    request: Request, frame: Frame, pixels: _Pixels, position: Position | None, fwhm: float
) -> tuple[_Pixels, Placement, list[str]]:
    """The pixels with the user's mask, the galaxy's place in the window, and what is masked, in words."""
    window, near = Box(0, 0, frame.window.shape), inside(frame.window, position or middle(frame.window))

    def galaxy(ignored: Array) -> Position:
        return near if position else galaxy_near_middle(pixels.image, ignored, fwhm)

    masked = ["those with no data"] * bool(pixels.ignored.any())
    if request.mask:
        labels, spared = read_mask(request.mask, frame)
        may_be_map = labels.dtype != bool and not request.sources
        own = may_be_map and galaxy_label(labels, pixels.image, pixels.ignored, galaxy(pixels.ignored), near)
        pixels = replace(pixels, ignored=pixels.ignored | ((labels != 0) & (labels != own)), spared=spared)
        masked.append(request.mask + f" (a segmentation map, in which the galaxy is {own:g})" * bool(own))
    if request.sources:
        return pixels, Placement(window, near, ()), masked
    is_cutout = request.section or max(window.shape) <= (_SMALL_CUTOUT if position else LARGEST_CUTOUT)
    exposure = Exposure(pixels.image, pixels.ignored)
    try:
        place = place_stamp(exposure, *galaxy(pixels.ignored), _LARGEST_SIDE, window if is_cutout else None)
    except NothingThere:
        if position:
            raise
        raise InputError(
            "no galaxy stands out near the middle: give its position with --xy or --radec"
        ) from None
    return pixels, replace(place, box=overlap(place.box, window)), masked


def _hidden_sky_note(unmasked: _Pixels, ignored: Array) -> dict[str, str]:
    """A mask that keeps the galaxy alone leaves its wings to set the sky."""
    if np.mean(ignored & ~unmasked.ignored) < 0.5:
        return {}
    level = estimate_sky(unmasked.image, unmasked.ignored).level
    return {
        "Note": f"The mask hides most of the sky, which is at {level:.4g}. If the fit differs, try --fix-sky."
    }


def _galaxy_note(given: bool, x: float, y: float) -> str:
    how = "near the given position" if given else "the one nearest the middle"
    return f"{how}, at x = {x:.1f}, y = {y:.1f}. Pixels count from 0."


def _image_note(name: str, shape: tuple[int, int], box: Box) -> str:
    if box.shape == shape:
        return f"{name}, all {size(shape)}."
    right, top = box.left + box.shape[1] - 1, box.bottom + box.shape[0] - 1
    return f"{name}, x = {box.left} to {right} and y = {box.bottom} to {top} of its {size(shape)}."


def _units_note(zeropoint: float | None, scale: float | None) -> str:
    fluxes = "no magnitudes without --zeropoint" if zeropoint is None else f"zero point {zeropoint:.5g}"
    lengths = f"{scale:.4g} arcsec a pixel" if scale else "no arcseconds without --pixel-scale"
    return f"{fluxes}; {lengths}."
