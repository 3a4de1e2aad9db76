"""Reading a model's directory from a server by range requests, without the weights behind it."""

import re
import ssl
import time
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http import HTTPStatus
from http.client import IncompleteRead
from urllib.parse import urlsplit, urlunsplit

import requests

from atlas_cli import __version__
from atlas_cli.core.codes import USAGE
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.plan import codes
from atlas_cli.core.plan.sizes import rounded
from atlas_cli.core.progress import Progress
from atlas_cli.formats.gguf.directory import read_directory
from atlas_cli.formats.gguf.parts import Part
from atlas_cli.workflows.plan import hub

# The directory's length is not known in advance, so ranges double from the first size to the last.
_FIRST_RANGE, _LARGEST_RANGE = 1 << 17, 1 << 22
_CHUNK = 1 << 14
_TIMEOUT_S = 20
_ATTEMPTS = 3  # in a row that bring nothing new
_PAUSE_S = 0.2
_MAX_REQUESTS = 1024

_BUSY = {429, 500, 502, 503, 504}
_INTERRUPTED = (requests.ConnectionError, requests.Timeout, requests.exceptions.ChunkedEncodingError)
_TRY_AGAIN = "check the address and the network, or download the file and plan that"


@dataclass(frozen=True)
class Remote:
    name: str  # for messages, so without the password or query, which may be secret
    credentials: str
    query: str
    session: requests.Session
    progress: Progress

    def read_part(self, name: str) -> Part:
        file = _File(self, name)
        with closing(file.chunks()) as chunks:
            directory = read_directory(chunks, name)
        return Part(directory, file.size)

    def url(self, name: str) -> str:
        if name.lower().startswith("hf://"):
            return hub.file_url(name)
        address = hub.download_url(name).replace("://", f"://{self.credentials}", 1)
        return f"{address}?{self.query}" if self.query else address


@contextmanager
def open_remote(location: str, progress: Progress) -> Iterator[Remote]:
    name, credentials, query = (
        (location, "", "") if location.lower().startswith("hf://") else _split(location)
    )
    with requests.Session() as session:
        session.headers.update({"User-Agent": f"atlas/{__version__}", "Accept-Encoding": "identity"})
        yield Remote(name, credentials, query, session, progress)


def _split(url: str) -> tuple[str, str, str]:
    hint = "give a path, an https:// URL or hf://OWNER/REPO/FILE.gguf"
    try:
        parts = urlsplit(url)
    except ValueError as failure:
        raise AtlasError(USAGE, f"the model's URL is not valid: {failure}", hint) from failure
    if parts.scheme not in ("http", "https"):
        raise AtlasError(USAGE, f"Atlas does not fetch {parts.scheme}:// addresses", hint)
    user, at, host = parts.netloc.rpartition("@")
    return urlunsplit((parts.scheme, host, parts.path, "", "")), user + at, parts.query


def _authorize(request: requests.PreparedRequest) -> requests.PreparedRequest:
    """For requests to the hub only. `requests` drops the header when a redirect leaves that host and port."""
    if token := hub.token():
        request.headers["Authorization"] = f"Bearer {token}"
    return request


class _File:
    """One file on a server, read from its start and resumed where a connection drops."""

    def __init__(self, remote: Remote, name: str) -> None:
        self.size: int | None = None
        self._remote = remote
        self._name = name
        self._url = remote.url(name)
        self._position = 0
        self._ended = False
        self._etag: str | None = None

    def chunks(self) -> Generator[bytes]:
        fruitless = 0
        for _ in range(_MAX_REQUESTS):
            before, cause = self._position, "the server sent nothing"
            try:
                yield from self._next_range()
            except (OSError, ValueError) as failure:  # all that `requests` raises
                cause = _innermost(failure)
                if not isinstance(failure, _INTERRUPTED) or isinstance(failure, requests.exceptions.SSLError):
                    raise self._failed(cause) from failure
            if self._ended:
                return
            fruitless = 0 if self._position > before else fruitless + 1
            if fruitless == _ATTEMPTS:
                raise self._failed(f"{cause}, {_ATTEMPTS} times at byte {self._position:,}")
            time.sleep(_PAUSE_S * fruitless)
        raise self._failed(f"{_MAX_REQUESTS} requests brought only {self._position:,} bytes")

    def _next_range(self) -> Iterator[bytes]:
        length = min(max(self._position, _FIRST_RANGE), _LARGEST_RANGE)
        with self._remote.session.get(
            self._url,
            headers={"Range": f"bytes={self._position}-{self._position + length - 1}"},
            auth=_authorize if hub.is_hub(self._url) else None,
            stream=True,
            timeout=_TIMEOUT_S,
        ) as response:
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
                    self._remote.progress(f"fetching the directory: {rounded(self._position)}", None)
                    yield new
            whole = response.status_code == HTTPStatus.OK
            self._ended = whole or (self.size is not None and self._position >= self.size)

    def _accept(self, response: requests.Response) -> int:
        """Check the reply, and return where in the file its body starts."""
        status, headers = response.status_code, response.headers
        if status in _BUSY:
            raise requests.ConnectionError(f"the server answered {status} {response.reason}")
        if status == HTTPStatus.OK:
            start, total = 0, "" if "Content-Encoding" in headers else headers.get("Content-Length", "")
        elif status == HTTPStatus.PARTIAL_CONTENT:
            sent = re.fullmatch(r"bytes (\d+)-\d+/(\d+|\*)", headers.get("Content-Range", ""))
            if sent is None or int(sent[1]) > self._position:
                raise self._failed("the server sent another range than the one asked for")
            start, total = int(sent[1]), sent[2]
        else:
            raise self._failed(f"the server answered {status} {response.reason}", self._hint(status))
        size, etag = int(total) if total.isdecimal() else None, headers.get("ETag")
        if self._position and (size, etag) != (self.size, self._etag):
            raise self._failed("the file changed while it was being read", "run the command again")
        self.size, self._etag = size, etag
        return start

    def _hint(self, status: int) -> str:
        if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN) and hub.is_hub(self._url):
            return "check the name; for a gated or private model, accept its terms and set HF_TOKEN"
        return "check the address"

    def _failed(self, cause: str, hint: str = _TRY_AGAIN) -> AtlasError:
        return AtlasError(codes.FETCH_FAILED, f"{self._name}: {cause}", hint)


def _innermost(failure: BaseException) -> str:
    """The first cause, such as `Connection refused`. The layers around it repeat the URL and its secrets."""
    while inner := failure.__cause__ or failure.__context__:
        failure = inner
    if isinstance(failure, ValueError) and not isinstance(failure, ssl.SSLError):
        return "the address, or one that it redirects to, is not valid"
    if isinstance(failure, IncompleteRead):
        return "the connection dropped"
    return str(getattr(failure, "strerror", None) or failure)
