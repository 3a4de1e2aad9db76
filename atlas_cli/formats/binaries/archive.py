"""The members of a static archive, with GNU or BSD long names."""

import struct
from collections.abc import Iterator

from atlas_cli.formats.binaries.span import FileSpan

MAGIC = b"!<arch>\n"

_HEADER = struct.Struct("16s32x10s2s")
_SYMBOL_TABLES = (b"/", b"/SYM64/")
_LONGEST_NAME = 1024


def members(span: FileSpan) -> Iterator[tuple[str, FileSpan]]:
    offset, count, long_names = len(MAGIC), 0, b""
    while offset < span.size:
        name, size, end = span.unpack(_HEADER, offset, "an archive member's header")
        if end != b"`\n" or not size.strip().isdigit():
            span.damaged(f"no archive member starts at byte {offset:,}")
        name, member = name.rstrip(), span.part(offset + _HEADER.size, int(size), "an archive member")
        offset += _HEADER.size + member.size + member.size % 2
        count += 1
        span.limit_records(count, "archive members")
        if name == b"//":
            long_names = member.read(0, member.size, "the archive's names")
        elif name in _SYMBOL_TABLES:
            _check_last_symbol(span, member, 4 if name == b"/" else 8)
        else:
            name, member = _long_name(name, member, long_names)
            text = name.rstrip(b"/\0").decode(errors="replace")
            yield text, member._replace(name=f"{span.name}({text})")


def _long_name(name: bytes, member: FileSpan, long_names: bytes) -> tuple[bytes, FileSpan]:
    if name.startswith(b"/") and name[1:].isdigit():
        return long_names[int(name[1:]) : int(name[1:]) + _LONGEST_NAME].partition(b"\n")[0], member
    if name.startswith(b"#1/") and name[3:].isdigit():
        length = int(name[3:])
        return member.read(0, length, "a member's name"), member.part(
            length, member.size - length, "a member"
        )
    return name, member


def _check_last_symbol(archive: FileSpan, table: FileSpan, width: int) -> None:
    """An archive that was cut between two members shows only in where its symbols point."""
    if count := int.from_bytes(table.head(width), "big"):
        last = int.from_bytes(table.read(count * width, width, "the archive's symbols"), "big")
        archive.require(last, _HEADER.size, "an archive member")
