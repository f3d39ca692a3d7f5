"""The image on disk, and the window of it that is read."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from phi_core.arrays import Array
from phi_core.errors import InputError
from phi_core.imaging.cutout import Box
from phi_core.pipeline.inputs.images import read_image

if TYPE_CHECKING:
    from astropy.wcs import WCS


@dataclass(frozen=True, eq=False)
class Frame:
    """The whole image's (ny, nx) `shape` and `wcs`, and a `window` that lies inside it."""

    shape: tuple[int, int]
    wcs: "WCS | None"
    window: Box

    def cut(self, pixels: Array) -> Array:
        return self.window.cut(pixels, 0).astype(float)

    def read(self, name: str, role: str) -> Array:
        """The window's part of a file that goes with the image, pixel for pixel."""
        pixels, _ = read_image(name, role)
        if pixels.shape != self.shape:
            raise InputError(
                f"the {role} {name} is {size(pixels.shape)}, but the image is {size(self.shape)}"
            )
        return self.cut(pixels)


def size(shape: tuple[int, ...]) -> str:
    return f"{shape[1]} x {shape[0]} px"
