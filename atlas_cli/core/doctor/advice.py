"""Why somebody's library does not load on a GPU, and what to paste into its build to mend that."""

import shlex
from collections.abc import Sequence
from typing import NamedTuple

from atlas_cli.core.doctor import codes
from atlas_cli.core.doctor.binary import Unit
from atlas_cli.core.doctor.verdicts import Fault, LibraryVerdict, Platform, cuda_needed, suiting_images
from atlas_cli.core.errors import ErrorCode
from atlas_cli.core.gpu import codes as arch_codes
from atlas_cli.core.gpu.codes import PTX_TOO_NEW, RUNTIME_TOO_NEW
from atlas_cli.core.gpu.names import Arch, Image, ImageKind, Version
from atlas_cli.core.gpu.rules import broken_rule, native_arch, renumbered, runs_on
from atlas_cli.core.gpu.toolkits import (
    ZSTD_CUDA,
    driver_for,
    first_toolkit,
    last_driver,
    last_toolkit,
    toolkit_range,
)
from atlas_cli.core.words import listed

_ARCHS_NAMED = 12


class Advice(NamedTuple):
    code: ErrorCode
    cause: str
    fix: str


def advise(verdicts: Sequence[LibraryVerdict], platforms: Sequence[Platform]) -> Advice:
    """The cause and the fix for libraries that have one fault, on GPUs that have one driver."""
    fault, first = verdicts[0].fault, platforms[0]
    units = list({unit for verdict in verdicts for unit in verdict.stopped})
    if fault is Fault.WRONG_CPU:
        built = listed(sorted({str(verdict.library.cpu) for verdict in verdicts}))
        cause = f"the host code is for {built}, and the CPU there is {first.cpu}"
        return Advice(codes.WRONG_CPU, cause, f"get the {first.cpu} build")
    if fault is Fault.NO_IMAGE or first.driver is None:
        return _no_image(units, first.capability, first.driver)
    capabilities = sorted({platform.capability for platform in platforms})
    explain = {Fault.TOOLKIT_TOO_NEW: _toolkit_too_new, Fault.COMPRESSION: _compression_too_new}
    return explain.get(fault or Fault.PTX_TOO_NEW, _ptx_too_new)(units, capabilities, first.driver)


def build_flags(archs: Sequence[Arch]) -> str:
    """How nvcc, PyTorch's extension builder and CMake are each asked for cubins of these archs."""
    torch = shlex.quote(";".join(f"{arch.capability}{arch.suffix}" for arch in archs))
    cmake = shlex.quote(";".join(arch.number for arch in archs))
    nvcc = _gencode(archs[0]) + (" and so on" if archs[1:] else "")
    return f"{nvcc}, `TORCH_CUDA_ARCH_LIST={torch}` or `-DCMAKE_CUDA_ARCHITECTURES={cmake}`"


def _gencode(arch: Arch, code: str = "sm") -> str:
    return f"`-gencode arch=compute_{arch.number},code={code}_{arch.number}`"


def _no_image(units: Sequence[Unit], capability: Version, driver: Version | None) -> Advice:
    images = sorted({image for unit in units for image in unit.images})
    nearest = max(images, key=lambda image: _nearness(image, capability))
    cause = f"{_holding(images)}; {broken_rule(nearest.arch, capability, nearest.kind)}"

    wanted = native_arch(capability) if nearest.arch.suffix == "a" else Arch(capability)
    built_with = max(unit.cuda_major for unit in units)
    toolkits, last = toolkit_range(wanted), last_toolkit(wanted)
    fix = f"get a build that has {wanted}, or rebuild with {build_flags([wanted])}"
    if toolkits:
        fix += f", under {toolkits}"
    notes = _other_ways(nearest, images, capability)
    if last and built_with > last.major:
        cause += f", and CUDA {built_with} cannot build for {capability}"
        fix = f"go back to CUDA {last.major}, since no reinstall or upgrade can help: {fix}"
    elif driver and built_with > driver.major:
        notes.append(
            f"code from CUDA {built_with} also needs {driver_for(Version(built_with, 0), capability)}"
        )
    elif driver and (first_toolkit(Arch(capability)) or driver) <= driver <= (
        last_driver(capability) or driver
    ):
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


def _toolkit_too_new(units: Sequence[Unit], capabilities: Sequence[Version], driver: Version) -> Advice:
    major = max(unit.cuda_major for unit in units)
    needed = max(Version(major, 0), _needed_by(units, capabilities))
    cause = f"the code is from CUDA {major}, and the driver supports only CUDA {driver}"
    if needed > Version(major, 0):
        cause += f"; some of it needs CUDA {needed}"
    return Advice(
        RUNTIME_TOO_NEW, cause, _upgrade_or(f"get a CUDA {driver.major} build", needed, capabilities)
    )


def _compression_too_new(units: Sequence[Unit], capabilities: Sequence[Version], driver: Version) -> Advice:
    cause = (
        f"the code is compressed with zstd, which needs CUDA {ZSTD_CUDA}, and the driver has CUDA {driver}"
    )
    rebuild = "rebuild with `--compress-mode=none`"
    return Advice(codes.COMPRESSION_TOO_NEW, cause, _upgrade_or(rebuild, ZSTD_CUDA, capabilities))


def _ptx_too_new(units: Sequence[Unit], capabilities: Sequence[Version], driver: Version) -> Advice:
    needed = _needed_by(units, capabilities)
    images = [image for unit in units for gpu in capabilities for image in suiting_images(unit, gpu)]
    ptx = max(image.ptx_version or Version(0, 0) for image in images)
    cause = (
        f"some kernels have no cubin there, only PTX {ptx}, from CUDA {needed}, which a CUDA {driver} driver "
        "cannot compile (error 222); minor-version compatibility does not cover PTX"
    )
    rebuild = f"rebuild under CUDA {driver} or older"
    if needed.major == driver.major:
        specific = all(image.arch.suffix == "a" for image in images)
        archs = [native_arch(gpu) if specific else Arch(gpu) for gpu in capabilities]
        cubins = f"cubins for {listed(archs)}" if archs[1:] else f"an {archs[0]} cubin"
        rebuild = f"add {cubins} with {build_flags(archs)}"
    return Advice(PTX_TOO_NEW, cause, _upgrade_or(rebuild, needed, capabilities))


def _upgrade_or(rebuild: str, needed: Version, capabilities: Sequence[Version]) -> str:
    oldest = min(capabilities)
    if (last := last_driver(oldest)) and needed > last:
        return f"{rebuild}; no driver for CUDA {needed} supports compute capability {oldest}"
    return f"install {driver_for(needed, oldest)}, or {rebuild}"


def _needed_by(units: Sequence[Unit], capabilities: Sequence[Version]) -> Version:
    """The oldest driver on which each of these units has an image that it accepts."""
    suiting = (suiting_images(unit, gpu) for unit in units for gpu in capabilities)
    return max(min(map(cuda_needed, images), default=Version(0, 0)) for images in suiting)
