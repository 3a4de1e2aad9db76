"""Finding and reading the directories of a model's files, on disk or on a server."""

import os
import re
import stat
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from atlas_cli.core.errors import AtlasError
from atlas_cli.core.plan.model import Model
from atlas_cli.core.progress import Progress, silent
from atlas_cli.formats.gguf.directory import read_directory
from atlas_cli.formats.gguf.parts import Part, join_parts, part_name, split_place
from atlas_cli.workflows.files import opened

_CHUNK = 1 << 18


def load_model(location: str | os.PathLike[str], progress: Progress = silent) -> Model:
    """`location` is a path, a URL or an hf:// name, of the model or any one of its parts."""
    if isinstance(location, str) and re.match(r"[A-Za-z][A-Za-z0-9+.-]*://", location):
        from atlas_cli.workflows.plan.remote_models import open_remote  # requests takes 0.1 s to import

        with open_remote(location, progress) as remote:
            return _load(remote.name, remote.read_part)
    return _load(os.fspath(location), _read_local)


def _load(name: str, read: Callable[[str], Part]) -> Model:
    given = read(name)
    place, count = split_place(given.directory)

    def parts() -> Iterator[Part]:
        for index in range(count):
            if index == place:
                yield given
                continue
            sibling = part_name(name, index, count)
            try:
                yield read(sibling)
            except AtlasError as failure:
                message = f"part {index + 1} of {count}: {failure.message}"
                hint = f"the directory of every part is needed; {failure.hint}"
                raise AtlasError(failure.cause, message, hint) from failure

    return join_parts(parts(), count, name)


def _read_local(name: str) -> Part:
    with opened(Path(name)) as file:
        status = os.fstat(file.fileno())
        directory = read_directory(iter(partial(file.read1, _CHUNK), b""), name)
    return Part(directory, status.st_size if stat.S_ISREG(status.st_mode) else None)
