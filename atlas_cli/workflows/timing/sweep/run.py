"""A sweep over corners and Monte Carlo samples, in this process or on a cluster."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from atlas_cli.core.codes import USAGE
from atlas_cli.core.errors import AtlasError, Notice
from atlas_cli.core.progress import Progress
from atlas_cli.core.timing.analysis.summary.verdict import Gate
from atlas_cli.core.timing.sweep import codes, verdict
from atlas_cli.core.timing.sweep.endpoints import MergedEndpoints
from atlas_cli.core.timing.sweep.record import CornerResult, Sweep
from atlas_cli.core.timing.sweep.tally import Tally
from atlas_cli.core.timing.sweep.variation import Variation
from atlas_cli.formats.timing_csv import sweep_table
from atlas_cli.workflows.files import atomic_output, require_distinct
from atlas_cli.workflows.timing.backends import start_backend
from atlas_cli.workflows.timing.outputs import write_table
from atlas_cli.workflows.timing.phases import Phases
from atlas_cli.workflows.timing.problems import FileStamps
from atlas_cli.workflows.timing.sweep import runners
from atlas_cli.workflows.timing.sweep.corners import Corners, ProblemCorners, corners_given
from atlas_cli.workflows.timing.sweep.runners import Job, Nominal, Sampled


def sweep_timing(
    problems: Sequence[Path],
    variation: Variation,
    *,
    corners_file: Path | None = None,
    gate: Gate,
    backend: str,
    threads: int | None,
    scheduler: str | None,
    worst: int,
    endpoints: Path | None,
    progress: Progress,
) -> Sweep:
    if worst < 0:
        raise AtlasError(USAGE, f"--worst is {worst}, but must be at least 0")
    phases = Phases(progress)
    with FileStamps(problems), ExitStack() as stack:
        with phases.timed("load", "reading the corners"):
            corners = corners_given(problems, corners_file)
            require_distinct(corners.files, [endpoints] if endpoints else [])
            results = _start(stack, corners, Job(backend, threads, variation, worst), scheduler, progress)
        collected = _Collector(corners.names, problems, variation, gate)
        collected.gather(results, phases)
    merged, tally, sampled = collected.merged, collected.tally, None
    if variation.samples:
        sampled = tally.result(worst, approximated=collected.has_moving_clock)
    if endpoints:
        with phases.timed("write", "writing"), atomic_output(endpoints) as stream:
            rows = sweep_table(merged, corners.names, tally.critical if sampled else None)
            write_table(stream, endpoints, rows, progress)
    return Sweep(
        backend="cpu" if backend == "cpu" else "cuda",
        devices=tuple(collected.devices),
        corners=tuple(collected.corners),
        setup=merged.summarize(merged.setup, corners.names, worst),
        hold=merged.summarize(merged.hold, corners.names, worst),
        monte_carlo=sampled,
        seconds=phases.with_total(),
        warnings=(
            *collected.warnings,
            *verdict.notices(merged, sampled, same_cells=collected.same_cells),
            *(verdict.period_notices(collected.corners) if corners_file else ()),
        ),
    )


def _start(
    stack: ExitStack, corners: Corners, job: Job, scheduler: str | None, progress: Progress
) -> Iterator[Nominal | Sampled]:
    local = start_backend(job.backend, threads=job.threads) if scheduler is None else None
    if not isinstance(corners, ProblemCorners) and (local is None or len(runners.rounds(job.variation)) > 1):
        folder = stack.enter_context(TemporaryDirectory(prefix="atlas-corners-"))
        corners = ProblemCorners.saved(corners, Path(folder), progress)
    if local:
        return stack.enter_context(closing(runners.run_locally(corners, local, job, progress)))
    try:
        from atlas_cli.workflows.timing.sweep.cluster import connected
    except ImportError as failure:
        hint = "install Atlas with its `cluster` extra: `pip install '.[cluster]'` in its checkout"
        raise AtlasError(codes.CLUSTER, f"--scheduler needs Dask distributed ({failure})", hint) from failure
    for index in range(len(corners.names)):
        corners.compiled(index, progress)  # a damaged file is refused here, before it is sent to a worker
    assert scheduler is not None
    return stack.enter_context(connected(scheduler, corners.files, job)).results()


class _Collector:
    """Keeps the results of each corner as it comes, and nothing of its design."""

    def __init__(
        self, names: Sequence[str], problems: Sequence[Path], variation: Variation, gate: Gate
    ) -> None:
        self._names, self._problems, self._gate = names, problems, gate
        self._all_samples = variation.samples * len(names)
        self._checksums: set[int] = set()
        self.corners: list[CornerResult] = []
        self.merged = MergedEndpoints()
        self.tally = Tally(self.merged, variation, names)
        self.devices: dict[str, None] = {}  # these two are sets that keep their order
        self.warnings: dict[Notice, None] = {}
        self.has_moving_clock = False

    @property
    def same_cells(self) -> bool:
        return len(self._checksums) == 1

    def gather(self, results: Iterator[Nominal | Sampled], phases: Phases) -> None:
        sampled = 0
        phases.progress("timing the corners", 0.0)
        began = perf_counter()
        for result in results:
            if isinstance(result, Nominal):
                self._add_corner(result)
                phases.add("corners", perf_counter() - began)
                phases.progress("timing the corners", len(self.corners) / len(self._names))
            else:
                self.tally.add(*result)
                sampled += len(result.samples)
                phases.add("samples", perf_counter() - began)
                phases.progress("sampling", sampled / self._all_samples)
            began = perf_counter()

    def _add_corner(self, nominal: Nominal) -> None:
        index, outcome = len(self.corners), self._gate.with_waivers(nominal.outcome)
        name, file = self._names[index], str(self._problems[index]) if self._problems else ""
        self.corners.append(CornerResult(**vars(outcome), name=name, file=file))
        self.merged.add(nominal.slacks)
        self._checksums.add(nominal.cells_checksum)
        self.devices[nominal.device] = None
        self.has_moving_clock |= nominal.has_moving_clock
        of_import = outcome.provenance.warnings if outcome.provenance else ()
        of_gate = self._gate.notices(outcome, f"{outcome.design} at {name}")
        self.warnings |= dict.fromkeys((*of_import, *nominal.warnings, *of_gate))
