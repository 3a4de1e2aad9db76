"""Compiled kernels, and the rules for which of them a GPU and its driver can load."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field

from atlas_cli.core.errors import AtlasError
from atlas_cli.core.gpu.codes import PTX_TOO_NEW, RUNTIME_TOO_NEW, STALE_BUILD
from atlas_cli.core.gpu.names import Arch, ImageKind, Version
from atlas_cli.core.gpu.rules import native_arch, runs_on
from atlas_cli.core.gpu.targets import CUDA_12_SETUP, TARGET_VARIABLE, Target, arch_mismatch, rebuild_hint
from atlas_cli.core.gpu.toolkits import driver_for

_PTXAS_ENTRY = re.compile(r"Compiling entry function '([^']+)'")
_PTXAS_REGISTERS = re.compile(r"Used (\d+) registers")
_PTXAS_SPILL = re.compile(r"(\d+) bytes spill")


@dataclass(frozen=True)
class KernelUsage:
    """What ptxas reports of one kernel."""

    name: str
    registers: int
    spill_bytes: int  # stored and loaded, in the kernel and in the functions that it calls


@dataclass(frozen=True)
class CompiledModule:
    path: str
    fingerprint: str  # of its source and options
    cubin: bytes = field(repr=False)
    ptx: bytes = field(repr=False)
    log: str = field(repr=False)

    @property
    def usage(self) -> tuple[KernelUsage, ...]:
        _, *parts = _PTXAS_ENTRY.split(self.log)
        return tuple(
            KernelUsage(name, _total(_PTXAS_REGISTERS, report), _total(_PTXAS_SPILL, report))
            for name, report in sorted(zip(parts[::2], parts[1::2], strict=True))
        )


@dataclass(frozen=True)
class Build:
    """Modules that one NVRTC compiled for one arch."""

    arch: Arch
    target: str | None  # None for a bare arch
    nvrtc: Version
    modules: tuple[CompiledModule, ...]

    @property
    def rebuild_command(self) -> str:
        if self.target is None:
            return f"atlas kernels build --arch {self.arch}"
        return f"{TARGET_VARIABLE}={shlex.quote(self.target)} atlas kernels build"


@dataclass(frozen=True)
class RecordedBuild(Build):
    """The build of this installation."""

    file: str
    stale: bool  # made from other source than the installation's

    @property
    def staleness(self) -> AtlasError | None:
        if not self.stale:
            return None
        message = f"{self.file}: the recorded build was made from other kernel source than this Atlas has"
        return AtlasError(STALE_BUILD, message, f"rebuild with `{self.rebuild_command}`")


def image_kind(arch: Arch, capability: Version) -> ImageKind:
    """The cubin wherever it fits, since a driver refuses PTX that is newer than itself."""
    return ImageKind.CUBIN if runs_on(arch, capability, ImageKind.CUBIN) else ImageKind.PTX


def preflight(
    arch: Arch, nvrtc: Version, capability: Version, driver: Version, targets: Sequence[Target], gpu: str
) -> AtlasError | None:
    """Why code that this NVRTC builds for `arch` would not load, or None when it would.

    Doctor and the backend both ask this, so that they cannot disagree.
    """
    if mismatch := arch_mismatch(arch, capability, targets, gpu=gpu):
        return mismatch
    if driver.major < nvrtc.major:
        message = f"the kernels come from NVRTC {nvrtc}, but the driver supports only CUDA {driver}"
        hint = f"install {driver_for(Version(nvrtc.major, 0), capability)}"
        if driver.major == 12:
            hint += f", or {CUDA_12_SETUP}"
        return AtlasError(RUNTIME_TOO_NEW, message, hint)
    if image_kind(arch, capability) is ImageKind.PTX and driver < nvrtc:
        message = (
            f"the {arch} cubin does not fit {gpu}, of compute capability {capability}, "
            f"and the PTX from NVRTC {nvrtc} is too new for a driver that supports CUDA {driver}"
        )
        return AtlasError(PTX_TOO_NEW, message, rebuild_hint(capability, targets))
    return None


def arch_for_device(capability: Version, supported: Sequence[Version]) -> Arch | None:
    """The best arch for a GPU among those that a compiler knows, which may be older than the GPU."""
    if capability in supported:
        return native_arch(capability)
    fitting = [Arch(known) for known in supported if runs_on(Arch(known), capability)]
    return max(fitting, key=lambda arch: (runs_on(arch, capability, ImageKind.CUBIN), arch), default=None)


def _total(pattern: re.Pattern[str], text: str) -> int:
    return sum(map(int, pattern.findall(text)))
