"""The workflow and profiles that ship with the package, and the files that `phi init` writes."""

import shutil
from pathlib import Path

from phi_core.errors import InputError

_PACKAGE = Path(__file__).parents[2]
# A wheel holds them inside the package; a clone, beside it.
ROOT = _PACKAGE / "shipped" if (_PACKAGE / "shipped").is_dir() else _PACKAGE.parent
SNAKEFILE = ROOT / "Snakefile"
PROFILES = ROOT / "profiles"


def init(folder: Path) -> list[Path]:
    """Copy the configs and profiles into a folder, to be edited. Never overwrites a file."""
    sources = sorted(path for name in ("config", "profiles") for path in (ROOT / name).rglob("*.yaml"))
    copies = [folder / source.relative_to(ROOT) for source in sources]
    if existing := [path for path in copies if path.exists()]:
        raise InputError(f"{existing[0]} exists already; nothing was written")
    for source, copy in zip(sources, copies, strict=True):
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, copy)  # not its mode: the install may be read-only
    return copies
