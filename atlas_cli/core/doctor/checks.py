"""The checks of a machine that do not depend on which code is judged."""

from collections.abc import Iterator

from atlas_cli.core.doctor import codes
from atlas_cli.core.doctor.driver import KERNEL_LOG
from atlas_cli.core.doctor.findings import Finding
from atlas_cli.core.doctor.machine import PROHIBITED, Driver, Gpu, Nvrtc
from atlas_cli.core.gpu.names import Arch, ImageKind, Version
from atlas_cli.core.gpu.rules import runs_on
from atlas_cli.core.gpu.targets import Target
from atlas_cli.core.gpu.toolkits import (
    driver_branch,
    driver_for,
    first_toolkit,
    last_driver,
    last_toolkit,
)

_OLDEST_FOR_BINDINGS = Version(12, 0)  # they find every function through cuGetProcAddress_v2


def count_findings(driver: Driver, expected: int | None) -> Iterator[Finding]:
    """Whether as many GPUs are there as were asked for."""
    count = driver.device_count
    if not count:
        return
    named = len([entry for entry in (driver.visible_devices or "").split(",") if entry.strip()])
    if named > count:
        yield Finding(
            codes.SOME_DEVICES_HIDDEN, f"{named} GPUs are named, but {_seen(driver)}", _compare(driver)
        )
    if expected is not None and count != expected:
        cause = codes.GPU_MISSING if count < expected else codes.MORE_GPUS
        yield Finding(cause, f"--expect-gpus is {expected}, but {_seen(driver)}", _compare(driver))


def missing_device(driver: Driver, device: int) -> Finding:
    if driver.device_count and device >= driver.device_count:
        message = f"there is no GPU {device}: {_seen(driver)}, numbered from 0"
        return Finding(codes.GPU_MISSING, message, _compare(driver))
    return Finding(codes.GPU_MISSING, f"the snapshot has no GPU {device}", "take it again, without --device")


def _seen(driver: Driver) -> str:
    variable = driver.visible_devices
    under = "" if variable is None else f" under CUDA_VISIBLE_DEVICES={variable!r}"
    return f"the driver shows {driver.device_count}{under}"


def _compare(driver: Driver) -> str:
    if driver.visible_devices is None:
        return f"compare with `nvidia-smi -L`, and {KERNEL_LOG}"
    return "compare CUDA_VISIBLE_DEVICES with `nvidia-smi -L`; the driver stops at its first bad entry"


def health_findings(gpu: Gpu, label: str, driver: Version | None) -> Iterator[Finding]:
    if gpu.error and driver and driver < _OLDEST_FOR_BINDINGS:
        message = f"a CUDA {driver} driver is too old for Atlas to ask it about its GPUs"
        hint = f"install {driver_for(_OLDEST_FOR_BINDINGS)}, or name the GPU: `--gpu NAME --driver {driver}`"
        yield Finding(codes.DRIVER_TOO_OLD, message, hint)
    elif gpu.error:
        yield Finding(codes.GPU_UNUSABLE, f"{label} does not answer: {gpu.error}", KERNEL_LOG)
    if gpu.compute_mode == PROHIBITED:
        hint = "run `sudo nvidia-smi -c DEFAULT`"
        yield Finding(codes.GPU_UNUSABLE, f"the compute mode of {label} is prohibited", hint)
    if gpu.self_test and not gpu.self_test.passed:
        message = f"the self-test failed on {label}: {gpu.self_test.detail}"
        yield Finding(codes.SELF_TEST_FAILED, message, gpu.self_test.hint)


def sm_count_findings(gpu: Gpu, label: str, target: Target) -> Iterator[Finding]:
    if target.sm_count is None or gpu.sm_count == target.sm_count:
        return
    expected = f"{target.file} says {target.sm_count}"
    if gpu.sm_count:
        hint = "none is needed: the code runs, but what is tuned to the SM count may be slower"
        yield Finding(codes.SM_COUNT, f"{label} has {gpu.sm_count} SMs, and {expected}", hint)
    elif gpu.ordinal is not None:
        yield Finding(codes.SM_COUNT, f"the driver gave no SM count for {label}; {expected}")


def driver_unsuited(gpu: Gpu, label: str, driver: Driver) -> Finding | None:
    """For a GPU that was only named. One that a driver shows is supported by it."""
    if driver.cuda is None or gpu.capability is None or gpu.ordinal is not None:
        return None
    place = f"{label}, of compute capability {gpu.capability}"
    first, last = first_toolkit(Arch(gpu.capability)), last_driver(gpu.capability)
    if first and driver.cuda < first:
        hint = f"install {driver_for(first, gpu.capability)}"
        return Finding(codes.DRIVER_TOO_OLD, f"a CUDA {driver.cuda} driver predates {place}", hint)
    if last and (driver.cuda > last or (driver.branch or 0) > (driver_branch(last) or 0)):
        named = f"driver {driver.release}" if driver.branch else f"a CUDA {driver.cuda} driver"
        hint = f"install {driver_for(last, gpu.capability)}"
        return Finding(codes.DRIVER_TOO_NEW, f"{named} no longer supports {place}", hint)
    return None


def release_findings(driver: Driver) -> Iterator[Finding]:
    if driver.branch and driver.cuda and driver.branch != (known := driver_branch(driver.cuda)):
        judged = f"{known} (CUDA {driver.cuda}), the last before it that Atlas knows"
        hint = "to be exact, give the CUDA version that `nvidia-smi` shows"
        yield Finding(codes.UNKNOWN_DRIVER, f"driver {driver.release} is judged as {judged}", hint)


def nvrtc_findings(nvrtc: Nvrtc, capability: Version, driver: Version | None) -> Iterator[Finding]:
    """NVRTC of a newer minor version than the driver is fine: its PTX is refused, but its cubins load."""
    arch, name = Arch(capability), f"NVRTC {nvrtc.version}"
    if (last := last_toolkit(arch)) and nvrtc.version > last:
        hint = f"programs that compile at run time need NVRTC {last} or older{_wheel(last.major)}"
        yield Finding(codes.NVRTC_UNSUITED, f"{name} no longer builds for {arch}", hint)
    elif capability not in nvrtc.capabilities:
        first = first_toolkit(arch)
        hint = f"use NVRTC {first} or later" if first else "use a newer NVRTC"
        if usable := [c for c in nvrtc.capabilities if runs_on(Arch(c), capability, ImageKind.CUBIN)]:
            hint += f", or have it build for {Arch(max(usable))}"
        yield Finding(codes.NVRTC_UNSUITED, f"{name} predates {arch}; the driver is not at fault", hint)
    elif driver and nvrtc.version.major > driver.major:
        message = f"code from {name} does not load on a driver that supports only CUDA {driver}"
        older = f"use NVRTC {driver.major}{_wheel(driver.major)}"
        hint = f"install {driver_for(Version(nvrtc.version.major, 0), capability)}, or {older}"
        yield Finding(codes.NVRTC_UNSUITED, message, hint)


def _wheel(major: int) -> str:
    return f" (the wheel nvidia-cuda-nvrtc-cu{major})" if major in (11, 12) else ""
