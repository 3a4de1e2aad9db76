"""Telling what a file is by its first bytes, and reading the units in it."""

import re

from atlas_cli.core.doctor.binary import GpuLibrary, Unit
from atlas_cli.formats.binaries import archive, cubin, elf, fatbin, ptx
from atlas_cli.formats.binaries.span import FileSpan

MAGIC_SIZE = len(archive.MAGIC)
LFS_POINTER = b"version https://git-lfs"

_CODE_NAME = re.compile(r"\.(so(\.[0-9]+)*|cubin|fatbin)$")
# auditwheel adds a hash to the name of each library that it copies into a wheel.
_RUNTIME = re.compile(rb"\0libcudart(?:-[0-9a-f]{1,16})?\.so\.(\d{1,2})[.\0]")


def may_hold_code(head: bytes, name: str) -> bool:
    """Whether a file met in a folder or a wheel is worth reading. PTX has no magic, so its name decides."""
    return head.startswith((elf.MAGIC, archive.MAGIC, fatbin.MAGIC)) or name.lower().endswith(".ptx")


def is_named_as_code(name: str) -> bool:
    return _CODE_NAME.search(name) is not None


def lost_content(head: bytes, name: str) -> str | None:
    """What stands in place of a library or an image, as after a full disk or a clone without Git LFS."""
    if not is_named_as_code(name) or head.startswith(elf.MAGIC):
        return None
    if not head.strip(b"\0"):
        return "it starts with zeros" if head else "it is empty"
    return "it is a Git LFS pointer" if head == LFS_POINTER[:MAGIC_SIZE] else None


def read_contents(span: FileSpan) -> GpuLibrary | None:
    """The units in a file, as a library of its name, or None if it is in no format that holds any."""
    if span.head(MAGIC_SIZE) == archive.MAGIC:
        return _archive_contents(span)
    if contents := _object_contents(span):
        return contents
    return _loose(span, [ptx.read_ptx(span)]) if ptx.is_ptx(span) else None


def _archive_contents(span: FileSpan) -> GpuLibrary:
    units: list[Unit] = []
    images, code_bytes, cpu = 0, 0, None
    for name, member in archive.members(span):
        if contents := _object_contents(member):
            units += (unit._replace(member=name) for unit in contents.units)
            images += sum(len(unit.images) for unit in contents.units)
            span.limit_records(images, "images")
            code_bytes, cpu = code_bytes + contents.code_bytes, cpu or contents.cpu
    return GpuLibrary(span.name, tuple(units), code_bytes=code_bytes, cpu=cpu)


def _object_contents(span: FileSpan) -> GpuLibrary | None:
    head = span.head(MAGIC_SIZE)
    if head.startswith(fatbin.MAGIC):
        return _loose(span, fatbin.read_fatbin(span))
    if not head.startswith(elf.MAGIC):
        return None
    if len(head) == MAGIC_SIZE and not head.startswith(elf.MAGIC_64_LITTLE):
        return GpuLibrary(span.name, ())  # CUDA has no 32-bit or big-endian hosts
    file = elf.read_elf(span)
    return _loose(span, [cubin.read_cubin(file)]) if file.is_cubin else _host_contents(file)


def _loose(span: FileSpan, units: list[Unit]) -> GpuLibrary:
    return GpuLibrary(span.name, tuple(units), code_bytes=span.size, loose=True)


def _host_contents(file: elf.Elf) -> GpuLibrary:
    # Beside linked code, relocatable code is only the linker's left-over input.
    sections = file.named(".nv_fatbin") or file.named("__nv_relfatbin")
    units = [unit for section in sections for unit in fatbin.read_fatbin(section)]
    if not units:
        return GpuLibrary(file.span.name, (), cpu=file.cpu)
    # One runtime serves the whole file, so the newest toolkit that shows in it counts for every unit.
    runtime = _RUNTIME.search(file.content(".dynstr"))
    cuda_major = max(int(runtime[1]) if runtime else 0, *(unit.cuda_major for unit in units))
    units = [unit._replace(cuda_major=cuda_major) for unit in units]
    code_bytes = sum(section.size for section in sections)
    return GpuLibrary(file.span.name, tuple(units), code_bytes=code_bytes, cpu=file.cpu, links=file.needed())
