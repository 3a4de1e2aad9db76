"""Reading inputs within a size limit, and writing outputs whole or not at all."""

import gzip
import os
import shutil
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from io import BufferedReader
from pathlib import Path
from typing import BinaryIO

from atlas_cli.core import codes
from atlas_cli.core.errors import AtlasError

_GZIP_MAGIC = b"\x1f\x8b"
_CHUNK = 1 << 22
# Design files zip to a tenth or a thirtieth. A bomb is refused by its ratio before it fills the memory.
_MOST_RATIO, _ANY_RATIO = 200, 64 << 20


class StandardOutput:
    """`-` as an output. It takes the place of the text report, and cannot share the stream with `--json`."""

    PATH = Path("-")

    def __init__(self) -> None:
        self.holds_json = False
        self.is_taken = False


standard_output = StandardOutput()


@contextmanager
def opened(path: Path) -> Iterator[BufferedReader]:
    """Open an input, turning any failure to open or read it into a coded error."""
    try:
        with path.open("rb") as stream:
            yield stream
    except (OSError, EOFError, zlib.error) as failure:
        cause = getattr(failure, "strerror", None) or failure
        raise AtlasError(codes.UNREADABLE, f"{path}: {cause}", "check the path and the file") from failure


def read_input(path: Path, limit: int) -> bytes | bytearray:
    """The bytes of a text input, which may be gzipped, refused once they pass `limit`."""
    chunks = read_chunks(path, limit, at_once=True)
    first = next(chunks, b"")
    if (second := next(chunks, None)) is None:
        return first
    content = bytearray(first + second)
    for chunk in chunks:
        content += chunk
    return content


def read_chunks(path: Path, limit: int, *, at_once: bool = False) -> Iterator[bytes]:
    """The same bytes, a few megabytes at a time. With `at_once`, a plain file is one chunk."""
    size = 0
    with opened(path) as file:
        stream = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(_GZIP_MAGIC) else file
        whole = os.fstat(file.fileno()).st_size if at_once and stream is file else 0  # spares a copy
        while chunk := stream.read(whole if _CHUNK < whole <= limit and not size else _CHUNK):
            size += len(chunk)
            if size > _ANY_RATIO and file.seekable() and size > _MOST_RATIO * file.tell():
                message = f"{path}: unzips to more than the limit of {_MOST_RATIO} times its size"
                raise AtlasError(codes.OVERSIZED, message, "if that is right, unzip it first")
            if size > limit:
                raise AtlasError(codes.OVERSIZED, f"{path}: larger than the limit of {limit:,} bytes")
            yield chunk


@contextmanager
def changing(path: Path, hint: str) -> Iterator[None]:
    """Turn any failure to write or remove `path` into a coded error."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as failure:
        raise AtlasError(codes.UNWRITABLE, f"{path}: {failure.strerror or failure}", hint) from failure


@contextmanager
def atomic_output(path: Path, hint: str = "choose a writable place with room") -> Iterator[BinaryIO]:
    """A stream whose bytes replace `path` only if the block ends without an error."""
    with changing(path, hint):
        if (direct := _open_direct(path)) is not None:
            with direct:
                yield direct
            return
        target = Path(os.path.realpath(path))  # `resolve` raises RuntimeError on a loop of links
        draft = target.with_name(f".{os.urandom(6).hex()}.part")
        try:
            with draft.open("xb") as stream:
                yield stream
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def _open_direct(path: Path) -> BinaryIO | None:
    """A stream to standard output, a pipe or a device, which have no earlier content to keep."""
    standard_output.is_taken |= path == standard_output.PATH
    if path in (standard_output.PATH, Path("/dev/stdout")):
        # The shell may have pointed it at a log, which must not be replaced.
        return os.fdopen(os.dup(1), "wb")
    return path.open("wb") if path.exists() and not path.is_file() else None


def require_distinct(inputs: Sequence[Path], outputs: Sequence[Path]) -> None:
    """Refuse an output that would replace an input or another output."""
    taken = {os.path.realpath(path): "an input" for path in inputs}
    for path in outputs:
        if path == standard_output.PATH and standard_output.holds_json:
            raise AtlasError(codes.USAGE, "the output - and --json both need standard output", "name a file")
        if (place := os.path.realpath(path)) in taken and not path.is_char_device():
            raise AtlasError(codes.USAGE, f"the output {path} is also {taken[place]}", "give it another name")
        taken[place] = "another output"


def kernels_dir() -> Path:
    """The shipped `kernels/` tree, which is installed beside the extension."""
    spec = find_spec("atlas_cli._native")
    assert spec and spec.origin
    return Path(spec.origin).parent / "kernels"
