"""From a design as read to the arrays that a backend times: wires, then the graph, then the design rules."""

from dataclasses import replace

from atlas_cli.backends.cpu.engine import default_threads
from atlas_cli.core.frozen import frozen
from atlas_cli.core.meanwhile import meanwhile
from atlas_cli.core.progress import Progress, silent
from atlas_cli.core.timing.analysis.compiled import CompiledDesign
from atlas_cli.core.timing.analysis.provenance import Provenance, WireCoverage
from atlas_cli.core.timing.design.constraints import Constraints
from atlas_cli.core.timing.design.netlist.design import Design
from atlas_cli.core.timing.design.netlist.names import Names
from atlas_cli.core.timing.lowering.details import details_of
from atlas_cli.core.timing.lowering.lower import Lowered, lower
from atlas_cli.core.timing.lowering.rules.limits import LimitFinder
from atlas_cli.core.timing.lowering.rules.lower import lower_rules
from atlas_cli.core.timing.lowering.wires.routing import Routing, Wired, WireSummary, wire_design
from atlas_cli.core.timing.problem.record import Problem
from atlas_cli.core.timing.problem.values import Values
from atlas_cli.workflows.timing.backends import propagate_levels
from atlas_cli.workflows.timing.design.shared_files import SharedFiles
from atlas_cli.workflows.timing.design.sources import SourceDesign, Sources, read_sources
from atlas_cli.workflows.timing.phases import Phases


@frozen(eq=False)
class Compilation:
    """A compiled design together with what it was made from, which edits and exports need."""

    source: SourceDesign
    wired: Wired
    lowered: Lowered
    compiled: CompiledDesign


def compile_sources(sources: Sources, phases: Phases, shared: SharedFiles | None = None) -> Compilation:
    return compile_timed(read_sources(sources, phases, shared), phases)


def compile_timed(source: SourceDesign, phases: Phases) -> Compilation:
    with phases.timed("lower", "building the timing graph"):
        return compile_design(source, phases.progress)


def compile_design(source: SourceDesign, progress: Progress = silent) -> Compilation:
    lowered, wired = lower_design(source.design, source.constraints, source.routing, progress)
    limits = LimitFinder(source.design, source.constraints, lowered)
    with meanwhile(details_of, source.design, source.constraints, lowered, limits) as finding:
        problem, rules = lower_rules(source.design, source.constraints, lowered, limits)
    warnings = (*source.netlist_warnings, *source.constraint_warnings, *wired.notices, *lowered.notices)
    provenance = Provenance(source.sources.labels(), wire_coverage(wired.summary), warnings)
    gaps = replace(
        lowered.gaps,
        nets_without_parasitics=Names.of(wired.summary.uncovered_nets),
        pins_without_parasitics=Names.of(wired.summary.unreached_pins),
    )
    compiled = CompiledDesign(problem, lowered.signoff, rules, provenance, gaps, finding.result())
    return Compilation(source, wired, lowered, compiled)


def lower_design(
    design: Design, constraints: Constraints, routing: Routing, progress: Progress = silent
) -> tuple[Lowered, Wired]:
    progress("modelling the wires", None)
    wired = wire_design(design, constraints, routing, default_threads())
    lowered = lower(design, constraints, propagate=propagate_on_cpu, wiring=wired.wiring, progress=progress)
    return lowered, wired


def propagate_on_cpu(problem: Problem) -> Values:
    return propagate_levels(problem.graph, problem.lut_bank, problem.state)


def wire_coverage(wires: WireSummary) -> WireCoverage:
    nets = None if wires.covered_nets is None else wires.covered_nets + len(wires.uncovered_nets)
    return WireCoverage(str(wires.model), wires.wire_load, wires.covered_nets, nets)
