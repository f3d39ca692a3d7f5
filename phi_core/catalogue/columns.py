"""The one source of the catalogue's column names, units and descriptions.

A measured column is named ``[model_]quantity[_band][_statistic]``, as in ``bulge_mag_g_err``.
"""

import re
from dataclasses import dataclass, replace
from functools import cache

from phi_core.models.components import MODELS

STANDARD_MODELS = ("sersic", "bulge_disc")
SURFACE_BRIGHTNESS = "mag / arcsec2"
FLUX, INTENSITY = "image units", "units/px"  # whatever the image's are, so FITS has no name for them
_PRINTED = {"pix": "px", SURFACE_BRIGHTNESS: "mag/arcsec²", "kpc-1": "1/kpc", "arcsec-1": "1/arcsec"}


@dataclass(frozen=True)
class Column:
    """`unit` is in FITS's notation, or `FLUX` or `INTENSITY`, or empty for pure numbers."""

    name: str
    unit: str
    label: str
    description: str

    @property
    def printed_unit(self) -> str:
        return _PRINTED.get(self.unit, self.unit)

    @property
    def fits_unit(self) -> str:
        return "" if self.unit in (FLUX, INTENSITY) else self.unit

    @property
    def axis_label(self) -> str:
        return f"{self.label} ({self.printed_unit})" if self.unit else self.label


def _by_name(*rows: tuple[str, str, str, str]) -> dict[str, Column]:
    return {row[0]: Column(*row) for row in rows}


TARGET = _by_name(
    ("id", "", "id", "The target's id, as text"),
    ("ra", "deg", "RA", "Right ascension of the target"),
    ("dec", "deg", "Dec", "Declination of the target"),
    ("redshift", "", "Redshift", "Redshift, from the target table"),
    ("run", "", "Run", "SDSS run"),
    ("camcol", "", "Camcol", "SDSS camera column"),
    ("field", "", "Field", "SDSS field"),
    ("status", "", "Status", "ok if every model was fitted, or else why not"),
    ("reason", "", "Reason", "The status in plain words; empty when ok"),
    ("flags", "", "Flags", "Warnings, separated by commas"),
    ("needs_a_look", "", "Needs a look", "Whether it failed, did not converge, or has flags that matter"),
    ("pixel_scale", "arcsec / pix", "Pixel scale", "Side of a pixel"),
    ("zeropoint", "mag", "Zero point", "AB magnitude of a flux of one image unit"),
    ("psf_fwhm", "pix", "PSF FWHM", "Full width at half maximum of the PSF"),
    ("psf_source", "", "PSF source", "Where the PSF came from"),
    ("psf_error", "", "PSF error", "Standard error of the PSF's width, as a fraction of it"),
    ("stamp_size", "pix", "Stamp size", "Side of the stamp"),
    ("masked_fraction", "", "Masked share", "Share of the stamp's pixels that were masked"),
    ("sky_subtracted", INTENSITY, "Sky removed", "Level taken off the image to make the stamp, in its units"),
    ("variance_source", "", "Variance source", "Where the pixels' variance came from"),
    ("noise_ratio", "", "Noise ratio", "The sky's measured noise over that expected or given"),
    ("kpc_per_arcsec", "kpc / arcsec", "Scale", "Proper length of an arcsecond at the redshift"),
    ("distance_modulus", "mag", "Distance modulus", "From the redshift, without any correction"),
)

POPULATION = _by_name(
    ("delta_bic", "", "ΔBIC", "BIC of Sersic minus bulge+disc; positive favours bulge+disc"),
    ("log_bayes_factor", "", "ln Bayes factor", "Natural log; positive favours bulge+disc"),
    ("preferred_model", "", "Preferred model", "bulge_disc if delta_bic passes the threshold, or sersic"),
    ("shapelet_status", "", "Shapelet status", "ok, or why there is no shapelet class"),
    ("shapelet_reason", "", "Shapelet reason", "The shapelet status in plain words"),
    ("shapelet_training", "", "In the training", "Whether the galaxy shaped the components and classes"),
    ("shapelet_scale", "kpc", "Shapelet scale γ", "Scale of the shapelet basis, at the common resolution"),
    ("shapelet_flux", FLUX, "Shapelet flux", "Flux of the shapelet series, in the image's units"),
    ("shapelet_x0", "pix", "Shapelet x₀", "Column of the shapelet centroid in the stamp, from 0"),
    ("shapelet_y0", "pix", "Shapelet y₀", "Row of the shapelet centroid in the stamp, from 0"),
    ("shapelet_pa", "deg", "Shapelet angle", "Angle of the adaptive moments, anticlockwise from +y"),
    ("shapelet_q", "", "Shapelet b/a", "Axis ratio of the adaptive moments, after smoothing"),
    ("shapelet_concentration", "", "Concentration", "Petrosian 5 log10(r90 / r50) of the stamp"),
    ("shapelet_class", "", "Shapelet class", "Likeliest class of the Gaussian mixture, from 1"),
)

# {N} stands for a number and {B} for an extra band.
SERIES = _by_name(
    ("pc{N}", "kpc-1", "a{N}", "Score on principal component {N} of the shapelet coefficients"),
    ("membership_{N}", "", "Membership of class {N}", "Probability of belonging to class {N}"),
    ("status_{B}", "", "Status in {B}", "ok if fluxes were measured in band {B}, or else why not"),
    ("reason_{B}", "", "Reason in {B}", "The status in band {B} in plain words"),
)

# Every model has these, so each takes its model as a prefix.
FIT = _by_name(
    ("converged", "", "Converged", "Whether the chains passed every convergence test"),
    ("bic", "", "BIC", "Bayesian information criterion, at maximum likelihood"),
    ("log_evidence", "", "ln Z", "Natural log of the evidence"),
    ("reduced_chi2", "", "Reduced χ²", "Chi-square per degree of freedom of the best fit"),
    ("n_pixels", "", "Pixels", "Number of pixels fitted"),
    ("max_r_hat", "", "Largest R-hat", "Largest rank-normalised split R-hat"),
    ("min_ess", "", "Smallest ESS", "Smallest bulk effective sample size"),
    ("compression_error", "", "Compression error", "Scatter of exact minus compressed ln L"),
    ("ra", "deg", "RA", "Right ascension (ICRS) of the fitted centre"),
    ("dec", "deg", "Dec", "Declination (ICRS) of the fitted centre"),
)
SHARED = _by_name(
    ("x0", "pix", "x₀", "Column of the centre in the stamp, from 0"),
    ("y0", "pix", "y₀", "Row of the centre in the stamp, from 0"),
    ("sky", INTENSITY, "Sky", "Sky level left in the stamp, in the image's units per pixel"),
)

COMPONENTS = {"sersic": "Sérsic", "bulge": "Bulge", "disc": "Disc", "nucleus": "Nucleus", "total": "Total"}
COMPONENT = _by_name(
    ("flux", FLUX, "flux", "untruncated flux, in the image's units"),
    ("mag", "mag", "magnitude", "AB magnitude, not corrected for extinction"),
    ("abs_mag", "mag", "M", "absolute AB magnitude"),
    ("colour", "mag", "colour", "magnitude minus that in the fitted band"),
    ("r_e", "pix", "Rₑ", "major-axis half-light radius"),
    ("h", "pix", "h", "major-axis scale length"),
    ("n", "", "n", "Sersic index"),
    ("q", "", "b/a", "axis ratio"),
    ("pa", "deg", "angle", "position angle, anticlockwise from +y"),
    ("pa_sky", "deg", "angle on the sky", "position angle, east of north"),
    ("i_e", INTENSITY, "Iₑ", "intensity at r_e, in the image's units per pixel"),
    ("i_0", INTENSITY, "I₀", "central intensity, in the image's units per pixel"),
    ("mu_e", SURFACE_BRIGHTNESS, "μₑ", "AB surface brightness at r_e, as observed"),
    ("mu_0", SURFACE_BRIGHTNESS, "μ₀", "central AB surface brightness, as observed"),
)
JOINT = _by_name(
    ("bulge_to_total", "", "B/T", "Bulge's share of the total flux"),
    ("r_bd", "pix", "R_BD", "Extent of the region where the bulge outshines the disc"),
)

STATISTICS = {
    "lo": "16th percentile",
    "hi": "84th percentile",
    "err": "error to quote",
    "best": "maximum likelihood",
}


def _quantities() -> dict[str, Column]:
    columns = list(JOINT.values())
    for prefix, title in COMPONENTS.items():
        columns += [
            Column(f"{prefix}_{c.name}", c.unit, f"{title} {c.label}", f"{prefix.title()}: {c.description}")
            for c in COMPONENT.values()
        ]
    radii = [column for column in columns if column.unit == "pix"]
    columns += [replace(c, name=f"{c.name}_{unit}", unit=unit) for c in radii for unit in ("arcsec", "kpc")]
    return {column.name: column for column in columns}


QUANTITIES = _quantities()
_PHOTOMETRY = re.compile(r"(\w+_(?:flux|mag|colour)|bulge_to_total)_([ugriz])")


def catalogue_name(model: str, name: str) -> str:
    """The column for `name` in one model's fit. It never depends on which other models were fitted."""
    stem = re.sub(f"_({'|'.join(STATISTICS)})$", "", name)
    shared = stem in SHARED or stem in FIT or model not in STANDARD_MODELS
    return f"{model}_{name}" if shared else name


@cache
def lookup(name: str) -> Column | None:
    """What one of PHI's own columns holds; None for any other name."""
    if name in TARGET or name in POPULATION:
        return (TARGET | POPULATION)[name]
    for template, column in SERIES.items():
        if match := re.fullmatch(template.format(N=r"(\d+)", B="([ugriz])"), name):
            texts = (text.format(N=match[1], B=match[1]) for text in (column.label, column.description))
            return Column(name, column.unit, *texts)
    for model in MODELS:
        scoped = name.removeprefix(f"{model}_")
        if scoped != name and catalogue_name(model, scoped) == name and (found := lookup_in_fit(scoped)):
            description = f"{found.description} ({model} fit)"
            return Column(name, found.unit, f"{found.label}, {model}", description)
    return lookup_in_fit(name) if catalogue_name("sersic", name) == name else None


@cache
def lookup_in_fit(name: str) -> Column | None:
    """The same for a name within one fit, such as a variable of the posterior."""
    if name in FIT:
        return FIT[name]
    stem, _, suffix = name.rpartition("_")
    if suffix in STATISTICS and (column := _measured(stem)):
        words = STATISTICS[suffix]
        return Column(name, column.unit, f"{column.label}, {words}", f"{column.description}; {words}")
    return _measured(name)


def _measured(name: str) -> Column | None:
    match = _PHOTOMETRY.fullmatch(name)
    if match and (column := QUANTITIES.get(match[1])):
        band = match[2]
        return Column(name, column.unit, f"{column.label} in {band}", f"{column.description}; band {band}")
    return QUANTITIES.get(name) or SHARED.get(name)


def describe(name: str) -> Column:
    """As `lookup`, but any name has an answer."""
    return lookup(name) or Column(name, "", name, "Copied from the target table")


def describe_in_fit(name: str) -> Column:
    """As `lookup_in_fit`, but any name has an answer, such as a parameter of the user's own profile."""
    return lookup(name) or lookup_in_fit(name) or describe(name)
