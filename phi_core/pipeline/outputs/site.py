"""The report's files, and `phi show`."""

import traceback
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from phi_core.atomic import atomic, write_text
from phi_core.errors import InputError
from phi_core.pipeline import layout
from phi_core.pipeline.job import Job
from phi_core.pipeline.outputs.results import Galaxy, Results
from phi_core.pipeline.outputs.shapelet_units import shapelet_units
from phi_core.pipeline.storage.hashing import digest
from phi_core.pipeline.storage.items import Source
from phi_core.pipeline.storage.store import OK
from phi_core.report import galaxy as galaxy_page
from phi_core.report.pages import Exhibit, Saved, Section, file_name, render, to_csv
from phi_core.report.style import save

GALAXIES, FIGURES, TABLES = "galaxies", "figures", "tables"


@dataclass
class Shelf:
    """Saves exhibits for a page in `folder`, and remembers the files.

    Attributes:
        figures: how the path of every figure starts.
        tables: the same for tables; None keeps them in the page alone.
    """

    folder: Path
    figures: str
    tables: str | None
    pdf: bool
    files: list[Path] = field(default_factory=list)

    def save(self, section: Section) -> Section:
        contents = [self._exhibit(each) if isinstance(each, Exhibit) else each for each in section.contents]
        return Section(section.title, contents)

    def write(self, name: str, text: str) -> None:
        self.files.append(self.folder / name)
        write_text(self.folder / name, text)

    def _exhibit(self, exhibit: Exhibit) -> Saved | str:
        name, caption, content = exhibit
        if isinstance(content, pd.DataFrame):
            if self.tables is None:
                return Saved("", caption, table=content)
            self.write(f"{self.tables}{name}.csv", to_csv(content))
            return Saved(self.tables + name, caption, "csv", content)
        paths = [self.folder / f"{self.figures}{name}.{kind}" for kind in ("png", "pdf")[: 1 + self.pdf]]
        # A figure that is drawn on demand has its inputs' digest in its name, so one that exists is current.
        if not (callable(content) and all(path.exists() for path in paths)):
            try:
                figure = content() if callable(content) else content
                for path in paths:
                    with atomic(path) as temporary:
                        save(figure, temporary)
            except (ValueError, ArithmeticError) as error:  # one odd galaxy must not cost the whole report
                traceback.print_exc()
                return f"The figure {name} could not be drawn: {error}"
        self.files += paths
        return Saved(self.figures + name, caption, "pdf" if self.pdf else "")


class Page(NamedTuple):
    """`path` and `cover`, its first picture if it has any, are relative to the report's folder."""

    path: str
    cover: str | None
    files: list[Path]


def write_galaxy(folder: Path, row: pd.Series, galaxy: Galaxy, recipe: str, pdf: bool) -> Page:
    """Write a galaxy's page. Figures are drawn only if its results or the report's `recipe` are new."""
    name, config = file_name(row["id"]), galaxy.config
    fits = [source.key for source in galaxy.fits.values() if isinstance(source, Source)]
    key = digest([galaxy.item.key(recipe), fits, dict(config.shapelets), dict(config.cosmology)])
    shelf = Shelf(folder / GALAXIES, f"{name}-{key[:8]}-", None, pdf)
    has_stamp = galaxy.item.outcome.status == OK
    sections = [
        shelf.save(section)
        for section in galaxy_page.sections(
            row, galaxy if has_stamp else None, shapelet_units(config, row.index)
        )
    ]
    cover = f"{GALAXIES}/{shelf.files[0].name}" if shelf.files else None
    shelf.write(f"{name}.html", render("galaxy.html", sections, **galaxy_page.context(row)))
    return Page(f"{GALAXIES}/{name}.html", cover, shelf.files)


def show(out: Path, galaxy_id: str, folder: Path | None = None, pdf: bool = False) -> Path:
    """Draw any galaxy's page, and return its path."""
    results = Results(out)
    galaxy, rows = results.galaxy(galaxy_id), results.catalogue
    rows = rows[rows["id"] == galaxy_id]
    if rows.empty:
        raise InputError(f"{galaxy_id} is not in the catalogue yet: the run has not got that far")
    folder = (folder or results.out / layout.REPORT.parent).resolve()
    return folder / write_galaxy(folder, rows.iloc[0], galaxy, Job("report", results.config).recipe, pdf).path
