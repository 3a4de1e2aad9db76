"""Why somebody's library does not load on a GPU, and what to paste into its build to mend that."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from atlas_cli.core.doctor.binary import Unit
from atlas_cli.core.doctor.verdicts import Fault, LibraryVerdict, cuda_needed, suiting_images
from atlas_cli.core.errors import ErrorCode
from atlas_cli.core.gpu import codes as arch_codes
from atlas_cli.core.gpu.codes import PTX_TOO_NEW, RUNTIME_TOO_NEW
from atlas_cli.core.gpu.names import Arch, Image, ImageKind, Version
from atlas_cli.core.gpu.rules import broken_rule, native_arch, renumbered, runs_on
from atlas_cli.core.gpu.toolkits import driver_for, first_toolkit, last_toolkit, toolkit_range
from atlas_cli.core.words import listed

_ARCHS_NAMED = 12


class Advice(NamedTuple):
    code: ErrorCode
    cause: str
    fix: str


def advise(verdicts: Sequence[LibraryVerdict], capability: Version, driver: Version | None) -> Advice:
    """The cause and the fix of the main fault in these libraries."""
    stopped: Counter[Fault] = Counter()
    for verdict in verdicts:
        for unit, fault in verdict.faults.items():
            stopped[fault] += verdict.library.loadable[unit]
    only_images_lack = set(stopped) == {Fault.NO_IMAGE}
    # Where nothing loads although some code suits the GPU, the driver is what stands in the way.
    if len(stopped) > 1 and not any(verdict.loading for verdict in verdicts):
        del stopped[Fault.NO_IMAGE]
    main = max(stopped, key=stopped.__getitem__)
    units = [unit for verdict in verdicts for unit, fault in verdict.faults.items() if fault is main]
    if main is Fault.NO_IMAGE or driver is None:
        return _no_image(units, capability, driver, only_images_lack)
    explain = _toolkit_too_new if main is Fault.TOOLKIT_TOO_NEW else _ptx_too_new
    return explain(units, capability, driver)


def build_flags(arch: Arch) -> str:
    """How nvcc, PyTorch's extension builder and CMake are each asked for a cubin of this arch."""
    torch, cmake = f"{arch.capability}{arch.suffix}", arch.number
    return f"{_gencode(arch)}, `TORCH_CUDA_ARCH_LIST={torch}` or `-DCMAKE_CUDA_ARCHITECTURES={cmake}`"


def _gencode(arch: Arch, code: str = "sm") -> str:
    return f"`-gencode arch=compute_{arch.number},code={code}_{arch.number}`"


def _no_image(units: Sequence[Unit], capability: Version, driver: Version | None, sole_fault: bool) -> Advice:
    images = sorted({image for unit in units for image in unit.images})
    nearest = max(images, key=lambda image: _nearness(image, capability))
    cause = f"{_holding(images)}; {broken_rule(nearest.arch, capability, nearest.kind)}"

    wanted = native_arch(capability) if nearest.arch.suffix == "a" else Arch(capability)
    built_with = max(unit.cuda_major for unit in units)
    toolkits, last = toolkit_range(wanted), last_toolkit(wanted)
    fix = f"get a build that has {wanted}, or rebuild with {build_flags(wanted)}"
    if toolkits:
        fix += f", under {toolkits}"
    notes = _other_ways(nearest, images, capability)
    if last and built_with > last.major:
        cause += f", and CUDA {built_with} cannot build for {capability}"
        fix = f"go back to CUDA {last.major}, since no reinstall or upgrade can help: {fix}"
    elif driver and built_with > driver.major:
        notes.append(f"code from CUDA {built_with} also needs {driver_for(Version(built_with, 0))}")
    elif not sole_fault:
        notes.append("other units need a newer driver")
    elif driver and driver >= (first_toolkit(Arch(capability)) or driver):
        notes.append("the driver is not at fault")
    return Advice(arch_codes.ARCH_MISMATCH, cause, "; ".join([fix, *notes]))


def _nearness(image: Image, capability: Version) -> tuple[bool, bool, int]:
    """Ranks highest the image that a reader would most expect to run."""
    built, gpu = renumbered(image.arch.capability), renumbered(capability)
    distance = abs(10 * (built.major - gpu.major) + built.minor - gpu.minor)
    return built <= gpu, built.major == gpu.major, -distance


def _holding(images: Sequence[Image]) -> str:
    def archs(kind: ImageKind) -> str:
        return listed(sorted({image.arch for image in images if image.kind is kind}), _ARCHS_NAMED)

    cubins, ptx = archs(ImageKind.CUBIN), archs(ImageKind.PTX)
    if not cubins:
        return f"the code is PTX for {ptx}, with no cubin"
    return f"the code is cubins for {cubins}, with {f'PTX for {ptx}' if ptx else 'no PTX'}"


def _other_ways(nearest: Image, images: Sequence[Image], capability: Version) -> list[str]:
    arch = nearest.arch
    family = Arch(arch.capability, "f")
    if arch.suffix == "a" and family.exists and runs_on(family, capability):
        return [f"or cover both GPUs with the family {family}: {_gencode(family)}"]
    if all(image.arch.suffix for image in images):
        return [
            f"a rebuild helps only if the source supports {capability}, which code for {arch} often does not"
        ]
    if not arch.suffix and arch.capability.major == capability.major and arch.capability < capability:
        return [f"PTX serves too: {_gencode(arch, 'compute')}"]
    return []


def _toolkit_too_new(units: Sequence[Unit], capability: Version, driver: Version) -> Advice:
    major = max(unit.cuda_major for unit in units)
    needed = max(Version(major, 0), _needed_by(units, capability))
    cause = f"the code is from CUDA {major}, and the driver supports only CUDA {driver}"
    if needed.minor:
        cause += f"; its PTX needs CUDA {needed}"
    return Advice(RUNTIME_TOO_NEW, cause, f"install {driver_for(needed)}, or get a CUDA {driver.major} build")


def _ptx_too_new(units: Sequence[Unit], capability: Version, driver: Version) -> Advice:
    needed = _needed_by(units, capability)
    ptx = max(
        image.ptx_version or Version(0, 0) for unit in units for image in suiting_images(unit, capability)
    )
    cause = (
        f"the only code for this GPU is PTX {ptx}, from CUDA {needed}, which a CUDA {driver} driver cannot "
        "compile (error 222); minor-version compatibility does not cover PTX"
    )
    fix = f"install {driver_for(needed)}"
    if needed.major == driver.major:
        specific = all(
            image.arch.suffix == "a" for unit in units for image in suiting_images(unit, capability)
        )
        arch = native_arch(capability) if specific else Arch(capability)
        fix += f", or add an {arch} cubin with {build_flags(arch)}"
    else:
        fix += f", or rebuild under CUDA {driver} or older"
    return Advice(PTX_TOO_NEW, cause, fix)


def _needed_by(units: Sequence[Unit], capability: Version) -> Version:
    """The oldest driver on which each of these units has an image that it accepts."""
    each = (min(map(cuda_needed, suiting_images(unit, capability)), default=Version(0, 0)) for unit in units)
    return max(each)
