"""GPU code for doctor's tests: written byte by byte for any arch and toolkit, or made by NVIDIA's tools."""

import re
import struct
import subprocess
import sysconfig
from collections import Counter
from pathlib import Path

from atlas_cli.core.doctor.findings import errors
from atlas_cli.core.gpu.names import ImageKind
from atlas_cli.core.progress import silent
from atlas_cli.workflows.doctor.binaries import BinaryReader
from atlas_cli.workflows.doctor.selection import NameFilter

TOOLKIT = Path(sysconfig.get_path("purelib"), "nvidia", "cu13")  # from the dev extra's wheels

_SUFFIX_FLAGS = {"": 0, "a": 0x10_0000, "f": 0x20_0000}
_LZ4, _ZSTD = 0x2000, 0x8000
X86, ARM = 62, 183  # ELF machines


def unit(cubin=(), ptx=(), lto=(), *, cuda=12, ptx_version="8.0", zstd=False):
    """A fat binary container whose payloads claim to be compressed, so that they can be anything."""
    packing = _ZSTD if zstd else _LZ4
    ptx_major, ptx_minor = map(int, ptx_version.split("."))
    entries = [_entry(2, arch, packing, 1, 8 if cuda >= 13 or _number(arch) >= 100 else 7) for arch in cubin]
    entries += [_entry(1, arch, packing, ptx_major, ptx_minor) for arch in ptx]
    entries += [_entry(8, arch, packing, 1, 0) for arch in lto]
    body = b"".join(entries)
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(body)) + body


def _number(arch):
    return int(re.search(r"\d+", arch)[0])


def _entry(kind, arch, packing, major, minor):
    flags = 0x11 | packing | _SUFFIX_FLAGS[arch.lstrip("sm_0123456789")]
    fields = (kind, 0x101, 64, 16, 16, 0, minor, major, _number(arch), 0, flags, 0, 50_000)
    return struct.pack("<HHIQIIHHIQQQQ", *fields) + bytes(range(16))


def library(*units, runtime=None, sections=None, cpu=X86, links=()):
    """A host ELF file with these units, linked to `libcudart.so.<runtime>` if that is given."""
    contents = {".nv_fatbin": b"".join(units)} if units else {}
    if needed := [*links, *([f"libcudart.so.{runtime}"] if runtime else [])]:
        strings = "\0".join(["", *needed, ""])
        entries = (struct.pack("<qQ", 1, strings.index(f"\0{name}\0") + 1) for name in needed)
        contents |= {".dynstr": strings.encode(), ".dynamic": b"".join(entries)}
    contents |= sections or {}
    names = b"\0" + b"".join(name.encode() + b"\0" for name in [*contents, ".shstrtab"])
    body, table = b"", bytes(64)
    for name, content in (contents | {".shstrtab": names}).items():
        place = names.index(b"\0" + name.encode() + b"\0") + 1
        table += struct.pack("<IIQQQQ24x", place, 1, 2, 0, 64 + len(body), len(content))
        body += content
    count = len(table) // 64
    header = struct.pack("<HHIQQQIHHHHHH", 3, cpu, 1, 0, 0, 64 + len(body), 0, 64, 0, 0, 64, count, count - 1)
    return b"\x7fELF\x02\x01\x01".ljust(16, b"\0") + header + body + table


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def tool(name, *arguments, cwd=None):
    command = [TOOLKIT / "bin" / name, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, cwd=cwd)
    assert done.returncode == 0, done.stderr
    return done.stdout


def cuobjdump_listing(path):
    """How many images of each kind and arch cuobjdump sees. Only these lines of it show an `f`."""
    found = re.findall(r"Fatbin (elf|ptx) code:\s+=+\s+arch = (\w+)", tool("cuobjdump", path))
    return Counter(("cubin" if kind == "elf" else kind, arch) for kind, arch in found)


def libraries(path):
    binary = BinaryReader(silent, NameFilter()).read_path(path)
    for error in errors(binary.findings):
        raise error
    return binary.libraries


def listing(path):
    """The same count, by Atlas."""
    images = (image for found in libraries(path) for image in found.images.elements())
    return Counter((image.kind.value, str(image.arch)) for image in images if image.kind is not ImageKind.LTO)
