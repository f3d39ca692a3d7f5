"""psField files: the survey's model of the PSF, as eigenimages whose weights vary across a frame."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from astropy.io import fits
from numpy.polynomial.polynomial import polyval2d

from phi_core.arrays import Array
from phi_core.sdss.field import BANDS

_FIRST_FAILED_STATUS = 3  # 0 to 2 were fitted to the field's stars; from 3 on the PSF is a stand-in


@dataclass(frozen=True, eq=False)
class PsField:
    """One band's `eigenimages` (k, ny, nx) and, for each, a polynomial [row power, column power]."""

    eigenimages: Array
    polynomials: list[Array]

    def at(self, x: float, y: float) -> Array:
        """The PSF, summing to one, at a zero-based position in the frame."""
        row, column = 0.001 * (y + 0.5), 0.001 * (x + 0.5)
        psf = np.tensordot([polyval2d(row, column, c) for c in self.polynomials], self.eigenimages, 1)
        return psf / psf.sum()


def read_psfield(path: Path, band: str) -> PsField | None:
    """The model for `band`, or None if the survey's own fit of it failed."""
    index = BANDS.index(band)
    with fits.open(path) as hdus:
        if hdus[6].data[0]["status"][index] & 31 >= _FIRST_FAILED_STATUS:
            return None
        rows = hdus[index + 1].data
        images = np.array([row["RROWS"].reshape(row["RNROW"], row["RNCOL"]) for row in rows], float)
        # The cells beyond the polynomial's order hold rubbish, NaN included.
        polynomials = [row["c"][: row["nrow_b"], : row["ncol_b"]].astype(float) for row in rows]
    border = int(np.argmax(images.any(axis=(0, 2))))  # some files pad a 31-pixel PSF with zeros
    return PsField(
        images[:, border : images.shape[1] - border, border : images.shape[2] - border], polynomials
    )
