"""Numba kernels whose disk cache is safe to share between processes and versions."""

import hashlib
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from filelock import FileLock
from platformdirs import user_cache_path

# Every fast-math licence except those that assume finite numbers: log densities use -inf.
_OPTIONS: dict[str, Any] = {
    "fastmath": {"contract", "reassoc", "arcp", "nsz", "afn"},
    "error_model": "numpy",
    "nogil": True,
}

inline: Callable[[Callable[..., Any]], Callable[..., Any]] = numba.njit(inline="always", **_OPTIONS)


def kernel(signature: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Compile a function at import, or load it from the user's cache.

    The cache folder is named by a hash of the function's file, so a kernel may call `inline` helpers
    from that file only. It is filled under a lock because concurrent writers can corrupt it.
    """

    def compile_function(function: Callable[..., Any]) -> Callable[..., Any]:
        source = Path(inspect.getfile(function)).read_bytes() + Path(__file__).read_bytes()
        shared_setting = numba.config.CACHE_DIR  # type: ignore[attr-defined]
        root = Path(shared_setting) if shared_setting else user_cache_path("phi") / "numba"
        folder = root / hashlib.sha256(source).hexdigest()[:16]
        try:
            folder.mkdir(parents=True, exist_ok=True)
            numba.config.CACHE_DIR = str(folder)  # type: ignore[attr-defined]
            with FileLock(folder / "lock"):
                return numba.njit(signature, cache=True, **_OPTIONS)(function)
        except OSError:  # compute nodes may mount the home folder read-only
            return numba.njit(signature, **_OPTIONS)(function)
        finally:
            numba.config.CACHE_DIR = shared_setting  # type: ignore[attr-defined]

    return compile_function
