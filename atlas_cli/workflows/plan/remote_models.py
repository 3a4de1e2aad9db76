"""Reading from a server: a model's directory without the weights behind it, and a repository's files."""

import re
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import replace
from http import HTTPStatus
from urllib.parse import urljoin

import requests

from atlas_cli.core.plan.sizes import rounded
from atlas_cli.core.progress import Progress
from atlas_cli.formats.gguf.directory import Directory, read_directory
from atlas_cli.workflows.plan import hub
from atlas_cli.workflows.plan.server import Connection, connect

# The directory's length is not known in advance, so ranges double from the first size to the last.
_FIRST_RANGE, _LARGEST_RANGE = 1 << 17, 1 << 22
_CHUNK = 1 << 14
_MAX_REQUESTS = 1024
_MAX_PAGES = 256  # the hub lists 1,000 entries on each


def read_remote_part(name: str, url: str, progress: Progress) -> Directory:
    with connect(name, progress) as connection:
        file = _File(connection, url)
        with closing(file.chunks()) as chunks:
            directory = read_directory(chunks, name)
    return replace(directory, file_bytes=file.size)


def repository_files(name: hub.HubName, progress: Progress) -> list[str]:
    """The paths of the files below a repository or one of its folders."""
    url, paths = name.listing_url, []
    with connect(str(name), progress) as connection:
        for _ in range(_MAX_PAGES):
            progress("listing the repository", None)
            with connection.attempt(), connection.get(url) as response:
                if response.status_code != HTTPStatus.OK:
                    raise connection.refusal(response)
                paths += _listed_files(connection, response)
                connection.fruitless = 0
                if "next" not in response.links:
                    return paths
                url = urljoin(url, response.links["next"]["url"])
        raise connection.failed(
            f"its listing has more than {_MAX_PAGES} pages", "name a folder or a file of it"
        )


def _listed_files(connection: Connection, response: requests.Response) -> list[str]:
    try:
        return [str(entry["path"]) for entry in response.json() if entry["type"] == "file"]
    except (requests.JSONDecodeError, KeyError, TypeError) as failure:
        raise connection.failed("the server's reply is not a list of files", "check HF_ENDPOINT") from failure


class _File:
    """One file on a server, read from its start and resumed where a connection drops."""

    def __init__(self, connection: Connection, url: str) -> None:
        self.size: int | None = None
        self._connection = connection
        self._url = url
        self._target = url  # where it last redirected to; asking there spares the hub's rate limit
        self._position = 0
        self._ended = False
        self._etag: str | None = None

    def chunks(self) -> Generator[bytes]:
        connection = self._connection
        for _ in range(_MAX_REQUESTS):
            before = self._position
            with connection.attempt(f" at byte {before:,}"):
                yield from self._next_range()
                if self._ended:
                    return
                if self._position == before:
                    raise requests.ConnectionError("the server sent nothing")
                connection.fruitless = 0
        raise connection.failed(f"{_MAX_REQUESTS} requests brought only {self._position:,} bytes")

    def _next_range(self) -> Iterator[bytes]:
        with self._request() as response:
            if response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
                self._ended = True
                return
            at = self._accept(response)
            for chunk in response.iter_content(_CHUNK):
                # A server that ignores ranges starts again from the first byte.
                new = chunk[max(self._position - at, 0) :]
                at += len(chunk)
                if new:
                    self._position += len(new)
                    self._connection.advanced()
                    self._connection.progress(f"fetching the directory: {rounded(self._position)}", None)
                    yield new
            whole = response.status_code == HTTPStatus.OK
            self._ended = whole or (self.size is not None and self._position >= self.size)

    def _request(self) -> requests.Response:
        length = min(max(self._position, _FIRST_RANGE), _LARGEST_RANGE)
        headers = {"Range": f"bytes={self._position}-{self._position + length - 1}"}
        target, self._target = self._target, self._url
        response = self._connection.get(target, headers)
        if not response.ok and target != self._url:  # a signed address expires
            response.close()
            target, response = self._url, self._connection.get(self._url, headers)
        if response.ok:
            self._target = response.url if response.history else target
        return response

    def _accept(self, response: requests.Response) -> int:
        """Check the reply, and return where in the file its body starts."""
        status, headers, failed = response.status_code, response.headers, self._connection.failed
        if status == HTTPStatus.OK:
            start, total = 0, "" if "Content-Encoding" in headers else headers.get("Content-Length", "")
        elif status == HTTPStatus.PARTIAL_CONTENT:
            sent = re.fullmatch(r"bytes (\d+)-\d+/(\d+|\*)", headers.get("Content-Range", ""))
            if sent is None or int(sent[1]) > self._position:
                raise failed("the server sent another range than the one asked for")
            start, total = int(sent[1]), sent[2]
        else:
            raise self._connection.refusal(response)
        size, etag = int(total) if total.isdecimal() else None, headers.get("ETag")
        if self._position and (size, etag) != (self.size, self._etag):
            raise failed("the file changed while it was being read", "run the command again")
        self.size, self._etag = size, etag
        return start
