"""The report's account of a run: outcomes, convergence, timing and the choice of model."""

from collections.abc import Iterator, Mapping

import pandas as pd

from phi_core.catalogue import flags
from phi_core.population.delta_bic import summarise
from phi_core.report.charts import plot_histograms
from phi_core.report.pages import Exhibit
from phi_core.report.style import model_title


def headline(catalogue: pd.DataFrame) -> dict[str, int]:
    return {
        "Targets": len(catalogue),
        "Fitted": int((catalogue["status"] == "ok").sum()),
        "Both models converged": int(
            (catalogue["sersic_converged"] & catalogue["bulge_disc_converged"]).sum()
        ),
        "Prefer bulge+disc": int((catalogue["preferred_model"] == "bulge_disc").sum()),
        "Have a shapelet class": int(catalogue["shapelet_class"].notna().sum()),
        "Need a look": int(catalogue["needs_a_look"].sum()),
    }


def outcomes(catalogue: pd.DataFrame) -> Iterator[Exhibit]:
    for prefix, what in (("", "fits"), ("shapelet_", "shapelets")):
        reasons = catalogue.groupby(f"{prefix}status")[f"{prefix}reason"]
        table = reasons.agg(galaxies="size", example="first").sort_values("galaxies", ascending=False)
        yield Exhibit(f"{prefix}status", f"Outcome of the {what}.", table.reset_index())
    counts = catalogue["flags"].map(flags.split).explode().value_counts()
    if len(counts):
        table = counts.rename_axis("flag").reset_index(name="galaxies")
        yield Exhibit("flags", "Flags.", table.assign(meaning=table["flag"].map(flags.describe)))
    columns = [name for name in ("sersic_mag", "redshift", "psf_fwhm") if catalogue[name].notna().any()]
    if columns:
        yield Exhibit("sample", "The sample.", plot_histograms(catalogue, columns))


def convergence(catalogue: pd.DataFrame, seconds: Mapping[str, pd.Series]) -> Iterator[Exhibit]:
    """`seconds` holds, by model, the CPU time of each fit, with the catalogue's index."""
    names = ("converged", "max_r_hat", "min_ess", "reduced_chi2")
    fits = pd.concat(
        pd.DataFrame({name: catalogue[f"{model}_{name}"] for name in names})
        .assign(Model=model_title(model), seconds=times)
        .dropna(subset="seconds")
        for model, times in seconds.items()
    )
    if fits.empty:
        return
    table = fits.groupby("Model", sort=False).agg(
        fits=("converged", "size"),
        converged=("converged", "sum"),
        median_r_hat=("max_r_hat", "median"),
        median_ess=("min_ess", "median"),
        median_cpu_seconds=("seconds", "median"),
        total_cpu_hours=("seconds", lambda times: times.sum() / 3600),
    )
    yield Exhibit("convergence", "Convergence and cost, by each fit's worst parameter.", table.reset_index())
    shown = (
        fits.rename(columns={"seconds": "CPU time (s)"})
        .set_index("Model", append=True)
        .drop(columns="converged")
    )
    shown = shown.clip(upper=shown.quantile(0.99, interpolation="higher"), axis=1)
    figure = plot_histograms(shown.reset_index(), list(shown.columns), "Model")
    yield Exhibit("convergence", "The same for each fit. The last bin includes the highest 1%.", figure)


def model_choice(catalogue: pd.DataFrame, threshold: float, types: str | None) -> Iterator[Exhibit | str]:
    """ΔBIC of the whole sample, split by the column `types` if given (Argyle et al. Table 4, Fig. 14)."""
    if catalogue["delta_bic"].isna().all():
        return
    yield f"Bulge+disc is preferred where ΔBIC exceeds a threshold of about {threshold:g}, the dashed line."
    figure = plot_histograms(catalogue, ["delta_bic"], types, cumulative=True, mark=threshold)
    yield Exhibit("delta_bic", "ΔBIC, on an axis that is linear within ±10.", figure)
    table = summarise(catalogue, catalogue[types] if types else None)
    yield Exhibit("delta_bic", "ΔBIC, and the share above the threshold.", table)
