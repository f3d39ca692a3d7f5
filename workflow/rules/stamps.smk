# One job for each band and batch of fields.
# Earlier rules go first, so that no core waits at the end while another runs a batch's whole chain.


def fitted_band(rule):
    """An extra band takes its stamp's place and its mask from the fitted band."""
    band = PLAN.config.band
    return lambda wildcards: [] if wildcards.band == band else layout.manifest(rule, band, wildcards.batch)


rule cutouts:
    """A calibrated stamp of each galaxy."""
    input:
        layout.SAMPLE,
        rules.fetch.output,
        fitted_band("cutouts"),
    output:
        layout.manifest("cutouts", "{band}", "{batch}"),
    log:
        layout.LOGS / "cutouts/{band}-{batch}.log",
    params:
        *PLAN.params("cutouts"),
    priority: 3
    resources:
        **one_batch(seconds_each=5),
    shell:
        RUN_BATCH


rule psf:
    """The PSF at each galaxy."""
    input:
        rules.cutouts.output,
    output:
        layout.manifest("psf", "{band}", "{batch}"),
    log:
        layout.LOGS / "psf/{band}-{batch}.log",
    params:
        *PLAN.params("psf"),
    priority: 2
    resources:
        **one_batch(seconds_each=1),
    shell:
        RUN_BATCH


rule segmentation:
    """A mask of neighbours and bad pixels."""
    input:
        rules.cutouts.output,
        rules.psf.output,
        fitted_band("segmentation"),
    output:
        layout.manifest("segmentation", "{band}", "{batch}"),
    log:
        layout.LOGS / "segmentation/{band}-{batch}.log",
    params:
        *PLAN.params("segmentation"),
    priority: 1
    resources:
        **one_batch(seconds_each=1),
    shell:
        RUN_BATCH


rule weights:
    """The variance of each pixel."""
    input:
        rules.cutouts.output,
        rules.psf.output,
        rules.segmentation.output,
    output:
        layout.manifest("weights", "{band}", "{batch}"),
    log:
        layout.LOGS / "weights/{band}-{batch}.log",
    params:
        *PLAN.params("weights"),
    resources:
        **one_batch(seconds_each=1),
    shell:
        RUN_BATCH
