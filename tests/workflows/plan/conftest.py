"""Servers on loopback that stand in for the hub and for its storage."""

import json
import os
import re
import threading
from contextlib import ExitStack, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

import pytest

PAGE = 3  # entries of a listing


class Handler(BaseHTTPRequestHandler):
    """Lists the folder, and serves its files under any path. The server's attributes make it misbehave."""

    def do_GET(self):
        server = self.server
        server.requests.append((self.path, self.headers))
        address = urlsplit(self.path)
        path = next(server.folder.rglob(unquote(address.path.rpartition("/")[2])), None)
        if status := server.statuses and server.statuses.pop(0):
            self.reply(status, {"Content-Length": 0} | server.error_headers)
        elif address.path.startswith("/api/"):
            self.send_listing(address)
        elif server.redirect:
            self.reply(302, {"Location": server.redirect + self.path, "Content-Length": 0})
        elif path is None:
            self.reply(404, {"Content-Length": 0})
        else:
            with suppress(ConnectionError):
                self.send_file(path)

    def send_listing(self, address):
        root, below = self.server.folder, unquote("/".join(address.path.split("/")[7:]))
        entries = [
            {"type": "file" if path.is_file() else "directory", "path": str(path.relative_to(root))}
            for path in sorted((root / below).rglob("*"))
        ]
        start = int(parse_qs(address.query).get("cursor", [0])[0])
        body = self.server.listing or json.dumps(entries[start : start + PAGE]).encode()
        headers = {"Content-Length": len(body)}
        if start + PAGE < len(entries):
            headers["Link"] = f'<{self.server.url}{address.path}?cursor={start + PAGE}>; rel="next"'
        self.reply(200, headers)
        self.wfile.write(body)

    def send_file(self, path):
        server, size = self.server, path.stat().st_size
        first, last = map(int, re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers["Range"]).groups())
        first, last = (first + server.shift, min(last, size - 1)) if server.ranges else (0, size - 1)
        left = last + 1 - first
        headers = {"Content-Length": left, "ETag": len(server.requests) if server.changes else 0}
        if server.ranges:
            headers["Content-Range"] = f"bytes {first}-{last}/{size}"
        self.reply(206 if server.ranges else 200, headers)
        left = min(left, server.drop_after.pop(0)) if server.drop_after else left
        with path.open("rb") as file:
            file.seek(first)
            while chunk := file.read(min(left, 1 << 16)):
                self.wfile.write(chunk)
                server.sent += len(chunk)
                left -= len(chunk)

    def reply(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *arguments):
        pass


@pytest.fixture
def serve(tmp_path, monkeypatch):
    """Starts a server, and makes the first one the hub."""
    for name in [
        name
        for name in os.environ
        if re.match("HF_|HUGGING_?FACE_|TRANSFORMERS_|.*_proxy$", name, re.IGNORECASE)
    ]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HF_HOME", str(tmp_path))
    monkeypatch.setenv("NETRC", os.devnull)

    def start(**behaviour):
        server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        server.url = f"http://127.0.0.1:{server.server_port}"
        usual = {
            "ranges": True,
            "shift": 0,
            "changes": False,
            "redirect": None,
            "statuses": [],  # of the next replies, where None is the usual one
            "error_headers": {},
            "listing": None,
            "drop_after": [],
        }
        vars(server).update(usual | behaviour, folder=tmp_path, requests=[], sent=0)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        stack.callback(server.shutdown)
        monkeypatch.setenv("HF_ENDPOINT", os.environ.get("HF_ENDPOINT", server.url))
        return server

    with ExitStack() as stack:
        yield start
