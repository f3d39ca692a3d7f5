"""Purity and stability of the classes of 3,000 mock galaxies: python -m benchmarks.shapelet_classes"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

from benchmarks.shapelet_mocks import KINDS, PIXEL_SCALE, Mock, draw_mock, draw_survey_mock
from phi_core import decompose_shapelets
from phi_core.arrays import Array
from phi_core.population.pca import principal_components
from phi_core.population.summaries import purity, types_against_classes
from phi_core.population.training import bootstrap_stability, train_mixture

COUNT = 3000
FLIPS = (np.fliplr, np.flipud, np.flip, np.transpose)


def decompose(mocks: list[Mock], images: list[Array], preset: str) -> Array:
    results = (
        decompose_shapelets(image, mock.psf_fwhm, PIXEL_SCALE, mock.redshift, preset=preset)
        for mock, image in zip(mocks, images, strict=True)
    )
    return np.array([result.coefficients for result in results])


def report(mocks: list[Mock], preset: str) -> None:
    rng = np.random.default_rng(1)
    coefficients = decompose(mocks, [mock.image for mock in mocks], preset)
    flipped = decompose(mocks, [FLIPS[rng.integers(len(FLIPS))](mock.image) for mock in mocks], preset)
    basis = principal_components([coefficients])
    scores = basis.project(coefficients)
    mixture = train_mixture(scores).mixture
    classes = mixture.classes(scores)
    counts = types_against_classes(pd.Series([mock.kind for mock in mocks]), pd.Series(classes))
    print(
        f"{counts}\npurity {purity(counts):.1%}; variance shares {basis.variance_share[:3].cumsum().round(4)}"
    )
    print("bootstrap ARI", np.round(bootstrap_stability(scores, mixture, 5), 2))
    after = mixture.classes(basis.project(flipped))
    print(f"flipped: {np.mean(after != classes):.2%} change, ARI {adjusted_rand_score(classes, after):.3f}")
    scores = principal_components([flipped]).project(flipped)
    retrained = train_mixture(scores).mixture.classes(scores)
    print(f"flipped and retrained: ARI {adjusted_rand_score(classes, retrained):.3f}")


def sample(draw: Callable[[str, np.random.Generator], Mock]) -> list[Mock]:
    rng = np.random.default_rng(0)
    return [draw(kind, rng) for kind in KINDS * (COUNT // len(KINDS))]


if __name__ == "__main__":
    for draw, presets in ((draw_survey_mock, ("default", "paper")), (draw_mock, ("default",))):
        mocks = sample(draw)
        for preset in presets:
            print(f"\n{draw.__name__}, {preset} preset")
            report(mocks, preset)
