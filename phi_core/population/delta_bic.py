"""How strongly a sample prefers two components to one (Argyle et al., Table 4)."""

import pandas as pd


def summarise(delta_bic: pd.Series, threshold: float, groups: pd.Series | None = None) -> pd.DataFrame:
    """ΔBIC's count, mean and percentiles, and the share above `threshold`: for "all", then for each group."""
    known = delta_bic.dropna()
    samples = [("all", known), *([] if groups is None else known.groupby(groups))]
    rows = [
        (
            str(name),
            len(values),
            values.mean(),
            *values.quantile([0.16, 0.5, 0.84]),
            (values > threshold).mean(),
        )
        for name, values in samples
    ]
    return pd.DataFrame(rows, columns=["group", "count", "mean", "p16", "p50", "p84", "two_component_share"])
