# One job each, which fans the galaxies out over Dask.


rule fit:
    """MCMC fits of every model."""
    input:
        layout.SAMPLE,
        PLAN.manifests(*STAMP_RULES),
    output:
        layout.manifest("fit"),
    log:
        layout.LOGS / "fit.log",
    params:
        *PLAN.params("fit"),
    threads: dask_threads
    resources:
        **dask_driver(),
    shell:
        RUN


rule bands:
    """Fluxes in the extra bands, with the fitted shapes."""
    input:
        layout.SAMPLE,
        rules.fit.output,
        PLAN.manifests(*STAMP_RULES, bands=PLAN.config.bands),
    output:
        layout.manifest("bands"),
    log:
        layout.LOGS / "bands.log",
    params:
        *PLAN.params("bands"),
    threads: dask_threads
    resources:
        **dask_driver(),
    shell:
        RUN


rule shapelets:
    """Shapelet decompositions at a common physical resolution."""
    input:
        layout.SAMPLE,
        PLAN.manifests(*STAMP_RULES),
    output:
        layout.manifest("shapelets"),
    log:
        layout.LOGS / "shapelets.log",
    params:
        *PLAN.params("shapelets"),
    threads: dask_threads
    resources:
        **dask_driver(),
    shell:
        RUN
