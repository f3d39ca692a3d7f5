"""Frames, psField and fpM files in the archive's formats."""

import bz2
import gzip
import io

import numpy as np
from astropy.io import fits
from astropy.wcs import WCS

from phi_core.arrays import Array
from phi_core.sdss.field import BANDS, RERUN, Field
from phi_core.sdss.fpm import PLANES

_PSF_SIZE = 51
_SKY_BIN = 8
_REGION_COLUMNS = ("refcntr", "nspan", "row0", "col0", "rmin", "rmax", "cmin", "cmax", "npix")


def frame_file(field: Field, band: str, counts: Array, sky: float, calibration: float, wcs: WCS) -> bytes:
    """A frame, from its `counts` with the `sky` still in them, and nanomaggies per count."""
    ny, nx = counts.shape
    header = wcs.to_header()
    for row, column in np.ndindex(2, 2):  # as CD, which the survey uses, and not as PC
        header.remove(f"PC{row + 1}_{column + 1}", ignore_missing=True)
        header[f"CD{row + 1}_{column + 1}"] = wcs.pixel_scale_matrix[row, column]
    del header["CDELT?"]
    header.update(RUN=field.run, CAMCOL=field.camcol, FILTER=band, RERUN=str(RERUN), BUNIT="nanomaggy")
    header.update(NMGY=calibration, ORIGIN="PHI mock")
    sky_table = _table(
        ALLSKY=np.full((1, ny // _SKY_BIN + 3, nx // _SKY_BIN + 1), sky, "f4"),
        XINTERP=((np.arange(nx, dtype="f4") + 0.5) / _SKY_BIN - 0.5)[None],
        YINTERP=(np.arange(ny, dtype="f4") / _SKY_BIN + 0.5625)[None],
    )
    names = _table(
        RUN=[field.run], RERUN=[str(RERUN)], CAMCOL=[field.camcol], FILTER=[band], FIELD=[field.field]
    )
    image = fits.PrimaryHDU(((counts - sky) * calibration).astype("f4"), header)
    return bz2.compress(_bytes([image, fits.ImageHDU(np.full(nx, calibration, "f4")), sky_table, names]), 1)


def psfield_file(psf: Array, gain: float, dark_variance: float) -> bytes:
    """A psField with one PSF for every band and position."""
    margin = (_PSF_SIZE - len(psf)) // 2
    psf = np.pad(psf, margin) if margin >= 0 else psf[-margin:margin, -margin:margin]
    polynomial = np.zeros((1, 5, 5), "f4")
    polynomial[0, 0, 0] = 1
    sizes = {"nrow_b": [3], "ncol_b": [3], "RNROW": [_PSF_SIZE], "RNCOL": [_PSF_SIZE]}
    columns = _table(**sizes, c=polynomial).columns + fits.Column(
        "RROWS", "PE()", array=[psf.ravel().astype("f4")]
    )
    summary = {"status": 0, "gain": gain, "dark_variance": dark_variance}
    models = [fits.BinTableHDU.from_columns(columns) for _ in BANDS]
    return _bytes([fits.PrimaryHDU(), *models, _table(**{k: [[v] * len(BANDS)] for k, v in summary.items()})])


def fpm_file(planes: dict[str, Array]) -> bytes:
    """An fpM from boolean images, by plane. Each plane is one region, of one span a pixel."""
    tables = []
    for plane in PLANES:
        rows, columns = np.nonzero(planes.get(plane, [[]]))
        regions = (
            [np.stack([rows, columns, columns], axis=1).astype(">i2").view("u1").ravel()] if rows.size else []
        )
        numbers = [
            (1, rows.size, 0, 0, rows.min(), rows.max(), columns.min(), columns.max(), rows.size)
            for _ in regions
        ]
        described = _table(
            **dict(zip(_REGION_COLUMNS, np.array(numbers, "i4").reshape(-1, 9).T, strict=True))
        )
        spans = fits.Column("s", "PB()", array=regions or None)
        tables.append(fits.BinTableHDU.from_columns(described.columns + spans))
    key = _table(
        defName=["S_MASKTYPE"] * len(PLANES),
        attributeName=[f"S_MASK_{plane}" for plane in PLANES],
        Value=np.arange(len(PLANES)),
    )
    return gzip.compress(_bytes([fits.PrimaryHDU(), *tables, key]), mtime=0)


def _table(**columns: object) -> fits.BinTableHDU:
    arrays = {name: np.asarray(values) for name, values in columns.items()}
    dtype = [(name, array.dtype, array.shape[1:]) for name, array in arrays.items()]
    return fits.BinTableHDU.from_columns(np.rec.fromarrays(list(arrays.values()), dtype=dtype))


def _bytes(hdus: list[fits.PrimaryHDU | fits.ImageHDU | fits.BinTableHDU]) -> bytes:
    buffer = io.BytesIO()
    fits.HDUList(hdus).writeto(buffer)
    return buffer.getvalue()
