"""The choices that must be the same for two galaxies' coefficients to be comparable."""

from dataclasses import dataclass
from math import inf
from numbers import Integral
from typing import Literal

from phi_core.errors import InputError

MAX_ORDER = 30


@dataclass(frozen=True)
class ShapeletSettings:
    """Settings of a decomposition.

    Attributes:
        order: the largest n1 + n2.
        resolution_kpc: FWHM to which every galaxy is smoothed, β0.
        resolution_arcsec: if given, a common angular FWHM in its place, which needs no redshifts.
        reference_redshift: where every galaxy is moved to; it takes on the blur of the pixels there.
        scale_factor: γ / sqrt(Ixx + Iyy); eq. 15 has 0.5.
        preset: "paper" takes γ from the unsmoothed image, as printed, and leaves flips undecided.
    """

    order: int = 12
    resolution_kpc: float = 2.0
    resolution_arcsec: float | None = None
    reference_redshift: float = 0.07
    scale_factor: float = 0.5
    preset: Literal["default", "paper"] = "default"

    def __post_init__(self) -> None:
        if not (isinstance(self.order, Integral) and 2 <= self.order <= MAX_ORDER):
            raise InputError(f"order must be a whole number from 2 to {MAX_ORDER}, not {self.order}")
        for name in ("resolution_kpc", "resolution_arcsec", "reference_redshift", "scale_factor"):
            value = getattr(self, name)
            if value is not None and not 0 < value < inf:
                raise InputError(f"{name} must be positive, not {value}")
        if self.preset not in ("default", "paper"):
            raise InputError(f"preset must be 'default' or 'paper', not {self.preset!r}")

    @property
    def unit(self) -> str:
        """The unit of γ; coefficients are in its inverse."""
        return "kpc" if self.resolution_arcsec is None else "arcsec"
