# Statistics of the whole sample.


rule pca:
    """Principal components of the shapelet coefficients."""
    input:
        layout.SAMPLE,
        rules.shapelets.output,
    output:
        layout.POPULATION / "pca.parquet",
        layout.POPULATION / "pca.json",
        layout.COEFFICIENTS,
    log:
        layout.LOGS / "pca.log",
    params:
        *PLAN.params("pca"),
    resources:
        **whole_sample(kb_each=10),
    shell:
        RUN


rule classify:
    """Classes, from a Gaussian mixture of the components."""
    input:
        layout.SAMPLE,
        rules.pca.output,
    output:
        layout.POPULATION / "classify.parquet",
        layout.POPULATION / "classify.json",
        layout.CLASSIFIER,
    log:
        layout.LOGS / "classify.log",
    params:
        *PLAN.params("classify"),
    resources:
        **whole_sample(kb_each=5, seconds_each=0.05),
    shell:
        RUN


rule delta_bic:
    """One component or two, for each galaxy."""
    input:
        layout.SAMPLE,
        rules.fit.output,
    output:
        layout.POPULATION / "delta_bic.parquet",
        layout.POPULATION / "delta_bic.json",
    log:
        layout.LOGS / "delta_bic.log",
    params:
        *PLAN.params("delta_bic"),
    resources:
        **whole_sample(kb_each=10),
    shell:
        RUN
