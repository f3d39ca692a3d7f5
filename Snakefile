"""PHI's workflow. Settings are described in docs/config.md; without targets it analyses a mock survey."""

from phi_core.pipeline import layout
from phi_core.pipeline.control.driver import attach

PLAN = attach(workflow, config)


workdir: PLAN.config.out


include: "workflow/rules/common.smk"
include: "workflow/rules/survey.smk"
include: "workflow/rules/stamps.smk"
include: "workflow/rules/galaxies.smk"
include: "workflow/rules/population.smk"
include: "workflow/rules/products.smk"


rule all:
    default_target: True
    input:
        # Snakemake replaces a missing intermediate file only if it is asked for by name.
        PLAN.all_manifests(),
        rules.pca.output,
        rules.classify.output,
        rules.delta_bic.output,
        rules.catalogue.output,
        rules.report.output,
