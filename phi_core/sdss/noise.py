"""The gain and dark variance of each chip."""

from pathlib import Path

from astropy.io import fits

from phi_core.sdss.field import BANDS, Field

# From the SDSS data model's page on frames: a row for each camcol, a column for each of ugriz.
_GAIN = (
    (1.62, 3.32, 4.71, 5.165, 4.745),
    (1.595, 3.855, 4.6, 6.565, 5.155),
    (1.59, 3.845, 4.72, 4.86, 4.885),
    (1.6, 3.995, 4.76, 4.885, 4.775),
    (1.47, 4.05, 4.725, 4.64, 3.48),
    (2.17, 4.035, 4.895, 4.76, 4.69),
)
_DARK_VARIANCE = (
    (9.61, 15.6025, 1.8225, 7.84, 0.81),
    (12.6025, 1.44, 1.0, 5.76, 1.0),
    (8.7025, 1.3225, 1.3225, 4.6225, 1.0),
    (12.6025, 1.96, 1.3225, 6.25, 9.61),
    (9.3025, 1.1025, 0.81, 7.84, 1.8225),
    (7.0225, 1.8225, 0.9025, 5.0625, 1.21),
)
_GAIN_AFTER_RUN_1100 = {(2, "u"): 1.825}
_DARK_VARIANCE_AFTER_RUN_1500 = {(2, "i"): 6.25, (4, "i"): 7.5625, (4, "z"): 12.6025, (5, "z"): 2.1025}


def chip_noise(field: Field, band: str, psfield: Path | None = None) -> tuple[float, float]:
    """Gain (electrons a count) and dark variance (counts²): the psField's, or else the published ones."""
    index = BANDS.index(band)
    if psfield:
        summary = fits.getdata(psfield, 6)[0]
        return float(summary["gain"][index]), float(summary["dark_variance"][index])
    gain, dark_variance = _GAIN[field.camcol - 1][index], _DARK_VARIANCE[field.camcol - 1][index]
    if field.run > 1100:
        gain = _GAIN_AFTER_RUN_1100.get((field.camcol, band), gain)
    if field.run > 1500:
        dark_variance = _DARK_VARIANCE_AFTER_RUN_1500.get((field.camcol, band), dark_variance)
    return gain, dark_variance
