"""Patient HTTP requests to the survey's servers."""

import time
from collections.abc import Callable, Mapping
from typing import TypeVar
from urllib.parse import urlsplit

import requests
from urllib3.exceptions import ConnectTimeoutError, InvalidHeader
from urllib3.util import Retry

from phi_core import __version__
from phi_core.errors import TransientError

T = TypeVar("T")

ATTEMPTS = 5
_CONNECT_SECONDS = 15
_LONGEST_WAIT = 120


class Throttled(TransientError):
    """The server asks for a pause of `seconds`."""

    def __init__(self, message: str, seconds: float) -> None:
        super().__init__(message)
        self.seconds = seconds


class Client:
    """Repeats a request, with growing pauses, while it fails in a way that may pass."""

    def __init__(self, read_seconds: float) -> None:
        self._timeout = (_CONNECT_SECONDS, read_seconds)
        self._unreachable = False
        self._quiet_until = 0.0  # a throttle applies to every thread

    def get(self, url: str, read: Callable[[requests.Response], T], query: Mapping[str, str] = {}) -> T:
        """What `read` makes of the reply. It raises TransientError if the reply is worth asking for again."""
        # Once a host has stayed unreachable, waiting again for each of a thousand files helps nobody.
        for attempt in range(0 if self._unreachable else ATTEMPTS - 1):
            try:
                return read(self._request(url, query))
            except Throttled as error:
                self._quiet_until = time.monotonic() + min(max(error.seconds, 2**attempt), _LONGEST_WAIT)
            except TransientError:
                time.sleep(2**attempt / 2)
        return read(self._request(url, query))

    def _request(self, url: str, query: Mapping[str, str]) -> requests.Response:
        time.sleep(max(self._quiet_until - time.monotonic(), 0))
        try:
            reply = requests.get(
                url, query, timeout=self._timeout, headers={"User-Agent": f"phi/{__version__}"}
            )
        except requests.RequestException as error:
            # urllib3 files refused connections and unknown names under this class too.
            self._unreachable = isinstance(getattr(error.args[0], "reason", None), ConnectTimeoutError)
            cause = "cannot be reached" if self._unreachable else "broke off its reply"
            raise TransientError(f"{urlsplit(url).hostname} {cause} ({type(error).__name__})") from error
        self._unreachable = False
        if reply.status_code in (429, 503):
            raise Throttled(f"the server is busy (HTTP {reply.status_code})", _retry_after(reply))
        return reply


def _retry_after(reply: requests.Response) -> float:
    try:
        return Retry().parse_retry_after(reply.headers.get("Retry-After", "0"))
    except InvalidHeader:
        return 0
