"""From whatever is known of a design's wires to the wiring that it is lowered with."""

import numpy as np

from atlas_cli.core.errors import Notice
from atlas_cli.core.frozen import frozen
from atlas_cli.core.meanwhile import meanwhile
from atlas_cli.core.timing.design.constraints import Constraints
from atlas_cli.core.timing.design.netlist.design import Design
from atlas_cli.core.timing.design.parasitics import Parasitics
from atlas_cli.core.timing.design.wire_model import WireModel
from atlas_cli.core.timing.lowering.differences import kept_port_loads
from atlas_cli.core.timing.lowering.wires.coverage import Coverage, find_coverage, loop_notices, review
from atlas_cli.core.timing.lowering.wires.estimate import estimate_network
from atlas_cli.core.timing.lowering.wires.loads import Wiring, ideal_wiring
from atlas_cli.core.timing.lowering.wires.nets import RoutedNets
from atlas_cli.core.timing.lowering.wires.network import Network, join_blocks
from atlas_cli.core.timing.lowering.wires.terminals import place_block
from atlas_cli.core.timing.sorted_sets import union


@frozen(eq=False)
class Routing:
    """Its blocks name no pin by number, so they outlast the swap of a cell."""

    blocks: tuple[tuple[Parasitics, int], ...] = ()  # each file with a scope that it describes
    model: WireModel = WireModel.RC
    network: Network | None = None  # in place of the blocks, once edits have changed the connections


@frozen
class WireSummary:
    model: str = "ideal"  # or a WireModel
    wire_load: str | None = None  # the library's model, where that is the source
    covered_nets: int | None = None  # None without parasitics
    uncovered_nets: tuple[str, ...] = ()
    unreached_pins: tuple[str, ...] = ()


@frozen(eq=False)
class Wired:
    wiring: Wiring
    summary: WireSummary = WireSummary()
    notices: tuple[Notice, ...] = ()
    coverage: Coverage | None = None  # None without parasitics


def wire_design(design: Design, constraints: Constraints, routing: Routing, threads: int = 1) -> Wired:
    """Parasitics come before a wire-load model, which comes before ideal wires."""
    with meanwhile(ideal_wiring, design, constraints) as ideal:
        blocks = [] if routing.network else [place_block(design, *block) for block in routing.blocks]
    if routing.blocks:
        network = routing.network or join_blocks(design, blocks)
    elif constraints.wire_load:
        network = estimate_network(design, constraints.wire_load, constraints.port_fanouts)
    else:
        return Wired(ideal.result())

    nets = RoutedNets(design, constraints, network, threads)
    load, is_reached = nets.survey()
    coverage = (
        find_coverage(design, network, ~np.isnan(load[:, 0, 0]), is_reached) if routing.blocks else None
    )

    # `set_load` on a net overrides its parasitics.
    overridden = union(constraints.net_loads.ids, constraints.net_total_loads.ids).astype(np.int32)
    nets.make_ideal(overridden)
    load[overridden] = np.nan
    np.fmax(load, ideal.result().total_load, out=load)
    is_rc = routing.model is WireModel.RC
    is_sink = is_reached & design.receives() & ~np.isin(design.pin_net, overridden) & is_rc
    wiring = Wiring(load, nets, is_rc, np.flatnonzero(is_sink).astype(np.int32))
    if coverage:
        notices = (*review(design, blocks, coverage), *(loop_notices(design, network) if is_rc else ()))
        return Wired(wiring, _summary(design, coverage, routing.model), notices, coverage)
    assert constraints.wire_load
    summary = WireSummary(routing.model, wire_load=constraints.wire_load.name)
    return Wired(wiring, summary, tuple(kept_port_loads(design, constraints)))


def _summary(design: Design, coverage: Coverage, model: WireModel) -> WireSummary:
    uncovered = design.hierarchy.segment_names.take(design.net_segment[coverage.uncovered_nets])
    return WireSummary(
        model,
        covered_nets=coverage.net_count - len(uncovered),
        uncovered_nets=tuple(uncovered.tolist()),
        unreached_pins=tuple(map(design.pin_name, coverage.unreached_pins.tolist())),
    )
