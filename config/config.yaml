## Remove a key's single # to change it from the default shown. Relative paths start from the folder where the
## command is typed.

## Table of galaxies. Without one, a mock survey is generated and analysed.
# targets: null
## The SDSS archive, or a folder in its layout.
# sdss_root: https://data.sdss.org/sas/dr17
## Band to fit.
# band: r
## Bands in which to measure fluxes with the fitted shapes.
# extra_bands: []
## Output folder.
# out: out
## Seed of the run. A galaxy's own seed comes from this and its id.
# seed: 0
## Number of jobs into which each stamp rule divides the fields.
# batches: 16

## The mock survey, which is used when there are no targets.
simulate:
  ## Number of mock galaxies.
  # galaxies: 24

## Downloads from the archive.
fetch:
  ## Folder for downloads, which runs may share. By default `archive` in `out`.
  # cache: null

## The MCMC fits.
fit:
  ## Models to fit. Must include `sersic` and `bulge_disc`.
  # models: [sersic, bulge_disc]
  ## `default`, `paper`, or such as `{preset: paper, bulge_n: 4, sersic_n: [0.5, 6]}`.
  # priors: default
  ## `free`, or the residual sky to hold fixed, in the stamp's units.
  # sky: free

## What one fit or decomposition may use. A galaxy that needs more gets a status instead.
limits:
  ## Wall time.
  # minutes: 20
  ## Resident memory of its worker.
  # memory_mb: 4000

## The Dask cluster of `fit` and `shapelets`. No setting here changes a result.
cluster:
  ## `local`: one worker a core, on this machine or inside one allocation. `slurm`: workers are SLURM jobs.
  ## `auto`: `slurm` under Snakemake's SLURM executor, otherwise `local`.
  # kind: auto
  ## Address of a running scheduler, which is then used in place of `kind`.
  # scheduler: null
  ## Most workers at once. By default `--cores` if local, and 100 on SLURM.
  # workers: null
  ## SLURM partition of every job.
  # partition: null
  ## SLURM account of every job.
  # account: null
  ## Walltime of a SLURM worker, which is replaced before it runs out.
  # worker_minutes: 120
  ## Walltime of the `fit` and `shapelets` jobs, which hold the scheduler.
  # driver_minutes: 1440
  ## Network interface between nodes, such as `ib0`. By default the host name's.
  # interface: null
  ## Encrypt and authenticate SLURM workers with temporary credentials.
  # tls: true
  ## More `sbatch` options for workers, such as `--qos=long`.
  # sbatch: []
