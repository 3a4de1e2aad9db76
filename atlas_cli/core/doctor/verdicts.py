"""Whether a driver can load each compilation unit of a library on a GPU."""

from collections import Counter
from collections.abc import Iterable
from enum import Enum, StrEnum, auto
from typing import NamedTuple

from atlas_cli.core.doctor.binary import Library, Unit
from atlas_cli.core.gpu.names import Image, ImageKind, Version
from atlas_cli.core.gpu.rules import cubin_may_cross_to_tegra, runs_on
from atlas_cli.core.gpu.toolkits import cuda_of_ptx


class Verdict(StrEnum):
    """From best to worst."""

    RUNS = auto()
    RUNS_AFTER_JIT = auto()
    PROBABLY_RUNS = auto()
    PARTIAL = auto()
    UNKNOWN = auto()
    CANNOT_RUN = auto()


class Fault(Enum):
    """Why a unit does not load."""

    NO_IMAGE = auto()
    TOOLKIT_TOO_NEW = auto()
    PTX_TOO_NEW = auto()


class LibraryVerdict(NamedTuple):
    library: Library
    verdict: Verdict
    loading: int
    needing_jit: int  # of those that load
    faults: dict[Unit, Fault]  # for the keys of `library.loadable` that do not load

    @property
    def units(self) -> int:
        return self.library.loadable.total()

    def __str__(self) -> str:
        return in_words(self.verdict, self.loading, self.units)


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    return max(verdicts, key=list(Verdict).index, default=Verdict.UNKNOWN)


def in_words(verdict: Verdict, loading: int, units: int) -> str:
    if verdict is Verdict.PARTIAL:
        return f"{loading:,} of {units:,} units load"
    return verdict.replace("_", " ").replace("jit", "JIT")


def judge_library(library: Library, capability: Version, driver: Version | None) -> LibraryVerdict:
    """Units are judged one by one: an arch that only some of them have does not help the others."""
    faults: dict[Unit, Fault] = {}
    ways: Counter[Verdict] = Counter()
    for unit, count in library.loadable.items():
        outcome = judge_unit(unit, capability, driver)
        if isinstance(outcome, Fault):
            faults[unit] = outcome
        else:
            ways[outcome] += count
    verdict = worst(ways) if not faults else Verdict.PARTIAL if ways else Verdict.CANNOT_RUN
    return LibraryVerdict(library, verdict, ways.total(), ways[Verdict.RUNS_AFTER_JIT], faults)


def judge_unit(unit: Unit, capability: Version, driver: Version | None) -> Verdict | Fault:
    """How a unit loads, or why not. With no driver version, the checks against it are left out."""
    suiting = suiting_images(unit, capability)
    cubins = (image.arch for image in unit.images if image.kind is ImageKind.CUBIN)
    crosses = any(cubin_may_cross_to_tegra(arch, capability, driver) for arch in cubins)
    if not suiting and not crosses:
        return Fault.NO_IMAGE
    if driver and unit.cuda_major > driver.major:
        return Fault.TOOLKIT_TOO_NEW
    if any(image.kind is ImageKind.CUBIN for image in suiting):
        return Verdict.RUNS
    if any(driver is None or cuda_needed(image) <= driver for image in suiting):
        return Verdict.RUNS_AFTER_JIT
    return Verdict.PROBABLY_RUNS if crosses else Fault.PTX_TOO_NEW


def suiting_images(unit: Unit, capability: Version) -> list[Image]:
    return [image for image in unit.images if runs_on(image.arch, capability, image.kind)]


def cuda_needed(image: Image) -> Version:
    """The driver that an image needs of itself. Minor-version compatibility covers cubins, but not PTX."""
    return (cuda_of_ptx(image.ptx_version) if image.ptx_version else None) or Version(0, 0)
