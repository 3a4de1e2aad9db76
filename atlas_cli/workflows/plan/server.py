"""Asking a server for one resource, as patiently as huggingface_hub does."""

import re
import ssl
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from http import HTTPStatus
from http.client import IncompleteRead

import requests

from atlas_cli import __version__
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.plan import codes
from atlas_cli.core.progress import Progress
from atlas_cli.workflows.plan import hub

_TIMEOUT_S = 20
_ATTEMPTS = 3  # in a row that bring nothing new
_PAUSE_S = 0.2
_RATE_LIMIT_WAITS = 5
_LONGEST_WAIT_S = 330  # the hub's limits are for windows of five minutes
_LONGEST_MESSAGE = 500

_BUSY = {500, 502, 503, 504}
_INTERRUPTED = (requests.ConnectionError, requests.Timeout, requests.exceptions.ChunkedEncodingError)
_TRY_AGAIN = "check the address and the network, or download the file and plan that"


@dataclass
class Connection:
    name: str  # for messages, so without the password or query, which may be secret
    session: requests.Session
    progress: Progress
    fruitless: int = 0

    def get(self, url: str, headers: Mapping[str, str] | None = None) -> requests.Response:
        """The reply, with its body unread, once any rate limit has passed."""
        if hub.is_hub(url) and hub.is_offline():
            raise hub.offline_error(self.name)
        auth, waits = _authorize if hub.is_hub(url) else None, 0
        while True:
            response = self.session.get(url, headers=headers, auth=auth, stream=True, timeout=_TIMEOUT_S)
            if response.status_code != HTTPStatus.TOO_MANY_REQUESTS:
                return response
            response.close()
            seconds = _seconds_to_wait(response.headers, waits)
            if waits == _RATE_LIMIT_WAITS or seconds > _LONGEST_WAIT_S:
                hint = f"try again in {seconds:.0f} s; the hub's limits are higher with HF_TOKEN"
                raise self.failed(_answered(response), hint)
            while seconds > 0:
                self.progress(f"waiting {seconds:.0f} s for the server's rate limit", None)
                time.sleep(min(seconds, 1))
                seconds -= 1
            waits += 1

    @contextmanager
    def attempt(self, place: str = "") -> Iterator[None]:
        """Passes over a failure that another try may mend, until there are too many in a row."""
        try:
            yield
        except (OSError, ValueError) as failure:  # all that `requests` raises
            cause = _innermost(failure)
            if not isinstance(failure, _INTERRUPTED) or isinstance(failure, requests.exceptions.SSLError):
                raise self.failed(cause) from failure
            self.fruitless += 1
            if self.fruitless == _ATTEMPTS:
                raise self.failed(f"{cause}, {_ATTEMPTS} times{place}") from failure
            time.sleep(_PAUSE_S * max(self.fruitless, 0))

    def advanced(self) -> None:
        """Something new has arrived, so a failure of this same attempt does not count."""
        self.fruitless = -1

    def refusal(self, response: requests.Response) -> Exception:
        """What to raise, within an attempt, for a reply that is of no use."""
        status, hint = response.status_code, "check the address"
        if status in _BUSY:
            return requests.ConnectionError(_answered(response))
        first_url = (response.history or [response])[0].url
        if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN) and hub.is_hub(first_url):
            hint = "check the name; for a gated or private model, accept its terms and set HF_TOKEN"
            hint += " and unset HF_HUB_DISABLE_IMPLICIT_TOKEN" if hub.withholds_token() else ""
        return self.failed(_answered(response), hint)

    def failed(self, cause: str, hint: str = _TRY_AGAIN) -> AtlasError:
        return AtlasError(codes.FETCH_FAILED, f"{self.name}: {cause}", hint)


@contextmanager
def connect(name: str, progress: Progress) -> Iterator[Connection]:
    with requests.Session() as session:
        session.headers.update({"User-Agent": f"atlas/{__version__}", "Accept-Encoding": "identity"})
        yield Connection(name, session, progress)


def _authorize(request: requests.PreparedRequest) -> requests.PreparedRequest:
    """For requests to the hub only. `requests` drops the header when a redirect leaves that host and port."""
    if token := hub.token():
        request.headers["Authorization"] = f"Bearer {token}"
    return request


def _answered(response: requests.Response) -> str:
    reason = response.headers.get("X-Error-Message", "")[:_LONGEST_MESSAGE]
    return f"the server answered {response.status_code} {response.reason}" + (f": {reason}" if reason else "")


def _seconds_to_wait(headers: Mapping[str, str], waits: int) -> float:
    """As the hub's `RateLimit: "api";r=0;t=55` or a `Retry-After` says, and otherwise longer each time."""
    told = re.search(r";\s*t\s*=\s*(\d{1,9})", headers.get("RateLimit", "")) or re.fullmatch(
        r"\s*(\d{1,9})\s*", headers.get("Retry-After", "")
    )
    return int(told[1]) + _PAUSE_S if told else _PAUSE_S * 2.0 ** (waits + 1)


def _innermost(failure: BaseException) -> str:
    """The first cause, such as `Connection refused`. The layers around it repeat the URL and its secrets."""
    while inner := failure.__cause__ or failure.__context__:
        failure = inner
    if isinstance(failure, ValueError) and not isinstance(failure, ssl.SSLError):
        return "the address, or one that it redirects to, is not valid"
    if isinstance(failure, IncompleteRead):
        return "the connection dropped"
    return str(getattr(failure, "strerror", None) or failure)
