"""The attribute cache: what never changes about a GPU is asked once, with no context, for all threads."""

import threading

from atlas_cli.backends.cuda.driver import DriverError, bindings, call, initialize
from atlas_cli.core import codes
from atlas_cli.core.errors import AtlasError, Notice
from atlas_cli.core.gpu.attributes import DeviceAttributes, DeviceState
from atlas_cli.core.gpu.codes import ATTRIBUTE_UNANSWERED

_REQUIRED = {
    "major": "COMPUTE_CAPABILITY_MAJOR",
    "minor": "COMPUTE_CAPABILITY_MINOR",
    "warp_size": "WARP_SIZE",
    "max_threads_per_block": "MAX_THREADS_PER_BLOCK",
    "max_threads_per_sm": "MAX_THREADS_PER_MULTIPROCESSOR",
    "max_grid_blocks": "MAX_GRID_DIM_X",
    "max_shared_memory_per_block": "MAX_SHARED_MEMORY_PER_BLOCK",
    "max_registers_per_block": "MAX_REGISTERS_PER_BLOCK",
}
# The attribute, its name in a warning, and its least valid value.
_OPTIONAL = {
    "sm_count": ("MULTIPROCESSOR_COUNT", "SM count", 1),
    "l2_bytes": ("L2_CACHE_SIZE", "L2 size", 0),
    "memory_bus_bits": ("GLOBAL_MEMORY_BUS_WIDTH", "memory bus width", 0),
    "fp64_ratio": ("SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO", "FP64 ratio", 0),
    "concurrent_managed_access": ("CONCURRENT_MANAGED_ACCESS", "support for concurrent managed access", 0),
    "memory_pools": ("MEMORY_POOLS_SUPPORTED", "support for memory pools", 0),
    "integrated": ("INTEGRATED", "sharing of host memory", 0),
}

# Entries are whole before they are stored and never change, so only filling takes the lock.
_filling = threading.RLock()
_attributes: dict[int, DeviceAttributes] = {}
_count: int | None = None


def device_count() -> int:
    """How many GPUs this process sees. A driver with none fails to start, so that raises."""
    global _count
    if _count is None:
        with _filling:
            if _count is None:
                initialize()
                _count = int(call("cuDeviceGetCount"))
    return _count


def current_device() -> int:
    """The ordinal of this thread's context, or 0 if it has none."""
    if device_count() == 1 or not int(call("cuCtxGetCurrent")):
        return 0
    return int(call("cuCtxGetDevice"))


def device_attributes(ordinal: int) -> DeviceAttributes:
    """Every fixed fact of a GPU. A failure is not cached, so the next look-up asks again."""
    if ordinal not in _attributes:
        with _filling:
            if ordinal not in _attributes:
                _attributes[ordinal] = _query_all(ordinal)
    return _attributes[ordinal]


def device_state(ordinal: int) -> DeviceState:
    """The clocks and the compute mode, asked afresh."""
    device = device_handle(ordinal)
    return DeviceState(
        *(_query(name, device) for name in ("CLOCK_RATE", "MEMORY_CLOCK_RATE", "COMPUTE_MODE"))
    )


def try_device_count() -> int:
    """`device_count`, or 0 where that would raise."""
    try:
        return device_count()
    except AtlasError:
        return 0


def try_current_device() -> int | None:
    """`current_device`, or None where that would raise."""
    try:
        return current_device()
    except AtlasError:
        return None


def try_device_attributes(ordinal: int) -> DeviceAttributes | None:
    """`device_attributes`, or None where that would raise."""
    try:
        return device_attributes(ordinal)
    except AtlasError:
        return None


def device_handle(ordinal: int) -> object:
    """The CUdevice of an ordinal."""
    count = device_count()
    if not 0 <= ordinal < count:
        message = f"there is no GPU {ordinal}: this process sees {count}, numbered from 0"
        raise AtlasError(codes.BACKEND_UNAVAILABLE, message, "check the number and CUDA_VISIBLE_DEVICES")
    return call("cuDeviceGet", ordinal)


def _query(attribute: str, device: object) -> int:
    number = getattr(bindings().CUdevice_attribute, f"CU_DEVICE_ATTRIBUTE_{attribute}")
    return int(call("cuDeviceGetAttribute", number, device))


def _query_all(ordinal: int) -> DeviceAttributes:
    device = device_handle(ordinal)
    numbers = {field: _query(attribute, device) for field, attribute in _REQUIRED.items()}
    numbers["total_memory"] = int(call("cuDeviceTotalMem", device))
    warnings: list[Notice] = []

    def warn(what: str, cause: object) -> None:
        warnings.append(ATTRIBUTE_UNANSWERED.notice(f"the {what} of GPU {ordinal} is unknown: {cause}"))

    for field, (attribute, what, least) in _OPTIONAL.items():
        numbers[field] = 0
        try:
            if (value := _query(attribute, device)) >= least:
                numbers[field] = value
            else:
                warn(what, f"the driver gave {value}")
        except DriverError as failure:
            warn(what, failure)
    name = f"GPU {ordinal}"
    try:
        name = call("cuDeviceGetName", 256, device).partition(b"\0")[0].decode(errors="replace")
    except DriverError as failure:
        warn("name", failure)
    return DeviceAttributes(ordinal=ordinal, name=name, warnings=tuple(warnings), **numbers)
