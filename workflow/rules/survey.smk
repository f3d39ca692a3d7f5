# Only `sample` and `fetch` use the network, so they run on the submit host.


rule simulate:
    """A mock survey in the archive's formats, with the truth."""
    output:
        layout.MOCK_TARGETS,
        layout.MOCK_TRUTH,
    log:
        layout.LOGS / "simulate.log",
    params:
        *PLAN.params("simulate"),
    resources:
        **whole_sample(kb_each=10, seconds_each=1),
    shell:
        RUN


rule sample:
    """The targets, each with its field."""
    input:
        [] if PLAN.config.targets else rules.simulate.output,
    output:
        layout.SAMPLE,
    log:
        layout.LOGS / "sample.log",
    params:
        *PLAN.params("sample"),
    localrule: True
    resources:
        **whole_sample(kb_each=5),
    shell:
        RUN


rule fetch:
    """Frames, PSFs and masks, from the archive or a mirror."""
    input:
        layout.SAMPLE,
    output:
        layout.manifest("fetch"),
    log:
        layout.LOGS / "fetch.log",
    params:
        *PLAN.params("fetch"),
    localrule: True
    resources:
        **whole_sample(kb_each=2, seconds_each=2),
    shell:
        RUN
