"""The reference catalogue that a run is compared with."""

from pathlib import Path

import pandas as pd

from phi_core.catalogue.columns import lookup
from phi_core.errors import InputError
from phi_core.pipeline.targets.formats import NoHeaderError, as_numbers, read_any
from phi_core.pipeline.targets.ids import read_ids, require_unique
from phi_core.pipeline.targets.roles import assign_roles


def read_reference(path: Path) -> pd.DataFrame:
    """The columns that are named like the catalogue's measurements, as numbers, indexed by id."""
    try:
        table = read_any(path)
        roles = assign_roles(map(str, table.columns))
        if not (column := roles.get("id") or roles.get("objid")):
            raise InputError("it has no id column")
        ids = read_ids(table[column]).dropna()
        require_unique(ids)
        names = pd.Index([str(name).lower() for name in table.columns])
        measured = table.set_axis(names, axis=1).loc[
            ids.index, [bool(lookup(f"{name}_err")) for name in names]
        ]
        if measured.columns.empty:
            raise InputError("no column is named like a measurement in the catalogue, such as sersic_n")
        if measured.columns.has_duplicates:
            raise InputError(
                f"it has two columns called {measured.columns[measured.columns.duplicated()][0]}"
            )
    except NoHeaderError:
        raise InputError(f"cannot compare with {path}: it has no id column") from None
    except InputError as error:
        raise InputError(f"cannot compare with {path}: {error}") from None
    return measured.apply(as_numbers).set_axis(pd.Index(ids, name="id"))
