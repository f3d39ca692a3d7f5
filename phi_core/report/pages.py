"""Pages as sections of exhibits, and their HTML."""

import hashlib
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure


class Exhibit(NamedTuple):
    """A table, a figure, or a function that draws one. `name` is its file's, and never comes from a user."""

    name: str
    caption: str
    content: Figure | Callable[[], Figure] | pd.DataFrame


class Section(NamedTuple):
    """Strings among the `contents` are paragraphs. A generator keeps one figure in memory at a time."""

    title: str
    contents: Iterable["Exhibit | Saved | str"]

    @property
    def anchor(self) -> str:
        return re.sub(r"\W+", "-", self.title.lower(), flags=re.ASCII).strip("-")


@dataclass(frozen=True)
class Saved:
    """An exhibit as the templates see it."""

    path: str
    caption: str
    download: str = ""
    table: pd.DataFrame | None = None


def file_name(galaxy_id: str) -> str:
    """A name that is safe in any file system or URL, and differs between ids even if case is ignored."""
    readable = re.sub(r"[^A-Za-z0-9_-]+", "_", galaxy_id).strip("_-")[:40]
    return f"{readable or 'galaxy'}-{hashlib.sha256(galaxy_id.encode()).hexdigest()[:10]}"


def cell(value: Any) -> str:
    """A value as a table shows it."""
    if pd.isna(value):
        return ""
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, float | np.floating):
        return f"{value:.0f}" if 1e4 <= abs(float(value)) < 1e8 else f"{value:.4g}"
    return str(value)


@cache
def _templates() -> Environment:
    loader = PackageLoader("phi_core.report")
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.filters["cell"] = cell
    return environment


def to_csv(table: pd.DataFrame) -> str:
    """CSV in which text that a spreadsheet would run as a formula has the apostrophe that keeps it text."""

    def inert(value: Any) -> Any:
        return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(tuple("=+-@")) else value

    return table.astype(object).rename(columns=inert).map(inert).to_csv(index=False)


def render(template: str, sections: Iterable[Section], **context: Any) -> str:
    """A page's HTML, from sections whose exhibits are `Saved`. Empty sections are left out."""
    filled = [section for section in sections if section.contents]
    return _templates().get_template(template).render(sections=filled, **context)
