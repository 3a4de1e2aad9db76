"""A real kernel whose every bit is compared with the CPU's, once for each GPU in a process."""

import threading

import numpy as np

from atlas_cli.backends.cuda.device import Device, open_device
from atlas_cli.backends.cuda.memory import Buffer
from atlas_cli.backends.cuda.modules import KernelLibrary, load_module
from atlas_cli.backends.cuda.stream import Stream
from atlas_cli.core import codes
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.gpu.modules import SELF_TEST

_COUNT, _THREADS = 1000, 128  # several blocks, the last one partly idle
_SUSPECT_THE_GPU = "look for Xid errors in `dmesg` and for ECC errors in `nvidia-smi -q`"

_lock = threading.Lock()
_outcomes: dict[int, AtlasError | None] = {}


def self_test(ordinal: int, library: KernelLibrary) -> None:
    """Raise unless the GPU loads Atlas's kernels and computes as the CPU does. The first outcome stands."""
    with _lock:
        if ordinal not in _outcomes:
            _outcomes[ordinal] = _outcome(ordinal, library)
    if failure := _outcomes[ordinal]:
        raise AtlasError(failure.cause, failure.message, failure.hint)


def _outcome(ordinal: int, library: KernelLibrary) -> AtlasError | None:
    try:
        _compare(open_device(ordinal), library)
    except AtlasError as failure:
        hint = _SUSPECT_THE_GPU if failure.cause is codes.DEVICE_FAILURE else failure.hint
        return AtlasError(failure.cause, failure.message, hint)
    return None


def _compare(device: Device, library: KernelLibrary) -> None:
    kernel = load_module(device, SELF_TEST, library).kernel("self_test")
    operands = np.sqrt(np.arange(2.0, 2 + 3 * _COUNT)).reshape(3, _COUNT)  # full mantissas
    a, b, c = operands
    expected = np.stack([a * b + c, a / b, np.sqrt(a)])
    results = np.empty_like(expected)
    with (
        Stream(device) as stream,
        Buffer(device, operands.nbytes) as inputs,
        Buffer(device, results.nbytes) as outputs,
    ):
        stream.upload(inputs, operands)
        stream.fill(outputs)  # or an earlier run's results could pass for this one's
        stream.launch(kernel, -(-_COUNT // _THREADS), _THREADS, inputs, outputs, np.uint32(_COUNT))
        stream.download(results, outputs)
        stream.synchronize()
    if wrong := np.count_nonzero(results != expected):
        message = f"{device.label} got {wrong:,} of the self-test's {results.size:,} results wrong"
        raise AtlasError(codes.DEVICE_FAILURE, message)
