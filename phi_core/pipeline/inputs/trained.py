"""The classifier of another run, against which this one is classified."""

from phi_core.errors import InputError
from phi_core.imaging.cosmology import Cosmology
from phi_core.pipeline import layout
from phi_core.pipeline.config import Config
from phi_core.population.classifier import Classifier
from phi_core.shapelets.settings import ShapeletSettings


def measurement(config: Config) -> tuple[str, ShapeletSettings, Cosmology]:
    """How this run measures coefficients, which a classifier records and must match."""
    return config.band, ShapeletSettings(**dict(config.shapelets)), Cosmology(**dict(config.cosmology))


def read_trained(config: Config) -> Classifier | None:
    path = config.classify.trained
    if path is None:
        return None
    try:
        if path == config.out / layout.CLASSIFIER:
            raise InputError("this run would replace it; copy it elsewhere first")
        if not path.is_file():
            raise InputError("there is no such file")
        classifier = Classifier.from_json(path.read_bytes())
        classifier.check_match(*measurement(config))
    except InputError as error:
        raise InputError(f"cannot classify against {path}: {error}") from None
    return classifier
