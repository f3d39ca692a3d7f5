## Remove a key's single # to change it from the default shown. Relative paths start from the folder where the
## command is typed.

## Table of galaxies, folder of images, SkyServer query (`.sql`), or `argyle2018` or `kelly2004` for a paper's
## query. Without any, a mock survey is generated and analysed.
# targets: null
## The SDSS archive, or a folder in its layout.
# sdss_root: https://data.sdss.org/sas/dr17/eboss
## Band to fit.
# band: r
## Bands in which to measure fluxes with the fitted shapes.
# extra_bands: []
## Output folder.
# out: out
## Seed of the run. A galaxy's own seed comes from this and its id.
# seed: 0
## Number of jobs into which each stamp rule divides the fields. It changes no result. By default from 1 for a
## few dozen targets to 128 for 700,000, and 16 for a query.
# batches: null
## By id, one galaxy's own `mask`, `auto_mask`, `psf`, `stamp_size` or `priors`.
# overrides: {}

## A flat universe, for sizes in kpc and absolute magnitudes.
cosmology:
  ## Hubble's constant, in km/s/Mpc.
  # h0: 70.0
  ## Matter density.
  # omega_m: 0.3

## The mock survey, which is used when there are no targets.
simulate:
  ## Number of mock galaxies.
  # galaxies: 24
  ## `mixed`: ellipticals, bulge+disc, late and edge-on galaxies among stars. `paper`: the ellipticals and
  ## bulge+disc galaxies of Argyle et al., 260 to 380, with a Gaussian PSF.
  # population: mixed

## Reading the target table and finding each target's field.
sample:
  ## SkyServer's SQL search, for queries and look-ups.
  # skyserver: https://skyserver.sdss.org/dr17/SkyServerWS/SearchTools/SqlSearch

## Downloads from the archive.
fetch:
  ## Folder for downloads, which runs may share. By default `archive` in `out`.
  # cache: null
  ## Most downloads at once.
  # connections: 4

## Each galaxy's stamp.
cutouts:
  ## Largest side in pixels. A fit's time grows with the area.
  # max_size: 501

## The PSF at each galaxy.
psf:
  ## `psfield`: the survey's model, or a Moffat where there is none. `moffat`: always the median Moffat of 5
  ## to 10 nearby stars, as in Argyle et al.
  # method: psfield
  ## Seeing in arcsec to assume, with a flag, where there are too few stars.
  # fallback_fwhm: null

## The MCMC fits.
fit:
  ## Models to fit. Must include `sersic` and `bulge_disc`.
  # models: [sersic, bulge_disc]
  ## `default`, `paper`, or such as `{preset: paper, bulge_n: 4, sersic_n: [0.5, 6]}`.
  # priors: default
  ## `free`, or the residual sky to hold fixed, in the stamp's units.
  # sky: free

## The shapelet decomposition.
shapelets:
  ## Largest n1 + n2. Order 12 has 91 coefficients.
  # order: 12
  ## FWHM to which every galaxy is smoothed. One with a wider PSF is left out.
  # resolution_kpc: 2.0
  ## A common angular FWHM in place of `resolution_kpc`; needs no redshifts.
  # resolution_arcsec: null
  ## Redshift to which every galaxy is moved.
  # reference_redshift: 0.07
  ## The basis's scale γ divided by sqrt(Ixx + Iyy).
  # scale_factor: 0.5
  ## `paper` follows Kelly & McKay's printed formulae, which depend on seeing.
  # preset: default

## Principal components of the shapelet coefficients.
pca:
  ## Number of components to keep.
  # components: 9
  ## Use only even-even states, ignoring asymmetry and twist.
  # even_only: false
  ## Multiply coefficients by γ, so that size does not count.
  # dimensionless: false

## The Gaussian mixture that defines the shapelet classes.
classify:
  ## Largest number of classes among which the BIC chooses.
  # max_classes: 12
  ## Seeded starts of each mixture fit.
  # restarts: 8
  ## Resamplings that measure how stable the classes are.
  # bootstraps: 5
  ## Another run's `population/classifier.json`. Its components and classes are then used, in place of `pca`
  ## and the three keys above.
  # trained: null
  ## Column of `targets` that holds known types, to set against classes and ΔBIC.
  # types: null

## The choice between one component and two.
delta_bic:
  ## ΔBIC above which bulge+disc is preferred. By default the one calibrated on mocks.
  # threshold: null

## The HTML report.
report:
  ## Most galaxies that get a page of figures. `phi show` draws any other.
  # pictures: 40
  ## Also write every figure as a PDF.
  # pdf: false
  ## A table to compare with, such as another code's fits: `id`, and columns named as in the catalogue. A mock
  ## survey is compared with its truth.
  # reference: null
  ## More catalogue columns for the table and, if numeric, to set against the classes.
  # columns: []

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
