"""Fat binaries: a run of containers, one for each compilation unit, each a run of entries.

NVIDIA does not document the layout; this is what toolkits 11.8 to 13.5 write. Nothing is decompressed.
"""

import re
import struct
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from atlas_cli.core.arch.names import Image, ImageKind, Version, arch_of_number
from atlas_cli.core.arch.toolkits import cuda_of_ptx, first_toolkit
from atlas_cli.core.doctor.binary import Unit
from atlas_cli.formats.binaries import cubin, elf
from atlas_cli.formats.binaries.span import Span

MAGIC = b"\x50\xed\x55\xba"

_CONTAINER = struct.Struct("<4sHHQ")
_ENTRY = struct.Struct("<H2xIQ8xHHI8xQ8xQ")
_PTX, _CUBIN, _LTO = 1, 2, 8
_KINDS = {_PTX: ImageKind.PTX, _CUBIN: ImageKind.CUBIN, _LTO: ImageKind.LTO}
_SPECIFIC, _FAMILY, _COMPRESSED = 0x10_0000, 0x20_0000, 0x2000 | 0x8000
_SM_NUMBERS = range(10, 1000)
_PADDING_STEP = 4096

# `nvcc --concat` compresses several images as one entry. Its header holds their count and their headers.
_BUNDLE = 0x100
_BUNDLED_HEADER = re.compile(rb"(?:.{8})*?(?=..\x01\x01)", re.DOTALL)

# An empty cubin has about 1,000 bytes in ABI 7 and 1,700 in ABI 8; one with a kernel has 2,400 and 2,900.
_EMPTY_BELOW = {7: 1280, 8: 2048}
_SMALL_CUBIN = 16 << 10


class _Entry(NamedTuple):
    kind: int
    header_size: int
    payload_size: int
    minor: int
    major: int
    sm: int
    flags: int
    unpacked_size: int


def read_fatbin(span: Span) -> list[Unit]:
    """The units of a loose fat binary, or of an ELF section of them."""
    units: list[Unit] = []
    offset = records = 0
    toolkit = None
    while (offset := _skip_padding(span, offset)) < span.size:
        magic, version, header_size, size = span.unpack(_CONTAINER, offset, "a fat binary's header")
        if magic != MAGIC or version != 1 or header_size < _CONTAINER.size:
            span.damaged(f"no version 1 fat binary starts at byte {span.start + offset:,}")
        body = span.part(offset + header_size, size, "a fat binary")
        offset += header_size + size
        entries = []
        for entry in _entries(body):
            entries.append(entry)
            span.limit_records(records + len(entries), "units and images")
        records += len(entries) + 1
        span.limit_records(records, "units and images")
        if toolkit is None:
            # One cubin is asked for its toolkit: opening each would take longer than all the rest.
            opened = next(filter(None, (_open_cubin(*entry) for entry in entries)), None)
            toolkit = cubin.toolkit_major(opened) if opened else None
        if labels := [_label(entry, body) for entry, _ in entries if entry.kind in _KINDS]:
            images, majors = zip(*labels, strict=True)
            units.append(Unit(images, max(*majors, toolkit or 0), _is_empty(entries)))
    return units


def _skip_padding(span: Span, offset: int) -> int:
    step = len(MAGIC)
    while chunk := span.read(offset, min(step, span.size - offset), "padding"):
        rest = chunk.lstrip(b"\0")
        offset += len(chunk) - len(rest)
        if rest:
            break
        step = _PADDING_STEP
    return offset


def _entries(body: Span) -> Iterator[tuple[_Entry, Span | None]]:
    """Each image's header, with its payload unless that is compressed."""
    offset = 0
    while offset < body.size:
        entry = _Entry._make(body.unpack(_ENTRY, offset, "a fat binary entry"))
        if entry.header_size < _ENTRY.size:
            body.damaged(
                f"the entry at byte {body.start + offset:,} has a header of {entry.header_size} bytes"
            )
        payload = body.part(offset + entry.header_size, entry.payload_size, "a fat binary entry")
        if entry.kind == _BUNDLE:
            yield from _bundled(body.part(offset, entry.header_size, "a fat binary entry"))
        else:
            yield entry, None if entry.flags & _COMPRESSED else payload
        offset += entry.header_size + entry.payload_size


def _bundled(span: Span) -> Iterator[tuple[_Entry, None]]:
    header = span.read(0, span.size, "a bundle of images")
    count = int.from_bytes(header[_ENTRY.size : _ENTRY.size + 4], "little")
    offset = _ENTRY.size + 8
    for _ in range(count):
        # These headers state no length, and strings follow some, so each is found by its version field.
        match = _BUNDLED_HEADER.match(header, offset, offset + _SMALL_CUBIN)
        if not match or match.end() + _ENTRY.size > len(header):
            span.damaged(f"the bundle at byte {span.start:,} has fewer than its {count:,} images")
        entry = _Entry._make(_ENTRY.unpack_from(header, match.end()))
        yield entry._replace(unpacked_size=entry.payload_size), None
        offset = match.end() + _ENTRY.size


def _label(entry: _Entry, body: Span) -> tuple[Image, int]:
    if entry.sm not in _SM_NUMBERS:
        body.damaged(f"the fat binary at byte {body.start:,} has an image for SM {entry.sm}")
    return _image(entry.kind, entry.sm, entry.flags & (_SPECIFIC | _FAMILY), entry.major, entry.minor)


@lru_cache(maxsize=1024)
def _image(kind: int, sm: int, flags: int, major: int, minor: int) -> tuple[Image, int]:
    """The image, and the oldest major version of CUDA that writes such a header."""
    arch = arch_of_number(sm, "a" if flags & _SPECIFIC else "f" if flags & _FAMILY else "")
    ptx = Version(major, minor) if kind == _PTX else None
    floors = [first_toolkit(arch), cuda_of_ptx(ptx) if ptx else None]
    if kind == _CUBIN and minor >= cubin.NEW_ABI and arch.capability.major < 10:
        floors.append(Version(13, 0))
    return Image(_KINDS[kind], arch, ptx), max((floor.major for floor in floors if floor), default=0)


def _open_cubin(entry: _Entry, payload: Span | None) -> elf.Elf | None:
    if payload is None or entry.kind != _CUBIN:
        return None
    return elf.read_elf(payload) if payload.head(6) == elf.MAGIC_64_LITTLE else None


def _is_empty(entries: list[tuple[_Entry, Span | None]]) -> bool:
    """Only a cubin shows it, and speaks for the PTX of its own arch too."""
    if not all(_is_empty_cubin(entry, payload) for entry, payload in entries if entry.kind == _CUBIN):
        return False
    return {entry.sm for entry, _ in entries} == {entry.sm for entry, _ in entries if entry.kind == _CUBIN}


def _is_empty_cubin(entry: _Entry, payload: Span | None) -> bool:
    if payload is None:
        return 0 < entry.unpacked_size < _EMPTY_BELOW.get(entry.minor, 0)
    opened = _open_cubin(entry, payload) if payload.size < _SMALL_CUBIN else None
    return opened is not None and opened.is_empty
