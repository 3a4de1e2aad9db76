"""The Hugging Face hub's names, addresses, token and cache, under the variables that its own tools use."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from atlas_cli.core import codes
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.plan.codes import FETCH_FAILED
from atlas_cli.workflows.files import read_input

_PUBLIC_HUB = "https://huggingface.co"
_REPO = r"(?P<repo>[\w.-]+/[\w.-]+)"
_NAME = re.compile(
    rf"hf://(?:models/)?{_REPO}(?:@(?P<revision>refs/pr/\d+|[^/:]+))?(?:/(?P<path>.*?))?(?::(?P<tag>[\w.-]+))?",
    re.IGNORECASE,
)
_PAGE = (
    rf"/(?!datasets/|spaces/){_REPO}(?<!\.gguf)(?:(?P<tag>:[\w.-]+)|/?"
    r"|/(?:blob|resolve|tree)/(?P<revision>refs/pr/\d+|[^/?]+)(?P<path>/[^?]*)?)(?:\?download=true)?"
)
_MAX_TOKEN_BYTES = 1 << 16


@dataclass(frozen=True)
class HubName:
    """`hf://OWNER/REPO[@REVISION][/PATH][:TAG]`."""

    repo: str
    revision: str = "main"
    path: str = ""  # of a file or a folder
    tag: str | None = None

    def __str__(self) -> str:
        revision = "" if self.revision == "main" else f"@{quote(self.revision, safe='')}"
        return f"hf://{self.repo}{revision}/{self.path}".rstrip("/")

    @property
    def is_file(self) -> bool:
        return self.tag is None and bool(re.search(r"\.(gguf[^/]*|[a-z]+)$", self.path, re.IGNORECASE))

    @property
    def file_url(self) -> str:
        return f"{endpoint()}/{self.repo}/resolve/{quote(self.revision, safe='')}/{quote(self.path)}"

    @property
    def listing_url(self) -> str:
        tree = f"{endpoint()}/api/models/{self.repo}/tree/{quote(self.revision, safe='')}"
        folder = f"/{quote(self.path, safe='')}" if self.path else ""
        return f"{tree}{folder}?recursive=true"


def hub_name(location: str) -> HubName | None:
    """What an hf:// name or the address of a page on the hub stands for. None for any other location."""
    hosts = rf"(?:(?:https?://)?(?:www\.)?(?:hf|huggingface)\.co|{re.escape(endpoint())})"
    if page := re.fullmatch(hosts + _PAGE, location, re.IGNORECASE):
        revision, path = (unquote(page[part] or "") for part in ("revision", "path"))
        return HubName(page["repo"], revision or "main", path.strip("/"), (page["tag"] or "")[1:] or None)
    if not location.lower().startswith("hf://"):
        return None
    match = _NAME.fullmatch(location)
    if match is None:
        hint = "write hf://OWNER/REPO, hf://OWNER/REPO:Q4_K_M or hf://OWNER/REPO[@REVISION]/FILE.gguf"
        raise AtlasError(codes.USAGE, f"{location}: not the name of a repository or a file on the hub", hint)
    return HubName(
        match["repo"], unquote(match["revision"] or "main"), (match["path"] or "").strip("/"), match["tag"]
    )


def endpoint() -> str:
    return (os.environ.get("HF_ENDPOINT") or _PUBLIC_HUB).rstrip("/")


def download_url(url: str) -> str:
    """The file itself, where `url` is its page on the hub as a browser shows it."""
    return re.sub(rf"^({re.escape(endpoint())}/[^/]+/[^/]+)/blob/", r"\1/resolve/", url)


def is_hub(url: str) -> bool:
    """Whether scheme, host and port are all the hub's."""
    ours, theirs = urlsplit(endpoint().lower()), urlsplit(url.lower())
    return (ours.scheme, ours.netloc) == (theirs.scheme, theirs.netloc)


def is_offline() -> bool:
    return _is_set("HF_HUB_OFFLINE" if os.environ.get("HF_HUB_OFFLINE") else "TRANSFORMERS_OFFLINE")


def withholds_token() -> bool:
    return _is_set("HF_HUB_DISABLE_IMPLICIT_TOKEN")


def offline_error(name: object) -> AtlasError:
    message = f"{name}: not in the hub's local cache, and HF_HUB_OFFLINE forbids asking the hub"
    return AtlasError(
        FETCH_FAILED, message, "unset HF_HUB_OFFLINE and TRANSFORMERS_OFFLINE, or plan a local file"
    )


def cached_path(name: HubName) -> Path:
    """Where `hf download` left the file or folder."""
    with suppress(RuntimeError, OSError, ValueError):
        cache = Path(os.environ.get("HF_HUB_CACHE") or _home() / "hub").expanduser()
        repo = cache / f"models--{name.repo.replace('/', '--')}"
        reference = repo / "refs" / name.revision
        commit = reference.read_text().strip() if reference.is_file() else name.revision
        if (path := repo / "snapshots" / commit / name.path).exists():
            return path
    raise offline_error(name)


def _is_set(variable: str) -> bool:
    return os.environ.get(variable, "").upper() in ("1", "ON", "YES", "TRUE")


def _home() -> Path:
    return Path(
        os.environ.get("HF_HOME") or Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "huggingface"
    )


def token() -> str | None:
    """From HF_TOKEN or its older name, else from the file that `hf auth login` writes."""
    if withholds_token():
        return None
    path = Path(os.environ.get("HF_TOKEN_PATH") or _home() / "token")
    origin = "HF_TOKEN" if os.environ.get("HF_TOKEN") else "HUGGING_FACE_HUB_TOKEN"
    text = os.environ.get(origin, "").strip()
    with suppress(RuntimeError, PermissionError):  # a container's user may have no home, or another's
        if not text and (path := path.expanduser()).is_file():
            text = read_input(path, _MAX_TOKEN_BYTES).decode("utf-8-sig", "replace").strip()
            origin = str(path)
    # An HTTP library would refuse it too, but with the token in its message.
    if not re.fullmatch(r"[!-~]*", text):
        raise AtlasError(codes.USAGE, f"{origin} holds characters that no token has", "copy the token again")
    return text or None
