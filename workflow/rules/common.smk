import sys

from phi_core.pipeline.control.driver import cluster_kind
from phi_core.pipeline.registry import STAMP_RULES

PYTHON = sys.executable
CLUSTER = PLAN.config.cluster
TARGETS = sum(PLAN.sizes.values())

# Every rule's body is phi_core/pipeline/rules/<rule>.py.
RUN = (
    "{PYTHON:q} -P -m phi_core.pipeline {rule} --threads {threads} --log {log:q}"
    " --inputs {input:q} --outputs {output:q}"
)
RUN_BATCH = RUN + " --band {wildcards.band} --batch {wildcards.batch}"


wildcard_constraints:
    band="[ugriz]",
    batch=r"\d+",


def needs(mem_mb, runtime):
    """A rule's resources. Memory is in MB and runtime in minutes."""
    site = {"slurm_partition": CLUSTER.partition, "slurm_account": CLUSTER.account}
    return {"mem_mb": mem_mb, "runtime": runtime} | {name: value for name, value in site.items() if value}


def whole_sample(kb_each, seconds_each=0.01):
    """Resources of a rule that holds a row for every galaxy."""
    return needs(2000 + kb_each * TARGETS // 1000, 30 + int(seconds_each * TARGETS / 60))


def one_batch(seconds_each):
    return needs(3000, lambda wildcards: 20 + int(seconds_each * PLAN.sizes[int(wildcards.batch)] / 60))


def holds_workers():
    return not CLUSTER.scheduler and cluster_kind(workflow, PLAN) == "local"


def dask_threads(wildcards):
    if not holds_workers():
        return 1
    return CLUSTER.workers or (workflow.cores if workflow.is_main_process and workflow.local_exec else 8)


def dask_driver():
    def memory(wildcards, threads):
        return 2000 + 10 * TARGETS // 1000 + holds_workers() * threads * PLAN.config.limits.memory_mb

    return needs(memory, CLUSTER.driver_minutes)
