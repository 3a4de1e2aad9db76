"""Fat binaries: a run of containers, one for each compilation unit, each a run of entries.

NVIDIA does not document the layout; this is what toolkits 11.8 to 13.5 write. Headers say nearly all
that is needed, so only a few cubins are ever opened.
"""

import re
import struct
from collections.abc import Iterator
from functools import lru_cache
from io import BytesIO
from itertools import islice
from typing import NamedTuple

from atlas_cli.core.doctor.binary import Unit
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.gpu.names import Image, ImageKind, Version, arch_of_number
from atlas_cli.core.gpu.toolkits import cuda_of_ptx, first_toolkit
from atlas_cli.formats.binaries import cubin, elf
from atlas_cli.formats.binaries.span import RECORD_LIMIT, FileSpan

MAGIC = b"\x50\xed\x55\xba"

_CONTAINER = struct.Struct("<4sHHQ")
_HEADER = struct.Struct("<H2xIQ8xHHI8xQ8xQ")
_PTX, _CUBIN, _LTO = 1, 2, 8
_KINDS = {_PTX: ImageKind.PTX, _CUBIN: ImageKind.CUBIN, _LTO: ImageKind.LTO}
_SPECIFIC, _FAMILY, _LZ4, _ZSTD = 0x10_0000, 0x20_0000, 0x2000, 0x8000
_SM_NUMBERS = range(10, 1000)
_LARGEST_ALIGNMENT = 4096
_LONGEST_HEADER = 16 << 10  # with the source's name and the compiler's options

# The header of a cubin for 10.0 or later repeats its .nv.compat, which from CUDA 13 starts with this record.
_RECORD_OF_CUDA_13 = b"\x00\x02\x09"

# `nvcc --concat` compresses several images as one entry. Its header holds their count and their headers.
_BUNDLE = 0x100
_BUNDLED_HEADER = re.compile(rb"(?:.{8})*?(?=..\x01\x01)", re.DOTALL)

# An empty cubin has about 1,000 bytes in ABI 7 and 1,700 in ABI 8; one with a kernel has 2,400 and 2,900.
_EMPTY_BELOW = {7: 1280, 8: 2048}
_SMALL_CUBIN = 16 << 10
_LARGEST_UNPACKED = 16 << 20


class _Header(NamedTuple):
    kind: int
    size: int
    payload_size: int
    minor: int  # of the PTX version, or a cubin's ABI
    major: int
    sm: int
    flags: int
    unpacked_size: int


class _Entry(NamedTuple):
    header: _Header
    span: FileSpan  # of the header and the payload; that of the whole bundle for an image inside one
    readable: bool  # whether the payload is there as it is


def read_fatbin(span: FileSpan) -> list[Unit]:
    """The units of a loose fat binary, or of an ELF section of them."""
    units: list[Unit] = []
    for_one_arch: dict[tuple[Image, ...], list[_Entry]] = {}  # the cubins of units with one, and its PTX
    offset = records = toolkit = 0
    while (offset := _skip_padding(span, offset)) < span.size:
        magic, version, header_size, size = span.unpack(_CONTAINER, offset, "a fat binary's header")
        if magic != MAGIC or version != 1 or header_size < _CONTAINER.size:
            span.damaged(f"no version 1 fat binary starts at byte {span.start + offset:,}")
        entries = list(islice(_entries(span.part(offset + header_size, size, "a fat binary")), RECORD_LIMIT))
        offset += header_size + size
        records += len(entries) + 1
        span.limit_records(records, "units and images")
        # One cubin speaks for the file: opening each would take longer than all the rest.
        toolkit = toolkit or next(filter(None, map(_toolkit_major, entries)), 0)
        if labels := [_label(entry) for entry in entries if entry.header.kind in _KINDS]:
            images, majors = zip(*labels, strict=True)
            units.append(Unit(images, max(*majors, toolkit), _is_empty(entries)))
            if not units[-1].empty and (own := _cubin_of_pair(entries)):
                for_one_arch.setdefault(images, []).append(own)
    # Units with the same images get the same verdict, so one kernel among them settles it.
    data = {images for images, cubins in for_one_arch.items() if all(map(_holds_only_data, cubins))}
    return (
        [unit._replace(only_data=True) if unit.images in data else unit for unit in units] if data else units
    )


def _skip_padding(span: FileSpan, offset: int) -> int:
    """A linker may align each container. A longer run of zeros is a hole, and the caller finds no magic."""
    for size in (1, _LARGEST_ALIGNMENT):
        ahead = span.read(offset, min(size, span.size - offset), "padding")
        if rest := ahead.lstrip(b"\0"):
            break
    return offset + len(ahead) - len(rest)


def _entries(body: FileSpan) -> Iterator[_Entry]:
    offset = 0
    while offset < body.size:
        header = _Header._make(body.unpack(_HEADER, offset, "a fat binary entry"))
        if header.size < _HEADER.size:
            body.damaged(f"the entry at byte {body.start + offset:,} has a header of {header.size} bytes")
        span = body.part(offset, header.size + header.payload_size, "a fat binary entry")
        if header.kind == _BUNDLE:
            yield from _bundled(span, span.read(0, header.size, "a bundle of images"), header.flags & _ZSTD)
        else:
            yield _Entry(header, span, readable=not header.flags & (_LZ4 | _ZSTD))
        offset += span.size


def _bundled(span: FileSpan, headers: bytes, compression: int) -> Iterator[_Entry]:
    count = int.from_bytes(headers[_HEADER.size : _HEADER.size + 4], "little")
    offset = _HEADER.size + 8
    for _ in range(count):
        # These headers state no length, and strings follow some, so each is found by its version field.
        match = _BUNDLED_HEADER.match(headers, offset, offset + _LONGEST_HEADER)
        if not match or match.end() + _HEADER.size > len(headers):
            span.damaged(f"the bundle at byte {span.start:,} has fewer than its {count:,} images")
        header = _Header._make(_HEADER.unpack_from(headers, match.end()))
        header = header._replace(size=0, unpacked_size=header.payload_size, flags=header.flags | compression)
        yield _Entry(header, span, readable=False)
        offset = match.end() + _HEADER.size


def _label(entry: _Entry) -> tuple[Image, int]:
    header = entry.header
    if header.sm not in _SM_NUMBERS:
        entry.span.damaged(f"the image at byte {entry.span.start:,} is for SM {header.sm}")
    flags = header.flags & (_SPECIFIC | _FAMILY | _ZSTD)
    return _image(header.kind, header.sm, flags, header.major, header.minor)


@lru_cache(maxsize=1024)
def _image(kind: int, sm: int, flags: int, major: int, minor: int) -> tuple[Image, int]:
    """The image, and the oldest major version of CUDA that writes such a header."""
    arch = arch_of_number(sm, "a" if flags & _SPECIFIC else "f" if flags & _FAMILY else "")
    ptx = Version(major, minor) if kind == _PTX else None
    floors = [first_toolkit(arch), cuda_of_ptx(ptx) if ptx else None]
    if kind == _CUBIN and (major, minor) == (1, cubin.NEW_ABI) and arch.capability.major < 10:
        floors.append(Version(13, 0))
    image = Image(_KINDS[kind], arch, ptx, zstd=bool(flags & _ZSTD))
    return image, max((floor.major for floor in floors if floor), default=0)


def _open_cubin(entry: _Entry) -> elf.Elf | None:
    payload = entry.span.part(entry.header.size, entry.header.payload_size, "a cubin")
    return elf.read_elf(payload) if payload.head(6) == elf.MAGIC_64_LITTLE else None


def _toolkit_major(entry: _Entry) -> int:
    if entry.header.kind != _CUBIN:
        return 0
    if entry.readable and (opened := _open_cubin(entry)):
        return cubin.toolkit_major(opened)
    rest = entry.span.head(min(entry.header.size, _LONGEST_HEADER))[_HEADER.size :]
    return 13 if _RECORD_OF_CUDA_13 in rest else 0


def _is_empty(entries: list[_Entry]) -> bool:
    """Only a cubin shows it, and speaks for the PTX of its own arch too."""
    cubins = [entry for entry in entries if entry.header.kind == _CUBIN]
    if not all(map(_is_empty_cubin, cubins)):
        return False
    return {entry.header.sm for entry in entries} == {entry.header.sm for entry in cubins}


def _is_empty_cubin(entry: _Entry) -> bool:
    if not entry.readable:
        return 0 < entry.header.unpacked_size < _EMPTY_BELOW.get(entry.header.minor, 0)
    opened = _open_cubin(entry) if entry.header.payload_size < _SMALL_CUBIN else None
    return opened is not None and opened.is_empty


def _cubin_of_pair(entries: list[_Entry]) -> _Entry | None:
    """The cubin of a unit that has just that and the PTX of its arch, which is what nvcc makes by default."""
    if sorted(entry.header.kind for entry in entries) != [_PTX, _CUBIN]:
        return None
    ptx, own = sorted(entries, key=lambda entry: entry.header.kind)
    return own if ptx.header.sm == own.header.sm else None


def _holds_only_data(entry: _Entry) -> bool:
    """A cubin that cannot be opened is taken to have kernels."""
    try:
        opened = _open_cubin(entry) if entry.readable else _unpack_cubin(entry)
    except AtlasError:
        return False
    return opened is not None and opened.holds_only_data


def _unpack_cubin(entry: _Entry) -> elf.Elf | None:
    header = entry.header
    is_bundled = header.size == 0
    if (
        is_bundled
        or not header.flags & _ZSTD
        or max(header.payload_size, header.unpacked_size) > _LARGEST_UNPACKED
    ):
        return None
    import zstandard

    packed = entry.span.read(header.size, header.payload_size, "a cubin")
    try:
        content = zstandard.ZstdDecompressor().stream_reader(packed).read(header.unpacked_size)
    except zstandard.ZstdError:
        return None
    is_elf = content.startswith(elf.MAGIC_64_LITTLE)
    return elf.read_elf(FileSpan(BytesIO(content), entry.span.name, 0, len(content))) if is_elf else None
