"""A cubin's arch and toolkit. NVIDIA documents neither; this is what toolkits 11.8 to 13.5 write."""

import re

from atlas_cli.core.doctor.binary import Unit
from atlas_cli.core.gpu.names import Image, ImageKind, arch_of_number
from atlas_cli.formats.binaries.elf import Elf

NEW_ABI = 8  # used for 10.0 and later from CUDA 12.8, and for every arch from CUDA 13
_OLD_ABI_SPECIFIC, _NEW_ABI_SPECIFIC = 0x800, 0x8
_SPECIFIC_RECORD = b"\x02\x09\x01\x00"  # in .nv.compat, from CUDA 13
_OLDEST_SM = 10


def read_cubin(elf: Elf) -> Unit:
    number, suffix = _old_abi_arch(elf) if elf.abi < NEW_ABI else _new_abi_arch(elf)
    if number < _OLDEST_SM:
        elf.span.damaged(f"its ELF flags name SM {number}")
    return Unit((Image(ImageKind.CUBIN, arch_of_number(number, suffix)),), toolkit_major(elf), elf.is_empty)


def toolkit_major(elf: Elf) -> int:
    """The major version of the toolkit that made this cubin, or 0."""
    if elf.abi < NEW_ABI:
        return elf.version // 10 if elf.version < 1000 else 0
    match = re.search(rb"release (\d{1,2})\.", elf.content(".note.nv.tkinfo"))
    return int(match[1]) if match else 0


def _old_abi_arch(elf: Elf) -> tuple[int, str]:
    return elf.flags & 0xFF, "a" if elf.flags & _OLD_ABI_SPECIFIC else ""


def _new_abi_arch(elf: Elf) -> tuple[int, str]:
    number = elf.flags >> 8 & 0xFF
    # A family shows nowhere but in the recorded command line.
    if match := re.search(rb"-arch[ =]sm_%d([af])\b" % number, elf.content(".note.nv.tkinfo")):
        return number, match[1].decode()
    compat = elf.content(".nv.compat")
    recorded = any(compat.startswith(_SPECIFIC_RECORD, at) for at in range(0, min(len(compat), 1024), 4))
    return number, "a" if recorded or elf.flags & _NEW_ABI_SPECIFIC else ""
