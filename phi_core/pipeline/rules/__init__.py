"""The bodies of the Snakemake rules: one module a rule, each with `run(job)`."""
