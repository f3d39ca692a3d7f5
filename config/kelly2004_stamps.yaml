## Kelly & McKay's (2004) analysis of images that you hold. Give `--targets` a table with the columns
## id, image, redshift and type, which may be blank. `python -m benchmarks.shapelet_stamps` writes such a table.
out: kelly2004_stamps
band: r
batches: 2
shapelets:
  preset: paper
classify:
  types: type
