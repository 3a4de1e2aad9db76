"""The process's standard streams, set up so that no failure to write goes unnoticed or is miscoded."""

import io
import os
import sys
from typing import IO, Any

from atlas_cli.core import codes
from atlas_cli.core.errors import AtlasError


class _CheckedOutput(io.FileIO):
    def write(self, content: Any) -> int:
        try:
            return os.write(self.fileno(), content)
        except BrokenPipeError:
            raise
        except OSError as failure:
            silence(self)
            message = f"standard output: {failure.strerror}"
            raise AtlasError(codes.UNWRITABLE, message, "choose a writable place with room") from failure


def prepare_streams() -> None:
    # A closed stream is held open, or the next file would take its number. Writing to this stdout fails.
    for stream, flags in (sys.stdin, os.O_RDONLY), (sys.stdout, os.O_RDONLY), (sys.stderr, os.O_WRONLY):
        if stream is None:
            os.set_inheritable(os.open(os.devnull, flags), True)
    # Always buffered: under PYTHONUNBUFFERED, Python ignores a write that a full disk cuts short.
    buffered = io.BufferedWriter(_CheckedOutput(1, "w", closefd=False))
    encoding = sys.stdout.encoding if sys.stdout else None
    sys.stdout = io.TextIOWrapper(buffered, encoding, "backslashreplace", line_buffering=buffered.isatty())
    sys.stderr = sys.stderr or os.fdopen(2, "w", errors="backslashreplace", closefd=False)


def silence(stream: IO[Any]) -> None:
    """Give up on a stream that has failed, or Python would complain again when it flushes at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
