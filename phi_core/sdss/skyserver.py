"""SQL queries to SkyServer, the survey's catalogue service."""

import re
import time
from collections.abc import Sequence

from requests import Response

from phi_core.errors import InputError, TransientError
from phi_core.sdss.field import RERUN
from phi_core.sdss.matching import MATCH_ARCSEC
from phi_core.sdss.web import Client, Throttled

ROW_LIMIT = 500_000
BATCH = 40  # targets in one query, which keeps its URL under the usual limit of 2,048 characters

_SECONDS_BETWEEN_QUERIES = 1.05  # the server allows 60 a minute
_COLUMNS = "p.objID,p.ra,p.dec,p.run,p.camcol,p.field,p.rowc,p.colc"
_STRING_OR_COMMENT = re.compile(r"('[^']*')|--[^\n]*|/\*.*?\*/", re.DOTALL)
_OPENING = re.compile(r"(SELECT(?: DISTINCT| ALL)?)\b(?: TOP\b ?\(?(\d+)\)?)?", re.IGNORECASE)


class SkyServer:
    """The service at `url`, asked no faster than it allows."""

    def __init__(self, url: str) -> None:
        self.url = url
        self._client = Client(read_seconds=660)  # the server gives up after ten minutes
        self._next_query = 0.0

    def query(self, sql: str) -> str:
        """The result as CSV, header first."""
        time.sleep(max(self._next_query - time.monotonic(), 0))
        self._next_query = time.monotonic() + _SECONDS_BETWEEN_QUERIES
        return self._client.get(self.url, _read_reply, {"cmd": sql, "format": "csv"})


def _read_reply(reply: Response) -> str:
    """The table in a reply. An error may come as JSON, as a table or as a web page, with any status."""
    text = reply.content.decode("utf-8-sig", "replace").strip().removeprefix("#Table1").strip()
    if text.startswith("<"):
        raise TransientError(f"SkyServer sent a web page in place of a table (HTTP {reply.status_code})")
    if message := re.match(r'\{.*?"ErrorMessage"\s*:\s*"((?:[^"\\]|\\.)*)"', text, re.DOTALL):
        raise _refusal(message[1])
    if text.lower().startswith("error_message"):
        raise _refusal(text.partition("\n")[2])
    if reply.status_code != 200 or not text:
        raise TransientError(f"SkyServer sent no table (HTTP {reply.status_code})")
    return text + "\n"


def _refusal(message: str) -> Exception:
    message = " ".join(message.split()).strip('"')
    if re.search(r"per minute|too many (queries|requests)", message, re.IGNORECASE):
        return Throttled(f"SkyServer is throttling queries: {message}", seconds=20)
    return InputError(f"SkyServer rejected the query: {message}")


def prepare_query(text: str) -> tuple[str, int]:
    """A user's SQL as the server accepts it, and the most rows that it can return.

    Without TOP the server cuts a result short and says nothing. With it, too high a limit is an error.
    """
    sql = _STRING_OR_COMMENT.sub(lambda match: match[1] or " ", text)
    sql = re.sub(r"('[^']*')|\s+", lambda match: match[1] or " ", sql).strip("; ")
    opening = _OPENING.match(sql)
    if not opening:
        raise InputError("a SkyServer query must start with SELECT: the server allows no WITH or DECLARE")
    if opening[2]:
        return sql, int(opening[2])
    return f"{opening[1]} TOP {ROW_LIMIT}{sql[opening.end() :]}", ROW_LIMIT


def objects_near(positions: Sequence[tuple[float, float]]) -> str:
    """SQL for every detection, in any field, close to some (ra, dec) in degrees."""
    values = ",".join(f"({ra:.5f},{dec:.5f})" for ra, dec in positions)
    return (
        f"SELECT {_COLUMNS} FROM (VALUES {values}) AS t(a,d) "
        f"CROSS APPLY dbo.fGetNearbyObjAllEq(t.a,t.d,{MATCH_ARCSEC / 60:.4f}) AS n "
        f"JOIN PhotoObjAll AS p ON p.objID=n.objID WHERE p.rerun={RERUN} ORDER BY p.mode,p.objID"
    )


def objects_by_id(objids: Sequence[str]) -> str:
    """SQL for the positions and fields of some objIDs."""
    return (
        f"SELECT {_COLUMNS} FROM PhotoObjAll AS p WHERE p.objID IN ({','.join(str(int(i)) for i in objids)})"
    )
