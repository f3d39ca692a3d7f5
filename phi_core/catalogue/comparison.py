"""The catalogue against a reference: the truth of a mock, or another code's fits."""

import numpy as np
import pandas as pd

from phi_core.catalogue.columns import STANDARD_MODELS, SURFACE_BRIGHTNESS, describe, lookup
from phi_core.inference.derived import nearest_angle
from phi_core.models.components import get_model

_FEWEST_FOR_SCATTER = 5
_PLACEHOLDERS = (-99, -99.99, -999, -9999)  # what catalogues put where a fit failed


def common_quantities(catalogue: pd.DataFrame, reference: pd.DataFrame) -> list[str]:
    """The measured columns that both tables fill for at least one galaxy. Both are indexed by id."""
    names = [name for name in catalogue if name in reference and f"{name}_err" in catalogue and lookup(name)]
    return [name for name in names if (catalogue[name].notna() & reference[name].notna()).any()]


def aligned(reference: pd.DataFrame, catalogue: pd.DataFrame) -> pd.DataFrame:
    """The reference's measured columns on the catalogue's rows, with each angle within 90° of ours."""
    numbers = reference.reindex(catalogue.index).astype(float)
    numbers = _completed(numbers.where(np.isfinite(numbers) & ~numbers.isin(_PLACEHOLDERS)), catalogue)
    for name in numbers:
        if name in catalogue and describe(name).unit == "deg":
            numbers[name] = nearest_angle(numbers[name], catalogue[name])
    return numbers[common_quantities(catalogue, numbers)]


def _completed(reference: pd.DataFrame, catalogue: pd.DataFrame) -> pd.DataFrame:
    """Add what follows from the given columns: pixels from arcsec, fluxes, intensities and colours."""
    values = dict(reference.items())
    for name, column in reference.items():
        stem, _, last = str(name).rpartition("_")
        if last == "arcsec":
            values.setdefault(stem, column / catalogue["pixel_scale"])
        elif last == "mag" and not stem.endswith("_abs"):
            values.setdefault(f"{stem}_flux", 10 ** (0.4 * (catalogue["zeropoint"] - column)))
        elif stem.endswith("_mag") and stem in reference:
            values.setdefault(f"{stem.removesuffix('_mag')}_colour_{last}", column - reference[stem])
    for part in (part for model in STANDARD_MODELS for part in get_model(model).components):
        if all(f"{part.name}_{suffix}" in values for suffix in part.suffixes if suffix != "pa"):
            name, radius = ("i_0", 0.0) if part.name == "disc" else ("i_e", part.half_light_radius(values))
            values.setdefault(f"{part.name}_{name}", part.intensity(values, radius))
    return pd.DataFrame(values, index=reference.index)


def is_fractional(name: str) -> bool:
    """Whether errors in a quantity are best given as a fraction of it."""
    return describe(name).unit not in ("deg", "mag", SURFACE_BRIGHTNESS) and not name.endswith(
        ("_x0", "_y0", "_sky")
    )


def errors(ours: pd.DataFrame, theirs: pd.DataFrame) -> pd.DataFrame:
    """(ours − theirs) / theirs, or the plain difference for magnitudes, angles and positions."""
    difference = ours[theirs.columns] - theirs
    scales = {name: theirs[name].where(theirs[name] > 0) if is_fractional(name) else 1.0 for name in theirs}
    return difference / pd.DataFrame(scales, index=theirs.index)


def summarise(catalogue: pd.DataFrame, reference: pd.DataFrame) -> pd.DataFrame:
    """For each column of an `aligned` reference: the bias, its error, the scatter and `_err`'s coverage."""
    lines = []
    for name, error in errors(catalogue, reference).items():
        known = error.notna()
        low, median, high = error.quantile([0.16, 0.5, 0.84])
        scatter = (high - low) / 2 if known.sum() >= _FEWEST_FOR_SCATTER else np.nan
        pull = ((catalogue[name] - reference[name]).abs() / catalogue[f"{name}_err"])[known]
        lines.append(
            {
                "column": name,
                "error_in": "fraction" if is_fractional(str(name)) else describe(str(name)).printed_unit,
                "galaxies": int(known.sum()),
                "median": median,
                "median_error": _median_error(error) if np.isfinite(scatter) else np.nan,
                "scatter": scatter,
                "within_1_err": (pull <= 1).mean(),
                "within_2_err": (pull <= 2).mean(),
            }
        )
    return pd.DataFrame(lines)


def stacked_percentiles(stacked_errors: pd.DataFrame) -> pd.DataFrame:
    """Percentiles over all draws of all galaxies, which share an index value (Argyle et al. Table 3)."""
    table = stacked_errors.quantile([0.16, 0.5, 0.84]).T.set_axis(["p16", "median", "p84"], axis=1)
    galaxies = stacked_errors.groupby(level=0).count().gt(0).sum()
    table["median_error"] = stacked_errors.apply(_median_error)
    return table.assign(galaxies=galaxies).rename_axis("column").reset_index()


def _median_error(values: pd.Series) -> float:
    """The median's standard error, for tails of any shape. Values with one index are a single trial."""
    values = values.dropna()
    shares_below = (values < values.median()).groupby(level=0).mean()
    step = shares_below.std(ddof=0) / np.sqrt(len(shares_below))
    return float(np.ptp(values.quantile([0.5 - step, 0.5 + step]))) / 2 if len(values) else np.nan
