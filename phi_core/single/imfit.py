"""Imfit's configuration files."""

from functools import partial
from pathlib import Path

import numpy as np

from phi_core.errors import InputError
from phi_core.models.components import Exponential, PointSource, Sersic
from phi_core.single import sources
from phi_core.single.request import Request
from phi_core.single.sources import Line, Parameter, Scale, Source, Sources, read_lines, supported

_ELLIPSE = {"PA": sources.PA, "ell": Scale("q", -1, 1)}
_FUNCTIONS = {
    "Sersic": (Sersic, _ELLIPSE | {"n": sources.N, "I_e": sources.EFFECTIVE_INTENSITY, "r_e": sources.R_E}),
    "Exponential": (Exponential, _ELLIPSE | {"I_0": sources.CENTRAL_INTENSITY, "h": sources.H}),
    "Gaussian": (
        partial(Sersic, index=0.5),
        _ELLIPSE | {"I_0": sources.CENTRAL_INTENSITY, "sigma": Scale("r_e", float(np.sqrt(np.log(4))))},
    ),
    "PointSource": (PointSource, {"I_tot": sources.FLUX}),
    "FlatSky": (None, {"I_sky": sources.SKY}),
}
# NCOLS and NROWS size makeimage's output; Imfit itself takes the image's size.
_OPTIONS = dict.fromkeys(("GAIN", "READNOISE", "ORIGINAL_SKY", "EXPTIME", "NCOMBINED", "NCOLS", "NROWS"))
_WEIGHTS = "Imfit takes a pixel's noise from its own value, which biases faint light low; that is not copied."


def read_imfit(path: Path, image: str, gain: float | None, read_noise: float | None) -> Request:
    """`gain` and `read_noise`, if given, replace the file's GAIN and READNOISE, as Imfit's own flags do."""
    lines = list(read_lines(path, "Imfit config"))
    first = next((index for index, line in enumerate(lines) if line.text.startswith("X0")), None)
    if first is None:
        raise InputError(f"{path} is not an Imfit config: it has no X0 line")
    options = dict(map(_option, lines[:first]))
    combined = options.get("NCOMBINED", 1)
    gain = options.get("GAIN") if gain is None else gain
    read_noise = options.get("READNOISE") if read_noise is None else read_noise
    if gain is None and {"EXPTIME", "NCOMBINED"} & set(options):
        gain = 1.0
    return Request(
        image=image,
        gain=None if gain is None else gain * combined * options.get("EXPTIME", 1),
        read_noise=None if read_noise is None else read_noise * float(np.sqrt(combined)),
        subtracted_sky=options.get("ORIGINAL_SKY"),
        sources=_sources(path, lines[first:]),
        notes=(_WEIGHTS,) * (gain is not None),
    )


def _option(line: Line) -> tuple[str, float]:
    name, *words = line.text.split()
    supported(name, _OPTIONS, "option", line)
    (value,) = line.numbers(words, 1)
    if value <= 0 and name in ("GAIN", "EXPTIME", "NCOMBINED"):
        raise line.error(f"{name} must be positive")
    return name, value


def _sources(path: Path, lines: list[Line]) -> Sources:
    blocks: list[list[Line]] = []
    for line in lines:
        if line.text.split()[0] in ("X0", "FUNCTION") or not blocks:
            blocks.append([])
        blocks[-1].append(line)
    centre: list[Parameter] = []
    found: list[Source] = []
    for block in blocks:
        if block[0].text.startswith("X0"):
            centre = _parameters(block[0], block, {"X0": sources.X, "Y0": sources.Y})
            continue
        function = "".join(block[0].text.split()[1:2])
        build, scales = supported(function, _FUNCTIONS, "function", block[0])
        parameters = _parameters(block[0], block[1:], scales)
        found.append(Source(len(found) + 1, function, build, (centre if build else []) + parameters))
    skies, components = ([each for each in found if bool(each.build) == lit] for lit in (False, True))
    if len(skies) > 1 or not components:
        raise InputError(f"{path} must have a function to fit, and at most one FlatSky")
    return Sources("Imfit", components, next(iter(skies), None))


def _parameters(heading: Line, lines: list[Line], scales: dict[str, Scale]) -> list[Parameter]:
    """Imfit goes by their order, and ignores their names."""
    for line in lines:
        if line.text.startswith("OPTIONAL_PARAMS"):
            raise line.error("optional parameters (OPTIONAL_PARAMS_START) are not supported")
    names, expected = [line.text.split()[0].lower() for line in lines], [name.lower() for name in scales]
    if len(names) != len(expected) or (names != expected and sorted(names) == sorted(expected)):
        raise heading.error(f"expected the parameters {', '.join(scales)}, in that order")
    return [_parameter(line, *meaning) for line, meaning in zip(lines, scales.items(), strict=True)]


def _parameter(line: Line, label: str, scale: Scale) -> Parameter:
    _, *words = line.text.replace(",", " ").split()
    if words[1:] in ([], ["fixed"]):
        return Parameter(label, scale, line.numbers(words, 1)[0], fixed=len(words) > 1)
    start, low, high = line.numbers(words, 3)
    if len(words) > 3 or not (low <= start <= high and low < high):
        raise line.error(f"{label} needs a value and then low,high around it, not {' '.join(words)!r}")
    return Parameter(label, scale, start, False, low, high)
