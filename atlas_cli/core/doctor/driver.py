"""The cause and the fix of each way in which the driver fails to start."""

import re
from collections.abc import Callable

from atlas_cli.core.doctor import codes
from atlas_cli.core.doctor.machine import Driver
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.gpu.names import Version
from atlas_cli.core.gpu.toolkits import driver_branch, last_driver

_NOT_INITIALIZED, _STUB_LIBRARY, _DEVICE_UNAVAILABLE, _NO_DEVICE, _INVALID_DEVICE = 3, 34, 46, 100, 101
_SYSTEM_NOT_READY, _DRIVER_MISMATCH, _COMPAT_NOT_SUPPORTED, _UNKNOWN = 802, 803, 804, 999

_VOLTA = Version(7, 0)

_LOADER_PATH = "LD_LIBRARY_PATH and /etc/ld.so.conf.d (then run `ldconfig`)"
KERNEL_LOG = "look for Xid errors with `sudo dmesg | grep -i -e xid -e nvrm`"
USE_SPAWN = 'start workers with `multiprocessing.get_context("spawn")`, or fork before CUDA is first used'
_ON_WSL = "under WSL the driver is Windows's: install or update it there, then run `wsl --shutdown`"


def driver_failure(driver: Driver) -> AtlasError | None:
    """Why CUDA cannot be used through this driver, or None when it can."""
    if driver.hung_in:
        hint = f"{KERNEL_LOG}; a GPU that is stuck needs a reset or a reboot"
        return AtlasError(
            codes.DRIVER_HUNG, f"the driver timed out, with no answer to {driver.hung_in}", hint
        )
    if driver.crashed_in:
        hint = f"reinstall the driver, and {KERNEL_LOG}"
        return AtlasError(codes.DRIVER_FAILED, f"the driver crashed in {driver.crashed_in}", hint)
    if driver.load_error:
        hint = "install the NVIDIA driver; start a container with `--gpus all`"
        hint = f"{_ON_WSL}; start a container with `--gpus all`" if _is_wsl(driver) else hint
        return AtlasError(codes.NO_LIBRARY, f"no NVIDIA driver can be loaded: {driver.load_error}", hint)
    if driver.status:
        return _CAUSES.get(driver.status, _not_started)(driver)
    return _no_device(driver) if driver.device_count == 0 else None


def library_version(driver: Driver) -> str | None:
    """The driver release in the library's file name, such as 580.65.06."""
    match = re.search(r"\.so\.([0-9]{3,4}(?:\.[0-9]{1,4}){1,2})$", driver.library or "")
    return match[1] if match else None


def is_compat(driver: Driver) -> bool:
    return any(re.search(r"(^|-)compat($|[-_.0-9])", part) for part in _directory(driver).split("/"))


def _is_wsl(driver: Driver) -> bool:
    return bool(driver.wsl) or "/usr/lib/wsl/" in (driver.library or "")


def _directory(driver: Driver) -> str:
    return (driver.library or "").rpartition("/")[0] or "its directory"


def _answer(driver: Driver) -> str:
    name = f", {driver.status_name}" if driver.status_name else ""
    return f"(error {driver.status}{name})" if driver.status else "(it counts 0 devices)"


def _module(driver: Driver) -> str:
    return f"kernel module {driver.kernel_module}" if driver.kernel_module else "kernel module"


def _library(driver: Driver) -> str:
    return driver.library or "libcuda"


def _stub(driver: Driver) -> AtlasError:
    message = f"{_library(driver)} is the toolkit's link-time stub, not a driver {_answer(driver)}"
    return AtlasError(codes.STUB_LIBRARY, message, f"take {_directory(driver)} out of {_LOADER_PATH}")


def _no_device(driver: Driver) -> AtlasError:
    if driver.visible_devices is not None:
        message = f"no GPU is visible under CUDA_VISIBLE_DEVICES={driver.visible_devices!r} {_answer(driver)}"
        hint = "run `unset CUDA_VISIBLE_DEVICES`, or list GPUs that `nvidia-smi -L` shows, each once"
        return AtlasError(codes.HIDDEN_DEVICES, message, hint)
    message = f"the driver finds no GPU {_answer(driver)}"
    if _is_wsl(driver):
        return AtlasError(
            codes.NO_DEVICE, message, f"{_ON_WSL}; a Linux driver package must not be installed"
        )
    if driver.kernel_module is None:
        hint = "load the kernel module with `sudo modprobe nvidia`; start a container with `--gpus all`"
        return AtlasError(codes.NO_DEVICE, f"{message}, and no NVIDIA kernel module is to be seen", hint)
    hint = "see what `nvidia-smi -L` shows; a container needs `--gpus all`, and MIG mode needs an instance"
    if driver.cuda and (last := last_driver(_VOLTA)) and driver.cuda > last:
        hint += f"; Maxwell, Pascal and Volta GPUs need driver {driver_branch(last)} or older"
    return AtlasError(codes.NO_DEVICE, f"{message}, although {_module(driver)} is loaded", hint)


def _invalid_device(driver: Driver) -> AtlasError:
    return _not_started(driver) if driver.visible_devices is None else _no_device(driver)


def _fabric_manager(driver: Driver) -> AtlasError:
    release = driver.kernel_module or library_version(driver)
    message = (
        f"the NVSwitch fabric is not ready {_answer(driver)}: "
        "Fabric Manager is stopped, or is of another version than the driver"
    )
    wanted = f"Fabric Manager {release}" if release else "the Fabric Manager of the driver's version"
    hint = f"on the host, install {wanted} and run `sudo systemctl restart nvidia-fabricmanager`"
    return AtlasError(codes.FABRIC_MANAGER, message, hint)


def _mismatch(driver: Driver) -> AtlasError:
    if is_compat(driver):
        message = (
            f"the compat library {driver.library} hides the host's libcuda "
            f"and does not work with its {_module(driver)} {_answer(driver)}"
        )
        return AtlasError(codes.COMPAT_LIBRARY, message, f"take {_directory(driver)} out of {_LOADER_PATH}")
    message = f"{_library(driver)} and the {_module(driver)} are of different versions {_answer(driver)}"
    hint = "reboot if the driver was upgraded; in a container, remove the image's own copy of libcuda"
    return AtlasError(codes.MODULE_MISMATCH, message, hint)


def _compat_unsupported(driver: Driver) -> AtlasError:
    message = (
        f"{_library(driver)} is newer than the host's {_module(driver)}, and this GPU has no forward "
        f"compatibility, as no GeForce has {_answer(driver)}; nvidia-smi still looks healthy"
    )
    release = library_version(driver)
    branch = release.partition(".")[0] if release else driver.cuda and driver_branch(driver.cuda)
    wanted = f"{branch} or later" if branch else "the library's version"
    hint = f"upgrade the host's driver to {wanted}, or use an image of an older CUDA"
    if is_compat(driver):
        hint += f", or take the compat directory {_directory(driver)} out of {_LOADER_PATH}"
    else:
        hint += "; reboot if the driver was just upgraded"
    return AtlasError(codes.COMPAT_LIBRARY, message, hint)


def _unavailable(driver: Driver) -> AtlasError:
    message = f"the GPU is busy or barred by its compute mode {_answer(driver)}"
    hint = "end the process that holds it, or run `sudo nvidia-smi -c DEFAULT`"
    return AtlasError(codes.GPU_UNUSABLE, message, hint)


def _not_started(driver: Driver) -> AtlasError:
    message, hint = f"the driver did not start {_answer(driver)}", KERNEL_LOG
    if driver.status == _NOT_INITIALIZED:
        message += ": most often the process was forked after using CUDA"
        hint = f"{USE_SPAWN}; if it was not forked, {KERNEL_LOG}"
    elif driver.status == _UNKNOWN and _is_wsl(driver):
        hint = _ON_WSL
    elif driver.status == _UNKNOWN:
        message += ": most often nvidia_uvm is missing or stuck"
        hint = "run `sudo modprobe -r nvidia_uvm; sudo modprobe nvidia_uvm`, or `nvidia-modprobe -u`"
    return AtlasError(codes.DRIVER_FAILED, message, hint)


_CAUSES: dict[int, Callable[[Driver], AtlasError]] = {
    _STUB_LIBRARY: _stub,
    _DEVICE_UNAVAILABLE: _unavailable,
    _NO_DEVICE: _no_device,
    _INVALID_DEVICE: _invalid_device,
    _SYSTEM_NOT_READY: _fabric_manager,
    _DRIVER_MISMATCH: _mismatch,
    _COMPAT_NOT_SUPPORTED: _compat_unsupported,
}
