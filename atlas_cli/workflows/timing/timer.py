"""A timed design: the one object behind `timing run`, `timing sweep`, the shell and `TimedDesign`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

from atlas_cli.backends.backend import Backend
from atlas_cli.core.errors import Notice
from atlas_cli.core.progress import Progress, silent
from atlas_cli.core.timing.analysis.compiled import CompiledDesign
from atlas_cli.core.timing.analysis.inspection import Inspection
from atlas_cli.core.timing.problem.validation import validated
from atlas_cli.core.timing.problem.values import Propagation
from atlas_cli.workflows.timing.phases import Phases
from atlas_cli.workflows.timing.problems import load_compiled

if TYPE_CHECKING:
    from atlas_cli.workflows.timing.design.compiling import Compilation
    from atlas_cli.workflows.timing.design.sources import Sources


class Timer:
    """A compiled design on an open session of a backend. Its `inspection` answers questions about it.

    With `incremental`, the session can be patched.
    """

    def __init__(
        self,
        compiled: CompiledDesign,
        backend: Backend,
        compilation: "Compilation | None" = None,
        *,
        incremental: bool = False,
    ) -> None:
        self.compiled = compiled
        self._compilation = compilation
        self.backend = backend
        self.session = backend.open(compiled.problem, incremental=incremental)
        self._inspection: Inspection | None = None

    @classmethod
    def open(
        cls,
        design: "Path | Sources",
        backend: Backend,
        phases: Phases,
        *,
        keep_sources: bool = False,
        with_details: bool = True,
    ) -> Self:
        """From a problem file or from source files. `keep_sources` keeps the `compilation`."""
        made = None
        if isinstance(design, Path):
            with phases.timed("load", "reading the problem"):
                compiled = load_compiled(design, with_details=with_details)
        else:
            # A run from a problem file is spared the import of the readers and of lowering.
            from atlas_cli.workflows.timing.design.sources import read_sources

            source = read_sources(design, phases)
            from atlas_cli.workflows.timing.design.compiling import compile_timed

            made = compile_timed(source, phases)
            compiled = made.compiled
            made = made if keep_sources else None  # freed before the session takes its memory
            del source
        with phases.timed("open", "preparing the problem"):
            if made is None:  # then nothing else can write to the problem
                compiled = replace(compiled, problem=validated(compiled.problem, copy=False))
            return cls(compiled, backend, made)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._inspection = None
        self.session.close()

    @property
    def compilation(self) -> "Compilation":
        """The timer must have kept it. A problem file does not hold one."""
        assert self._compilation
        return self._compilation

    @property
    def warnings(self) -> tuple[Notice, ...]:
        """Those of the import, then those of the backend."""
        provenance = self.compiled.provenance
        return (*(provenance.warnings if provenance else ()), *self.session.warnings)

    def propagate(self, progress: Progress = silent) -> Propagation:
        """A full propagation of slews and arrivals."""
        self._inspection = None
        return self.session.propagate(progress=progress)

    def redescribe(self, compiled: CompiledDesign) -> None:
        """After the session has followed edits. `compiled` is the design with the same changes."""
        self.compiled, self._inspection = compiled, None

    @property
    def inspection(self) -> Inspection:
        """The answers for the present values, which are propagated first if they never were."""
        if self._inspection is None:
            if not self.session._current:
                self.propagate()
            self._inspection = Inspection(self.compiled, self.session)
        return self._inspection
