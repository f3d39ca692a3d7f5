"""A stand-in, on loopback, for the SDSS archive and for SkyServer."""

import threading
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit


def reply(body=b"", status=200, **headers):
    """A fault: a complete reply of one's choosing."""
    return lambda handler, content: handler.send(body, status, headers)


def half_with_matching_length(handler, content):
    handler.send(content[: len(content) // 2])


def dropped_midway(handler, content):
    handler.send(content[: len(content) // 2], headers={"Content_Length": len(content)})


def dropped_at_once(handler, content):
    pass


WEB_PAGE = reply(b"\n<!DOCTYPE html><title>Skyserver Error</title>")


class Server(ThreadingHTTPServer):
    """Serves the files of `folder` under `root`, and `answer(sql)` at `skyserver`.

    `faults` has, by file name or "sql", what to do for the next requests. `requests` lists the names, or
    the SQL, asked for.
    """

    def __init__(self, folder=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.folder, self.answer = folder, lambda sql: ""
        self.faults, self.requests = defaultdict(list), []
        self.root = f"http://127.0.0.1:{self.server_port}/sas"
        self.skyserver = f"http://127.0.0.1:{self.server_port}/sql"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url, server = urlsplit(self.path), self.server
        name = url.path.rpartition("/")[2]
        if name == "sql":
            server.requests.append(parse_qs(url.query)["cmd"][0])
            content = b"#Table1\n" + server.answer(server.requests[-1]).encode()
        else:
            server.requests.append(name)
            path = server.folder / url.path.removeprefix("/sas/")
            content = path.read_bytes() if path.is_file() else None
        if server.faults[name]:
            server.faults[name].pop(0)(self, content)
        else:
            self.send(content or b"", 404 if content is None else 200)

    def send(self, body, status=200, headers=None):
        self.send_response(status)
        for name, value in ({"Content_Length": len(body)} | (headers or {})).items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass
