"""From whatever is known of a design's wires to the wiring that it is lowered with."""

from dataclasses import dataclass

from atlas_cli.core.errors import Notice
from atlas_cli.core.timing.analysis.signoff.record import Layout
from atlas_cli.core.timing.arrays import Reals
from atlas_cli.core.timing.design.constraints import Constraints
from atlas_cli.core.timing.design.netlist.design import Design
from atlas_cli.core.timing.design.parasitics import Parasitics
from atlas_cli.core.timing.design.wire_model import WireModel
from atlas_cli.core.timing.lowering.assembling.windows import Propagate
from atlas_cli.core.timing.lowering.loads import Wiring, ideal_wiring
from atlas_cli.core.timing.lowering.lower import lower
from atlas_cli.core.timing.lowering.wires.coverage import Coverage, find_coverage, review
from atlas_cli.core.timing.lowering.wires.estimate import estimate_network
from atlas_cli.core.timing.lowering.wires.models import lumped_wiring, rc_wiring
from atlas_cli.core.timing.lowering.wires.network import join_blocks
from atlas_cli.core.timing.lowering.wires.terminals import place_block
from atlas_cli.core.timing.problem.record import Problem


@dataclass(frozen=True, eq=False)
class Routing:
    """It names no pin by number, so it outlasts the swap of a cell."""

    blocks: tuple[tuple[Parasitics, int], ...] = ()  # each file with a scope that it describes
    model: WireModel = WireModel.RC


@dataclass(frozen=True)
class WireSummary:
    model: str = "ideal"  # or a WireModel
    wire_load: str | None = None  # the library's model, where that is the source
    covered_nets: int | None = None  # None without parasitics
    uncovered_nets: tuple[str, ...] = ()
    unreached_pins: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Wired:
    wiring: Wiring
    summary: WireSummary = WireSummary()
    notices: tuple[Notice, ...] = ()


def wire_design(design: Design, constraints: Constraints, routing: Routing, propagate: Propagate) -> Wired:
    """Parasitics come before a wire-load model, which comes before ideal wires."""
    notices: tuple[Notice, ...] = ()
    if routing.blocks:
        blocks = [place_block(design, parasitics, scope) for parasitics, scope in routing.blocks]
        network = join_blocks(design, blocks)
        coverage = find_coverage(design, network)
        notices = tuple(review(design, blocks, coverage))
        summary = _summary(design, coverage, routing.model)
    elif constraints.wire_load:
        network = estimate_network(design, constraints.wire_load)
        summary = WireSummary(routing.model, wire_load=constraints.wire_load.name)
    else:
        return Wired(ideal_wiring(design, constraints))

    def trial(wiring: Wiring) -> tuple[Problem, Layout, Reals]:
        lowered = lower(design, constraints, propagate=propagate, wiring=wiring)
        return lowered.problem, lowered.signoff.layout, propagate(lowered.problem).slew

    if routing.model is WireModel.LUMPED:
        return Wired(lumped_wiring(design, constraints, network), summary, notices)
    return Wired(rc_wiring(design, constraints, network, trial), summary, notices)


def _summary(design: Design, coverage: Coverage, model: WireModel) -> WireSummary:
    uncovered = design.hierarchy.segment_names.take(design.net_segment[coverage.uncovered_nets])
    return WireSummary(
        model,
        covered_nets=coverage.net_count - len(uncovered),
        uncovered_nets=tuple(uncovered.tolist()),
        unreached_pins=tuple(map(design.pin_name, coverage.unreached_pins.tolist())),
    )
