"""What happens around Snakemake's own run, whether `snakemake` or `phi run` started it."""

import secrets
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from phi_core.atomic import write_text
from phi_core.errors import InputError
from phi_core.pipeline import layout
from phi_core.pipeline.control.locks import run_lock
from phi_core.pipeline.control.plan import Plan, make_plan, shared_plan
from phi_core.pipeline.control.settings import gather_settings, load_config
from phi_core.pipeline.control.staleness import stale_outputs
from phi_core.pipeline.control.status import summarise

if TYPE_CHECKING:
    from snakemake.workflow import Workflow

LAUNCHED: ContextVar[Plan | None] = ContextVar("plan", default=None)  # `phi run` plans beforehand


@contextmanager
def _one_line_errors() -> Iterator[None]:
    try:
        yield
    except (InputError, OSError) as error:
        sys.exit(f"error: {error}")


def attach(workflow: "Workflow", settings: Mapping[str, Any]) -> Plan:
    """Plan the run, and wrap Snakemake's execution of it.

    Snakemake's `onstart` comes after the DAG is built, and `onsuccess` is skipped when there is nothing to
    do, so neither can serve.
    """
    workflow.overwrite_workdir = None  # --directory says where relative paths start; jobs still run in `out`
    if not workflow.is_main_process:
        return shared_plan()
    with _one_line_errors():
        plan = LAUNCHED.get() or make_plan(gather_settings(workflow.configfiles, settings))
        plan.config.out.mkdir(parents=True, exist_ok=True)
    workflow.execute = partial(_execute, workflow, plan, workflow.execute)
    return plan


def cluster_kind(workflow: "Workflow", plan: Plan) -> str:
    """Where Dask's workers run; `auto` follows Snakemake's executor."""
    kind = plan.config.cluster.kind
    return kind if kind != "auto" else "local" if workflow.local_exec else "slurm"


def _execute(workflow: Any, plan: Plan, execute: Callable[..., None], **arguments: Any) -> None:
    workflow._executor_plugin = arguments["executor_plugin"]
    workflow.execution_settings.lock = False  # ours replaces it, and does not outlive a killed run
    workflow.dag_settings.force_incomplete = True
    if workflow.dryrun:
        _force_stale(workflow, plan)
        execute(**arguments)
        return
    out = plan.config.out
    with _one_line_errors(), run_lock(out):
        _record_config(workflow, plan)
        _renew_epochs(workflow)
        _force_stale(workflow, plan)
        plan.share()
        succeeded = False
        try:
            execute(**arguments)
            succeeded = True
        finally:
            summary = summarise(out, finished=succeeded)
            print("\n".join(summary.lines), file=sys.stderr)
    if summary.all_failed:
        sys.exit("error: every galaxy failed")


def _record_config(workflow: "Workflow", plan: Plan) -> None:
    """Jobs read this copy, so that editing the config file cannot disturb a run."""
    settings = plan.config.model_dump()
    settings["cluster"]["kind"] = cluster_kind(workflow, plan)
    text = load_config(settings).model_dump_json(indent=2)
    if not layout.CONFIG.exists() or layout.CONFIG.read_text(encoding="utf-8") != text:
        write_text(layout.CONFIG, text)


def _renew_epochs(workflow: Any) -> None:
    """Make forced rules recompute, where they would otherwise find their results in the store."""
    asked = workflow.dag_settings
    forced = {*asked.forcerun, *(asked.targets if asked.forcetargets else ())}
    for rule in workflow.rules:
        makes_forced_file = any(rule.is_producer(str(name)) for name in forced)
        if asked.forceall or rule.name in forced or makes_forced_file:
            write_text(layout.EPOCHS / rule.name, secrets.token_hex(8))


def _force_stale(workflow: Any, plan: Plan) -> None:
    if layout.SAMPLE.exists() and not Path(".snakemake/metadata").exists():
        workflow.dag_settings.forceall = True  # Snakemake cannot tell what changed, but the store can
    stale = stale_outputs(plan.config.out, plan.all_manifests())
    for path, reason in stale.items():
        print(f"{path} must be made again: {reason}", file=sys.stderr)
    workflow.dag_settings.forcerun = {*workflow.dag_settings.forcerun, *map(str, stale)}
