"""What `phi fit` prints: its assumptions, a table for each model, the flags and the preferred model."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from phi_core.catalogue.columns import describe_in_fit
from phi_core.catalogue.physical import parameter_table
from phi_core.imaging.cutout import Box
from phi_core.imaging.flags import FLAGS
from phi_core.inference.comparison import delta_bic_threshold
from phi_core.inference.flags import describe
from phi_core.result import FitResult
from phi_core.single.translation import Translation

_WIDTH = 110
_SHORT = ("x0", "y0", "mag", "flux", "r_e", "h", "n", "q", "pa", "sky", "to_total")


def parameters(result: FitResult, box: Box) -> pd.DataFrame:
    """Every quantity of a fit, with its best value and unit. Positions are in the image, not in the stamp."""
    table = parameter_table(result)
    table.insert(4, "best", pd.Series(result.best_fit))
    for axis, origin in (("x0", box.left), ("y0", box.bottom)):
        table.loc[table.index.str.endswith(axis), ["median", "lo", "hi", "best"]] += origin
    for part in result.definition.components:
        for name in table.index[table.index.str.startswith(f"{part.name}_") & (table["unit"] == "")]:
            suffix = name.removeprefix(f"{part.name}_")
            table.loc[name, "unit"] = describe_in_fit(
                suffix if suffix[1:] == "0" else f"total_{suffix}"
            ).printed_unit
    return table


def assumptions(notes: Mapping[str, str], flags: Sequence[str]) -> Iterator[str]:
    for topic, note in notes.items():
        yield _paragraph(topic, note)
    for flag in flags:
        yield _paragraph("Flag", f"{flag}: {FLAGS[flag]}")


def _paragraph(topic: str, text: str) -> str:
    start, rest = f"{topic:<8}", " " * 8
    return textwrap.fill(
        text,
        _WIDTH,
        initial_indent=start,
        subsequent_indent=rest,
        break_long_words=False,
        break_on_hyphens=False,
    )


def model_section(result: FitResult, table: pd.DataFrame) -> Iterator[str]:
    state = "converged" if result.converged else "NOT CONVERGED"
    yield f"\n{result.model}: {state}, reduced chi-square {result.reduced_chi2:.3f}, BIC {result.bic:.1f}"
    yield f"  {'':<16}{'median':>12}{'error':>11}{'best fit':>12}  unit"
    for name in _shown(result, table):
        median, error, best, unit = table.loc[name, ["median", "err", "best", "unit"]]
        fixed = table.loc[name, "lo"] == table.loc[name, "hi"]
        unit = unit or {"flux": "image units", "sky": "image units/px"}.get(name.rpartition("_")[2], "")
        also = _converted(table, f"{name}_arcsec", "arcsec") + _converted(
            table, f"{name}_sky", "deg east of north"
        )
        numbers = _rounded(median, error), "fixed" if fixed else _rounded(error, error), _rounded(best, error)
        yield f"  {name:<16}{numbers[0]:>12}{numbers[1]:>11}{numbers[2]:>12}  {unit:<4}{also}".rstrip()
    for flag in result.flags:
        yield _paragraph("  Flag", f"{flag}: {describe(flag)}")


def _shown(result: FitResult, table: pd.DataFrame) -> list[str]:
    """In the model's order, with a magnitude in the place of each flux that has one."""
    names = [
        str(name) for name in result.posterior if str(name).endswith(_SHORT) and not str(name).endswith("mag")
    ]
    if sum(name.endswith("_flux") for name in names) == 2:  # the total is the one component
        names = [name for name in names if not name.startswith("total_")]
    return [mag if (mag := name.replace("_flux", "_mag")) in table.index else name for name in names]


def _converted(table: pd.DataFrame, name: str, unit: str) -> str:
    return f"({_rounded(*table.loc[name, ['median', 'err']])} {unit})" if name in table.index else ""


def _rounded(value: float, error: float) -> str:
    """To the error's second digit."""
    if not 0 < error < np.inf or error < 1e-9 * abs(value):
        return f"{value:.5g}"
    place = int(np.floor(np.log10(error))) - 1
    if -6 <= place <= 0 or (place > 0 and abs(value) < 1e8):
        return f"{round(value, -place):.{max(-place, 0)}f}"
    return f"{value:.{max(int(np.floor(np.log10(abs(value) or error))) - place, 0)}e}"


def in_their_terms(program: str, translation: Translation, result: FitResult) -> Iterator[str]:
    yield f"\nThe best fit as {program} would give it (pixels count from 1):"
    for source, quantities in translation.quantities.items():
        values = (f"{each.parameter.label} {float(each.theirs(result.best_fit)):.6g}" for each in quantities)
        yield f"  {source.number} {source.function}: {'  '.join(values)}"


def _threshold(simpler: FitResult, richer: FitResult) -> float:
    return float(delta_bic_threshold(richer.bic_penalty - simpler.bic_penalty))


def preference(results: Sequence[FitResult]) -> Iterator[str]:
    """Each model with more parameters must pass the ΔBIC threshold to be preferred."""
    simplest, *others = sorted(results, key=lambda result: len(result.prior["free"]))
    preferred = simplest
    for result in others:
        preferred = result if preferred.bic - result.bic > _threshold(preferred, result) else preferred
    if not others:
        return
    yield f"\nPreferred model: {preferred.model}"
    for result in others:
        yield (
            f"  {result.model} against {simplest.model}: delta BIC {simplest.bic - result.bic:.1f} "
            f"(over {_threshold(simplest, result):.1f} favours it), "
            f"ln Bayes factor {result.log_evidence - simplest.log_evidence:.1f}"
        )
    if not all(result.converged for result in results):
        yield "  A fit did not converge, so this choice is unreliable."
    elif "poor_fit" in preferred.flags:
        yield "  Even this model fits poorly, so the choice may reflect arms, a bar or dust."
