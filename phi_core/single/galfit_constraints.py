"""GALFIT's constraint files."""

import re
from pathlib import Path

from phi_core.single.sources import Line, Parameter, Relation, Sources, read_lines

# Numbers above 5 mean different things in versions 2 and 3.
_SPELLINGS = {"1": "x", "2": "y", "3": "mag", "4": "re", "5": "n", "m": "mag", "rs": "re", "fwhm": "re"}


def apply_constraints(path: Path, sources: Sources) -> None:
    """Narrow the limits of the parameters in `sources`, and add to its relations."""
    for line in read_lines(path, "constraints file"):
        words = line.text.lower().split()
        if len(words) < 3 or not re.fullmatch(r"\d+((_\d+)*|[-/]\d+)", words[0]):
            raise line.error(f"{line.text[:40]!r} is not a constraint that is supported")
        numbers, rule = re.findall(r"\d+", words[0]), words[2:]
        chosen = [_parameter(line, sources, int(number), words[1]) for number in numbers]
        label = f"{words[0]} {words[1]}"
        if "_" in words[0]:
            sources.relations.extend(_tie(line, label, chosen[0], other, rule) for other in chosen[1:])
        elif len(chosen) == 1:
            _narrow(line, chosen[0], rule)
        elif "/" in words[0]:
            sources.relations.append(Relation(label, chosen[1], chosen[0], True, *_range(line, rule)))
        else:  # GALFIT's own example: with "3-7 mag -0.5 3", component 7 is up to 3 fainter than 3
            sources.relations.append(Relation(label, chosen[0], chosen[1], False, *_range(line, rule)))


def _parameter(line: Line, sources: Sources, number: int, word: str) -> Parameter:
    everything = [*sources.components, *([sources.sky] if sources.sky else [])]
    source = next((each for each in everything if each.number == number), None)
    if source is None:
        raise line.error(f"there is no component {number}")
    wanted = "sky" if source is sources.sky and word == "1" else _SPELLINGS.get(word, word)
    for parameter in source.parameters:
        if _SPELLINGS.get(parameter.label, parameter.label) == wanted:
            return parameter
    known = ", ".join(parameter.label for parameter in source.parameters)
    raise line.error(f"a constraint on {word!r} is not supported: {source} has {known}")


def _range(line: Line, rule: list[str]) -> tuple[float, float]:
    low, high = sorted(line.numbers([word for word in rule if word != "to"], 2))
    return low, high


def _narrow(line: Line, parameter: Parameter, rule: list[str]) -> None:
    """Limits with "to" between them are absolute; without, they are offsets from the input value."""
    origin = 0 if "to" in rule else parameter.start
    low, high = (origin + limit for limit in _range(line, rule))
    parameter.low, parameter.high = max(parameter.low, low), min(parameter.high, high)


def _tie(line: Line, label: str, first: Parameter, second: Parameter, rule: list[str]) -> Relation:
    if rule == ["offset"]:
        return Relation(label, first, second, False, second.start - first.start, second.start - first.start)
    if rule == ["ratio"] and first.start and second.start:
        return Relation(label, first, second, True, second.start / first.start, second.start / first.start)
    raise line.error(
        f"components joined by _ take 'offset', or 'ratio' of values that are not 0: {line.text!r}"
    )
