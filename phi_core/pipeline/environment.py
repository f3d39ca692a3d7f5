"""Environment variables that must be set before NumPy loads, in every job and worker."""

_LIBRARIES = ("OMP", "OPENBLAS", "MKL", "GOTO", "NUMEXPR", "NUMBA")

WORKER_ENVIRONMENT = {
    # Snakemake would give each of n workers n threads, and thread counts change results' last bits.
    **{f"{library}_NUM_THREADS": "1" for library in _LIBRARIES},
    "VECLIB_MAXIMUM_THREADS": "1",
    # Dask's default of 64 kB makes glibc return, and fault back in, every temporary array.
    "MALLOC_TRIM_THRESHOLD_": str(128 * 2**20),
    "MALLOC_MMAP_THRESHOLD_": str(32 * 2**20),
    "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False",
}
