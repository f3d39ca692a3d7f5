# One machine, or one allocation on a cluster:  phi run --profile local
cores: all
keep-going: true
rerun-incomplete: true
