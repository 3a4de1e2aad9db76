"""The members of a wheel that may hold GPU code. Their names are only ever labels, never paths."""

import zipfile
import zlib
from collections.abc import Callable, Iterator
from tempfile import SpooledTemporaryFile
from typing import IO

from atlas_cli.core import codes as common
from atlas_cli.core.doctor import codes
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.progress import Progress
from atlas_cli.formats.binaries.contents import MAGIC_SIZE, lost_content, may_hold_code
from atlas_cli.formats.binaries.span import FileSpan, damaged

UNPACKED_LIMIT = 16 << 30
# The wheels of PyTorch and NVIDIA unpack to under 4 times their size, and a bomb to about 1,000 times.
RATIO_LIMIT, RATIO_APPLIES_FROM = 100, 64 << 20

_IN_MEMORY = 32 << 20  # a larger member goes to a temporary file that has no name
_ENCRYPTED = 0x1
_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, OverflowError, NotImplementedError)


def wheel_members(
    span: FileSpan, wanted: Callable[[str], bool], progress: Progress
) -> Iterator[tuple[str, FileSpan]]:
    """Each member is unpacked in turn, and is gone when the next is asked for."""
    try:
        with zipfile.ZipFile(span.stream) as wheel:
            total, done = _checked_size(span, wheel.infolist()), 0
            for info in wheel.infolist():
                progress(f"reading {span.name}", done / max(total, 1))
                done += info.file_size
                with wheel.open(info) as packed, SpooledTemporaryFile(_IN_MEMORY) as unpacked:
                    head = packed.read(MAGIC_SIZE)
                    name = f"{span.name}({info.filename})"
                    if (cause := lost_content(head, info.filename)) and wanted(info.filename):
                        raise damaged(name, cause)
                    if may_hold_code(head, info.filename) and wanted(info.filename):
                        _unpack(head, packed, unpacked, name)
                        yield info.filename, FileSpan(unpacked, name, 0, unpacked.tell())
    except _ZIP_FAULTS as failure:
        raise damaged(span.name, f"the zip archive cannot be read ({failure})") from failure


def _unpack(chunk: bytes, packed: IO[bytes], unpacked: IO[bytes], name: str) -> None:
    while chunk:
        try:
            unpacked.write(chunk)
            unpacked.flush()
        except OSError as failure:
            message = f"{name} cannot be unpacked to a temporary file: {failure.strerror}"
            raise AtlasError(common.UNWRITABLE, message, "set TMPDIR to a folder with room") from failure
        chunk = packed.read(1 << 20)


def _checked_size(span: FileSpan, members: list[zipfile.ZipInfo]) -> int:
    """The declared sizes can be trusted this far: zipfile never inflates a member beyond its own."""
    span.limit_records(len(members), "members")
    for info in members:
        # The other methods cannot be told to stop at a size.
        if info.flag_bits & _ENCRYPTED or info.compress_type not in (
            zipfile.ZIP_STORED,
            zipfile.ZIP_DEFLATED,
        ):
            message = f"{span.name}: {info.filename} is encrypted, or is compressed otherwise than by deflate"
            raise AtlasError(codes.UNSUPPORTED_BINARY, message, "unpack it, and give the folder")
        if not 0 <= info.header_offset < span.size:
            span.damaged(f"{info.filename} lies outside the zip archive")
    total = sum(info.file_size for info in members)
    if total > UNPACKED_LIMIT:
        span.oversized(f"it unpacks to {total:,} bytes, past the limit of {UNPACKED_LIMIT:,}")
    if total > max(RATIO_APPLIES_FROM, RATIO_LIMIT * span.size):
        span.oversized(f"it unpacks to {total:,} bytes, past the limit of {RATIO_LIMIT} times its size")
    return total
