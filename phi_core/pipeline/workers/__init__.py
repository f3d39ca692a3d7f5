"""Dask's workers, here or on SLURM, and the limits on each task."""
