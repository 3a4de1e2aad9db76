"""The CUDA backend."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

from atlas_cli.backends.backend import Backend
from atlas_cli.backends.cuda.device import open_device
from atlas_cli.backends.cuda.engine import CudaEngine, Variant
from atlas_cli.backends.cuda.forks import claim_process
from atlas_cli.backends.cuda.modules import KernelLibrary, Module, load_module
from atlas_cli.backends.cuda.sampler import CudaSampler
from atlas_cli.backends.cuda.self_test import self_test
from atlas_cli.backends.packed_graph import PackedGraph
from atlas_cli.backends.sampling import SampleSource
from atlas_cli.core import codes
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.gpu.modules import BACKWARD, PROPAGATE, SAMPLE


class CudaBackend(Backend):
    """Making a context takes longer than reading a large problem, so it starts at once on another thread."""

    name = "cuda"
    _variant = Variant()

    def __init__(self, library: KernelLibrary, ordinal: int, precision: str, *, tested: bool) -> None:
        claim_process()
        self.precision = precision
        self._library = library
        starter = ThreadPoolExecutor(1, "atlas-cuda")
        self._module = starter.submit(_start, library, ordinal, tested)
        starter.shutdown(wait=False)

    @property
    def description(self) -> str:
        module = self._started()
        return f"{module.device.attributes.name}, {module.arch}"

    def _started(self) -> Module:
        claim_process()  # a forked child would wait for ever, as it lacks the thread
        return self._module.result()

    def _wait(self) -> None:
        self._started()

    def _sampler(self, source: SampleSource, samples: int) -> CudaSampler:
        device = self._started().device
        return CudaSampler(source, load_module(device, SAMPLE, self._library), samples)

    def _engine(self, packed: PackedGraph) -> CudaEngine:
        module = self._started()
        load_backward = partial(load_module, module.device, BACKWARD, self._library)
        return CudaEngine(packed, module, self.precision, self._variant, load_backward)


def _start(library: KernelLibrary, ordinal: int, tested: bool) -> Module:
    if tested:
        try:
            self_test(ordinal, library)
        except AtlasError as failure:
            message = f"no GPU backend passes its self-test; cuda: {failure.message}"
            raise AtlasError(codes.BACKEND_UNAVAILABLE, message, failure.hint) from failure
    return load_module(open_device(ordinal), PROPAGATE, library)
