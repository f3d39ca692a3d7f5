"""What every job and worker must set before the scientific libraries load."""

import atexit
import gc

_LIBRARIES = ("OMP", "OPENBLAS", "MKL", "GOTO", "NUMEXPR", "NUMBA")

WORKER_ENVIRONMENT = {
    # Snakemake would give each of n workers n threads, and thread counts change results' last bits.
    **{f"{library}_NUM_THREADS": "1" for library in _LIBRARIES},
    "VECLIB_MAXIMUM_THREADS": "1",
    # Dask's default of 64 kB makes glibc return, and fault back in, every temporary array.
    "MALLOC_TRIM_THRESHOLD_": str(128 * 2**20),
    "MALLOC_MMAP_THRESHOLD_": str(32 * 2**20),
    "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False",
    "DASK_DISTRIBUTED__WORKER__PRELOAD": str([__name__]),
}


def collect_garbage_seldom() -> None:
    """Searching the libraries' objects for cycles, as they load and at exit, is half a short job's time."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def dask_setup(worker: object) -> None:
    """Dask calls this as a worker starts."""
    collect_garbage_seldom()
