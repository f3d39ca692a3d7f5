"""From pixels and image units to arcseconds, kiloparsecs, magnitudes and angles on the sky.

Every conversion is monotonic, so it carries a median and its percentiles over exactly.
"""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from phi_core.catalogue.columns import COMPONENTS, QUANTITIES, describe_in_fit
from phi_core.catalogue.row import JACOBIAN, fit_row
from phi_core.imaging.cosmology import Cosmology

if TYPE_CHECKING:
    from phi_core.result import FitResult

MAG_PER_LN = 2.5 / np.log(10)
INTERVAL = ("", "_lo", "_hi", "_err")
_MAGNITUDE = re.compile(rf"({'|'.join(COMPONENTS)})_mag(_[ugriz])?")

Columns = dict[str, pd.Series]


def distances(redshift: pd.Series, cosmology: Cosmology) -> pd.DataFrame:
    """`kpc_per_arcsec` and `distance_modulus`; NaN without a positive redshift."""
    z = redshift.to_numpy(float, na_value=np.nan)
    columns = {
        "kpc_per_arcsec": cosmology.kpc_per_arcsec(z),
        "distance_modulus": cosmology.distance_modulus(z),
    }
    return pd.DataFrame(columns, index=redshift.index)


def with_physical_units(fits: pd.DataFrame) -> pd.DataFrame:
    """Add each converted quantity after its source.

    `fits` has rows as from `fit_row`, or bare draws, with `pixel_scale`, `zeropoint`, the Jacobian,
    `kpc_per_arcsec`, `distance_modulus` and optionally `correction[_band]`, the magnitudes of extinction
    and K-correction to subtract.
    """
    columns: Columns = {}
    for name in fits:
        columns |= {name + suffix: fits[name + suffix] for suffix in INTERVAL if name + suffix in fits}
        columns |= _conversions(fits, name)
    return pd.DataFrame(columns, copy=False)


def _conversions(fits: pd.DataFrame, name: str) -> Columns:
    if match := _MAGNITUDE.fullmatch(name):
        band = match[2] or ""
        offset = fits["distance_modulus"] + fits.get(f"correction{band}", 0.0)
        return _convert(fits, name, f"{match[1]}_abs_mag{band}", lambda mag: mag - offset, 1 + 0 * offset)
    if name not in QUANTITIES:
        return {}
    if QUANTITIES[name].unit == "pix":
        arcsec = fits["pixel_scale"]
        kpc = arcsec * fits["kpc_per_arcsec"]
        in_arcsec = _convert(fits, name, f"{name}_arcsec", lambda radius: radius * arcsec, arcsec)
        return in_arcsec | _convert(fits, name, f"{name}_kpc", lambda radius: radius * kpc, kpc)
    if name.endswith(("_i_e", "_i_0")):
        zero = fits["zeropoint"] + 5 * np.log10(fits["pixel_scale"])
        return to_magnitudes(fits, name, name.replace("_i_", "_mu_"), zero)
    return _sky_angle(fits, name) if name.endswith("_pa") else {}


def _convert(
    fits: pd.DataFrame, source: str, name: str, function: Callable[[pd.Series], pd.Series], slope: pd.Series
) -> Columns:
    """Apply a monotonic function, whose derivative at the median is `slope`."""
    columns = {name: function(fits[source])}
    if f"{source}_err" in fits:
        lo, hi = function(fits[f"{source}_lo"]), function(fits[f"{source}_hi"])
        columns[f"{name}_lo"] = lo.where(slope > 0, hi)
        columns[f"{name}_hi"] = hi.where(slope > 0, lo)
        columns[f"{name}_err"] = fits[f"{source}_err"] * slope.abs()
    return columns


def to_magnitudes(fits: pd.DataFrame, source: str, name: str, zeropoint: "pd.Series | float") -> Columns:
    """The columns `name`, with their interval. A value that is not positive has no magnitude."""

    def magnitude(flux: pd.Series) -> pd.Series:
        return zeropoint - 2.5 * np.log10(flux.where(flux > 0))

    slope = -MAG_PER_LN / fits[source].where(magnitude(fits[source]).notna())
    return _convert(fits, source, name, magnitude, slope)


def _sky_angle(fits: pd.DataFrame, name: str) -> Columns:
    east_x, north_x, east_y, north_y = (fits[element] for element in JACOBIAN)
    angle = np.radians(fits[name])
    dx, dy = -np.sin(angle), np.cos(angle)
    median = np.degrees(np.arctan2(east_x * dx + east_y * dy, north_x * dx + north_y * dy)) % 180
    # With east to the left of north both angles turn the same way; in a mirrored image they do not.
    sense = np.sign(east_y * north_x - east_x * north_y)
    return _convert(fits, name, f"{name}_sky", lambda pa: median + sense * (pa - fits[name]), sense)


def parameter_table(result: "FitResult", redshift: float = np.nan) -> pd.DataFrame:
    """Every quantity that a fit's calibration allows, with columns median, lo, hi, err and unit."""
    row = pd.DataFrame([fit_row(result)]).join(distances(pd.Series([redshift]), Cosmology()))
    return tabulate(with_physical_units(row).iloc[0])


def tabulate(row: pd.Series) -> pd.DataFrame:
    """The measured quantities in a row of a fit or of the catalogue, one to a line."""
    names = [name for name in row.index if f"{name}_err" in row and f"{name}_lo" in row]
    lines = {
        name: [*(float(row[name + suffix]) for suffix in INTERVAL), describe_in_fit(name).printed_unit]
        for name in names
        if pd.notna(row[name])
    }
    return pd.DataFrame.from_dict(lines, orient="index", columns=["median", "lo", "hi", "err", "unit"])
