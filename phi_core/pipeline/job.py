"""One Snakemake job, as its rule's body sees it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TextIO

from phi_core import __version__
from phi_core.pipeline import layout
from phi_core.pipeline.config import Config
from phi_core.pipeline.registry import rule_settings
from phi_core.pipeline.storage.hashing import code_hash, digest, file_digest
from phi_core.pipeline.storage.items import Item, read_items


@dataclass
class Job:
    """Attributes:
    band: the fitted band, unless a stamp rule is working on another.
    batch: a stamp rule's share of the targets; None means all of them.
    threads: the cores that Snakemake has set aside.
    inputs: the job's declared input files, whose hashes its outputs record.
    console: where the user sees progress; `print` goes to the log.
    """

    rule: str
    config: Config
    band: str = ""
    batch: int | None = None
    threads: int = 1
    inputs: Sequence[Path] = ()
    console: TextIO | None = None

    def __post_init__(self) -> None:
        self.band = self.band or self.config.band

    @property
    def out(self) -> Path:
        return self.config.out

    @property
    def part(self) -> Path:
        return layout.part(self.rule, self.band, self.batch)

    def items(self, needs: Sequence[str] = (), columns: Sequence[str] = (), band: str = "") -> list[Item]:
        """This job's targets, with `columns` of the sample and the results of the rules `needs`."""
        return read_items(self.out, needs, columns, band or self.band, self.batch)

    @cached_property
    def code(self) -> str:
        return code_hash(self.rule)

    @cached_property
    def recipe(self) -> str:
        """A digest of all that the job's results depend on, apart from each item's own inputs."""
        epoch = self.out / layout.EPOCHS / self.rule  # renewed by `snakemake -R`
        token = epoch.read_text() if epoch.exists() else ""
        settings = rule_settings(self.rule, self.config)
        return digest([layout.FORMAT_VERSION, self.rule, self.band, settings, self.code, token])

    def provenance(self) -> dict[str, Any]:
        """What every output records about its making."""
        return {
            "format_version": layout.FORMAT_VERSION,
            "phi_version": __version__,
            "rule": self.rule,
            "code": self.code,
            "seed": self.config.seed,
            "config": self.config.model_dump(mode="json"),
            "inputs": self._input_hashes,
        }

    @cached_property
    def _input_hashes(self) -> dict[str, str]:
        table = [self.config.target_table] if self.config.target_table.is_file() else []
        return {str(path): file_digest(self.out / path) for path in (*table, *self.inputs)}
