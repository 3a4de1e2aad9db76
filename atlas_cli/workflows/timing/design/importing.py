"""`atlas timing import`: from Liberty, Verilog, SDC and SPEF files to a problem file."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from atlas_cli.core.errors import Notice
from atlas_cli.core.frozen import frozen
from atlas_cli.core.progress import Progress, silent
from atlas_cli.core.timing.analysis.provenance import InputFiles
from atlas_cli.core.timing.arrays import NONE
from atlas_cli.core.timing.lowering.wires.routing import WireSummary
from atlas_cli.workflows.files import require_distinct
from atlas_cli.workflows.timing.design.compiling import Compilation, compile_sources
from atlas_cli.workflows.timing.design.netlists import label
from atlas_cli.workflows.timing.design.sources import Sources
from atlas_cli.workflows.timing.phases import Phases
from atlas_cli.workflows.timing.problems import save_design


@frozen
class ImportedClock:
    name: str
    period_ns: float
    waveform_ns: tuple[float, float]
    network: str  # "ideal", "propagated" or "virtual"
    master: str | None


@frozen
class ImportSummary:
    design: str
    out: str
    files: InputFiles
    cells: int
    pins: int
    nets: int
    nodes: int
    arcs: int
    levels: int
    endpoints: int
    unconstrained_endpoints: int
    unclocked_registers: int
    wires: WireSummary
    clocks: tuple[ImportedClock, ...]
    cut_arcs: tuple[tuple[str | None, ...], ...]  # from pin and to pin; None where several drivers meet
    seconds: Mapping[str, float]
    warnings: tuple[Notice, ...]


def import_to_file(sources: Sources, out: Path, progress: Progress = silent) -> ImportSummary:
    require_distinct(sources.files, [out])
    phases = Phases(progress)
    made = compile_sources(sources, phases)
    with phases.timed("write", "writing the problem"):
        save_design(out, made.compiled)
    return _summary(made, label(out), phases.seconds)


def _summary(made: Compilation, out: str, seconds: Mapping[str, float]) -> ImportSummary:
    design, provenance = made.source.design, made.compiled.provenance
    graph, signoff = made.lowered.problem.graph, made.lowered.signoff
    assert provenance
    return ImportSummary(
        design=design.name,
        out=out,
        files=provenance.files,
        cells=design.instance_count,
        pins=design.pin_count,
        nets=design.net_count,
        nodes=graph.node_count,
        arcs=len(graph.arc_source),
        levels=graph.level_count,
        endpoints=len(signoff.endpoint_pin),
        unconstrained_endpoints=len(signoff.findings.unconstrained_pins),
        unclocked_registers=len(signoff.findings.unclocked_pins),
        wires=made.wired.summary,
        clocks=tuple(_clocks(made)),
        cut_arcs=tuple(
            tuple(None if pin == NONE else design.pin_name(pin) for pin in pair)
            for pair in signoff.findings.cut_arcs.tolist()
        ),
        seconds=seconds,
        warnings=provenance.warnings,
    )


def _clocks(made: Compilation) -> Iterator[ImportedClock]:
    given, found = made.source.constraints.clocks, made.lowered.signoff.clocks
    waveforms = zip(found.period.tolist(), found.edges.tolist(), strict=True)
    for clock, (period, (rise, fall)), master in zip(given, waveforms, made.lowered.masters, strict=True):
        network = "virtual" if not len(clock.pins) else "propagated" if clock.propagated else "ideal"
        yield ImportedClock(
            clock.name, period, (rise, fall), network, None if master == NONE else given[master].name
        )
