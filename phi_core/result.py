"""`FitResult`: the posterior of one model of one galaxy."""

from dataclasses import dataclass
from functools import cached_property
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr

from phi_core import result_file
from phi_core.arrays import Array
from phi_core.errors import InputError
from phi_core.imaging.stamp import Stamp
from phi_core.inference.fitting import Fit
from phi_core.inference.flags import describe
from phi_core.models.components import MODELS, Model, Values, get_model
from phi_core.models.render import Renderer

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_DRAW = ("chain", "draw")


def _fact(name: str, meaning: str) -> Any:
    return property(lambda self: self.facts[name], doc=meaning)


def _draws_dataset(draws: dict[str, Array]) -> xr.Dataset:
    # Given bare arrays, xarray would import Dask to examine them, which takes half as long as a fit.
    variables = {name: xr.Variable(_DRAW, values, fastpath=True) for name, values in draws.items()}
    sizes = next(iter(variables.values())).sizes
    return xr.Dataset(variables, {name: pd.RangeIndex(size) for name, size in sizes.items()})


def _trace_dataset(traces: dict[str, Array], levels: list[str]) -> xr.Dataset:
    variables = {name: (("chain", "iteration"), values) for name, values in traces.items()}
    return xr.Dataset(variables, {"level": ("iteration", np.array(levels, dtype=object))})


@dataclass(frozen=True, eq=False, repr=False)
class FitResult:
    """What `phi_core.fit` returns.

    Attributes:
        posterior: sampled and derived parameters, with dimensions (chain, draw). An angle's draws lie
            within 90 degrees of their circular mean, so some may be outside [0, 180).
        sample_stats: `lp` and `log_likelihood` of each draw.
        facts: the scalar results, the diagnostics and the prior, as stored.
        stamp: the data, unless they were left out of a saved result.
        adaptation: if kept, the free parameters at each `iteration`, with its `level`.
        custom_model: the components, if they are not those of a built-in model. They are not saved.
    """

    posterior: xr.Dataset
    sample_stats: xr.Dataset
    facts: dict[str, Any]
    stamp: Stamp | None = None
    adaptation: xr.Dataset | None = None
    custom_model: Model | None = None

    model = _fact("model", "The model's name.")
    best_fit = _fact("best_fit", "The parameters of greatest likelihood, and what follows from them.")
    converged = _fact("converged", "Whether the searches agreed and the chains passed every test.")
    bic = _fact("bic", "The Bayesian information criterion, from the maximum likelihood.")
    bic_penalty = _fact("bic_penalty", "The part of the BIC that charges for the free parameters.")
    log_evidence = _fact("log_evidence", "The natural log of the marginal likelihood.")
    reduced_chi2 = _fact("reduced_chi2", "The best fit's χ² per degree of freedom.")
    n_pixels = _fact("n_pixels", "How many pixels were fitted.")
    compression_error = _fact(
        "compression_error", "Scatter over the draws of the exact less the sampled ln L."
    )
    cpu_seconds = _fact("cpu_seconds", "What the fit cost.")
    prior = _fact("prior", "The prior, with every default filled in.")

    @classmethod
    def of(cls, fit: Fit, model: Model, stamp: Stamp) -> "FitResult":
        return cls(
            _draws_dataset(fit.draws),
            _draws_dataset({"lp": fit.log_prob, "log_likelihood": fit.log_likelihood}),
            {"model": model.name} | fit.facts,
            stamp,
            None if fit.trace is None else _trace_dataset(*fit.trace),
            None if MODELS.get(model.name) == model else model,
        )

    @property
    def definition(self) -> Model:
        """The model, with its components."""
        return self.custom_model or get_model(self.model)

    @property
    def flags(self) -> tuple[str, ...]:
        """What deserves a look; `phi_core.inference.flags.describe` puts each in words."""
        return tuple(self.facts["flags"])

    def summary(self) -> pd.DataFrame:
        """For each parameter: median, 16th and 84th percentiles, the error to quote, R-hat and bulk ESS."""
        names = [str(name) for name in self.posterior]
        quantiles = np.percentile(self._table(names), [50, 16, 84], axis=1)
        columns = dict(zip(("median", "lo", "hi"), quantiles, strict=True))
        for column, fact in (("err", "errors"), ("r_hat", "r_hat"), ("ess", "ess")):
            columns[column] = [self.facts[fact].get(name, np.nan) for name in names]
        return pd.DataFrame(columns, pd.Index(names, name="parameter"))

    def covariance(self, *names: str) -> pd.DataFrame:
        """The posterior covariance of some parameters, such as "total_r_e" and "total_mag"."""
        return pd.DataFrame(self._table(list(names)).T, columns=list(names)).cov()

    def draws(self, count: int) -> list[dict[str, float]]:
        """Sets of parameters spread evenly through the chains."""
        names = [str(name) for name in self.posterior]
        table = self._table(names)
        chosen = np.linspace(0, table.shape[1] - 1, count).astype(int)
        return [dict(zip(names, values.tolist(), strict=True)) for values in table.T[chosen]]

    def _table(self, names: list[str]) -> Array:
        return np.array([self.posterior.variables[name].values.ravel() for name in names], dtype=float)

    def model_image(self, parameters: Values | None = None) -> Array:
        """The convolved model with its sky, for the best fit or other parameters."""
        return self._renderer.image(self.definition, parameters or self.best_fit)

    def component_images(self, parameters: Values | None = None) -> dict[str, Array]:
        """Each convolved component, without the sky."""
        return self._renderer.components(self.definition, parameters or self.best_fit)

    @property
    def data(self) -> Stamp:
        """The stamp, for those who cannot do without it."""
        if self.stamp is None:
            raise InputError(
                "this result was saved without its image and PSF: pass its stamp to FitResult.load"
            )
        return self.stamp

    @cached_property
    def _renderer(self) -> Renderer:
        return Renderer(self.data.psf, self.data.image.shape)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_renderer"}

    def plot(self) -> "Figure":
        """The image, model, residual and light profile."""
        from phi_core.report.figures import plot_fit

        return plot_fit(self)

    @property
    def _groups(self) -> dict[str, xr.Dataset]:
        groups = {"posterior": self.posterior, "sample_stats": self.sample_stats}
        return groups if self.adaptation is None else groups | {"adaptation": self.adaptation}

    def to_datatree(self) -> xr.DataTree:
        """The groups that ArviZ reads."""
        return xr.DataTree.from_dict(self._groups)

    def save(self, path: str | Path, include_stamp: bool = True) -> None:
        """Write a Zarr folder in ArviZ's layout, or a zipped one if the name ends in .zip."""
        result_file.write(Path(path), self._groups, self.facts, self.stamp if include_stamp else None)

    @classmethod
    def load(cls, path: str | Path, stamp: Stamp | None = None) -> "FitResult":
        """Read what `save` wrote. `stamp` supplies data that were left out."""
        groups, facts, saved_stamp = result_file.read(Path(path))
        return cls(
            groups["posterior"], groups["sample_stats"], facts, stamp or saved_stamp, groups.get("adaptation")
        )

    def _heading(self) -> str:
        state = "converged" if self.converged else "NOT converged"
        scores = f"reduced χ² {self.reduced_chi2:.3f}, BIC {self.bic:.1f}, ln Z {self.log_evidence:.1f}"
        return f"{self.model}, {state}: {scores}"

    def __repr__(self) -> str:
        table = self.summary().to_string(float_format="{:.5g}".format)
        return "\n".join([self._heading(), table, *(f"{flag}: {describe(flag)}" for flag in self.flags)])

    def _repr_html_(self) -> str:
        notes = "".join(
            f"<li><code>{escape(flag)}</code> {escape(describe(flag))}</li>" for flag in self.flags
        )
        table = self.summary().to_html(float_format="{:.5g}".format)
        return f"<p><b>{escape(self._heading())}</b></p>{table}<ul>{notes}</ul>"
