"""How strongly a sample prefers two components to one (Argyle et al., Table 4)."""

import pandas as pd


def summarise(choices: pd.DataFrame, groups: pd.Series | None = None) -> pd.DataFrame:
    """Statistics of the columns `delta_bic` and `preferred_model`: for "all", then for each group."""
    known = choices[["delta_bic", "preferred_model"]].dropna()
    samples = [("all", known), *([] if groups is None else known.groupby(groups))]
    rows = [
        (
            str(name),
            len(sample),
            sample["delta_bic"].mean(),
            *sample["delta_bic"].quantile([0.16, 0.5, 0.84]),
            (sample["preferred_model"] == "bulge_disc").mean(),
        )
        for name, sample in samples
    ]
    return pd.DataFrame(rows, columns=["group", "count", "mean", "p16", "p50", "p84", "two_component_share"])
