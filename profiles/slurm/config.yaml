# Every rule but `sample` and `fetch` becomes a SLURM job:  phi run --profile slurm
# The partition, account, walltimes, workers and network interface are in the `cluster` section of the
# config file, and a worker's memory in `limits`. They apply to Snakemake's jobs and Dask's workers alike.
executor: slurm
jobs: 50
local-cores: 1
latency-wait: 60
keep-going: true
rerun-incomplete: true
retries: 2 # a job that is cancelled or runs out of time resumes from what is stored
slurm-status-command: squeue # works without accounting; use sacct if your MinJobAge is short
groups: # a batch's four stamp jobs share one submission
  - cutouts=stamps
  - psf=stamps
  - segmentation=stamps
  - weights=stamps

# To change what one rule asks for:
# set-resources:
#   cutouts:
#     mem_mb: 6000
#     runtime: 240 # minutes
