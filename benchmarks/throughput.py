"""Many galaxies through Dask, the store and the catalogue: python -m benchmarks.throughput [COUNT ...]

One mock galaxy is really analysed. Its results then stand in for every galaxy's, so that only the machinery
is timed: each "fit" reads its inputs' values, writes a small file and returns a full summary row.
"""

import os
import sys
import tempfile
from functools import cache, partial
from pathlib import Path

import numpy as np

from benchmarks.dry_run import random_targets
from benchmarks.processes import PHI, measure
from phi_core.atomic import write_text
from phi_core.pipeline import layout
from phi_core.pipeline.config import read_run_config
from phi_core.pipeline.environment import WORKER_ENVIRONMENT
from phi_core.pipeline.job import Job
from phi_core.pipeline.registry import STAMP_RULES
from phi_core.pipeline.rules import sample
from phi_core.pipeline.rules.fit import fit_items
from phi_core.pipeline.storage.items import Item, Source, read_sources
from phi_core.pipeline.storage.stage import run_stage
from phi_core.pipeline.storage.store import Product, read_values
from phi_core.pipeline.storage.tables import read_sample, read_table
from phi_core.pipeline.workers.cluster import dask_map


def _example(real: Path, rule: str, **labels: str) -> Product:
    (source,) = read_sources(real, rule, **labels).values()
    assert isinstance(source, Source)
    return read_values(source.pack)[source.key]


def prepare(real: Path, out: Path, count: int) -> None:
    out.mkdir()
    random_targets(count).to_csv(out / "targets.csv", index=False)
    settings = {"out": out, "targets": out / "targets.csv", "sdss_root": str(out)}
    config = read_run_config(real).model_copy(update=settings)
    write_text(out / layout.CONFIG, config.model_dump_json())
    sample.run(Job("sample", config))
    for batch in read_sample(out, ["batch"])["batch"].unique().tolist():
        for rule in STAMP_RULES:
            job, values = Job(rule, config, batch=batch), _example(real, rule)
            run_stage(job, job.items(), lambda item, values=values: values)
    job = Job("shapelets", config)
    run_stage(job, job.items(), partial(_scattered_shapelets, _example(real, "shapelets")))


def _scattered_shapelets(example: Product, item: Item) -> Product:
    noise = np.random.default_rng(item.seed(0)).normal(1, 0.05, len(example["coefficients"]))
    return example | {"coefficients": (noise * example["coefficients"]).tolist()}


@cache
def _example_row(real: Path, model: str) -> Product:
    return _example(real, "fit", model=model)


def _trivial_fit(real: Path, out: Path, item: Item) -> Product:
    for rule in STAMP_RULES:
        item.load(rule)
    key = item.key("")
    chains = layout.CHAINS / key[:2] / f"{key}.zip"
    (out / chains).parent.mkdir(parents=True, exist_ok=True)
    (out / chains).write_text(item.id)
    return _example_row(real, item.labels["model"]) | {"chains": str(chains), "files": [chains]}


def fit(real: Path, out: Path) -> None:
    job = Job("fit", read_run_config(out), threads=2)
    run_stage(job, fit_items(job), partial(_trivial_fit, real, out), over=dask_map)


def _step(function: str, real: Path, out: Path, *arguments: int) -> list[str]:
    """A command that calls a function of this module in a process of its own."""
    call = f"{function}(Path({str(real)!r}), Path({str(out)!r}), *{arguments})"
    return [sys.executable, "-c", f"from benchmarks.throughput import Path, {function}; {call}"]


def main(counts: list[int]) -> None:
    os.environ.update(WORKER_ENVIRONMENT, PYTHONPATH=str(Path(__file__).parents[1]))
    with tempfile.TemporaryDirectory() as name:
        folder, real = Path(name), Path(name, "out")
        measure(PHI, "run", "--until", "fit", "shapelets", "--config", "simulate={galaxies: 1}", cwd=folder)
        for count in counts:
            out = folder / str(count)
            measure(*_step("prepare", real, out, count), cwd=folder)
            print(f"{count:7} fit        {measure(*_step('fit', real, out), cwd=out)}", flush=True)
            for rule in ("pca", "classify", "delta_bic", "catalogue"):
                cost = measure(sys.executable, "-m", "phi_core.pipeline", rule, cwd=out)
                print(f"{count:7} {rule:10} {cost}", flush=True)
            statuses = read_table(out / layout.CATALOGUE_PARQUET, ["status"])["status"]
            print(f"{count:7} rows ok    {(statuses == 'ok').sum()}", flush=True)


if __name__ == "__main__":
    main([int(word) for word in sys.argv[1:]] or [10_000, 100_000])
