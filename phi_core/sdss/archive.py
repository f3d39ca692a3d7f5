"""Whole, checked files from the SDSS Science Archive Server."""

import gzip
import io
import warnings
import zlib
from functools import partial

from astropy.io import fits
from astropy.utils.exceptions import AstropyWarning
from requests import Response

from phi_core.errors import TransientError
from phi_core.sdss.frame import unpack
from phi_core.sdss.web import Client

_FEWEST_HDUS = {"frame": 4, "psField": 7, "fpM": 11, "photoObj": 2}


def download(client: Client, root: str, name: str) -> bytes | None:
    """The file at path `name` below the URL `root`, or None if the archive has no such file."""
    return client.get(f"{root.rstrip('/')}/{name}", partial(_content, name=name.rpartition("/")[2]))


def _content(reply: Response, name: str) -> bytes | None:
    if reply.status_code == 404:
        return None
    if reply.status_code != 200:
        raise TransientError(f"the archive answered HTTP {reply.status_code} for {name}")
    if reply.content.lstrip().startswith(b"<"):
        raise TransientError(f"the archive sent a web page in place of {name}")
    if not is_whole(name, reply.content):
        raise TransientError(f"the archive sent a truncated or damaged {name}")
    return reply.content


def is_whole(name: str, content: bytes) -> bool:
    """Whether `content` is a complete file of the kind that its file name says."""
    try:
        if name.endswith(".bz2"):
            content = unpack(content)
        elif content.startswith(b"\x1f\x8b"):  # not by name: some servers have the client unpack a .gz
            content = gzip.decompress(content)
        with warnings.catch_warnings(action="ignore", category=AstropyWarning):
            hdus = fits.open(io.BytesIO(content), lazy_load_hdus=False)
        last = hdus.fileinfo(len(hdus) - 1)
    except (OSError, EOFError, ValueError, zlib.error):
        return False
    return len(hdus) >= _FEWEST_HDUS[name.partition("-")[0]] and last["datLoc"] + last["datSpan"] <= len(
        content
    )
