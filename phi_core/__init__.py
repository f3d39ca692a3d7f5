"""Bayesian bulge-disc decomposition and shapelet morphology for galaxy surveys."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from phi_core.errors import InputError

if TYPE_CHECKING:
    from phi_core.api import best_fit, fit
    from phi_core.models.render import render
    from phi_core.pipeline.outputs.results import open_results
    from phi_core.shapelets.decompose import decompose_shapelets

__version__ = "0.1.0"
__all__ = ["InputError", "__version__", "best_fit", "decompose_shapelets", "fit", "open_results", "render"]

# Imported on first use, since the scientific libraries take seconds to load.
_HOMES = {
    "best_fit": "phi_core.api",
    "decompose_shapelets": "phi_core.shapelets.decompose",
    "fit": "phi_core.api",
    "open_results": "phi_core.pipeline.outputs.results",
    "render": "phi_core.models.render",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'phi_core' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
