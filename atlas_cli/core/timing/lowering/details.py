"""The `Details` of a design. Its large arrays are the design's own, not copies."""

from collections.abc import Iterable

import numpy as np

from atlas_cli.core.timing.analysis.details import Cited, ClockSources, Details, LimitedPins, PortClocks
from atlas_cli.core.timing.analysis.nets import Nets
from atlas_cli.core.timing.arrays import NONE, Ints, Reals
from atlas_cli.core.timing.design.constraints import NO_CLOCK, Constraints, PortDelays
from atlas_cli.core.timing.design.netlist.design import Design
from atlas_cli.core.timing.design.netlist.names import Names
from atlas_cli.core.timing.lowering.connecting.kinds import Action
from atlas_cli.core.timing.lowering.lower import Lowered
from atlas_cli.core.timing.lowering.numbering import ids, joined, marked, where
from atlas_cli.core.timing.lowering.rules.limits import LimitFinder
from atlas_cli.core.timing.problem.array_checks import pair_keys
from atlas_cli.core.timing.sorted_sets import difference


def details_of(design: Design, constraints: Constraints, lowered: Lowered, limits: LimitFinder) -> Details:
    built, cases = lowered.structure, constraints.constants
    checks, gates = built.instances.checks, built.gates
    groups = [
        (clocks, command.place, (number, group))
        for number, command in enumerate(constraints.clock_groups)
        for group, clocks in enumerate(command.groups)
    ]
    return Details(
        nets=nets_of(design, lowered.wiring.total_load if lowered.wiring.is_rc else np.empty((0, 2, 2))),
        max_capacitance=LimitedPins(*limits.capacitance_limits),
        max_fanout=LimitedPins(*limits.fanout_limits),
        pin_constant=built.instances.value,
        case_pins=Cited(cases.ids, Names.of(constraints.places).take(cases.place)),
        disabled_pins=constraints.disabled_pins,
        disabled_instances=_cited((arcs.instances, arcs.place) for arcs in constraints.disabled_arcs),
        grouped_clocks=_cited((clocks, place) for clocks, place, _ in groups),
        clock_group=ids([key for clocks, _, key in groups for _ in clocks]).reshape(-1, 2),
        is_black_box=np.array([cell.is_black_box for cell in design.cells], np.bool_),
        clocks=_clock_sources(lowered),
        input_delays=_port_clocks(constraints.input_delays),
        output_delays=_port_clocks(constraints.output_delays),
        launch_pins=_pins_doing(Action.LAUNCH, design, lowered),
        latch_pins=_pins_doing(Action.LATCH, design, lowered),
        checked_pins=np.column_stack(
            [joined([checks.data, gates.enable]), joined([checks.clock, gates.clock])]
        ),
        blocked_arcs=_blocked_arcs(design, lowered),
        path_breaks=joined([built.segments.starts, built.segments.ends]),
    )


def _clock_sources(lowered: Lowered) -> ClockSources:
    defined = lowered.structure.book.pins.defined_at
    tag_clock = np.full(max(lowered.tag_numbers.values(), default=NONE) + 1, NONE, np.int32)
    tag_clock[list(lowered.tag_numbers.values())] = [tag.clock for tag in lowered.tag_numbers]
    roots = ids([(clock, pin) for pin, clocks in defined.items() for clock in clocks]).reshape(-1, 2)
    return ClockSources(roots, ids(lowered.masters), tag_clock)


def _pins_doing(action: Action, design: Design, lowered: Lowered) -> Ints:
    graph = lowered.structure.graph
    return where(marked(graph.arcs.pin[graph.doing(action)], design.pin_count))


def _port_clocks(delays: PortDelays) -> PortClocks:
    rows = delays.clock != NO_CLOCK
    return PortClocks(ids(delays.pin[rows]), ids(delays.clock[rows]), ids(delays.clock_edge[rows]))


def _blocked_arcs(design: Design, lowered: Lowered) -> Ints:
    """Two pins with several conditional arcs between them are blocked only if all of those are."""
    arcs, kinds = lowered.structure.instances.arcs, lowered.structure.graph.kinds
    is_shut = np.array([not kind.passes for kind in kinds], np.bool_)
    if not is_shut.any():
        return np.empty((0, 2), np.int32)
    is_shut = is_shut[arcs.kind]
    beside = ~is_shut & marked(arcs.source[is_shut], design.pin_count)[arcs.source]
    shut, passing = (pair_keys(arcs.source[rows], arcs.target[rows]) for rows in (is_shut, beside))
    keys = difference(shut, passing)
    return np.column_stack([keys >> 32, keys]).astype(np.int32)


def nets_of(design: Design, total_load: Reals) -> Nets:
    return Nets(
        aliases=design.hierarchy.segment_names,
        alias_net=design.hierarchy.segment_net,
        net_alias=design.net_segment,
        pin_net=design.pin_net,
        pin_direction=design.pin_direction,
        port_count=np.array(design.port_count, np.int32),
        total_load=total_load,
    )


def _cited(commands: Iterable[tuple[Ints, str]]) -> Cited:
    listed = list(commands)
    owner = np.repeat(np.arange(len(listed)), ids([len(objects) for objects, _ in listed]))
    return Cited(
        joined([objects for objects, _ in listed]), Names.of(place for _, place in listed).take(owner)
    )
