"""Right ascension and declination, decimal or sexagesimal."""

import numpy as np
import pandas as pd

from phi_core.pipeline.targets.formats import as_numbers, as_text

_SIXTIETHS = r"(\d{1,2}(?:\.\d*)?)\s*"
_SEXAGESIMAL = rf"^([+-]?)\s*(\d{{1,3}})\s*([:hd° ])\s*{_SIXTIETHS}(?:[:m'′ ]\s*(?:{_SIXTIETHS}[s\"″']*)?)?$"
_DEGREES_IN = {"rad": 180 / np.pi, "hourangle": 15.0, "h": 15.0, "hours": 15.0}


def as_degrees(column: pd.Series, is_ra: bool, unit: str = "") -> pd.Series:
    """Angles in degrees; NaN where a cell is empty, unreadable or out of range.

    Decimals are in `unit`, by default degrees. A sexagesimal right ascension is in hours unless marked `d`.
    """
    degrees = as_numbers(column) * _DEGREES_IN.get(unit, 1.0)
    text = as_text(column[degrees.isna()]).dropna().str.replace("−", "-").str.removesuffix("°")
    if len(text):
        parts = text.str.extract(_SEXAGESIMAL)
        whole, minutes, seconds = (
            parts[1].astype(float),
            parts[3].astype(float),
            parts[4].astype(float).fillna(0),
        )
        angle = (whole + minutes / 60 + seconds / 3600).where((minutes < 60) & (seconds <= 60))
        angle *= np.where(parts[0] == "-", -1, 1) * np.where(is_ra & ~parts[2].isin(["d", "°"]), 15, 1)
        degrees = degrees.fillna(angle.fillna(as_numbers(text)))
    if is_ra:
        return degrees.where(degrees.between(-180, 360)) % 360
    return degrees.where(degrees.abs() <= 90)


def position_names(ra: pd.Series, dec: pd.Series) -> pd.Series:
    """IAU-style names, such as J084149.16+504711.1, which truncate and do not round."""

    def digits(seconds: float, decimals: int) -> str:
        whole, fraction = divmod(int(seconds * 10**decimals + 1e-6), 10**decimals)
        return f"{whole // 3600:02d}{whole // 60 % 60:02d}{whole % 60:02d}.{fraction:0{decimals}d}"

    names = [
        None if np.isnan(a + d) else f"J{digits(a * 240, 2)}{'-' if d < 0 else '+'}{digits(abs(d) * 3600, 1)}"
        for a, d in zip(ra, dec, strict=True)
    ]
    return pd.Series(names, ra.index, dtype="str")
