"""Build targets, and what to say when the one that was built does not fit the GPU."""

import shlex
from collections.abc import Sequence
from typing import NamedTuple

from atlas_cli.core.errors import AtlasError
from atlas_cli.core.gpu import codes
from atlas_cli.core.gpu.names import Arch, Version
from atlas_cli.core.gpu.rules import broken_rule, native_arch, renumbered, runs_on
from atlas_cli.core.gpu.toolkits import last_toolkit

TARGET_VARIABLE = "ATLAS_TARGET_HW"
CUDA_12_SETUP = "install Atlas with the extra `cuda12`"
OLDEST_CAPABILITY = Version(7, 0)  # that the kernels are tested for


class Target(NamedTuple):
    """A `kernels/<name>/HARDWARE.toml`, or a bare arch, which has no file."""

    name: str
    arch_name: str  # as written
    arch: Arch | None  # None for other vendors' hardware, on which the CUDA rules give no verdict
    capability: Version | None = None
    sm_count: int | None = None
    file: str | None = None


def bare_target(arch: Arch) -> Target:
    return Target(str(arch), str(arch), arch)


def target_for(capability: Version, targets: Sequence[Target]) -> Target | None:
    """The target to build for this GPU: its own if there is one, else the nearest that runs on it."""
    gpu = renumbered(capability)
    ranks = {
        target: (renumbered(target.capability or target.arch.capability) == gpu, target.arch)
        for target in targets
        if target.arch and runs_on(target.arch, capability)
    }
    return max(ranks, key=ranks.__getitem__, default=None)


def rebuild_hint(capability: Version, targets: Sequence[Target], *, own: bool = True) -> str:
    """How to get code that runs on this GPU. `own` is false when the targets are another project's."""
    image = "or use the image built for this GPU"
    if target := target_for(capability, targets):
        setting = f"{TARGET_VARIABLE}={shlex.quote(target.name)}"
        command = f"{setting} atlas kernels build" if own else setting
        return f"rebuild with `{command}` ({target.file}), {image}"
    arch = native_arch(renumbered(capability))
    if not own:
        fix = f"add one for {arch}"
    elif last := last_toolkit(arch):
        way = f"{CUDA_12_SETUP} and run `atlas kernels build --arch {arch}`"
        usable = capability >= OLDEST_CAPABILITY
        fix = f"CUDA {last} was the last to build for it; {way if usable else 'use `--backend cpu`'}"
    else:
        fix = f"rebuild with `atlas kernels build --arch {arch}`"
    return f"there is no target for compute capability {capability}: {fix}, {image}"


def arch_mismatch(
    built: Arch, capability: Version, targets: Sequence[Target], *, gpu: str = "the GPU", own: bool = True
) -> AtlasError | None:
    """The error for kernels that cannot run on this GPU, or None when they can."""
    rule = broken_rule(built, capability)
    if rule is None:
        return None
    message = f"the kernels are built for {built}, but {gpu} has compute capability {capability}: {rule}"
    return AtlasError(codes.ARCH_MISMATCH, message, rebuild_hint(capability, targets, own=own))
