"""Writes docs/catalogue.md from the columns and flags: `make docs`."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from phi_core.catalogue import columns, flags
from phi_core.catalogue.columns import Column
from phi_core.imaging import flags as stamp_flags
from phi_core.inference import flags as fit_flags
from phi_core.shapelets import flags as shapelet_flags

_PAGE = """\
# The catalogue

<!-- Generated from phi_core/catalogue/ by `make docs`. -->

`OUT/catalogue.fits` and `OUT/catalogue.parquet` hold one row for every target, in input order. A value that
could not be measured is NaN or null. Both files record the version, config, seed and input hashes; the FITS
table also has units (`TUNIT`), descriptions (`TCOMM`) and the cosmology (`H0`, `OMEGA_M`).

```python
import phi_core

results = phi_core.open_results("out")
table = results.catalogue  # a pandas DataFrame
good = table[(table.status == "ok") & table.sersic_converged]
fit = results.fit(good.id.iloc[0], "sersic")  # reads this one chain, and its stamp
print(fit.summary())
```

`results.stamp(id, band=None)` and `results.shapelets(id)` give a galaxy's pixels and its decomposition.
`phi export OUT ID` writes its image, sigma, mask and PSF as FITS files.

## Targets

{target}
The target table's other columns come after `field`. One whose name PHI uses, in any letter case, takes the
prefix `input_`. Text in the FITS file is UTF-8.

## Measurements

Each is the posterior median. A suffix gives its other statistics:

{statistics}
`_lo` and `_hi` are the posterior's own, and too narrow for a galaxy with arms or clumps. `_err` also allows
for those, for correlated noise and for the PSF's uncertainty: quote it. Columns in physical units, magnitudes
aside, have no `_best`.

The components are `sersic` in the Sérsic model, and `bulge`, `disc` and their `total` in the bulge+disc
model. Each has those of these columns that apply to it:

{component}
- Every radius also comes as `_arcsec` and `_kpc`, as in `disc_h_kpc_err`. Kiloparsecs and absolute magnitudes
  need a redshift, and use the config's `cosmology`.
- An angle's median lies between 0 and 180. Its interval stays in one piece, so `_lo` may be negative and
  `_hi` may exceed 180.
- An absolute magnitude is the apparent one less the distance modulus, the extinction and the K-correction.
  The last two come from the target table's columns `extinction_r` (or `extinction`) and `kcorrection_r` (or
  `k_correction`, `kcorr`, with or without the band), and are zero where there is no such column.
- Surface brightnesses are those of the model before the PSF, with no correction for inclination or dimming.

Every model has the following, so they take its name as a prefix, as in `bulge_disc_x0` or `sersic_converged`.
A further model in `fit.models` prefixes all its columns, as in `sersic_nucleus_sersic_n`.

{fit}
## Extra bands

With `extra_bands: [g, i]`, fluxes, magnitudes, colours and `bulge_to_total` also come with a band's letter:
`bulge_mag_g`, `bulge_mag_g_err`. With `band: r`, `disc_colour_g` is g − r and `disc_colour_i` is i − r.

For each of 40 posterior draws, the structure is carried to the other band's pixels through both WCSs, and the
sky and each component's flux are solved by least squares with that band's PSF. A component is thus taken to
have no colour gradient. A colour's error is smaller than those of its two magnitudes suggest, since most of
the error in the structure cancels. A flux that is not positive has no magnitude or colour.

## Model choice and shapelets

{population}
With `shapelets.resolution_arcsec`, `shapelet_scale` is in arcsec. Scores are in the inverse of its unit.

## Flags

`flags` lists every warning about a row. A flag does not remove the row's numbers. Most rows have some, often
of the rejected model, so `needs_a_look` marks the [rows whose flags matter](report.md).

Of the stamp, or after a band's letter (`g:at_edge`) of an extra band's stamp:

{stamp_flags}
Of a fit, after its model's name (`bulge_disc:at_limit:bulge_n`):

{fit_flags}
Of the decomposition, after `shapelets:`:

{shapelet_flags}"""


def _table(headings: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    lines = [list(headings), *rows]
    lines.insert(1, ["---" for _ in lines[0]])
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def _columns(*groups: Mapping[str, Column], prefix: str = "") -> list[tuple[str, str, str]]:
    return [
        (
            f"`{prefix}{column.name}`",
            column.printed_unit,
            column.description[0].upper() + column.description[1:],
        )
        for group in groups
        for column in group.values()
    ]


def _flags(meanings: Mapping[str, str]) -> str:
    return _table(("Flag", "Meaning"), ((f"`{name}`", words) for name, words in meanings.items()))


def markdown() -> str:
    headings = ("Column", "Unit", "Meaning")
    series = [[text.format(N="N", B="B") for text in row] for row in _columns(columns.SERIES)]
    return _PAGE.format(
        target=_table(headings, [*_columns(columns.TARGET), *(row for row in series if "_B" in row[0])]),
        statistics=_table(
            ("Suffix", "Meaning"), ((f"`_{name}`", text) for name, text in columns.STATISTICS.items())
        ),
        component=_table(headings, _columns(columns.COMPONENT, prefix="*_") + _columns(columns.JOINT)),
        fit=_table(headings, _columns(columns.SHARED, columns.FIT)),
        population=_table(
            headings, [*_columns(columns.POPULATION), *(row for row in series if "N" in row[0])]
        ),
        stamp_flags=_flags(stamp_flags.FLAGS | flags.FLAGS),
        fit_flags=_flags(fit_flags.FLAGS),
        shapelet_flags=_flags(shapelet_flags.FLAGS),
    )


if __name__ == "__main__":
    Path("docs/catalogue.md").write_text(markdown(), encoding="utf-8")
