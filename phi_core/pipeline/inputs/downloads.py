"""A cache of the archive's files and of SkyServer's replies, which runs may share."""

from pathlib import Path
from threading import Lock

import pandas as pd

from phi_core.atomic import atomic, write_text
from phi_core.errors import TransientError
from phi_core.pipeline.config import Config
from phi_core.pipeline.inputs.mirror import Mirror
from phi_core.pipeline.storage.hashing import digest
from phi_core.pipeline.targets.formats import read_text
from phi_core.sdss.archive import download
from phi_core.sdss.skyserver import SkyServer
from phi_core.sdss.web import Client


class Downloads:
    """Only whole, checked content is stored, under a temporary name first. A failure stores nothing."""

    def __init__(self, config: Config) -> None:
        self.mirror = Mirror.of(config)
        self._replies = config.cache_folder / "skyserver"
        self._skyserver = SkyServer(config.sample.skyserver)
        self._client = Client(read_seconds=120)
        self._locks: dict[str, Lock] = {}

    def file(self, name: str) -> Path | None:
        """The local copy of the archive's file `name`, or None if the archive has no such file."""
        path = self.mirror.path(name)
        with self._locks.setdefault(name, Lock()):  # a field's bands share one psField
            wanted = self.mirror.is_remote and not path.is_file()
            if wanted and (content := download(self._client, self.mirror.root, name)):
                with atomic(path) as temporary:
                    temporary.write_bytes(content)
        return path if path.is_file() else None

    def query(self, sql: str, expected: tuple[str, ...] = ()) -> pd.DataFrame:
        """SkyServer's answer, as text, which must have the `expected` lower-case columns."""
        path = self._replies / f"{digest([self._skyserver.url, sql])}.csv"
        text = path.read_text(encoding="utf-8") if path.is_file() else self._skyserver.query(sql)
        table = read_text(text)
        if missing := set(expected) - {name.lower() for name in table.columns}:
            raise TransientError(f"SkyServer's reply has no column {min(missing)!r}")
        if not path.is_file():
            write_text(path, text)
        return table
