"""The interface that the CPU and CUDA backends share."""

from abc import ABC, abstractmethod

from atlas_cli.backends.engine import Engine
from atlas_cli.backends.packed_graph import PackedGraph, pack_graph
from atlas_cli.backends.sampling import Sampler, SampleSource
from atlas_cli.backends.session import Session
from atlas_cli.core.timing.problem.record import Problem
from atlas_cli.core.timing.problem.validation import validated


class Backend(ABC):
    """Where problems are propagated. `open_backend` makes one."""

    name: str  # cpu or cuda
    precision: str  # f64 or f32

    @property
    @abstractmethod
    def description(self) -> str:
        """The instruction set and threads, or the GPU."""

    def open(self, problem: Problem, *, incremental: bool = True) -> Session:
        """Validate the problem, pack it and hand it to an engine.

        Without `incremental` opening is faster, and the first patch and cone, if any come, pay for it.
        """
        return Session(pack_graph(validated(problem), patchable=incremental), self._engine, incremental)

    @abstractmethod
    def _wait(self) -> None:
        """Return when the backend is ready, or raise why it cannot be."""

    @abstractmethod
    def _sampler(self, source: SampleSource, samples: int) -> Sampler:
        """A sampler that will be asked for up to `samples` at a time."""

    @abstractmethod
    def _engine(self, packed: PackedGraph) -> Engine: ...
