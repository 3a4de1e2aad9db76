"""One problem of a sweep on one backend, whether in this process or on a worker."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from atlas_cli.backends.backend import Backend
from atlas_cli.backends.sampling import Sampler, SampleSource
from atlas_cli.core.errors import AtlasError, Notice
from atlas_cli.core.timing.analysis.codes import NO_DESIGN
from atlas_cli.core.timing.analysis.compiled import CompiledDesign
from atlas_cli.core.timing.analysis.inspection import Inspection, PathQuery
from atlas_cli.core.timing.analysis.rules.arrays import read_rules
from atlas_cli.core.timing.analysis.rules.record import Rules
from atlas_cli.core.timing.analysis.signoff.arrays import read_signoff
from atlas_cli.core.timing.analysis.signoff.record import Signoff
from atlas_cli.core.timing.analysis.slacks import Slacks
from atlas_cli.core.timing.analysis.summary.record import Outcome
from atlas_cli.core.timing.analysis.sums import check_sums
from atlas_cli.core.timing.arrays import Array
from atlas_cli.core.timing.problem.record import Problem
from atlas_cli.core.timing.sweep.variation import Variation
from atlas_cli.formats.problem_file import ProblemFile


@dataclass(frozen=True, eq=False)
class LoadedCorner:
    problem: Problem
    signoff: Signoff
    rules: Rules

    @classmethod
    def of(cls, loaded: ProblemFile, file: str) -> "LoadedCorner":
        signoff = read_signoff(loaded.arrays, loaded.problem, file)
        if signoff is None:
            message = f"{file} has only the task's arrays, so no endpoints or slacks to sweep"
            raise AtlasError(NO_DESIGN, message, "make the problem with `atlas timing import`")
        return cls(loaded.problem, signoff, read_rules(loaded.arrays, loaded.problem, signoff, file))


@dataclass(frozen=True, eq=False)
class Nominal:
    """A corner without variation."""

    outcome: Outcome
    slacks: Slacks
    device: str
    warnings: tuple[Notice, ...]


class CornerRunner:
    def __init__(self, corner: LoadedCorner, backend: Backend) -> None:
        self._problem, self._signoff, self._backend = corner.problem, corner.signoff, backend
        self._rules = corner.rules
        self._sampler: Sampler | None = None

    def nominal(self, listed: int) -> Nominal:
        with self._backend.open(self._problem, incremental=False) as session:
            session.propagate()
            inspection = Inspection(CompiledDesign(self._problem, self._signoff, self._rules), session)
            outcome = inspection.outcome(listed, PathQuery(0, (), (), hold=False))
            return Nominal(outcome, inspection.slacks, self._backend.description, session.warnings)

    def samples(self, variation: Variation, first: int, count: int) -> Array:
        """The first call compiles the problem, which then stays resident."""
        if self._sampler is None:
            self._sampler = self._backend._sampler(self._source(), variation.samples)
        return self._sampler.run(variation, first, count)

    def close(self) -> None:
        if self._sampler:
            self._sampler.close()

    def _source(self) -> SampleSource:
        with self._backend.open(self._problem, incremental=False) as session:
            session.propagate()
            values = session.view()
            sums = check_sums(self._signoff, self._problem, values)
            return SampleSource(self._problem, values.slew, self._signoff.layout.arc_cell, sums)


class LocalRunners:
    """The corners of a sweep, in this process. `cluster.ClusterRunners` offers the same."""

    workers = 1

    def __init__(self, corners: Sequence[LoadedCorner], backend: Backend) -> None:
        self._runners = [CornerRunner(corner, backend) for corner in corners]

    def nominals(self, listed: int) -> Iterator[Nominal]:
        return (runner.nominal(listed) for runner in self._runners)

    def samples(self, variation: Variation, ranges: Iterable[range]) -> Iterator[Array]:
        return (sample_corners(self._runners, variation, each) for each in ranges)

    def close(self) -> None:
        for runner in self._runners:
            runner.close()


def sample_corners(runners: Iterable[CornerRunner], variation: Variation, samples: range) -> Array:
    """[corners, samples, setup or hold] of WORST."""
    return np.stack([runner.samples(variation, samples.start, len(samples)) for runner in runners])
