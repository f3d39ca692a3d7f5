"""How far apart, in `err`, are fits of the same six galaxies in SDSS and in KiDS?"""

from benchmarks import DATA, real_galaxies

# isort: split
import numpy as np
import pandas as pd

from phi_core.api import fit_stamp

PIXEL_SCALES = {"SDSS": 0.339, "KiDS": 0.2}
COMPARED = {
    "sersic": ["total_mag", "sersic_r_e", "sersic_n", "sersic_q"],
    "bulge_disc": ["total_mag", "bulge_to_total", "bulge_r_e", "bulge_n", "disc_h", "disc_q"],
}


def measure(survey: str, galaxy: str, model: str) -> pd.DataFrame:
    table = fit_stamp(real_galaxies.load(DATA, f"{survey}/{galaxy}"), model).summary().loc[COMPARED[model]]
    return table.mul(np.where(table.index.str.endswith(("_r_e", "_h")), PIXEL_SCALES[survey], 1), axis=0)


def difference(galaxy: str, model: str) -> pd.Series:
    sdss, kids = (measure(survey, galaxy, model) for survey in PIXEL_SCALES)
    return (sdss["median"] - kids["median"]) / np.hypot(sdss.err, kids.err)


if __name__ == "__main__":
    galaxies = [name.removeprefix("SDSS/") for name in real_galaxies.names(DATA) if name.startswith("SDSS/")]
    for model in COMPARED:
        table = pd.DataFrame({galaxy: difference(galaxy, model) for galaxy in galaxies}).T
        print(
            table.round(1),
            f"median size {np.median(abs(table)):.1f}; within 2: {np.mean(abs(table.values) < 2):.0%}",
            sep="\n",
        )
