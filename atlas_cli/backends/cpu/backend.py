"""The CPU backend."""

from atlas_cli.backends.backend import Backend
from atlas_cli.backends.cpu.engine import CpuEngine, default_threads, instruction_sets
from atlas_cli.backends.cpu.sampler import CpuSampler
from atlas_cli.backends.packed_graph import PackedGraph
from atlas_cli.backends.sampling import SampleSource
from atlas_cli.core import codes
from atlas_cli.core.errors import AtlasError

MOST_THREADS = 1024


class CpuBackend(Backend):
    name = "cpu"
    precision = "f64"

    def __init__(self, threads: int | None = None, instruction_set: str | None = None) -> None:
        if threads is not None and not 1 <= threads <= MOST_THREADS:
            raise AtlasError(codes.USAGE, f"threads is {threads}, but must be from 1 to {MOST_THREADS}")
        usable = instruction_sets()
        chosen = instruction_set or list(usable)[-1]
        if chosen not in usable:
            message = f"this processor has no {chosen!r} path"
            raise AtlasError(codes.BACKEND_UNAVAILABLE, message, f"choose from {', '.join(usable)}")
        self._threads = threads or default_threads()
        self._instruction_set = usable[chosen]

    @property
    def description(self) -> str:
        return f"{self._instruction_set.name}, {self._threads} thread{'s' * (self._threads > 1)}"

    def _wait(self) -> None:
        """There is nothing to start."""

    def _sampler(self, source: SampleSource, samples: int) -> CpuSampler:
        return CpuSampler(source, self._instruction_set, self._threads)

    def _engine(self, packed: PackedGraph) -> CpuEngine:
        return CpuEngine(packed, self._instruction_set, self._threads)
