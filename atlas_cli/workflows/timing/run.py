"""A timing run, from source files or a problem file to its result and its output files."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from atlas_cli.core.codes import USAGE
from atlas_cli.core.errors import AtlasError, Notice
from atlas_cli.core.progress import Progress, silent
from atlas_cli.core.timing.analysis import codes
from atlas_cli.core.timing.analysis.inspection import Inspection
from atlas_cli.core.timing.analysis.paths.query import PathQuery, name_list
from atlas_cli.core.timing.analysis.pin_slack_notices import pin_slack_notices
from atlas_cli.core.timing.analysis.summary.record import Outcome, TimingRun
from atlas_cli.core.timing.analysis.summary.verdict import Gate, is_timed
from atlas_cli.workflows.files import require_distinct
from atlas_cli.workflows.timing.backends import start_backend
from atlas_cli.workflows.timing.file_lists import File, Files, design_given
from atlas_cli.workflows.timing.phases import Phases
from atlas_cli.workflows.timing.problems import FileStamps
from atlas_cli.workflows.timing.timer import Timer


class ViolatedError(AtlasError):
    """The design fails `check` or `strict`. The run itself is complete, and `result` holds it."""

    result: TimingRun


def run_timing(
    problem: File | None = None,
    *,
    liberty: Files = (),
    verilog: Files = (),
    sdc: Files = (),
    top: str | None = None,
    spef: Files = (),
    wires: str | None = None,
    backend: str = "cpu",
    precision: str = "f64",
    threads: int | None = None,
    out: File | None = None,
    endpoints: File | None = None,
    pins: File | None = None,
    pin_slacks: File | None = None,
    worst: int = 5,
    paths: int | None = None,
    starts: str | Sequence[str] = (),
    ends: str | Sequence[str] = (),
    through: str | Sequence[str] = (),
    hold: bool = False,
    per_endpoint: int | None = None,
    unique_pins: bool = False,
    clock_tree: bool = False,
    nets: bool = False,
    groups: bool = False,
    clocks: bool = False,
    explain: str | Sequence[str] = (),
    check: bool = False,
    strict: bool = False,
    waive: str | Sequence[str] = (),
    repeat: int = 1,
    progress: Progress = silent,
) -> TimingRun:
    """Do what `atlas timing run` does, on a problem file or on source files.

    `starts` and `ends` are its --from and --to.
    """
    gate = Gate.of(check, strict, waive)
    starts, ends, through, explained = map(name_list, (starts, ends, through, explain))
    if paths is None and explained and not (starts or ends or through or per_endpoint or unique_pins):
        paths = 0  # --hold, --clock-tree and --nets are then meant for the explanation's path
    query = PathQuery.of(
        paths,
        starts,
        ends,
        hold,
        through=through,
        per_endpoint=per_endpoint,
        unique_pins=unique_pins,
        clock_trees=clock_tree,
        nets=nets,
    )
    for name, value, least in ("worst", worst, 0), ("repeat", repeat, 1):
        if value < least:
            raise AtlasError(USAGE, f"--{name} is {value}, but must be at least {least}")
    wanted = {"out": out, "endpoints": endpoints, "pins": pins, "pin_slacks": pin_slacks}
    outputs = {name: Path(file) for name, file in wanted.items() if file is not None}
    design = design_given(problem, liberty, verilog, sdc, top, spef, wires)
    require_distinct([design] if isinstance(design, Path) else design.files, list(outputs.values()))

    phases = Phases(progress)
    # A GPU makes its context in the background while the files are read.
    engine = start_backend(backend, precision=precision, threads=threads)
    stamps = FileStamps([design] if isinstance(design, Path) else [])
    asks_why = bool(query.count or groups or clocks or explained or pin_slacks)
    with Timer.open(design, engine, phases, with_details=asks_why) as timer:
        if timer.compiled.signoff is None:
            asked = {"check": check, "strict": strict, "endpoints": endpoints, "pin-slacks": pin_slacks}
            _refuse_without_design(
                design, **asked, paths=query.count, groups=groups, clocks=clocks, explain=explained
            )
        phases.seconds["propagate"], passes = _propagate(timer, repeat, progress)
        inspection = timer.inspection
        with phases.timed("report", "finding the worst"):
            outcome = gate.with_waivers(inspection.outcome(worst, query))
            sections = _sections(inspection, query, groups, clocks, explained)
            on_slacks = [*pin_slack_notices(inspection)] if pin_slacks else []
        stamps.require_unchanged()
        if outputs:
            from atlas_cli.workflows.timing.outputs import write_outputs  # most runs are spared this

            with phases.timed("write", "writing"):
                write_outputs(outputs, inspection, progress)
        result = TimingRun(
            **vars(outcome),
            **sections,
            backend=engine.name,
            precision=engine.precision,
            device=engine.description,
            size=inspection.size(passes),
            seconds=phases.with_total(),
            warnings=(*timer.warnings, *gate.notices(outcome), *_path_notices(outcome, query), *on_slacks),
        )
    if failure := gate.verdict(result):
        error = ViolatedError(failure.cause, failure.message, failure.hint)
        error.result = result
        raise error
    return result


def _sections(
    inspection: Inspection, style: PathQuery, groups: bool, clocks: bool, explained: Sequence[str]
) -> dict[str, Any]:
    """The fields of a `TimingRun` that are there only on request. Most runs are spared their imports."""
    sections: dict[str, Any] = {}
    if groups:
        from atlas_cli.core.timing.analysis.groups import path_classes, path_groups

        sections |= {"groups": path_groups(inspection), "path_classes": path_classes(inspection)}
    if clocks:
        from atlas_cli.core.timing.analysis.clock_report import clock_report

        sections["clock_timing"] = clock_report(inspection)
    if explained:
        from atlas_cli.core.timing.analysis.explain.pins import explain_names

        sections["explanations"] = explain_names(inspection, explained, style)
    return sections


def _refuse_without_design(problem: object, **options: object) -> None:
    if flags := [f"--{name}" for name, value in options.items() if value]:
        message = (
            f"{problem} has a timing graph but no design, so no endpoints or slacks for {' or '.join(flags)}"
        )
        hint = "make the problem with `atlas timing import`, or read values by node with --pins or --out"
        raise AtlasError(codes.NO_DESIGN, message, hint)


def _path_notices(outcome: Outcome, query: PathQuery) -> Iterator[Notice]:
    if query.count and is_timed(outcome) and not outcome.paths:
        hint = "a path starts at an input or a register's clock pin, and ends at an output or a checked pin"
        yield codes.NO_PATHS.notice("no timed path is of the kind asked for", hint)


def _propagate(timer: Timer, repeat: int, progress: Progress) -> tuple[float, int]:
    """The median seconds of a full propagation, and its passes."""
    seconds: list[float] = []

    def overall(phase: str, fraction: float | None) -> None:
        progress(phase, (len(seconds) + (fraction or 0.0)) / repeat)

    for _ in range(repeat):
        work = timer.propagate(overall)
        seconds.append(work.compute_seconds)
    ordered = sorted(seconds)  # numpy's median and the standard library's both cost milliseconds to import
    return (ordered[(repeat - 1) // 2] + ordered[repeat // 2]) / 2, work.passes
