"""Versions and architecture names: `9.0`, `sm_90a`, and the images that are built for them."""

import re
from enum import StrEnum
from typing import NamedTuple

_VERSION = re.compile(r"([0-9]{1,3})\.([0-9]{1,2})")
_ARCH = re.compile(r"(?:sm|compute)_([1-9][0-9]?)([0-9])([af]?)")


class Version(NamedTuple):
    """A compute capability, or a version of CUDA or of PTX."""

    major: int
    minor: int

    def __str__(self) -> str:
        return f"{self.major}.{self.minor}"


class Arch(NamedTuple):
    """What a compiler is asked to build for. The suffix is "", "a" (one GPU) or "f" (a family)."""

    capability: Version
    suffix: str = ""

    @property
    def number(self) -> str:
        """The name without its prefix, such as `90a`."""
        return f"{self.capability.major}{self.capability.minor}{self.suffix}"

    @property
    def exists(self) -> bool:
        """False for a suffix that is older than its invention: `a` came with 9.0, and `f` with 10.0."""
        return self.capability.major >= {"": 1, "a": 9, "f": 10}[self.suffix]

    def __str__(self) -> str:
        return f"sm_{self.number}"


class ImageKind(StrEnum):
    CUBIN = "cubin"
    PTX = "ptx"
    LTO = "lto"


class Image(NamedTuple):
    """One compiled form of some code."""

    kind: ImageKind
    arch: Arch
    ptx_version: Version | None = None
    zstd: bool = False  # compressed in a way that older drivers cannot undo


def parse_version(text: str) -> Version | None:
    match = _VERSION.fullmatch(text.strip())
    return Version(int(match[1]), int(match[2])) if match else None


def parse_arch(text: str) -> Arch | None:
    """The arch that `text` names, or None if it is no CUDA arch. The last digit is the minor version."""
    match = _ARCH.fullmatch(text.strip().lower())
    return Arch(Version(int(match[1]), int(match[2])), match[3]) if match else None


def arch_of_number(number: int, suffix: str = "") -> Arch:
    """The arch behind a binary's spelling of it, such as 121."""
    return Arch(Version(*divmod(number, 10)), suffix)


def cuda_version(number: int) -> Version:
    """The version behind the driver's own spelling of it, such as 12080."""
    return Version(number // 1000, number % 1000 // 10)
