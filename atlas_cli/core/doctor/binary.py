"""The GPU code that was found in somebody's files."""

import re
from collections import Counter
from collections.abc import Container
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from atlas_cli.core.doctor.findings import Finding
from atlas_cli.core.gpu.names import Arch, Image, ImageKind, Version

_VARIANT = re.compile(
    r"(?:cuda|(?<![a-z])(?:cu|sm|compute))[_-]?v?[0-9]+(?:[._][0-9]+(?![0-9a-z]))*[afx]?(?![0-9a-z])"
    r"|x86[_-]64|amd64|aarch64|arm64|sbsa|(?<=\.so)(?:\.[0-9]+)+$",
    re.IGNORECASE,
)


class Unit(NamedTuple):
    """A compilation unit: the driver loads it if any one of its images suits the GPU."""

    images: tuple[Image, ...]
    cuda_major: int = 0  # the toolkit that built it was at least this; 0 when nothing shows
    empty: bool = False  # no kernel and no data, like the unit that nvcc adds when it links
    member: str | None = None  # the archive member or loose file that it came from
    only_data: bool = False  # variables but no kernel; looked for only in units that are built for one arch


@dataclass(frozen=True)
class GpuLibrary:
    """Units that ship as one thing: a file, or all the loose images of a folder."""

    name: str
    units: tuple[Unit, ...]
    package: str | None = None  # where one input holds several
    code_bytes: int = 0
    cpu: str | None = None  # of its host code; for loose images, of the host code that ships with them
    links: tuple[str, ...] = ()  # the libraries that the loader opens with it
    pinned_by: tuple[str, ...] = ()  # packages that require just this version, if its own has no Python code
    loose: bool = False  # images for a program to load by name, not host code with images inside

    @cached_property
    def loadable(self) -> Counter[Unit]:
        """The units that a driver must load, counted by their form: thousands share a handful of forms."""
        alike = Counter(
            (unit.images, unit.cuda_major, unit.only_data) for unit in self.units if not unit.empty
        )
        forms: Counter[Unit] = Counter()
        for (images, cuda_major, only_data), count in alike.items():
            if (form := _form(Unit(images, cuda_major, only_data=only_data))).images:
                forms[form] += count
        return forms

    def members_with(self, forms: Container[Unit]) -> list[str]:
        """The archive members or loose files that have a unit of one of these forms."""
        named = (unit for unit in self.units if unit.member and not unit.empty)
        members = (str(unit.member) for unit in named if _form(unit) in forms)
        return list(dict.fromkeys(members))

    @cached_property
    def images(self) -> Counter[Image]:
        return Counter(image for unit in self.units for image in unit.images)

    @cached_property
    def cuda_major(self) -> int | None:
        return max((unit.cuda_major for unit in self.units), default=0) or None

    @property
    def ptx_version(self) -> Version | None:
        return max((image.ptx_version for image in self.images if image.ptx_version), default=None)

    def archs(self, kind: ImageKind) -> dict[Arch, int]:
        """The number of images of this kind for each arch, oldest arch first."""
        counts: Counter[Arch] = Counter()
        for image, count in self.images.items():
            if image.kind is kind:
                counts[image.arch] += count
        return dict(sorted(counts.items()))


class Binary(NamedTuple):
    """What one --binary, --package, --env or --image holds."""

    name: str
    libraries: tuple[GpuLibrary, ...]
    compiled: bool = True  # false for pure Python
    findings: tuple[Finding, ...] = ()  # files that could not be read, and dependencies that are missing
    incomplete: frozenset[str] = frozenset()  # the packages of the files that could not be read


def without_variant(name: str) -> str:
    """A path with `*` for each CUDA version, arch and CPU: `cu12/libk_sm90.so` gives `*/libk_*.so`."""
    return _VARIANT.sub(lambda match: "" if match[0].startswith(".") else "*", name)


def _form(unit: Unit) -> Unit:
    """All that a verdict depends on. LTO IR is input for a linker, not for the driver."""
    images = sorted({image for image in unit.images if image.kind is not ImageKind.LTO})
    return Unit(tuple(images), unit.cuda_major, only_data=unit.only_data)
