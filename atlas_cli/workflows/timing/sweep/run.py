"""A sweep over corners and Monte Carlo samples, in this process or on a cluster."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING

from atlas_cli.backends.cpu.engine import default_threads
from atlas_cli.core.codes import USAGE
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.progress import Progress
from atlas_cli.core.timing.analysis.summary import verdict as of_corner
from atlas_cli.core.timing.sweep import codes, verdict
from atlas_cli.core.timing.sweep.endpoints import merge_endpoints, summarize
from atlas_cli.core.timing.sweep.record import Corner, Sweep
from atlas_cli.core.timing.sweep.tally import Tally
from atlas_cli.core.timing.sweep.variation import Variation
from atlas_cli.formats.timing_csv import sweep_table
from atlas_cli.workflows.files import atomic_output, require_distinct
from atlas_cli.workflows.timing.backends import start_backend
from atlas_cli.workflows.timing.outputs import write_table
from atlas_cli.workflows.timing.phases import Phases
from atlas_cli.workflows.timing.problems import load_problem
from atlas_cli.workflows.timing.sweep.corners import LoadedCorner, LocalRunners

if TYPE_CHECKING:
    from atlas_cli.workflows.timing.sweep.cluster import ClusterRunners

# Samples go out in ranges of about this many arcs each: long enough to hide the cost of a task, and short
# enough for progress and Ctrl-C. The result does not depend on it.
_ARCS_PER_RANGE = {"cpu": 1 << 26, "cuda": 1 << 31, "gpu": 1 << 31}
_LONGEST_RANGE = 1 << 14  # samples
_SAMPLES_PER_THREAD, _THREADS_ELSEWHERE = 16, 16  # a range is a multiple of what fills all vector lanes
_RANGES_PER_WORKER = 8


def sweep_timing(
    files: Sequence[Path],
    variation: Variation,
    *,
    backend: str,
    threads: int | None,
    scheduler: str | None,
    worst: int,
    endpoints: Path | None,
    progress: Progress,
) -> Sweep:
    if worst < 0:
        raise AtlasError(USAGE, f"--worst is {worst}, but must be at least 0")
    require_distinct(files, [endpoints] if endpoints else [])
    names, phases = _corner_names(files), Phases(progress)
    with ExitStack() as stack:
        with phases.timed("load", "reading the problems"):
            local = start_backend(backend, threads=threads) if scheduler is None else None
            corners = [LoadedCorner.of(load_problem(file), str(file)) for file in files]
            runners: LocalRunners | ClusterRunners
            if scheduler is None:
                assert local
                runners = stack.enter_context(closing(LocalRunners(corners, local)))
            else:
                runners = stack.enter_context(_cluster(scheduler, files, backend, threads))
        with phases.timed("corners", "timing the corners"):
            nominals = list(runners.nominals(worst))
            signoffs = [corner.signoff for corner in corners]
            merged = merge_endpoints(signoffs, [nominal.slacks for nominal in nominals])
        tally, sampled = Tally(merged), None
        if variation.samples:
            with phases.timed("samples", "sampling"):
                here = scheduler is None and backend == "cpu"
                step = _SAMPLES_PER_THREAD * (threads or default_threads() if here else _THREADS_ELSEWHERE)
                done, ranges = 0, _ranges(variation.samples, corners, backend, runners.workers, step)
                for found in runners.samples(variation, ranges):
                    tally.add(found)
                    done += found.shape[1]
                    progress("sampling", done / variation.samples)
            moving = any(verdict.has_moving_clock(each.signoff, each.problem.graph) for each in corners)
            sampled = tally.result(variation, names, worst, approximated=variation.varies and moving)
    if endpoints:
        with phases.timed("write", "writing"), atomic_output(endpoints) as stream:
            write_table(
                stream, endpoints, sweep_table(merged, names, tally.critical if sampled else None), progress
            )
    warnings = [
        notice
        for each in nominals
        for notice in (*each.warnings, *of_corner.notices(each.outcome, wants_paths=False))
    ]
    return Sweep(
        backend="cpu" if backend == "cpu" else "cuda",
        devices=tuple(dict.fromkeys(nominal.device for nominal in nominals)),
        corners=tuple(
            Corner(**vars(nominal.outcome), name=name, file=str(file))
            for nominal, name, file in zip(nominals, names, files, strict=True)
        ),
        setup=summarize(merged.names, merged.setup, signoffs, names, worst),
        hold=summarize(merged.names, merged.hold, signoffs, names, worst),
        monte_carlo=sampled,
        seconds=phases.with_total(),
        warnings=(*dict.fromkeys(warnings), *verdict.notices(signoffs, merged, sampled)),
    )


def _corner_names(files: Sequence[Path]) -> list[str]:
    """Each file's stem, or its path if stems repeat, as in slow/problem.npz and fast/problem.npz."""
    for names in ([file.stem for file in files], [str(file) for file in files]):
        if len(set(names)) == len(files):
            return [name.encode(errors="replace").decode() for name in names]
    raise AtlasError(USAGE, "a problem is listed twice", "give each corner once")


def _ranges(
    samples: int, corners: Sequence[LoadedCorner], backend: str, workers: int, step: int
) -> Iterator[range]:
    arcs = sum(len(corner.problem.graph.arc_source) for corner in corners)
    length = min(_ARCS_PER_RANGE[backend] // (arcs + 1), _LONGEST_RANGE)
    if workers > 1:
        length = min(length, samples // (_RANGES_PER_WORKER * workers))
    length = max(length // step, 1) * step
    return (range(first, min(first + length, samples)) for first in range(0, samples, length))


def _cluster(
    address: str, files: Sequence[Path], backend: str, threads: int | None
) -> AbstractContextManager["ClusterRunners"]:
    try:
        from atlas_cli.workflows.timing.sweep.cluster import connected
    except ImportError as failure:
        hint = "install Atlas with its `cluster` extra: `pip install '.[cluster]'` in its checkout"
        raise AtlasError(codes.CLUSTER, f"--scheduler needs Dask distributed ({failure})", hint) from failure
    return connected(address, files, backend, threads)
