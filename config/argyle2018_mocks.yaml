## The mock experiment of Argyle et al. (2018): 260 ellipticals and 380 bulge+disc galaxies from its Table 2.
## It needs no network. docs/papers.md says which of the report's figures is which of the paper's.
out: argyle2018_mocks
band: i
simulate:
  galaxies: 640
  population: paper
## The priors stay at their default: the paper's joint cuts would exclude a third of these galaxies.
classify:
  types: kind
