"""Best fits of GALFIT and Imfit files, against GALFIT's recorded results and against pyimfit.

Both programs integrate the galaxy over pixels and then convolve with a PSF that holds the pixel already. The
last column does the same, to show how much of the difference that explains.
"""

import json
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import fft

from benchmarks import DATA
from benchmarks.peers.environments import python_for
from phi_core.api import fit_stamp
from phi_core.single.galfit import read_galfit
from phi_core.single.imfit import read_imfit
from phi_core.single.preparation import Prepared, prepare
from phi_core.single.request import Request
from phi_core.single.translation import translate


def through_pixel(psf: np.ndarray) -> np.ndarray:
    return fft.ifft2(fft.fft2(psf) * np.outer(*(np.sinc(fft.fftfreq(side)) for side in psf.shape))).real


def compare(title: str, request: Request, prepared: Prepared, theirs: list[float]) -> None:
    translation = translate(request.sources, prepared.box, prepared.stamp.zeropoint)
    stamps = prepared.stamp, replace(prepared.stamp, psf=through_pixel(prepared.stamp.psf.array))
    fits = [fit_stamp(each, translation.model, translation.priors, centre=prepared.centre) for each in stamps]
    quantities = dict.fromkeys(each for own in translation.quantities.values() for each in own)
    print(f"\n{title:32}{'theirs':>10}{'ours':>10}{'pixel twice':>13}")
    for quantity, value in zip(quantities, theirs, strict=True):
        ours, twice = (float(quantity.theirs(each.best_fit)) for each in fits)
        print(f"  {quantity.parameter.label:30}{value:10.4f}{ours:10.4f}{twice:13.4f}", flush=True)


def against_galfit() -> None:
    for path in sorted((DATA / "cutouts/galfit").glob("*.in")):
        request, result = read_galfit(path), read_galfit(path.with_suffix(".out")).sources
        theirs = [each.start for source in (*result.components, result.sky) for each in source.parameters]
        compare(path.name, request, prepare(replace(request, auto_mask=False)), theirs)


def against_pyimfit() -> None:
    """Both fit the same pixels with the same noise."""
    folder = DATA / "cutouts/ic3478"
    config = folder / "config_sersic_ic3478_256.dat"
    request = replace(
        read_imfit(config, str(folder / "ic3478rss_256.fits"), gain=4.725, read_noise=4.3),
        psf=str(folder / "psf_moffat_51.fits"),
        mask=str(folder / "ic3478rss_256_mask.fits"),
        subtracted_sky=130.14,
        auto_mask=False,
    )
    prepared = prepare(request)
    stamp, script = prepared.stamp, Path(__file__).parent / "peers/fit_imfit_config.py"
    with tempfile.NamedTemporaryFile(suffix=".npz") as arrays:
        np.savez(
            arrays.name, image=stamp.image, sigma=stamp.variance**0.5, mask=stamp.mask, psf=stamp.psf.array
        )
        output = subprocess.check_output([python_for("pyimfit"), script, config, arrays.name], text=True)
    compare(config.name, request, prepared, json.loads(output.splitlines()[-1]))


if __name__ == "__main__":
    against_galfit()
    against_pyimfit()
