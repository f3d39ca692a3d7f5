"""The rules in order, and the config keys that can change each one's results."""

from typing import Any

from phi_core.pipeline.config import Config

RULES: dict[str, tuple[str, ...]] = {
    "simulate": ("simulate", "seed", "band", "extra_bands"),
    "sample": ("sample", "overrides", "sdss_root", "band", "batches"),
    "fetch": ("fetch.cache", "sdss_root", "band", "extra_bands"),
    "cutouts": ("cutouts",),
    "psf": ("psf",),
    "segmentation": ("segmentation",),
    "weights": ("weights",),
    "fit": ("fit.priors", "fit.sky", "seed"),
    "bands": ("seed",),
    "shapelets": ("shapelets", "cosmology"),
    "pca": ("pca", "classify.trained"),
    "classify": ("classify", "seed", "band", "shapelets", "cosmology"),
    "delta_bic": ("delta_bic", "classify.types"),
    "catalogue": ("band", "extra_bands", "cosmology"),
    "report": ("report", "classify.types"),
}

STAMP_RULES = ("cutouts", "psf", "segmentation", "weights")  # one job for each band and batch
DASK_RULES = ("fit", "bands", "shapelets")


def rule_settings(rule: str, config: Config) -> dict[str, Any]:
    everything = config.model_dump(mode="json")
    settings = {}
    for key in RULES[rule]:
        section, _, name = key.partition(".")
        settings[key] = everything[section][name] if name else everything[section]
    return settings
