"""Loading a test's own CUDA source through the device layer. Call these in a child process."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np

from atlas_cli.backends.cuda.device import open_device
from atlas_cli.backends.cuda.memory import Buffer
from atlas_cli.backends.cuda.modules import load_module
from atlas_cli.backends.cuda.stream import Stream
from atlas_cli.core.gpu.modules import EXACT_ARITHMETIC, KernelModule
from atlas_cli.workflows.kernels import kernel_library

KERNELS = Path(__file__).resolve().parents[1] / "standin" / "kernels"


def load_source(file, options=EXACT_ARITHMETIC, ordinal=0):
    library = replace(kernel_library(), sources=file.parent)
    return load_module(open_device(ordinal), KernelModule(file.name, options), library)


def run_kernel(file, name, blocks, threads, *arguments, shared_bytes=0):
    """Launch once, with each array copied to the device and back, and return the arrays."""
    module = load_source(file)
    with ExitStack() as stack:
        stream = stack.enter_context(Stream(module.device))
        arrays = {i: value.copy() for i, value in enumerate(arguments) if isinstance(value, np.ndarray)}
        buffers = {i: stack.enter_context(Buffer(module.device, array.nbytes)) for i, array in arrays.items()}
        for i, array in arrays.items():
            stream.upload(buffers[i], array)
        passed = [buffers.get(i, value) for i, value in enumerate(arguments)]
        stream.launch(module.kernel(name), blocks, threads, *passed, shared_bytes=shared_bytes)
        for i, array in arrays.items():
            stream.download(array, buffers[i])
        stream.synchronize()
    return list(arrays.values())
