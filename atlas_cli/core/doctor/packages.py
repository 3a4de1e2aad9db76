"""Judging a package as its loader would, which opens only some of the libraries that it ships."""

from collections import Counter
from collections.abc import Iterable, Mapping
from enum import StrEnum, auto
from functools import cached_property
from typing import NamedTuple

from atlas_cli.core.doctor.binary import Binary, GpuLibrary, without_variant
from atlas_cli.core.doctor.verdicts import (
    Fault,
    LibraryVerdict,
    Platform,
    Verdict,
    compiled_for,
    cuda_needed,
    judge_library,
    worst,
)
from atlas_cli.core.gpu.catalogue import CATALOGUE
from atlas_cli.core.gpu.names import Version

_CAPABILITIES = sorted({gpu.capability for gpu in CATALOGUE})
# Kernels for one GPU can outweigh the main library several times, as FlashAttention 3 has in vLLM.
_MAIN_SHARE = 0.2
_FEW_UNITS = 0.05  # as a share of those that load


class LibraryRole(StrEnum):
    """What it means for the package if a library does not load."""

    REQUIRED = auto()
    FEATURE = auto()  # built for fewer GPUs than the main library, and not for this one
    ALTERNATIVE = auto()  # a variant of it does at least as well


class Variants:
    """Libraries whose names differ only in CUDA version, arch or CPU, of which a program loads one."""

    def __init__(self, libraries: list[GpuLibrary]) -> None:
        self.libraries = libraries
        self.code_bytes = max(library.code_bytes for library in libraries)
        self.file_name = without_variant(libraries[0].name.rpartition("/")[2])
        self.links = {without_variant(link) for library in libraries for link in library.links}

    def has_code_for(self, gpu: Version) -> bool:
        verdicts = (judge_library(library, Platform("", gpu)).verdict for library in self.libraries)
        return any(verdict is not Verdict.CANNOT_RUN for verdict in verdicts)

    @cached_property
    def compiled_for(self) -> set[Version]:
        units = {unit for library in self.libraries for unit in library.loadable}
        return {gpu for gpu in _CAPABILITIES if any(compiled_for(unit, gpu) for unit in units)}

    @cached_property
    def reach(self) -> set[Version]:
        """The GPUs on which one of them loads, through PTX too."""
        return set(filter(self.has_code_for, _CAPABILITIES))


class PackageVerdict(NamedTuple):
    package: "Package"
    libraries: tuple[tuple[LibraryVerdict, LibraryRole], ...]
    main: LibraryVerdict

    def having(self, role: LibraryRole) -> list[LibraryVerdict]:
        return [library for library, its in self.libraries if its is role]

    @property
    def verdict(self) -> Verdict:
        required = [library.verdict for library in self.having(LibraryRole.REQUIRED)]
        unread = [Verdict.UNKNOWN] if self.package.incomplete else []
        return worst(required + unread + [Verdict.PARTIAL for _ in self.having(LibraryRole.FEATURE)])

    @property
    def failed(self) -> list[LibraryVerdict]:
        failed = [one for one in self.having(LibraryRole.REQUIRED) if one.verdict is Verdict.CANNOT_RUN]
        # No driver helps a package that is for other hardware, so what else it lacks is beside the point.
        if self.main.verdict is Verdict.CANNOT_RUN and self.main.fault in (Fault.NO_IMAGE, Fault.WRONG_CPU):
            return [one for one in failed if one.fault is self.main.fault]
        return failed


class Package:
    def __init__(self, name: str, libraries: list[GpuLibrary], *, incomplete: bool) -> None:
        self.name, self.incomplete = name, incomplete
        alike: dict[str, list[GpuLibrary]] = {}
        for library in libraries:
            alike.setdefault(without_variant(library.name), []).append(library)
        self._variants = [Variants(group) for group in alike.values()]
        self._pinned_by = libraries[0].pinned_by
        self._users: list[Variants] = []

    def find_users(self, packages: Mapping[str, "Package"]) -> None:
        """Note the main libraries that this package serves as if it were bundled with them.

        PyTorch pins cuSPARSELt and links to it, so its builders knew which GPUs that lacks. JAX takes any
        recent cuDNN, which can drop a GPU that JAX needs it for.
        """
        mains = (packages[name]._main for name in self._pinned_by if name in packages)
        self._users = [main for main in mains if self._main.file_name in main.links]

    @cached_property
    def _main(self) -> Variants:
        """The library that several others link to, or else the large one that serves the most GPUs."""
        if len(self._variants) == 1:
            return self._variants[0]
        linked = Counter(name for each in self._variants for name in each.links)
        base = max(self._variants, key=lambda each: (linked[each.file_name], each.code_bytes))
        if linked[base.file_name] > 1:
            return base
        # auditwheel copies other projects' libraries into `NAME.libs`.
        own = [each for each in self._variants if ".libs/" not in each.libraries[0].name] or self._variants
        least = _MAIN_SHARE * max(each.code_bytes for each in own)
        return min((each for each in own if each.code_bytes >= least), key=_narrowness)

    def judge(self, platform: Platform) -> PackageVerdict:
        judged: list[tuple[LibraryVerdict, LibraryRole]] = []
        for variants in self._variants:
            verdicts = [judge_library(library, platform) for library in variants.libraries]
            verdicts = [self._lenient_if_optional(one, variants) for one in verdicts]
            best = min(verdicts, key=_shortfall)
            if variants is self._main:
                main = best
            lacking = best.verdict is Verdict.CANNOT_RUN and best.fault is Fault.NO_IMAGE
            role = (
                LibraryRole.FEATURE
                if lacking and self._is_feature(variants, platform)
                else LibraryRole.REQUIRED
            )
            judged += ((one, role if one is best else LibraryRole.ALTERNATIVE) for one in verdicts)
        return PackageVerdict(self, tuple(judged), main)

    def _lenient_if_optional(self, one: LibraryVerdict, variants: Variants) -> LibraryVerdict:
        """A few units that are lost to the driver only warn, in a dependency that its user can do without.

        PyTorch is also built for GPUs that cuSPARSELt lacks, and one of its units needs JIT on 9.0.
        """
        if one.fault is not Fault.PTX_TOO_NEW:
            return one
        few = sum(one.library.loadable[unit] for unit in one.stopped) < _FEW_UNITS * one.loading
        optional = few and any(user.compiled_for - variants.reach for user in self._users)
        return one._replace(verdict=Verdict.PARTIAL) if optional else one

    def _is_feature(self, variants: Variants, platform: Platform) -> bool:
        if any(user.has_code_for(platform.capability) for user in self._users):
            return True
        if variants is self._main:
            return False
        # A library that shares no GPU with the main one is a stray build, not a feature.
        gpus, reach = variants.compiled_for & variants.reach, self._main.reach
        return len(gpus) < len(reach) and (not gpus or not gpus.isdisjoint(reach))


def packages_of(binaries: Iterable[Binary]) -> tuple[Package, ...]:
    """Each is judged once, although several inputs may depend on it."""
    grouped: dict[str, dict[str, GpuLibrary]] = {}
    incomplete: set[str] = set()
    for binary in binaries:
        incomplete |= binary.incomplete
        for library in binary.libraries:
            if library.loadable:
                grouped.setdefault(library.package or binary.name, {})[library.name] = library
    packages = {
        name: Package(name, list(libraries.values()), incomplete=name in incomplete)
        for name, libraries in grouped.items()
    }
    for package in packages.values():
        package.find_users(packages)
    return tuple(packages.values())


def _narrowness(variants: Variants) -> tuple[Version, int, int]:
    """Features need newer hardware than the rest of their package, so the oldest GPU counts first."""
    gpus = variants.compiled_for
    return min(gpus, default=_CAPABILITIES[-1]), -len(gpus), -variants.code_bytes


def _shortfall(one: LibraryVerdict) -> tuple[int, int, int, Version]:
    """Lowest for the variant that does best, or failing that, for the one that is nearest to loading."""
    if one.fault is Fault.NO_IMAGE:  # the newest build shows best what is lacking
        return one.verdict.rank, one.fault.rank, -(one.library.cuda_major or 0), Version(0, 0)
    needed = max((cuda_needed(image) for unit in one.stopped for image in unit.images), default=Version(0, 0))
    return one.verdict.rank, one.fault.rank if one.fault else 0, one.library.cuda_major or 0, needed
