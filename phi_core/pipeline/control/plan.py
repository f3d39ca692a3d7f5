"""What the Snakefile needs to know before it can lay out the DAG. Nothing here uses the network."""

import json
import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from phi_core.errors import InputError
from phi_core.pipeline import layout
from phi_core.pipeline.batches import FIELD, QUERY_BATCHES, assign_batches
from phi_core.pipeline.config import Config, read_run_config
from phi_core.pipeline.control.settings import load_config
from phi_core.pipeline.inputs.known_types import types_column
from phi_core.pipeline.registry import DASK_RULES, STAMP_RULES, rule_settings
from phi_core.pipeline.storage.hashing import code_hash, digest
from phi_core.pipeline.targets.source import query_of, table_of

_PLAN_VARIABLE = "PHI_RUN_PLAN"
_GUESSED_BATCH_SIZE = 2000


@dataclass(frozen=True)
class Plan:
    """Attributes:
    sizes: the number of targets in each batch that has any.
    targets: a digest of the target table's content.
    """

    config: Config
    sizes: dict[int, int]
    targets: str

    def params(self, rule: str) -> list[Callable[[Any], str]]:
        """What Snakemake compares with the last run, to decide whether a rule must run again.

        There is one for each key, so that a dry run names the key that changed. They are functions because
        Snakemake would take braces in plain text for wildcards.
        """
        settings = rule_settings(rule, self.config) | {"code": code_hash(rule)}
        if rule in DASK_RULES:  # these change no stored result, only which ones there are
            settings["limits"] = self.config.limits.model_dump()
        if rule in ("fit", "bands"):
            settings["fit.models"] = self.config.fit.models
        if rule == "sample":
            settings["targets"] = self.targets
        return [_constant(line) for line in _flatten(settings)]

    def manifests(self, *rules: str, bands: list[str] | None = None) -> list[Path]:
        """Every manifest of these rules; of stamp rules, in the fitted band unless told otherwise."""
        shares = [(band, batch) for band in bands or [self.config.band] for batch in self.sizes]
        return [
            layout.manifest(rule, *share)
            for rule in rules
            for share in (shares if rule in STAMP_RULES else [()])
        ]

    def all_manifests(self) -> list[Path]:
        extra = ["bands"] if self.config.bands[1:] else []
        return self.manifests("fetch", *STAMP_RULES, "fit", "shapelets", *extra, bands=self.config.bands)

    def share(self) -> None:
        """Hand the plan to cluster jobs, which read the Snakefile again when its inputs may have changed."""
        os.environ[_PLAN_VARIABLE] = json.dumps(
            [str(self.config.out), list(self.sizes.items()), self.targets]
        )


def _constant(text: str) -> Callable[[Any], str]:
    return lambda wildcards: text


def _flatten(settings: dict[str, Any], prefix: str = "") -> Iterator[str]:
    for key, value in sorted(settings.items()):
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}={value}"


def shared_plan() -> Plan:
    out, sizes, targets = json.loads(os.environ[_PLAN_VARIABLE])
    return Plan(read_run_config(Path(out)), dict(sizes), targets)


def make_plan(settings: Mapping[str, Any]) -> Plan:
    """Check the settings and the target table, or raise an InputError."""
    config = load_config(settings)
    _check(config)
    if config.targets and (query := query_of(config)):  # its rows, and so their batches, are not known yet
        return Plan(
            config, dict.fromkeys(range(config.batches or QUERY_BATCHES), _GUESSED_BATCH_SIZE), digest(query)
        )
    targets = _planned_targets(config)
    if config.targets and config.classify.types:
        types_column(config.classify.types, targets)
    sizes = assign_batches(targets, config.batches).value_counts().sort_index()
    content = pd.util.hash_pandas_object(targets.astype(str), index=False).tolist()
    return Plan(
        config, dict(zip(sizes.index.tolist(), sizes.tolist(), strict=True)), digest([list(targets), content])
    )


def _planned_targets(config: Config) -> pd.DataFrame:
    if config.targets is None:
        from phi_core.pipeline.rules.simulate import planned_fields

        return planned_fields(config)[FIELD]
    targets = table_of(config)
    return targets.rows.join(targets.given.add_prefix("input_"))


def _check(config: Config) -> None:
    if config.out.exists() and not config.out.is_dir():
        raise InputError(f"the output folder {config.out} is a file")
    if config.classify.trained:
        from phi_core.pipeline.inputs.trained import read_trained

        read_trained(config)
    if config.report.reference:
        from phi_core.pipeline.inputs.reference import read_reference

        read_reference(config.report.reference)
    if config.fit != Config().fit:
        _check_fit(config)
    if config.targets is None:
        _check_mock_is_meant(config)
    elif "://" not in config.sdss_root and not Path(config.sdss_root).is_dir():
        raise InputError(f"sdss_root {config.sdss_root} is neither a folder nor a URL")


def _check_fit(config: Config) -> None:
    """Refuse now what would otherwise fail every galaxy, hours later."""
    from phi_core.inference.priors import check_priors
    from phi_core.models.components import get_model

    check_priors(config.fit.priors)
    for name in config.fit.models:
        get_model(name)


def _check_mock_is_meant(config: Config) -> None:
    if config.sdss_root != Config().sdss_root:
        raise InputError("sdss_root is set but targets is not; give a table of galaxies")
    if (config.out / layout.CONFIG).exists() and (earlier := read_run_config(config.out).targets):
        raise InputError(
            f"{config.out} holds the results for {earlier}, which a mock survey would replace; "
            "give the targets again, or another output folder"
        )
