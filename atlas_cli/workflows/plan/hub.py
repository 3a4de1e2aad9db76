"""The Hugging Face hub's addresses and token, under the variables that its own tools use."""

import os
import re
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from atlas_cli.core import codes
from atlas_cli.core.errors import AtlasError
from atlas_cli.workflows.files import read_input

_NAME = re.compile(
    r"hf://(?:models/)?(?P<repo>[\w.-]+/[\w.-]+)(?:@(?P<revision>refs/pr/\d+|[^/]+))?/(?P<file>.*[^/])", re.I
)
_MAX_TOKEN_BYTES = 1 << 16


def endpoint() -> str:
    return (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")


def file_url(name: str) -> str:
    """Where `hf://OWNER/REPO[@REVISION]/FILE` is downloaded from."""
    match = _NAME.fullmatch(name)
    if match is None:
        message = f"{name}: not the name of a file on the hub"
        raise AtlasError(
            codes.USAGE, message, "write hf://OWNER/REPO/FILE.gguf or hf://OWNER/REPO@REVISION/FILE.gguf"
        )
    revision = quote(unquote(match["revision"] or "main"), safe="")
    return f"{endpoint()}/{match['repo']}/resolve/{revision}/{quote(match['file'])}"


def download_url(url: str) -> str:
    """The file itself, where `url` is its page on the hub as a browser shows it."""
    return re.sub(rf"^({re.escape(endpoint())}/[^/]+/[^/]+)/blob/", r"\1/resolve/", url)


def is_hub(url: str) -> bool:
    """Whether scheme, host and port are all the hub's."""
    ours, theirs = urlsplit(endpoint().lower()), urlsplit(url.lower())
    return (ours.scheme, ours.netloc) == (theirs.scheme, theirs.netloc)


def token() -> str | None:
    """From HF_TOKEN, else from the file that `hf auth login` writes."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache")
    home = Path(os.environ.get("HF_HOME") or cache / "huggingface")
    path = Path(os.environ.get("HF_TOKEN_PATH") or home / "token")
    text, origin = os.environ.get("HF_TOKEN", "").strip(), "HF_TOKEN"
    with suppress(RuntimeError, PermissionError):  # a container's user may have no home, or another's
        if not text and (path := path.expanduser()).is_file():
            text = read_input(path, _MAX_TOKEN_BYTES).decode("utf-8-sig", "replace").strip()
            origin = str(path)
    # An HTTP library would refuse it too, but with the token in its message.
    if not re.fullmatch(r"[!-~]*", text):
        raise AtlasError(codes.USAGE, f"{origin} holds characters that no token has", "copy the token again")
    return text or None
