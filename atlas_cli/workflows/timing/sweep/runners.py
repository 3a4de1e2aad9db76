"""Timing and sampling the corners of a sweep in this process. A cluster's workers use `CornerRunner` too."""

import zlib
from collections.abc import Generator, Iterator
from contextlib import closing
from typing import NamedTuple

from atlas_cli.backends.backend import Backend
from atlas_cli.backends.cpu.engine import default_threads
from atlas_cli.backends.sampling import Sampler, SampleSource
from atlas_cli.core.errors import Notice
from atlas_cli.core.frozen import frozen
from atlas_cli.core.progress import Progress
from atlas_cli.core.timing.analysis.checker import open_checker
from atlas_cli.core.timing.analysis.compiled import CompiledDesign
from atlas_cli.core.timing.analysis.paths.query import PathQuery
from atlas_cli.core.timing.analysis.summary.record import Outcome
from atlas_cli.core.timing.arrays import Array
from atlas_cli.core.timing.sweep.endpoints import CornerSlacks
from atlas_cli.core.timing.sweep.tally import ROUND
from atlas_cli.core.timing.sweep.variation import Variation
from atlas_cli.core.timing.sweep.verdict import has_moving_clock
from atlas_cli.workflows.timing.sweep.corners import Corners
from atlas_cli.workflows.timing.timer import Timer

# Samples go out in ranges of about this many arcs each: long enough to hide the cost of a task, and short
# enough for progress and Ctrl-C. The result does not depend on it.
_ARCS_PER_RANGE = {"cpu": 1 << 26, "cuda": 1 << 31, "gpu": 1 << 31}
LONGEST_RANGE = 1 << 14  # samples
SAMPLES_PER_THREAD = 16  # a range is a multiple of what fills all vector lanes
THREADS_ELSEWHERE = 16  # assumed of a GPU and of a cluster's worker


class Job(NamedTuple):
    backend: str
    threads: int | None
    variation: Variation
    listed: int  # rows in each list of a report


@frozen(eq=False)
class Nominal:
    """A corner without variation: all that a sweep keeps of it."""

    outcome: Outcome
    slacks: CornerSlacks
    device: str
    warnings: tuple[Notice, ...]  # the backend's
    arcs: int
    cells_checksum: int  # of the instances' names, in order
    has_moving_clock: bool


class Sampled(NamedTuple):
    corner: int
    samples: range
    worst: Array  # [samples, setup or hold] of WORST


class CornerRunner:
    """One corner on one backend. Its one propagation serves both the report and the samples."""

    def __init__(self, compiled: CompiledDesign, backend: Backend, variation: Variation, listed: int) -> None:
        signoff, graph = compiled.signoff, compiled.problem.graph
        assert signoff
        self._variation = variation
        self._sampler: Sampler | None = None
        source = None
        with Timer(compiled, backend) as timer:
            inspection = timer.inspection
            self.nominal = Nominal(
                outcome=inspection.outcome(listed, PathQuery(0)),
                slacks=CornerSlacks.of(signoff, inspection.slacks),
                device=backend.description,
                warnings=timer.session.warnings,
                arcs=len(graph.arc_source),
                cells_checksum=zlib.crc32(signoff.names.instances.blob.data),
                has_moving_clock=variation.varies and has_moving_clock(signoff, graph),
            )
            if variation.samples:
                packed, values = timer.session._state.packed, inspection.view()
                checks = open_checker(signoff, compiled.problem, values).sample_checks()
                source = SampleSource(packed, values.slew, signoff.layout.arc_cell, checks)
        if source:  # only now, so that a GPU need not hold the session and the sampler at once
            self._sampler = backend._sampler(source, variation.samples)

    def samples(self, samples: range) -> Array:
        assert self._sampler
        return self._sampler.run(self._variation, samples.start, len(samples))

    def close(self) -> None:
        if self._sampler:
            self._sampler.close()


def run_locally(
    corners: Corners, backend: Backend, job: Job, progress: Progress
) -> Generator[Nominal | Sampled, None, None]:
    """Only one corner is in memory at a time. Each one's `Nominal` comes before its samples."""
    threads = job.threads or default_threads() if job.backend == "cpu" else THREADS_ELSEWHERE

    def run_corner(index: int, part: range) -> Iterator[Nominal | Sampled]:
        compiled = corners.compiled(
            index, lambda phase, done: progress(f"{corners.names[index]}: {phase}", done)
        )
        with closing(CornerRunner(compiled, backend, job.variation, job.listed)) as runner:
            del compiled
            if part.start == 0:
                yield runner.nominal
            for samples in ranges(part, runner.nominal.arcs, backend.name, threads):
                yield Sampled(index, samples, runner.samples(samples))

    for part in rounds(job.variation):
        for index in range(len(corners.names)):
            yield from run_corner(index, part)


def rounds(variation: Variation) -> list[range]:
    """There is one, which is empty, even without samples."""
    return _split(range(variation.samples), ROUND) or [range(0)]


def ranges(part: range, arcs: int, backend: str, threads: int, longest: int = LONGEST_RANGE) -> list[range]:
    step = SAMPLES_PER_THREAD * threads
    length = min(_ARCS_PER_RANGE[backend] // (arcs + 1), LONGEST_RANGE, longest)
    return _split(part, max(length // step, 1) * step)


def _split(whole: range, length: int) -> list[range]:
    return [whole[first : first + length] for first in range(0, len(whole), length)]
