"""What an import has to tell."""

from collections.abc import Mapping

from atlas_cli.core.errors import Notice
from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.analysis.provenance import InputFiles, Provenance
from atlas_cli.core.timing.arrays import NONE
from atlas_cli.core.timing.design.constraints import Constraints
from atlas_cli.core.timing.design.netlist.design import Design
from atlas_cli.core.timing.lowering.lower import Lowered
from atlas_cli.core.timing.lowering.wires.routing import WireSummary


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


def summarize(
    design: Design,
    constraints: Constraints,
    lowered: Lowered,
    wires: WireSummary,
    out: str,
    seconds: Mapping[str, float],
    provenance: Provenance,
) -> ImportSummary:
    graph, signoff = lowered.problem.graph, lowered.signoff
    findings, names = signoff.findings, [clock.name for clock in constraints.clocks]
    waveforms = zip(signoff.clocks.period.tolist(), signoff.clocks.edges.tolist(), strict=True)
    clocks = tuple(
        ImportedClock(
            clock.name,
            period,
            (rise, fall),
            "virtual" if not len(clock.pins) else "propagated" if clock.propagated else "ideal",
            None if master == NONE else names[master],
        )
        for clock, (period, (rise, fall)), master in zip(
            constraints.clocks, waveforms, lowered.masters, strict=True
        )
    )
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
        unconstrained_endpoints=len(findings.unconstrained_pins),
        unclocked_registers=len(findings.unclocked_pins),
        wires=wires,
        clocks=clocks,
        cut_arcs=tuple(
            tuple(None if pin == NONE else design.pin_name(pin) for pin in pair)
            for pair in findings.cut_arcs.tolist()
        ),
        seconds=seconds,
        warnings=provenance.warnings,
    )
