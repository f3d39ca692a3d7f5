"""The files that `phi fit` writes."""

import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from astropy.io import fits

from phi_core import __version__
from phi_core.atomic import atomic, write_text
from phi_core.errors import InputError
from phi_core.imaging.cutout import Box
from phi_core.models.psf import as_psf
from phi_core.report.figures import plot_models
from phi_core.report.profiles import plot_profile
from phi_core.report.style import save
from phi_core.result import FitResult

SUMMARY, TABLE, FIGURE, PROFILE = "summary.txt", "parameters.csv", "fit.png", "profile.png"
HEADING = "phi fit, version"


def file_names(models: Sequence[str]) -> list[str]:
    return [
        SUMMARY,
        TABLE,
        FIGURE,
        PROFILE,
        *(f"{model}.{kind}" for model in models for kind in ("fits", "zarr")),
    ]


def claim(out: Path, models: Sequence[str]) -> None:
    """Before any fitting, make sure that the results can be written, and replace only an earlier fit's."""
    if out.exists() and not out.is_dir():
        raise InputError(f"--out must be a folder, and {out} is a file")
    ours = (out / SUMMARY).is_file() and (out / SUMMARY).read_bytes().startswith(HEADING.encode())
    for path in (out / name for name in file_names(models)):
        if path.exists() and not (ours and (path.suffix != ".fits" or _is_our_fits(path))):
            raise InputError(f"{path} exists, and phi fit did not write it: choose another --out")
    out.mkdir(parents=True, exist_ok=True)
    try:
        tempfile.TemporaryFile(dir=out).close()
    except OSError as error:
        raise InputError(f"cannot write in {out}: {error.strerror}") from error


def _is_our_fits(path: Path) -> bool:
    with path.open("rb") as file:
        return b"PHIMODEL=" in file.read(2880)


def write(
    out: Path, summary: str, results: Sequence[FitResult], tables: Mapping[str, pd.DataFrame], box: Box
) -> None:
    write_text(out / SUMMARY, f"{HEADING} {__version__}\n\n{summary}\n")
    write_text(out / TABLE, pd.concat(tables, names=["model", "parameter"]).to_csv())
    for result in results:
        result.save(out / f"{result.model}.zarr")
        with atomic(out / f"{result.model}.fits") as temporary:
            _images(result, box).writeto(temporary)
    for name, plot in ((FIGURE, plot_models), (PROFILE, plot_profile)):
        with atomic(out / name) as temporary:
            save(plot(results), temporary)


def _images(result: FitResult, box: Box) -> fits.HDUList:
    """The best fit, and what it was fitted to. HDUs are named so that `phi fit` can read the file again."""
    stamp, model = result.stamp, result.model_image()
    assert stamp is not None
    header = stamp.wcs.to_header(relax=True) if stamp.wcs else fits.Header()
    header["LTV1"] = -box.left, "x here less x in the original image"
    header["LTV2"] = -box.bottom, "y here less y in the original image"
    images = {"model": model, "residual": stamp.image - model, **result.component_images()}
    images |= {"image": stamp.image, "sigma": np.sqrt(stamp.variance)}
    return fits.HDUList(
        [
            fits.PrimaryHDU(header=_description(result)),
            *(fits.ImageHDU(pixels.astype(np.float32), header, name) for name, pixels in images.items()),
            fits.ImageHDU(stamp.mask.astype(np.uint8), header, "mask"),
            fits.ImageHDU(as_psf(stamp.psf).image().astype(np.float32), name="psf"),
        ]
    )


def _description(result: FitResult) -> fits.Header:
    header = fits.Header()
    header["PHIMODEL"] = result.model, "the model, at its best fit"
    header["PHIVERS"] = __version__, "version of PHI"
    header["SEED"] = result.facts["seed"]
    header["CONVERGE"] = result.converged
    header["CHI2NU"] = result.reduced_chi2, "chi-square per degree of freedom"
    header["SKY"] = result.best_fit["sky"], "in MODEL, but not in the components"
    header["FLAGS"] = ",".join(result.flags)
    if result.stamp and result.stamp.zeropoint is not None:
        header["MAGZERO"] = result.stamp.zeropoint, "[mag] of a flux of one unit"
    if result.stamp and result.stamp.pixel_scale:
        header["PIXSCALE"] = result.stamp.pixel_scale, "[arcsec] side of a pixel"
    return header
