## The real sample of Kelly & McKay (2004), analysed as in the paper. It needs SkyServer and the SDSS archive.
## The query, phi_core/sdss/queries/kelly2004.sql, covers the whole survey, and so many times their 3,037 galaxies.
targets: kelly2004
out: kelly2004
band: r
shapelets:
  preset: paper
classify:
  types: zoo_type
report:
  columns: [u_r, velDisp]
