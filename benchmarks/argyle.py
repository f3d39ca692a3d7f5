"""Our Tables 3 and 4 beside those of Argyle et al. (2018), as Markdown: python -m benchmarks.argyle OUT.

OUT is a finished run of config/argyle2018_mocks.yaml.
"""

import sys
from pathlib import Path

import pandas as pd

from phi_core.catalogue.columns import describe

# 16th, 50th and 84th percentiles.
TABLE_3 = {
    "sersic_i_e": "−0.022 / +0.003 / +0.049",
    "sersic_r_e": "−0.021 / +0.004 / +0.018",
    "sersic_n": "−0.033 / −0.004 / +0.012",
    "bulge_i_e": "−0.25 / +0.005 / +0.22",
    "bulge_r_e": "−0.15 / −0.001 / +0.14",
    "bulge_n": "−0.19 / −0.014 / +0.05",
    "disc_i_0": "−0.09 / −0.002 / +0.04",
    "disc_h": "−0.02 / +0.0001 / +0.03",
    "bulge_to_total": "unbiased",
}
TABLE_4 = {
    "elliptical": ("−427", "−150 / −31 / 13", "16%"),
    "bulge_disc": ("1219", "35 / 342 / 2273", "82%"),
}


def line(*cells):
    print("| " + " | ".join(cells).replace("-", "−") + " |")


def main(out):
    tables = Path(out, "report/tables")
    stacked = pd.read_csv(tables / "stacked_errors.csv", index_col="column")
    print(
        "| Fractional error | Galaxies | 16 / 50 / 84% | Error of the median | Paper |\n" + "|---" * 5 + "|"
    )
    for name, paper in TABLE_3.items():
        row = stacked.loc[name]
        ours = " / ".join(f"{value:+.4f}" for value in row[["p16", "median", "p84"]])
        line(describe(name).label, f"{row.galaxies:.0f}", ours, f"{row.median_error:.4f}", paper)
    choice = pd.read_csv(tables / "delta_bic.csv", index_col="group")
    print("\n| ΔBIC | Mean | Paper | 16 / 50 / 84% | Paper | Two-component | Paper |\n" + "|---" * 7 + "|")
    for kind, (mean, percentiles, share) in TABLE_4.items():
        row = choice.loc[kind]
        ours = " / ".join(f"{value:.0f}" for value in row[["p16", "p50", "p84"]])
        line(
            f"`{kind}`",
            f"{row['mean']:.0f}",
            mean,
            ours,
            percentiles,
            f"{row.two_component_share:.0%}",
            share,
        )
    print("\n" + pd.read_csv(tables / "convergence.csv").to_string(index=False))


if __name__ == "__main__":
    main(*sys.argv[1:])
