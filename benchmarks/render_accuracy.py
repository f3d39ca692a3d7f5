"""The renderer's worst error against real-space quadrature, over its whole range, and its speed."""

import sys
import time

import benchmarks  # noqa: F401

# isort: split
import numpy as np

from phi_core.models.render import render
from tests.models import reference


def errors(seed: int) -> tuple[float, float, str]:
    """Peak and flux errors for one random galaxy, with the ends of each range drawn often."""
    rng = np.random.default_rng(seed)

    def draw(low: float, high: float) -> float:
        return float(low * (high / low) ** np.clip(rng.uniform(-0.2, 1.2), 0, 1))

    shape, psf_shape = tuple(rng.integers(20, 110, 2)), tuple(rng.integers(30, 60, 2))
    y0, x0 = np.array(shape) * (rng.uniform(0, 1, 2) if seed % 4 == 0 else rng.uniform(0.45, 0.55, 2))
    r_e, n, q, pa = (
        draw(0.5, 60),
        draw(0.4, 8),
        draw(0.1, 1),
        rng.choice([0, 45, 90, *rng.uniform(0, 180, 3)]),
    )
    shapes = {"sersic_r_e": r_e, "sersic_n": n, "sersic_q": q, "sersic_pa": pa}
    ours = render(
        "sersic", {"x0": x0, "y0": y0, "sersic_flux": 1, **shapes}, psf=reference.star(psf_shape), shape=shape
    )
    truth = reference.sersic(x0, y0, r_e, n, q, pa, shape)
    case = f"r_e {r_e:.1f}, n {n:.1f}, q {q:.2f}, pa {pa:.0f}, y {y0:.0f}, x {x0:.0f}, shape {ours.shape}"
    return abs(ours - truth).max() / truth.max(), abs(ours.sum() / truth.sum() - 1), case


def milliseconds(side: int) -> float:
    psf, indices = reference.star((51, 51)), np.linspace(0.5, 6, 200)
    galaxy = {
        "x0": side / 2,
        "y0": side / 2,
        "sersic_flux": 1,
        "sersic_r_e": 12,
        "sersic_q": 0.7,
        "sersic_pa": 30,
    }
    start = time.process_time()
    for n in indices:
        render("sersic", galaxy | {"sersic_n": n}, psf=psf, shape=(side, side))
    return 1e3 * (time.process_time() - start) / len(indices)


if __name__ == "__main__":
    cases = [errors(seed) for seed in range(int(sys.argv[1]) if sys.argv[1:] else 300)]
    for column, name in enumerate(("of the peak", "of the flux")):
        worst = max(cases, key=lambda case: case[column])
        print(f"worst of {len(cases)}: {worst[column]:.4%} {name} ({worst[2]})")
    for side in (100, 250, 800):
        print(f"{side} px: {milliseconds(side):.2f} ms an image")
