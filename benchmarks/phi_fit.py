"""`phi fit` on every set of real cutouts, as a user runs it: python -m benchmarks.phi_fit [SET ...]

Prints the time from command to prompt, and the verdicts.
"""

import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks import DATA
from benchmarks.processes import PHI, measure

CUTOUTS = DATA.resolve() / "cutouts"
# For each set: the images, the part of their names that changes, and the other files.
SETS = {
    "ic3478": ("*_256.fits", "ic3478rss_256", {"psf": "psf_moffat_51"}),
    "phi_example": (
        "*-r.fits",
        "7815-6103-r",
        {"psf": "rpsf_normal", "sigma": "7815-6103-weights", "mask": "7815-6103-mask"},
    ),
    "gama": ("*/*fitim.fits", "fitim", {"psf": "psfim", "sigma": "sigma", "mask": "segim"}),
    "galfit": ("0*_stamp.fits", "stamp", {"psf": "psf"}),
    "nearby": ("*_i.fits", "_i", {"psf": "_psf_norm", "mask": "_mask2D_new"}),
}


def cases(names: list[str]) -> Iterator[list[object]]:
    for name in names:
        pattern, part, others = SETS[name]
        for image in sorted((CUTOUTS / name).glob(pattern)):
            files = {flag: image.with_name(image.name.replace(part, new)) for flag, new in others.items()}
            yield [image, *(f"--{flag}={path}" for flag, path in files.items())]


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for image, *flags in cases(sys.argv[1:] or list(SETS)):
            cost = measure(PHI, "fit", image, *flags, "--out", "out", cwd=Path(scratch))
            summary = (Path(scratch) / "out/summary.txt").read_text()
            verdicts = re.findall(
                r"^(?:\w+: (?:converged|NOT CONVERGED)|Preferred model: \w+)", summary, re.M
            )
            print(f"{image.relative_to(CUTOUTS)!s:32}{cost}  {'; '.join(verdicts)}", flush=True)


if __name__ == "__main__":
    main()
