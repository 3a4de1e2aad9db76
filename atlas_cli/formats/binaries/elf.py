"""The header and the sections of a 64-bit little-endian ELF file, which CUDA hosts and cubins both are."""

import struct
from dataclasses import dataclass
from typing import NamedTuple

from atlas_cli.core.doctor.machine import ARM, X86
from atlas_cli.formats.binaries.span import FileSpan

MAGIC = b"\x7fELF"
MAGIC_64_LITTLE = MAGIC + b"\x02\x01"

_HEADER = struct.Struct("<8xB7xHHI8xQQI2xHHHHH")
_SECTION = struct.Struct("<IIQ8xQQI20x")
_DYNAMIC = struct.Struct("<qQ")
_DT_NEEDED = 1
_LONGEST_NAME = 255
_ET_REL = 1
_EM_CUDA = 190
_CPUS = {21: "ppc64le", 62: X86, 183: ARM}
_SHT_NULL, _SHT_NOBITS = 0, 8
_SHF_ALLOC, _SHF_EXECINSTR = 2, 4
_SHN_XINDEX = 0xFFFF
_LOPROC = 0x7000_0000


class _Section(NamedTuple):
    name: int
    type: int
    flags: int
    offset: int
    size: int
    link: int


@dataclass(frozen=True)
class Elf:
    span: FileSpan
    type: int
    machine: int
    abi: int
    version: int
    flags: int
    sections: tuple[_Section, ...]
    names: bytes

    @property
    def is_cubin(self) -> bool:
        return self.machine == _EM_CUDA

    @property
    def cpu(self) -> str | None:
        return _CPUS.get(self.machine)

    def needed(self) -> tuple[str, ...]:
        """The names of the libraries that it is linked to."""
        table, strings = self.content(".dynamic"), self.content(".dynstr")
        entries = _DYNAMIC.iter_unpack(table[: len(table) - len(table) % _DYNAMIC.size])
        starts = [start for tag, start in entries if tag == _DT_NEEDED]
        self.span.limit_records(len(starts), "linked libraries")
        names = (strings[start : start + _LONGEST_NAME].partition(b"\0")[0] for start in starts)
        return tuple(name.decode(errors="replace") for name in names)

    def named(self, name: str) -> list[FileSpan]:
        """The content of each section of this name."""
        wanted = name.encode() + b"\0"
        found = [
            self.span.part(section.offset, section.size, f"section {name}")
            for section in self.sections
            if section.type != _SHT_NOBITS and self.names.startswith(wanted, section.name)
        ]
        if sum(part.size for part in found) > self.span.size:
            self.span.damaged(f"its {name} sections overlap")
        return found

    def content(self, name: str) -> bytes:
        """That of the first section of this name; empty if there is none."""
        return next((part.read(0, part.size, f"section {name}") for part in self.named(name)), b"")

    @property
    def is_empty(self) -> bool:
        """Whether it has sections, of which none puts code or variables on a device."""
        return bool(self.sections) and not any(
            section.flags & _SHF_ALLOC and section.size and not self._is_reserved(section)
            for section in self.sections
        )

    @property
    def holds_only_data(self) -> bool:
        """Whether it has no code, and is linked, so that no other file's code can use its variables."""
        has_code = any(section.flags & _SHF_EXECINSTR for section in self.sections)
        return bool(self.sections) and self.type != _ET_REL and not has_code

    def _is_reserved(self, section: _Section) -> bool:
        # Shared memory that the tools set aside in every cubin for 10.0 and later.
        return self.names.startswith((b".nv.shared.reserved", b".nv.merc.nv.shared.reserved"), section.name)


def read_elf(span: FileSpan) -> Elf:
    fields = span.unpack(_HEADER, 0, "the ELF header")
    abi, kind, machine, version, segments_at, table_at, flags = fields[:7]
    segment_size, segments, size, count, names_at = fields[7:]
    span.require(segments_at, segments * segment_size, "the ELF segment table")
    if table_at == 0:
        return Elf(span, kind, machine, abi, version, flags, (), b"")
    if size != _SECTION.size:
        span.damaged(f"its ELF section headers are of {size} bytes, not {_SECTION.size}")

    # Numbers too large for the header are kept in the first section's entry.
    first = _Section(*span.unpack(_SECTION, table_at, "the ELF section table"))
    count, names_at = count or first.size, first.link if names_at == _SHN_XINDEX else names_at
    span.require(table_at, count * size, "the ELF section table")
    span.limit_records(count, "ELF sections")
    table = span.read(table_at, count * size, "the ELF section table")
    sections = tuple(map(_Section._make, _SECTION.iter_unpack(table)))
    for section in sections:
        # NVIDIA's own section types include some that, like NOBITS, take no room in the file.
        if section.type not in (_SHT_NULL, _SHT_NOBITS) and section.type < _LOPROC:
            span.require(section.offset, section.size, "an ELF section")
    if names_at >= count:
        span.damaged("its ELF section names are in a section that does not exist")
    names = span.read(sections[names_at].offset, sections[names_at].size, "the ELF section names")
    return Elf(span, kind, machine, abi, version, flags, sections, names)
