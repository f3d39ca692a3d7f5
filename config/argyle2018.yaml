## The real sample of Argyle et al. (2018), analysed as in the paper. It needs SkyServer and the SDSS archive.
## The query, phi_core/sdss/queries/argyle2018.sql, keeps the barred galaxies that the paper removed by eye.
targets: argyle2018
out: argyle2018
band: i
psf:
  method: moffat
fit:
  priors: paper
classify:
  types: concentration_class
delta_bic:
  threshold: 13.4
report:
  columns: [concentration, log_mass]
