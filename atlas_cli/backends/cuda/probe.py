"""The first contact with libcuda: load it, ask its version, start it and count its devices.

This uses ctypes, because the bindings raise on a stub or an old driver and so lose the driver's own answer.
"""

import ctypes
import os
import re
import threading
from collections.abc import Iterator
from pathlib import Path

from atlas_cli.core import codes
from atlas_cli.core.doctor.driver import driver_failure
from atlas_cli.core.doctor.machine import Driver, Nvrtc
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.gpu.names import Version, arch_of_number, cuda_version

# A cold start of eight GPUs without persistence mode can take over ten seconds.
TIMEOUT_SECONDS = 30.0


def probe_steps() -> Iterator[Driver]:
    """What is known before each call that may hang, with that call as `hung_in`; then the whole result."""
    found = Driver(kernel_module=_kernel_module(), visible_devices=os.environ.get("CUDA_VISIBLE_DEVICES"))
    found = found._replace(wsl="microsoft" in os.uname().release.lower())
    yield found._replace(hung_in="loading libcuda.so.1")
    try:
        library = ctypes.CDLL("libcuda.so.1")
        get_version, init, get_count = library.cuDriverGetVersion, library.cuInit, library.cuDeviceGetCount
    except (OSError, AttributeError) as failure:
        yield found._replace(load_error=str(failure))
        return
    found = found._replace(library=_file_mapped_at(ctypes.cast(init, ctypes.c_void_p).value or 0))

    yield found._replace(hung_in="cuDriverGetVersion")
    number = ctypes.c_int()
    if get_version(ctypes.byref(number)) == 0 and number.value > 0:
        found = found._replace(cuda=cuda_version(number.value))

    yield found._replace(hung_in="cuInit")
    status = init(0)
    if status == 0:
        yield found._replace(hung_in="cuDeviceGetCount")
        status = get_count(ctypes.byref(number))
    if status == 0:
        yield found._replace(status=0, device_count=number.value)
    else:
        yield found._replace(status=status, status_name=_status_name(library, status))


def probe(timeout: float = TIMEOUT_SECONDS) -> Driver:
    """Probe the driver in this process. A call that hangs is left behind on a daemon thread."""
    steps = [Driver(hung_in="loading libcuda.so.1")]

    def follow() -> None:
        for step in probe_steps():
            steps.append(step)

    thread = threading.Thread(target=follow, daemon=True)
    thread.start()
    thread.join(timeout)
    return steps[-1]


def require_driver(timeout: float = TIMEOUT_SECONDS) -> Driver:
    """A started driver with at least one device, or the error that gives the cause and the fix."""
    driver = probe(timeout)
    if failure := driver_failure(driver):
        raise AtlasError(codes.BACKEND_UNAVAILABLE, failure.message, failure.hint)
    return driver


def older_nvrtc() -> Nvrtc | None:
    """An NVRTC on the loader's path that is too old for the bindings, but that other programs would use."""
    for name in ("libnvrtc.so.12", "libnvrtc.so.11.2"):
        try:
            library = ctypes.CDLL(name)
        except OSError:
            continue
        major, minor, count = ctypes.c_int(), ctypes.c_int(), ctypes.c_int()
        library.nvrtcVersion(ctypes.byref(major), ctypes.byref(minor))
        library.nvrtcGetNumSupportedArchs(ctypes.byref(count))
        numbers = (ctypes.c_int * count.value)()
        library.nvrtcGetSupportedArchs(numbers)
        capabilities = tuple(arch_of_number(number).capability for number in numbers)
        return Nvrtc(Version(major.value, minor.value), capabilities)
    return None


def available_host_memory() -> int:
    """The bytes that Linux can give out, with the page cache that it would drop; 0 if it does not say."""
    match = re.search(r"^MemAvailable:\s*(\d+) kB", _proc_text("/proc/meminfo"), re.MULTILINE)
    return int(match[1]) << 10 if match else 0


def _status_name(library: ctypes.CDLL, status: int) -> str | None:
    name = ctypes.c_char_p()
    if hasattr(library, "cuGetErrorName"):
        library.cuGetErrorName(status, ctypes.byref(name))
    return name.value.decode(errors="replace") if name.value else None


def _file_mapped_at(address: int) -> str | None:
    for line in _proc_text("/proc/self/maps").splitlines():
        span, *fields = line.split(maxsplit=5)
        start, end = (int(bound, 16) for bound in span.split("-"))
        if start <= address < end and len(fields) == 5:
            return fields[-1]
    return None


def _kernel_module() -> str | None:
    match = re.search(r"NVRM version:.*?\s(\d+\.\d+(?:\.\d+)?)\s", _proc_text("/proc/driver/nvidia/version"))
    return match[1] if match else None


def _proc_text(path: str) -> str:
    try:
        return Path(path).read_text(errors="replace")
    except OSError:
        return ""
