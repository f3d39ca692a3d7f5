"""The units of work of a stage, each with the addresses of its upstream results."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from phi_core.pipeline.batches import FIELD
from phi_core.pipeline.storage.hashing import digest
from phi_core.pipeline.storage.store import OK, Product, read_product
from phi_core.pipeline.storage.tables import read_manifest, read_sample


class Outcome(NamedTuple):
    status: str = OK
    reason: str = ""
    stage: str = ""


class Source(NamedTuple):
    pack: Path
    key: str
    digest: str


_FINE = Outcome()


@dataclass(frozen=True, slots=True)
class Item:
    """A galaxy, or a field, as one stage sees it.

    Attributes:
        inputs: JSON values on which the result depends.
        labels: what tells items with one id apart, such as the model. They become columns of the manifest.
        sources: upstream results, by rule.
        outcome: an upstream failure, which the item inherits in place of being computed.
    """

    id: str
    inputs: dict[str, Any] = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)
    sources: dict[str, Source] = field(default_factory=dict)
    outcome: Outcome = _FINE

    def load(self, rule: str) -> Product:
        return read_product(self.sources[rule].pack, self.sources[rule].key)

    def seed(self, run_seed: int) -> int:
        """A seed that does not depend on order, batch or worker."""
        return int(digest([run_seed, self.id])[:8], 16)

    def key(self, recipe: str) -> str:
        """The name under which the result of applying `recipe` to this item is stored."""
        contents = {rule: source.digest for rule, source in self.sources.items()}
        return digest([recipe, self.id, self.labels, self.inputs, contents])


def read_items(
    out: Path,
    needs: Sequence[str] = (),
    columns: Sequence[str] = (),
    band: str | None = None,
    batch: int | None = None,
    ids: Collection[str] | None = None,
) -> list[Item]:
    """One item for each target, sorted by field, with sample `columns` and the results of rules `needs`."""
    sample = read_sample(out, list(dict.fromkeys(["id", "status", "reason", "batch", *FIELD, *columns])))
    if batch is not None:
        sample = sample[sample["batch"] == batch]
    if ids is not None:
        sample = sample[sample["id"].isin(ids)]
    if sample["batch"].nunique() == 1:  # so the other batches' manifests need not be read
        batch = int(sample["batch"].iloc[0])
    upstream = {rule: read_sources(out, rule, band, batch) for rule in needs}
    sample = sample.sort_values(["batch", *FIELD, "id"])
    items = []
    for row in sample.astype(object).where(sample.notna(), None).to_dict("records"):
        outcome = _FINE if row["status"] == OK else Outcome(row["status"], row["reason"] or "", "sample")
        item = Item(row["id"], {name: row[name] for name in columns}, outcome=outcome)
        items.append(with_sources(item, {rule: upstream[rule][item.id] for rule in needs}))
    return items


def read_sources(
    out: Path, rule: str, band: str | None = None, batch: int | None = None, **labels: str
) -> dict[str, Source | Outcome]:
    """By id, where a rule's result is or why there is none."""
    manifest = read_manifest(out, rule, band, batch)
    if manifest.empty:  # a stage with no items has no label columns either
        return {}
    for label, value in labels.items():
        manifest = manifest[manifest[label] == value]
    packs = {pack: out / pack for pack in manifest["pack"].unique()}
    columns = (
        manifest[name].tolist() for name in ("id", "status", "reason", "stage", "pack", "key", "digest")
    )
    return {
        name: Source(packs[pack], key, content) if status == OK else Outcome(status, reason, stage)
        for name, status, reason, stage, pack, key, content in zip(*columns, strict=True)
    }


def with_sources(item: Item, upstream: dict[str, Source | Outcome]) -> Item:
    """The item with more upstream results, inheriting the first failure among them."""
    failures = (each for each in (item.outcome, *upstream.values()) if isinstance(each, Outcome))
    outcome = next((each for each in failures if each.status != OK), _FINE)
    sources = {rule: each for rule, each in upstream.items() if isinstance(each, Source)}
    return Item(item.id, item.inputs, item.labels, item.sources | sources, outcome)
