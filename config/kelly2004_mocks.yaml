## Kelly & McKay's (2004) analysis of as many mock galaxies as their Sample 2 has, of four known kinds.
## It needs no network. Add `--until classify` to stop at the classes, without the fits or the report.
out: kelly2004_mocks
band: r
simulate:
  galaxies: 3037
shapelets:
  preset: paper
classify:
  types: kind
