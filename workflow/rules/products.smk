# What people take away.


rule catalogue:
    """One row for every target."""
    input:
        layout.SAMPLE,
        PLAN.all_manifests(),
        rules.pca.output,
        rules.classify.output,
        rules.delta_bic.output,
    output:
        layout.CATALOGUE_FITS,
        layout.CATALOGUE_PARQUET,
        layout.CLASS_MEANS,
    log:
        layout.LOGS / "catalogue.log",
    params:
        *PLAN.params("catalogue"),
    resources:
        **whole_sample(kb_each=20),
    shell:
        RUN


rule report:
    """Figures of the sample, and each galaxy's image, models and residuals."""
    input:
        rules.catalogue.output,
        PLAN.config.report.reference or ([] if PLAN.config.targets else layout.MOCK_TRUTH),
    output:
        layout.REPORT,
    log:
        layout.LOGS / "report.log",
    params:
        *PLAN.params("report"),
    threads: 4
    resources:
        **whole_sample(kb_each=20),
    shell:
        RUN
