"""The one way into the CUDA driver: a call gives its outputs or raises a coded error."""

from functools import cache
from typing import Any

from atlas_cli.backends.cuda.forks import claim_process
from atlas_cli.core import codes
from atlas_cli.core.doctor.driver import USE_SPAWN
from atlas_cli.core.errors import AtlasError, ErrorCode

_ASK_DOCTOR = "`atlas doctor` gives the cause and the fix"
INVALID_VALUE, OUT_OF_MEMORY, NOT_READY = 1, 2, 600
_NOT_INITIALIZED = 3
# No driver that works, no such device, one that is taken, or one that the kernels cannot load on.
_UNAVAILABLE = {3, 34, 36, 46, 100, 101, 102, 209, 222, 802, 803, 804, 805, 807, 808, 809}


class DriverError(AtlasError):
    """A driver call that failed. `result` is its CUresult, or None if the call could not be made."""

    result: int | None = None


def call(function: str, *arguments: object) -> Any:
    """The output of a driver function: None, one value, or a tuple of several."""
    claim_process()
    try:
        result, *outputs = getattr(bindings(), function)(*arguments)
    except RuntimeError as failure:  # the library or the function is missing
        message = f"no usable CUDA driver: {str(failure).splitlines()[0]}"
        raise DriverError(codes.BACKEND_UNAVAILABLE, message, _ASK_DOCTOR) from failure
    except (KeyError, ValueError) as failure:  # which of the two depends on the release of the bindings
        message = f"{function} failed with a result that the CUDA bindings do not know: {failure}"
        raise DriverError(_cause(function, None), message, _ASK_DOCTOR) from failure
    if result:
        raise _failure(function, int(result), result.name)
    return outputs[0] if len(outputs) == 1 else tuple(outputs) or None


@cache
def bindings() -> Any:
    """`cuda.bindings.driver`, which takes 0.2 s to import, so a background thread can be the one to pay."""
    try:
        from cuda.bindings import driver
    except ImportError as failure:
        message = f"the CUDA bindings cannot be imported: {failure}"
        hint = "on Linux, `pip install cuda-bindings`; other systems have no CUDA backend"
        raise DriverError(codes.BACKEND_UNAVAILABLE, message, hint) from failure
    return driver


@cache
def initialize() -> None:
    """Start the driver. A failure is not remembered."""
    call("cuInit", 0)


def driver_version() -> int:
    """The newest CUDA that the driver supports, as 1000 * major + 10 * minor."""
    return int(call("cuDriverGetVersion"))


def _cause(function: str, result: int | None) -> ErrorCode:
    # Until a context stands, every failure means that there is no device to use.
    if result in _UNAVAILABLE or function.startswith(("cuInit", "cuDevice")):
        return codes.BACKEND_UNAVAILABLE
    if result == OUT_OF_MEMORY and function != "cuMemHostAlloc":
        return codes.TOO_LARGE_FOR_DEVICE
    return codes.OVERSIZED if result == OUT_OF_MEMORY else codes.DEVICE_FAILURE


def _failure(function: str, result: int, name: str) -> DriverError:
    cause = _cause(function, result)
    hint = _ASK_DOCTOR
    if result == OUT_OF_MEMORY:
        hint = "end other processes that hold memory (`nvidia-smi` lists the GPU's), or use `--backend cpu`"
    elif result == _NOT_INITIALIZED:
        hint = f"if this process was forked, {USE_SPAWN}; otherwise {_ASK_DOCTOR}"
    elif cause is codes.DEVICE_FAILURE:
        hint = "test the GPU with `atlas doctor --self-test`; if it passes, report this as a fault in Atlas"
    _, text = bindings().cuGetErrorString(bindings().CUresult(result))
    meaning = f": {text.decode()}" if text else ""
    error = DriverError(cause, f"{function} failed with {name} ({result}){meaning}", hint)
    error.result = result
    return error
