"""Whether a driver can load the compilation units of one library on one GPU."""

import re
from collections import Counter
from collections.abc import Iterable
from enum import Enum, StrEnum, auto
from typing import NamedTuple

from atlas_cli.core.doctor.binary import GpuLibrary, Unit, without_variant
from atlas_cli.core.gpu.names import Image, ImageKind, Version
from atlas_cli.core.gpu.rules import cubin_may_cross_to_tegra, runs_on
from atlas_cli.core.gpu.toolkits import ZSTD_CUDA, cuda_of_ptx

# A library was built for a GPU if this share of its general code suits it. The rest may be for newer GPUs.
_GENERAL_SHARE = 0.25
# Fewer units than this, if they are also a small share, may be only helpers that were linked in.
_MANY_UNITS, _SMALL_SHARE = 16, 0.05


class Verdict(StrEnum):
    """From best to worst."""

    RUNS = auto()
    RUNS_AFTER_JIT = auto()
    PROBABLY_RUNS = auto()
    PARTIAL = auto()
    UNKNOWN = auto()
    CANNOT_RUN = auto()

    @property
    def rank(self) -> int:
        return list(Verdict).index(self)

    @property
    def words(self) -> str:
        return self.replace("_", " ").replace("jit", "JIT")


class Fault(Enum):
    """Why code does not load, from the easiest to mend to the hardest."""

    COMPRESSION = "compression too new for the driver"
    PTX_TOO_NEW = "PTX too new for the driver"
    TOOLKIT_TOO_NEW = "CUDA too new for the driver"
    NO_IMAGE = "no code for this GPU"
    WRONG_CPU = "built for another CPU"

    @property
    def rank(self) -> int:
        return list(Fault).index(self)


class Platform(NamedTuple):
    """What code has to run on. The checks against a driver or a CPU that is not known are left out."""

    label: str
    capability: Version
    driver: Version | None = None
    cpu: str | None = None


class LibraryVerdict(NamedTuple):
    library: GpuLibrary
    verdict: Verdict
    loading: int = 0
    needing_jit: int = 0  # of those that load
    fault: Fault | None = None  # behind a verdict of PARTIAL or CANNOT_RUN
    stopped: tuple[Unit, ...] = ()  # the keys of `library.loadable` that have this fault

    @property
    def units(self) -> int:
        return self.library.loadable.total()


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    return max(verdicts, key=lambda verdict: verdict.rank, default=Verdict.UNKNOWN)


def judge_library(library: GpuLibrary, platform: Platform) -> LibraryVerdict:
    """Units are judged one by one: an arch that only some of them have does not help the others."""
    if library.cpu and platform.cpu and library.cpu != platform.cpu:
        return LibraryVerdict(library, Verdict.CANNOT_RUN, fault=Fault.WRONG_CPU)
    faults: dict[Unit, Fault] = {}
    ways: Counter[Verdict] = Counter()
    for unit, count in library.loadable.items():
        outcome = judge_unit(unit, platform.capability, platform.driver)
        if isinstance(outcome, Fault):
            faults[unit] = outcome
        else:
            ways[outcome] += count

    def result(verdict: Verdict, fault: Fault | None = None, stopped: Iterable[Unit] = ()) -> LibraryVerdict:
        jit = ways[Verdict.RUNS_AFTER_JIT]
        return LibraryVerdict(library, verdict, ways.total(), jit, fault, tuple(stopped))

    lacking = [unit for unit, fault in faults.items() if fault is Fault.NO_IMAGE]
    cover = _cover(library, lacking, platform.capability)
    if cover is not Verdict.CANNOT_RUN and (lost := _lost_to_driver(library, faults, platform.capability)):
        fault = max((faults[unit] for unit in lost), key=lambda fault: fault.rank)
        return result(Verdict.CANNOT_RUN, fault, lost)
    return result(worst(ways)) if cover is Verdict.RUNS else result(cover, Fault.NO_IMAGE, lacking)


def judge_unit(unit: Unit, capability: Version, driver: Version | None) -> Verdict | Fault:
    """How a unit loads, or why not."""
    suiting = suiting_images(unit, capability)
    cubins = (image.arch for image in unit.images if image.kind is ImageKind.CUBIN)
    crosses = any(cubin_may_cross_to_tegra(arch, capability, driver) for arch in cubins)
    if not suiting and not crosses:
        return Fault.NO_IMAGE
    if driver and unit.cuda_major > driver.major:
        return Fault.TOOLKIT_TOO_NEW
    if accepted := [image for image in suiting if driver is None or cuda_needed(image) <= driver]:
        has_cubin = any(image.kind is ImageKind.CUBIN for image in accepted)
        return Verdict.RUNS if has_cubin else Verdict.RUNS_AFTER_JIT
    if crosses:
        return Verdict.PROBABLY_RUNS
    only_compression = driver and any(_cuda_of_ptx(image) <= driver for image in suiting)
    return Fault.COMPRESSION if only_compression else Fault.PTX_TOO_NEW


def suiting_images(unit: Unit, capability: Version) -> list[Image]:
    return [image for image in unit.images if runs_on(image.arch, capability, image.kind)]


def compiled_for(unit: Unit, capability: Version) -> bool:
    """Whether its build named this GPU's generation, and does not merely reach it through older PTX."""
    return any(runs_on(image.arch, capability, ImageKind.CUBIN) for image in unit.images)


def cuda_needed(image: Image) -> Version:
    """The driver that an image needs of itself. Minor-version compatibility covers neither PTX nor zstd."""
    return max(_cuda_of_ptx(image), ZSTD_CUDA if image.zstd else Version(0, 0))


def _cuda_of_ptx(image: Image) -> Version:
    return (cuda_of_ptx(image.ptx_version) if image.ptx_version else None) or Version(0, 0)


def _cover(library: GpuLibrary, lacking: list[Unit], capability: Version) -> Verdict:
    """Whether the units with no image for this GPU are missed, or were only ever meant for other GPUs.

    Libraries keep tuned units for single GPUs beside their general code. A unit counts as more general the
    more generations it is built for.
    """
    counts, without = library.loadable, set(lacking)
    suited = [unit for unit in counts if unit not in without]
    if not lacking or not suited:
        return Verdict.RUNS if suited else Verdict.CANNOT_RUN
    breadth = {unit: len(_generations(unit.images)) for unit in counts}
    loading = sum(counts[unit] for unit in suited)
    present, absent = (sum(counts[unit] * (breadth[unit] - 1) for unit in each) for each in (suited, lacking))
    # cuBLASLt has 60 units for every GPU, and over 1,000 that are tuned for two or three generations each.
    broadest_lacking = max(breadth[unit] for unit in lacking)
    broader = sum(counts[unit] for unit in suited if breadth[unit] > broadest_lacking)
    missed = sum(counts[unit] for unit in lacking if breadth[unit] > 1)
    # cuTENSOR has 3 units for every GPU and 203 for three generations. Each of the other two has its own 80.
    own = sum(counts[unit] for unit in suited if _cubin_generations(unit) == {capability.major})
    is_replaced = broader > 0 and own >= max(_MANY_UNITS, _GENERAL_SHARE * missed)
    if present < _GENERAL_SHARE * (present + absent) and broader < _MANY_UNITS and not is_replaced:
        return Verdict.CANNOT_RUN if missed > loading else Verdict.PARTIAL
    only_helpers = loading < min(_MANY_UNITS, _SMALL_SHARE * counts.total())
    only_reached = not present and not any(compiled_for(unit, capability) for unit in suited)
    return Verdict.PARTIAL if only_helpers or only_reached else Verdict.RUNS


def _generations(images: Iterable[Image]) -> set[int]:
    return {image.arch.capability.major for image in images}


def _cubin_generations(unit: Unit) -> set[int]:
    return _generations(image for image in unit.images if image.kind is ImageKind.CUBIN)


def _lost_to_driver(library: GpuLibrary, faults: dict[Unit, Fault], capability: Version) -> list[Unit]:
    """The units that are meant for this GPU and that the driver refuses."""
    lost = [unit for unit, fault in faults.items() if fault is not Fault.NO_IMAGE]
    loading = {unit for unit in library.loadable if unit not in faults}
    native = [unit for unit in loading if compiled_for(unit, capability)] if lost else []
    twins = {(len(unit.images), library.loadable[unit]) for unit in native if _is_for_one_gpu(unit)}
    has_own_copies = any(len(unit.images) == 1 and not unit.images[0].arch.suffix for unit in native)

    def is_for_others(unit: Unit) -> bool:
        # cuSOLVER compiles some files once for each GPU, and every copy has PTX that later GPUs could take.
        has_twin = _is_for_one_gpu(unit) and (len(unit.images), library.loadable[unit]) in twins
        own = any(image.kind is ImageKind.CUBIN for image in suiting_images(unit, capability))
        # cuSPARSE leaves some generations out of a unit, and builds each of those a plain copy by itself.
        replaced = has_own_copies and _skips_generation(unit, capability)
        # cuRAND has tables, built for nvcc's default arch alone, that no kernel can read.
        return not own and (unit.only_data or has_twin or replaced or _has_stray_ptx(unit))

    lost = [unit for unit in lost if not (native and is_for_others(unit))]
    if lost and library.loose:
        # A program that ships k.sm90.cubin and k.ptx needs only one of them.
        served = set(map(_image_name, library.members_with(loading)))
        if served.issuperset(map(_image_name, library.members_with(set(lost)))):
            return []
    return lost


def _is_for_one_gpu(unit: Unit) -> bool:
    """It has a cubin and PTX, of one arch."""
    return len(unit.images) > 1 and len({image.arch for image in unit.images}) == 1


def _skips_generation(unit: Unit, capability: Version) -> bool:
    generations = _generations(unit.images)
    return min(generations) < capability.major < max(generations) and capability.major not in generations


def _has_stray_ptx(unit: Unit) -> bool:
    """PTX for an older GPU than any of the unit's cubins, as cuBLASLt has, is not what it is built to run."""
    generations = _cubin_generations(unit)
    ptx = _generations(image for image in unit.images if image.kind is ImageKind.PTX)
    return len(generations) > 1 and all(generation < min(generations) for generation in ptx)


def _image_name(file: str) -> str:
    return re.sub(r"[*._-]*(cubin|fatbin|ptx|ptx\.gz)$", "", without_variant(file))
