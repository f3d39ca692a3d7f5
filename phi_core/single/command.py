"""`phi fit`, from its flags to its files."""

import argparse
from collections.abc import Iterable
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import yaml

from phi_core.api import fit_stamp
from phi_core.errors import InputError
from phi_core.inference.priors import PriorSpec, check_priors
from phi_core.models.components import Model, get_model
from phi_core.result import FitResult
from phi_core.single import outputs, summary
from phi_core.single.galfit import is_galfit_file, read_galfit
from phi_core.single.imfit import read_imfit
from phi_core.single.preparation import Prepared, prepare
from phi_core.single.request import NOISE_MAPS, Request, with_section
from phi_core.single.translation import Translation, translate

_BOTH = ("sersic", "bulge_disc")


def run(arguments: argparse.Namespace) -> None:
    request, priors = read_request(arguments), _read_priors(arguments.priors)
    models = [get_model(name) for name in dict.fromkeys(arguments.model or _BOTH)]
    prepared, translation = prepare(request), None
    if request.sources and not arguments.model:
        translation = translate(request.sources, prepared.box, prepared.stamp.zeropoint)
        models, priors = [translation.model], translation.priors
    outputs.claim(arguments.out, [model.name for model in models])
    notes = prepared.notes | _model_notes(arguments, request, translation, priors)
    text = [_say(summary.assumptions(notes, prepared.flags))]
    results, tables = [], {}
    for model in models:
        results.append(result := _fit(prepared, model, priors, arguments))
        tables[model.name] = summary.parameters(result, prepared.box)
        text.append(_say(summary.model_section(result, tables[model.name])))
    if request.sources and translation:
        text.append(_say(summary.in_their_terms(request.sources.program, translation, results[0])))
    text.append(_say(summary.preference(results)))
    outputs.write(arguments.out, "".join(text), results, tables, prepared.box)
    print(f"\nWrote in {arguments.out}: {', '.join(outputs.file_names(list(tables)))}")


def _say(lines: Iterable[str]) -> str:
    text = "".join(f"{line}\n" for line in lines)
    print(text, end="", flush=True)
    return text


def _fit(prepared: Prepared, model: Model, priors: PriorSpec, arguments: argparse.Namespace) -> FitResult:
    sky = "free" if arguments.fix_sky is None else arguments.fix_sky
    return fit_stamp(prepared.stamp, model, priors, sky, arguments.seed, prepared.centre)


def read_request(arguments: argparse.Namespace) -> Request:
    """The flags, laid over the GALFIT or Imfit file if there is one."""
    flags = {each.name: getattr(arguments, each.name, None) for each in fields(Request)}
    given = with_section({name: value for name, value in flags.items() if value is not None})
    image = given.pop("image")
    if is_galfit_file(Path(image)):
        if arguments.imfit:
            raise InputError(f"{image} is a GALFIT file, but --imfit needs a FITS image")
        request = read_galfit(Path(image))
    elif arguments.imfit:
        request = read_imfit(arguments.imfit, image, given.pop("gain", None), given.pop("read_noise", None))
    else:
        request = Request(image)
    _check_flags(arguments, request)
    if arguments.gain or given.keys() & set(NOISE_MAPS):
        request = replace(request, sigma=None)
    if request.sources and not arguments.model:  # the file says what is masked, and may model the neighbours
        request = replace(request, auto_mask=False)
    return replace(request, **given)


def _check_flags(arguments: argparse.Namespace, request: Request) -> None:
    if (arguments.read_noise, arguments.subtracted_sky) != (None, None) and not (
        arguments.gain or request.gain
    ):
        raise InputError("--read-noise and --subtracted-sky need --gain")
    if request.sources and (arguments.xy or arguments.radec):
        raise InputError(f"the {request.sources.program} file gives the position: leave out --xy and --radec")
    if request.sources and arguments.priors and not arguments.model:
        raise InputError(f"the {request.sources.program} file gives the limits: --priors needs --model here")


def _read_priors(name: str | None) -> PriorSpec:
    priors: Any = name or "default"
    if name and Path(name).suffix:
        try:
            priors = yaml.safe_load(Path(name).read_bytes())
        except yaml.YAMLError as error:
            raise InputError(f"{name} is not YAML: {' '.join(str(error).split())}") from error
    check_priors(priors)
    return priors


def _model_notes(
    arguments: argparse.Namespace, request: Request, translation: Translation | None, priors: PriorSpec
) -> dict[str, str]:
    level = priors.get("sky") if isinstance(priors, dict) else None
    level = level if arguments.fix_sky is None else arguments.fix_sky
    notes = {
        "Sky": f"held at {level:g}."
        if isinstance(level, int | float)
        else "flat, and fitted with the galaxy."
    }
    if request.sources and translation:
        names = ", ".join(f"{source} is '{name}'" for source, name in translation.names.items())
        starts = "Starting values only place them, and what has no limits takes the default priors."
        notes["Model"] = " ".join([f"{names}.", starts, *translation.notes])
    else:
        unused = " The file's components and constraints are not used." * bool(request.sources)
        notes["Priors"] = f"{arguments.priors or 'default'}.{unused}"
    if request.sources and request.notes:
        notes[request.sources.program] = " ".join(request.notes)
    return notes
