"""Finding and reading the directories of a model's files, on disk or on a server."""

import os
import re
import stat
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from urllib.parse import unquote, urlsplit, urlunsplit

from atlas_cli.core.codes import USAGE
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.plan.model import Model
from atlas_cli.core.progress import Progress, silent
from atlas_cli.formats.gguf.directory import Directory, read_directory
from atlas_cli.formats.gguf.parts import join_parts, part_name, split_place
from atlas_cli.workflows.files import opened
from atlas_cli.workflows.plan import hub

_CHUNK = 1 << 18

Location = str | os.PathLike[str]


def resolve(location: Location) -> hub.HubName | Path | str:
    """A place on the hub, one on this machine, or the URL of a file on another server."""
    if not isinstance(location, str) or os.path.lexists(location):
        return Path(location)
    if name := hub.hub_name(location):
        return name
    return location if re.match(r"[A-Za-z][A-Za-z0-9+.-]*://", location) else Path(location)


def load_model(location: Location | hub.HubName, progress: Progress = silent) -> Model:
    """`location` is a path, a URL or an hf:// name, of the model or any one of its parts."""
    place = location if isinstance(location, hub.HubName) else resolve(location)
    if isinstance(place, str):
        return _load_url(place, progress)
    if isinstance(place, Path):
        model, parts = _load(str(location), _read_local)
        return replace(model, path=_argument(parts[0]), neighbours=_names_in(place.parent))
    if not place.is_file:
        raise AtlasError(USAGE, f"{place}: names no file", "write hf://OWNER/REPO/FILE.gguf")
    return load_model(hub.cached_path(place)) if hub.is_offline() else _load_from_hub(place, progress)


def _load_from_hub(name: hub.HubName, progress: Progress) -> Model:
    from atlas_cli.workflows.plan.remote_models import read_remote_part  # requests takes 0.1 s to import

    root = f"{replace(name, path='')}/"

    def read(part: str) -> Directory:
        return read_remote_part(part, replace(name, path=part.removeprefix(root)).file_url, progress)

    model, parts = _load(str(name), read)
    files = [part.removeprefix(root) for part in parts]
    revision = () if name.revision == "main" else (f"--revision={name.revision}",)
    words = (name.repo, *files)
    escape = ("--",) if any(word.startswith("-") for word in words) else ()
    download = ("hf", "download", "--local-dir", ".", *revision, *escape, *words)
    return replace(model, path=_argument(files[0]), download=(download,))


def _load_url(url: str, progress: Progress) -> Model:
    from atlas_cli.workflows.plan.remote_models import read_remote_part

    name, credentials, query = _split(url)

    def read(part: str) -> Directory:
        address = hub.download_url(part).replace("://", f"://{credentials}", 1)
        return read_remote_part(part, f"{address}?{query}" if query else address, progress)

    model, parts = _load(name, read)
    files = [_argument(unquote(part).rpartition("/")[2] or "model.gguf") for part in parts]
    downloads = (
        ("curl", "-gfL", "-o", file, hub.download_url(part)) for file, part in zip(files, parts, strict=True)
    )
    return replace(model, path=files[0], download=tuple(downloads))


def _names_in(folder: Path) -> frozenset[str]:
    return frozenset(path.name.lower() for path in folder.glob("*"))


def _argument(path: str) -> str:
    """A path that no program takes for an option."""
    return f"./{path}" if path.startswith("-") else path


def _split(url: str) -> tuple[str, str, str]:
    """The address for messages, then the credentials and the query, which may be secret."""
    hint = "give a path, an https:// URL or hf://OWNER/REPO/FILE.gguf"
    try:
        parts = urlsplit(url)
    except ValueError as failure:
        raise AtlasError(USAGE, f"the model's URL is not valid: {failure}", hint) from failure
    if parts.scheme not in ("http", "https"):
        raise AtlasError(USAGE, f"Atlas does not fetch {parts.scheme}:// addresses", hint)
    user, at, host = parts.netloc.rpartition("@")
    return urlunsplit((parts.scheme, host, parts.path, "", "")), user + at, parts.query


def _load(name: str, read: Callable[[str], Directory]) -> tuple[Model, list[str]]:
    """The model, and the names of its parts in order."""
    given = read(name)
    place, count = split_place(given)
    names = [name if index == place else part_name(name, index, count) for index in range(count)]

    def part(index: int) -> Directory:
        try:
            return given if index == place else read(names[index])
        except AtlasError as failure:
            message = f"part {index + 1} of {count}: {failure.message}"
            hint = f"the directory of every part is needed; {failure.hint}"
            raise AtlasError(failure.cause, message, hint) from failure

    return join_parts(map(part, range(count)), count, name), names


def _read_local(name: str) -> Directory:
    with opened(Path(name)) as file:
        status = os.fstat(file.fileno())
        directory = read_directory(iter(partial(file.read1, _CHUNK), b""), name)
    return replace(directory, file_bytes=status.st_size if stat.S_ISREG(status.st_mode) else None)
