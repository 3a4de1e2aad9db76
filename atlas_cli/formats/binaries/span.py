"""A part of a file, through which every read is checked against the bounds that the file itself declares."""

import struct
from typing import IO, Any, NamedTuple, NoReturn

from atlas_cli.core import codes as common
from atlas_cli.core.doctor import codes
from atlas_cli.core.errors import AtlasError

TABLE_LIMIT = 256 << 20  # bytes of one table, or of one PTX file: all that is ever held in memory
RECORD_LIMIT = 250_000  # sections, members, or units and images in one file; cuBLASLt has 7,000


class FileSpan(NamedTuple):
    stream: IO[bytes]
    name: str
    start: int
    size: int

    def part(self, offset: int, size: int, what: str) -> "FileSpan":
        self.require(offset, size, what)
        return FileSpan(self.stream, self.name, self.start + offset, size)

    def read(self, offset: int, size: int, what: str) -> bytes:
        self.require(offset, size, what)
        if size > TABLE_LIMIT:
            self.oversized(f"{what} is larger than the limit of {TABLE_LIMIT:,} bytes")
        self.stream.seek(self.start + offset)
        content = self.stream.read(size)
        if len(content) < size:
            self.damaged(f"the file ends inside {what}")
        return content

    def head(self, size: int) -> bytes:
        return self.read(0, min(size, self.size), "the header")

    def unpack(self, layout: struct.Struct, offset: int, what: str) -> tuple[Any, ...]:
        return layout.unpack(self.read(offset, layout.size, what))

    def require(self, offset: int, size: int, what: str) -> None:
        if (excess := offset + size - self.size) > 0:
            self.damaged(f"{what} at byte {self.start + offset:,} runs {excess:,} bytes past the end")

    def limit_records(self, count: int, what: str) -> None:
        if count > RECORD_LIMIT:
            self.oversized(f"more {what} than the limit of {RECORD_LIMIT:,}")

    def damaged(self, cause: str) -> NoReturn:
        raise damaged(self.name, cause)

    def oversized(self, cause: str) -> NoReturn:
        raise AtlasError(common.OVERSIZED, f"{self.name}: {cause}")


def damaged(name: str, cause: object) -> AtlasError:
    hint = "download, copy or build it again"
    return AtlasError(codes.DAMAGED_BINARY, f"{name}: truncated or damaged: {cause}", hint)
