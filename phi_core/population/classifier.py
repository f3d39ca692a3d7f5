"""A trained basis and mixture as JSON, against which other samples can be classified."""

import json
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from phi_core.arrays import Array
from phi_core.errors import InputError
from phi_core.imaging.cosmology import Cosmology
from phi_core.population.mixture import Mixture
from phi_core.population.pca import Features, PrincipalComponents
from phi_core.shapelets.basis import order_of
from phi_core.shapelets.settings import ShapeletSettings

FORMAT = "phi shapelet classifier"
VERSION = 1


@dataclass(frozen=True, eq=False)
class Classifier:
    """The classes, and how the coefficients that they were trained on were measured."""

    band: str
    shapelets: ShapeletSettings
    cosmology: Cosmology
    features: Features
    basis: PrincipalComponents
    mixture: Mixture

    def scores(self, coefficients: Array, scales: Array) -> Array:
        """From coefficients of shape (galaxies, states) and each galaxy's γ; `mixture` classifies them."""
        return self.basis.project(self.features.of(coefficients, scales))

    def check_match(self, band: str, shapelets: ShapeletSettings, cosmology: Cosmology) -> None:
        """Refuse coefficients that were measured differently from those of the training."""
        trained = _measurement(self.band, self.shapelets, self.cosmology)
        for name, value in _measurement(band, shapelets, cosmology).items():
            if value != trained[name]:
                raise InputError(f"it was trained with {name} {trained[name]}, but this run has {value}")

    def to_json(self, provenance: dict[str, Any] | None = None) -> str:
        content = {"format": FORMAT, "version": VERSION, **asdict(self), "provenance": provenance}
        return json.dumps(content, default=np.ndarray.tolist, allow_nan=False)

    @classmethod
    def from_json(cls, text: str | bytes) -> "Classifier":
        try:
            content = json.loads(text)
            kind, version = content["format"], content["version"]
        except (ValueError, KeyError, TypeError):
            kind = None
        if kind != FORMAT:
            raise InputError("it is not a trained classifier, such as a run's population/classifier.json")
        if version != VERSION:
            raise InputError(f"it has format version {version}, but this program reads version {VERSION}")
        try:
            return cls(
                content["band"],
                ShapeletSettings(**content["shapelets"]),
                Cosmology(**content["cosmology"]),
                Features(**content["features"]),
                PrincipalComponents(**_arrays(content["basis"])),
                Mixture(**_arrays(content["mixture"])),
            )
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(f"it is damaged: {error}") from None

    def __post_init__(self) -> None:
        mixture, (dimensions, _) = self.mixture, self.basis.components.shape
        k = len(mixture.weights)
        shapes = (mixture.weights.shape, mixture.means.shape, mixture.covariances.shape)
        if order_of(self.basis.components) != self.shapelets.order:
            raise InputError("the components are not of the stated order")
        if shapes != ((k,), (k, dimensions), (k, dimensions, dimensions)):
            raise InputError("the classes do not fit the components")
        if mixture.weights.min() <= 0 or np.linalg.eigvalsh(mixture.covariances).min() <= 0:
            raise InputError("a class has a weight or variance that is not positive")


def _arrays(lists: dict[str, Any]) -> dict[str, Array]:
    return {name: np.asarray_chkfinite(values, float) for name, values in lists.items()}


def _measurement(band: str, shapelets: ShapeletSettings, cosmology: Cosmology) -> dict[str, Any]:
    """Everything that changes a galaxy's coefficients."""
    physical = shapelets.unit == "kpc"
    fwhm = shapelets.resolution_kpc if physical else shapelets.resolution_arcsec
    distances = {"reference_redshift": shapelets.reference_redshift, **asdict(cosmology)}
    return {
        "band": band,
        "order": shapelets.order,
        "resolution": f"{fwhm:.10g} {shapelets.unit}",
        "preset": shapelets.preset,
        "scale_factor": shapelets.scale_factor,
        **(distances if physical else {}),
    }
