"""The 348 real stamps through the workflow, beside Kelly & McKay: python -m benchmarks.shapelet_stamps FOLDER

FOLDER gets the target table and the run, which stops at the classes. It is made with each preset in turn.
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import mannwhitneyu

from benchmarks import DATA
from benchmarks.processes import PHI, measure
from phi_core.pipeline import layout
from phi_core.pipeline.storage.tables import read_table
from phi_core.population.summaries import power_shares, types_against_classes

CONFIG = Path(__file__).parents[1] / "config" / "kelly2004_stamps.yaml"
MEDIAN_SEEING = 1.3  # arcsec, of SDSS in r: the mixed stamps have no PSF, and most have too few stars
TABLE_1 = {
    "cartesian": {
        **{"(0, 0)": 293, "(2, 0)": 59, "(4, 0)": 47, "(0, 2)": 30, "(0, 4)": 26},
        **{"(6, 0)": 22, "(2, 2)": 21, "(8, 0)": 18, "(0, 1)": 16, "(1, 0)": 14},
    },
    "polar": {
        **{"(0, 0)": 309, "(4, 0)": 57, "(2, 0)": 50, "(2, 2)": 29},
        **{"(6, 0)": 23, "(8, 0)": 21, "(1, 1)": 17, "(10, 0)": 16},
    },
}


def target_table() -> pd.DataFrame:
    spirals, mixed = (DATA.resolve() / "stamps" / name for name in ("spirals", "mixed"))
    first, second = (pd.read_csv(folder / "index.csv", dtype={"id": str}) for folder in (spirals, mixed))
    first = first[["id", "redshift"]].assign(image=f"{spirals}/" + first["file"], pixel_scale=0.396)
    second = second[["ra", "dec", "redshift"]].assign(
        id=second["file"].str.split("_").str[1],
        image=f"{mixed}/" + second["file"],
        psf_fwhm=MEDIAN_SEEING,
        type=second["coarse_type"],
    )
    return pd.concat([first, second], ignore_index=True)


def print_table_1(out: Path) -> None:
    coefficients = read_table(out / layout.COEFFICIENTS).filter(regex="^f_").to_numpy()
    ours = 1000 * power_shares(coefficients).set_index(["basis", "state"])
    paper = pd.concat({name: pd.Series(states) for name, states in TABLE_1.items()})
    print(ours.loc[paper.index].round().astype(int).assign(paper=paper))


def print_population(out: Path, types: pd.Series) -> None:
    folder = out / layout.POPULATION
    pca, classify = (json.loads((folder / f"{rule}.json").read_bytes()) for rule in ("pca", "classify"))
    scores, classes = (read_table(folder / f"{rule}.parquet") for rule in ("pca", "classify"))
    print(scores[["shapelet_status", "shapelet_flags"]].value_counts())
    print("cumulative variance shares", np.cumsum(pca["basis"]["variance_share"][:3]).round(4))
    for score, name in (("pc1", "concentration"), ("pc1", "scale"), ("pc2", "q")):
        print(
            f"Spearman, {score} and {name}: {scores[score].corr(scores[f'shapelet_{name}'], 'spearman'):.2f}"
        )
    print("classes", classify["counts"], "bootstrap ARI", np.round(classify["bootstrap_ari"], 2))
    print(types_against_classes(types, classes["shapelet_class"]))
    print(scores.groupby(types)[["pc1", "shapelet_concentration"]].median())
    early, late = (scores["pc1"][types.isin(group)].dropna() for group in (("E", "S0"), ("spiral", "Irr")))
    test = mannwhitneyu(early, late)
    share = test.statistic / len(early) / len(late)
    print(
        f"{len(early)} early, {len(late)} late: a1 is higher in {share:.0%} of pairs, p = {test.pvalue:.2g}"
    )


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    targets = target_table()
    targets.to_csv(folder / "targets.csv", index=False)
    run = [PHI, "run", "--configfile", CONFIG, "--targets", "targets.csv", "--out", "out", "--cores", 2]
    for preset in ("default", "paper"):
        settings = ["--config", f"shapelets={{preset: {preset}}}"]
        print(f"\n{preset}:", measure(*run, "--until", "classify", *settings, cwd=folder))
        print_table_1(folder / "out")
        print_population(folder / "out", targets["type"])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
