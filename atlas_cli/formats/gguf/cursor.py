"""Walking forward through a GGUF directory that arrives in chunks, holding little of it at a time."""

import struct
from collections.abc import Iterator
from typing import Any

from atlas_cli.core.codes import OVERSIZED
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.plan import codes

MAX_DIRECTORY_BYTES = 256 << 20
MAX_STRING_BYTES = 64 << 20  # some files embed a whole tokenizer.json
_FETCH_AGAIN = "the file is damaged: fetch or convert it again"


class Cursor:
    def __init__(self, chunks: Iterator[bytes], source: str) -> None:
        self.source = source
        self.byte_order = "<"
        self._chunks = chunks
        self._buffer = b""
        self._start = 0  # of the buffer, in the file
        self._at = 0  # in the buffer; past its end after a skip

    @property
    def position(self) -> int:
        return self._start + self._at

    def peek(self, size: int) -> bytes:
        """The next `size` bytes, or as many as there are."""
        self._fill(size)
        return self._buffer[self._at : self._at + size]

    def take(self, size: int) -> bytes:
        self._require(size)
        self._at += size
        return self._buffer[self._at - size : self._at]

    def skip(self, size: int) -> None:
        self.check_limit(self.position + size, MAX_DIRECTORY_BYTES, "bytes of directory")
        self._at += size
        self._require(0)

    def unpack(self, layout: str) -> tuple[Any, ...]:
        layout = self.byte_order + layout
        return struct.unpack(layout, self.take(struct.calcsize(layout)))

    def number(self, layout: str, limit: int, what: str) -> int:
        """The next integer, which must be within the limit."""
        return self.check_limit(self.unpack(layout)[0], limit, what)

    def skip_strings(self, count: int) -> None:
        """Most of a directory is its vocabulary, so this loop does nothing but hop from length to length."""
        length_at = struct.Struct(self.byte_order + "Q").unpack_from
        while count:
            self._require(8)
            buffer, at, length = self._buffer, self._at, 0
            try:
                for hopped in range(count):  # noqa: B007
                    (length,) = length_at(buffer, at)
                    at += 8 + length
                count = 0
            except (struct.error, OverflowError):  # the end of the buffer
                count -= hopped
            # Only the last string can reach past the buffer, so only it can be too long.
            self._at = at - length
            self.skip(self.check_limit(length, MAX_STRING_BYTES, "bytes in a string"))

    def check_limit(self, count: int, limit: int, what: str) -> int:
        if count > limit:
            message = f"{self._place}: {count:,} {what}, where the limit is {limit:,}"
            raise AtlasError(OVERSIZED, message, _FETCH_AGAIN)
        return count

    def corrupt(self, fault: str) -> AtlasError:
        return AtlasError(codes.CORRUPT_DIRECTORY, f"{self._place}: {fault}", _FETCH_AGAIN)

    @property
    def _place(self) -> str:
        return f"{self.source}, near byte {self.position:,}"

    def _require(self, size: int) -> None:
        if self._at + size > len(self._buffer) and not self._fill(size):
            end = self._start + len(self._buffer)
            raise AtlasError(
                codes.CORRUPT_DIRECTORY,
                f"{self.source}: the file ends at byte {end:,}, inside its directory",
                "download more of it: the directory is usually within the first 20 MB",
            )

    def _fill(self, size: int) -> bool:
        self.check_limit(self.position, MAX_DIRECTORY_BYTES, "bytes of directory")
        while self._at + size > len(self._buffer):
            chunk = next(self._chunks, None)
            if chunk is None:
                return False
            passed = min(self._at, len(self._buffer))
            self._buffer = self._buffer[passed:] + chunk
            self._start += passed
            self._at -= passed
        return True
