"""Where the archive's files are on this machine: in a local mirror, or in the cache of a remote archive."""

from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from phi_core.pipeline.config import Config
from phi_core.pipeline.storage.hashing import digest


@dataclass(frozen=True)
class Mirror:
    """A `folder` in the layout of the archive at `root`."""

    root: str
    folder: Path

    @classmethod
    def of(cls, config: Config) -> "Mirror":
        root = config.archive_root.rstrip("/")
        if "://" not in root:
            return cls(root, Path(root))
        # Archives that share a cache may hold different files under one name.
        return cls(root, config.cache_folder / f"{urlsplit(root).hostname}-{digest(root)[:8]}")

    @property
    def is_remote(self) -> bool:
        return "://" in self.root

    def path(self, name: str) -> Path:
        return self.folder / name
