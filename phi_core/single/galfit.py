"""GALFIT's input files, of versions 2 and 3."""

import re
from functools import partial
from pathlib import Path

import numpy as np

from phi_core.errors import InputError
from phi_core.imaging.headers import celestial_wcs, pixel_scale_of
from phi_core.models.components import Exponential, PointSource, Sersic
from phi_core.pipeline.inputs.images import read_image, split_name
from phi_core.single import sources
from phi_core.single.galfit_constraints import apply_constraints
from phi_core.single.request import Request, section_box
from phi_core.single.sources import Line, Parameter, Scale, Source, Sources, read_lines, supported

Entries = dict[str, Line]
"""The lines of the control section or of one component, by key, each without its key."""

_ENTRY = re.compile(r"(\w+)\)\s*(.*)")
_FILES = {"A": "image", "C": "sigma", "D": "psf", "F": "mask", "G": "constraints"}
_CONTROL = {*_FILES, *"BEHIJKOPS"}

_MAG, _R_E = {"3": ("mag", sources.MAGNITUDE)}, {"4": ("re", sources.R_E)}
_FUNCTIONS = {
    "sersic": (Sersic, _MAG | _R_E | {"5": ("n", sources.N)}),
    "devauc": (partial(Sersic, index=4.0), _MAG | _R_E),
    "expdisk": (Exponential, _MAG | {"4": ("rs", sources.H)}),
    "gaussian": (partial(Sersic, index=0.5), _MAG | {"4": ("fwhm", Scale("r_e", 0.5))}),
    "psf": (PointSource, _MAG),
    "sky": None,
}
# The keys of the axis ratio, the angle and the boxiness, by version.
_SHAPE_KEYS = {2: ("8", "9", "10"), 3: ("9", "10", "C0")}
_EXTRAS = {"B": "bending modes", "F": "Fourier modes", "R": "coordinate rotation", "T": "truncation"}


def is_galfit_file(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(2**16)
    return b"\0" not in start and re.search(rb"^\W*A\)", start, re.MULTILINE) is not None


def read_galfit(path: Path) -> Request:
    control, *objects = _sections(path)
    _check_control(path, control)
    files = _files(path, control)
    found, notes = _sources(path, objects)
    if constraints := files.pop("constraints", None):
        apply_constraints(Path(constraints), found)
    zeropoint, pixel_scale, remarks = _calibration(files["image"], control)
    (sampling,) = _numbers(control["E"], 1) if "E" in control and control["E"].text else (1,)
    if sampling != int(sampling):
        raise control["E"].error("the PSF's sampling factor must be a whole number")
    return Request(
        image=files["image"],
        section=section_box(*map(int, _numbers(control["H"], 4))),
        psf=files.get("psf"),
        psf_oversampling=int(sampling) or 1,
        sigma=files.get("sigma"),
        mask=files.get("mask"),
        zeropoint=zeropoint,
        pixel_scale=pixel_scale,
        sources=found,
        notes=(*notes, *remarks, "The whole region is convolved, whatever the box (I); --out replaces (B)."),
    )


def _sections(path: Path) -> list[Entries]:
    """The control section, then each component."""
    sections: list[Entries] = [{}]
    for line in read_lines(path, "GALFIT file"):
        if not (match := _ENTRY.fullmatch(line.text)):
            if line.text.strip("=-"):
                raise line.error(f"expected a key such as 'A)' or '3)', not {line.text[:40]!r}")
            continue
        key, line = match[1].upper(), Line(path, line.number, match[2])
        if key == "T0":
            raise line.error("truncation (T0) is not supported")
        if key == "0":
            sections.append({})
        if key in sections[-1]:
            raise line.error(f"{key}) is given twice")
        sections[-1][key] = line
    return sections


def _numbers(line: Line, count: int) -> list[float]:
    return line.numbers(line.text.split(), count)


def _check_control(path: Path, control: Entries) -> None:
    for key, meaning in (("A", "image"), ("H", "region to fit"), ("J", "zero point")):
        if key not in control or control[key].text.lower() in ("", "none"):
            raise InputError(f"{path} gives no {meaning} ({key})")
    for key, line in control.items():
        if key not in _CONTROL:
            raise line.error(f"the control parameter {key}) is not supported")
    if "," in control["A"].text:
        raise control["A"].error("several bands (GALFITM) and image sections are not supported in A)")
    if "P" in control and _numbers(control["P"], 1) != [0]:
        raise control["P"].error("P) asks for a model image and no fit, which is not supported: set it to 0")
    if "D" in control and any(word.lower() != "none" for word in control["D"].text.split()[1:]):
        raise control["D"].error("a charge diffusion kernel is not supported: convolve the PSF with it")


def _files(path: Path, control: Entries) -> dict[str, str]:
    """GALFIT looks in the folder that it is run from, which is usually its file's."""
    names = {role: control[key].text.split() for key, role in _FILES.items() if key in control}
    beside = split_name(str(path.parent / names["image"][0]))[0].is_file()
    folder = path.parent if beside or not split_name(names["image"][0])[0].is_file() else Path()
    return {
        role: str(folder / words[0]) for role, words in names.items() if words and words[0].lower() != "none"
    }


def _calibration(image: str, control: Entries) -> tuple[float, float | None, list[str]]:
    """GALFIT's zero point is for one second. Its plate scale is often left as a template had it."""
    header = read_image(image)[1]
    try:
        seconds = float(header.get("EXPTIME", 1)) or 1.0
        zeropoint = _numbers(control["J"], 1)[0] + 2.5 * float(np.emath.log10(seconds))
    except TypeError:
        raise InputError(f"the EXPTIME of {image} is not a positive number") from None
    notes = [f"As in GALFIT, magnitudes are of the flux divided by EXPTIME, {seconds:g} s."] * (seconds != 1)
    given = _numbers(control["K"], 1)[0] if "K" in control and control["K"].text else 0
    known = pixel_scale_of(header, celestial_wcs(header))
    if given and known and abs(given / known - 1) > 0.02:
        notes.append(f"The plate scale (K), {given:g}, disagrees with the image's header, which is used.")
    return zeropoint, given if given > 0 and not known else None, notes


def _sources(path: Path, objects: list[Entries]) -> tuple[Sources, list[str]]:
    components, sky, notes = [], None, []
    for number, entries in enumerate(objects, 1):
        function = "".join(entries["0"].text.lower().split()[:1])
        if supported(function, _FUNCTIONS, "component type", entries["0"]):
            components.append(_component(number, function, entries))
        elif sky:
            raise entries["0"].error("a second sky component is not supported")
        else:
            sky = _sky(number, entries)
        if "Z" in entries and entries["Z"].text[:1] == "1":
            notes.append(
                f"Component {number} is subtracted from the residual despite Z), and saved on its own."
            )
    if not components:
        raise InputError(f"{path} has no component to fit")
    return Sources("GALFIT", components, sky), notes


def _component(number: int, function: str, entries: Entries) -> Source:
    build, profile = _FUNCTIONS[function]  # type: ignore[misc]
    q, angle, boxiness = _SHAPE_KEYS[_version(entries)]
    wanted = profile | ({} if build is PointSource else {q: ("q", sources.Q), angle: ("pa", sources.PA)})
    for key in ("1", *wanted):
        if key not in entries:
            raise entries["0"].error(f"component {number} ({function}) has no parameter {key})")
    for key, line in entries.items():
        if key[0] in _EXTRAS:
            raise line.error(f"{_EXTRAS[key[0]]} ({key}) cannot be fitted: this is not supported")
        if key in (boxiness, "C0") and build is not PointSource:
            _require_zero(line, f"diskiness or boxiness ({key})")
        elif key not in ("Z", "C0", *map(str, range(11))) or key == "2":
            raise line.error(f"the parameter {key}) is not supported")
    x, y, x_free, y_free = _numbers(entries["1"], 4)
    centre = [Parameter("x", sources.X, x, not x_free), Parameter("y", sources.Y, y, not y_free)]
    rest = [_parameter(entries[key], *meaning) for key, meaning in wanted.items()]
    return Source(number, function, build, centre + rest)


def _version(entries: Entries) -> int:
    """Version 2 has the axis ratio in 8), which version 3 leaves out or holds at zero."""
    return 2 if "8" in entries and _numbers(entries["8"], 1)[0] > 0 else 3


def _sky(number: int, entries: Entries) -> Source:
    if "1" not in entries:
        raise entries["0"].error("the sky has no level, 1)")
    for key in {"2", "3"} & set(entries):
        _require_zero(entries[key], "a sky gradient")
    return Source(number, "sky", None, [_parameter(entries["1"], "sky", sources.SKY)])


def _parameter(line: Line, label: str, scale: Scale) -> Parameter:
    start, free = _numbers(line, 2)
    return Parameter(label, scale, start, not free)


def _require_zero(line: Line, what: str) -> None:
    if any(_numbers(line, 2)):
        raise line.error(f"{what} is not supported unless it is fixed at 0")
