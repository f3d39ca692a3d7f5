"""Mock galaxies of known kinds. The first two kinds follow Table 2 of Argyle et al. (2018)."""

from dataclasses import dataclass

import numpy as np

from phi_core.arrays import Array
from phi_core.models.psf import Psf
from phi_core.models.render import Renderer
from phi_core.sdss.field import PIXEL_SCALE

_ROUND = (0.6, 1.0)
# Uniform ranges. Radii are in arcsec.
KINDS: dict[str, dict[str, tuple[float, float]]] = {
    "elliptical": {
        "sersic_mag": (14, 17),
        "sersic_r_e": (1.5, 6),
        "sersic_n": (1.9, 7.5),
        "sersic_q": _ROUND,
    },
    "bulge_disc": {
        **{"bulge_mag": (15, 21), "bulge_r_e": (0.4, 2.24), "bulge_n": (0.5, 7), "bulge_q": _ROUND},
        **{"disc_mag": (15, 18), "disc_h": (1.3, 7), "disc_q": _ROUND},
    },
    "late": {
        **{"bulge_mag": (19.5, 21), "bulge_r_e": (0.4, 1), "bulge_n": (0.7, 1.5), "bulge_q": _ROUND},
        **{"disc_mag": (15.5, 17), "disc_h": (3, 6), "disc_q": _ROUND},
    },
    "edge_on": {
        **{"bulge_mag": (18, 20), "bulge_r_e": (0.5, 1.5), "bulge_n": (1, 3), "bulge_q": _ROUND},
        **{"disc_mag": (15.5, 17), "disc_h": (3, 6), "disc_q": (0.12, 0.3)},
    },
}
_ARM_CONTRAST, _ARM_WINDING = 0.4, 6.0
# Magnitudes minus those in r.
_OLD_STARS = {"u": 2.7, "g": 0.85, "r": 0.0, "i": -0.4, "z": -0.7}
_YOUNG_STARS = {"u": 1.7, "g": 0.5, "r": 0.0, "i": -0.25, "z": -0.4}


@dataclass(frozen=True)
class MockGalaxy:
    """`values` are named as in the catalogue: magnitudes in `band`, radii in SDSS pixels, angles from +y."""

    kind: str
    band: str
    values: dict[str, float]

    @property
    def model(self) -> str:
        return "sersic" if self.kind == "elliptical" else "bulge_disc"

    def magnitudes(self, band: str) -> dict[str, float]:
        """By component. Discs are bluer than bulges and ellipticals."""
        parts = ("sersic",) if self.model == "sersic" else ("bulge", "disc")
        colours = {part: _YOUNG_STARS if part == "disc" else _OLD_STARS for part in parts}
        return {part: self.values[f"{part}_mag"] + by[band] - by[self.band] for part, by in colours.items()}

    def image(self, psf: "Psf | Array", shape: tuple[int, int], x: float, y: float, band: str = "") -> Array:
        """The galaxy at (x, y), in nanomaggies and without noise."""
        fluxes = {
            f"{part}_flux": nanomaggies(mag) for part, mag in self.magnitudes(band or self.band).items()
        }
        parts = Renderer(psf, shape).components(self.model, self.values | fluxes | {"x0": x, "y0": y})
        if self.kind == "late":
            parts["disc"] *= 1 + self._arms(shape, x, y)
        return np.sum(list(parts.values()), axis=0)

    def _arms(self, shape: tuple[int, int], x: float, y: float) -> Array:
        """Two logarithmic arms, which move the disc's light about without adding to it."""
        rows, columns = np.indices(shape)
        turned = (columns - x + 1j * (rows - y)) * np.exp(-1j * np.radians(self.values["disc_pa"] + 90))
        face_on = (turned.real + 1j * turned.imag / self.values["disc_q"]) / self.values["disc_h"]
        radius = np.abs(face_on) + 1e-6
        return (
            _ARM_CONTRAST * np.tanh(radius**2) * np.cos(2 * np.angle(face_on) - _ARM_WINDING * np.log(radius))
        )


def nanomaggies(magnitude: float) -> float:
    return 10 ** (0.4 * (22.5 - magnitude))


def draw_galaxy(kind: str, rng: np.random.Generator, band: str = "r") -> MockGalaxy:
    """A galaxy from its kind's ranges, with a bulge neither negligible nor larger than its disc."""
    while True:
        values = {name: rng.uniform(*limits) for name, limits in KINDS[kind].items()}
        values |= {
            name: value / PIXEL_SCALE for name, value in values.items() if name.endswith(("_r_e", "_h"))
        }
        values |= {name[:-1] + "pa": rng.uniform(0, 180) for name in values if name.endswith("_q")}
        if kind == "elliptical":
            return MockGalaxy(kind, band, values)
        values["bulge_to_total"] = 1 / (1 + 10 ** (0.4 * (values["bulge_mag"] - values["disc_mag"])))
        if (margins(values["bulge_to_total"], values["bulge_r_e"] / values["disc_h"]) >= 0).all():
            return MockGalaxy(kind, band, values)


def margins(bulge_to_total: Array | float, size_ratio: Array | float) -> Array:
    """How far B/T, and the bulge's r_e over the disc's h, lie inside each of the mocks' limits."""
    return np.array([bulge_to_total - 0.01, 0.8 - bulge_to_total, size_ratio - 0.05, 1.678 - size_ratio])
