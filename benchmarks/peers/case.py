"""What each program's script shares. It runs in their environments, so it needs NumPy and SciPy alone."""

import json
import sys
import time

import numpy as np
from scipy.special import gammaincinv, gammaln

ARRAYS = dict(np.load(sys.argv[1]))
B_1 = gammaincinv(2, 0.5)


def truth(size):
    """In PHI's names and conventions."""
    return json.loads(str(ARRAYS[f"truth_{size}"]))


def near_truth(size):
    """Where the optimisers start: 10% from the truth, half a pixel and five degrees."""
    steps = {"x0": 0.5, "y0": -0.5, "bulge_pa": 5, "disc_pa": -5}
    return {
        name: value + steps.get(name, 0.1 * (-1) ** index * value)
        for index, (name, value) in enumerate(truth(size).items())
    }


def effective_intensity(flux, r_e, n, q):
    b = gammaincinv(2 * n, 0.5)
    return flux / (2 * np.pi * n * q * r_e**2 * np.exp(b + gammaln(2 * n) - 2 * n * np.log(b)))


def timed(work, *arguments):
    """CPU seconds, over all of this process's threads, and the result."""
    started = time.process_time()
    result = work(*arguments)
    return time.process_time() - started, result


def report(task, seconds, remark):
    print(json.dumps({"task": task, "seconds": seconds, "remark": remark}), flush=True)


def time_render(draw, repeats=50):
    """`draw(values)` gives the 250 px bulge+disc image. The index differs in every call, as in a fit."""
    values, exact = truth(250), ARRAYS["model_250"]
    error = abs(draw(values) - exact).max() / exact.max()
    seconds = [timed(draw, values | {"bulge_n": n})[0] for n in np.linspace(2.5, 3.5, repeats).tolist()]
    report("render_250", float(np.median(seconds)), f"largest error {error:.3%} of the peak")


def time_best_fit(optimise, repeats=3):
    """`optimise(size)` gives the best fit's image and its bulge index."""
    for size in (100, 250):
        seconds, results = zip(*(timed(optimise, size) for _ in range(repeats)), strict=True)
        model, n = results[0]
        chi2 = (((ARRAYS[f"image_{size}"] - model) / ARRAYS[f"sigma_{size}"]) ** 2).sum()
        report(f"best_fit_{size}", float(np.median(seconds)), f"chi-square {chi2:.1f}, n {n:.2f}")


def describe_posterior(index, ess, r_hat):
    return f"ESS {ess:.0f}, R-hat {r_hat:.3f}, n {np.median(index):.2f} +- {np.std(index):.2f}"
