"""Nodes for pins, and wires between them. A sink shares its driver's node unless it needs its own."""

from functools import cached_property

import numpy as np

from atlas_cli import _native
from atlas_cli.core.codes import OVERSIZED
from atlas_cli.core.errors import AtlasError, Notice
from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.arrays import NONE, Flags, Ints
from atlas_cli.core.timing.design.constraints import Constraints
from atlas_cli.core.timing.design.liberty.cell import Direction, Thresholds, Variable
from atlas_cli.core.timing.design.netlist.design import Design
from atlas_cli.core.timing.lowering import tables
from atlas_cli.core.timing.lowering.connecting.drives import (
    drive_ports,
    driving_cell,
    fan_out_clock_drives,
    share_loads,
)
from atlas_cli.core.timing.lowering.connecting.graph import TimingGraph
from atlas_cli.core.timing.lowering.connecting.instances import PinArcs
from atlas_cli.core.timing.lowering.connecting.kinds import WIRE, ArcKind, lane_tables
from atlas_cli.core.timing.lowering.numbering import (
    Numbered,
    distinct,
    expand,
    ids,
    joined,
    marked,
    take,
    where,
)
from atlas_cli.core.timing.problem.record import FALL, RISE
from atlas_cli.core.timing.sorted_sets import intersection, union

MOST_INOUT_WIRES = 20_000_000


@frozen(eq=False)
class _Nets:
    """Each array has a last entry for the pins that are on no net."""

    node: Ints
    driver: Ints  # any one of them, or NONE
    driver_count: Ints


def connect(
    graph: TimingGraph, design: Design, constraints: Constraints, routed: Ints, arcs: PinArcs, apart: Ints
) -> list[Notice]:
    """Fills an empty graph. The `routed` sinks and the pins in `apart` get nodes of their own."""
    drives, receives = design.drives(), design.receives()
    sends = marked(arcs.target, design.pin_count)
    # An inout that no arc leads to, as some libraries declare a power pin, has nothing to send.
    drives[design.port_count :] &= (sends | ~receives)[design.port_count :]
    for clock in constraints.clocks:  # a black box's pin has no direction, but one with a clock must drive
        drives[clock.pins] |= np.isin(design.pin_direction[clock.pins], (Direction.UNKNOWN, Direction.INOUT))
    sends |= drives
    senders = where(sends)
    graph.drive_node[senders] = graph.pin_node[senders] = graph.add_nodes(len(senders), senders, senders)
    driven_ports, port_nets = drive_ports(graph, design, constraints, drives[: design.port_count])
    onward = graph.drive_node.copy()
    onward[driven_ports] = port_nets
    # As in OpenSTA, a port that is constant or disabled gives its net a slew, but no arrival.
    is_disabled, is_port = marked(constraints.disabled_pins, design.pin_count), slice(design.port_count)
    constant_inputs = intersection(constraints.constants.ids, constraints.input_delays.pin)
    held = union(constant_inputs, where(is_disabled[is_port] & drives[is_port]))
    is_disabled[is_port] = False
    blocked = graph.add_nodes(len(held))
    graph.add_arcs(onward[held], blocked, WIRE._replace(passes=0))
    onward[held] = blocked

    connected = design.pin_net >= 0
    drivers = where(drives & connected & ~is_disabled)
    nets = _join_drivers(graph, design, drivers, onward)
    listens = receives & connected
    graph.pin_node = np.where(listens, take(nets.node, design.pin_net), graph.pin_node)

    scale = Scales(design, constraints)
    needs_node = sends & receives | scale.differing(listens, nets)
    needs_node[routed] = True
    needs_node[apart] = True
    propagated = joined([clock.pins for clock in constraints.clocks if clock.propagated])
    needs_node[sinks_of(design, intersection(driven_ports, propagated))] = True
    own = where(needs_node & (receives | ~sends))
    graph.pin_node[own] = graph.add_nodes(len(own), own)
    np.copyto(graph.drive_node, graph.pin_node, where=~sends)

    sinks = own[listens[own]]
    source, driver, sink = _wires_to(design, sinks, drives[sinks], drivers, nets, onward)
    fan_out_clock_drives(graph, constraints, source, driver)
    _add_wires(graph, constraints, marked(routed, design.pin_count), scale, source, driver, sink)
    graph.add_arcs(
        take(graph.pin_node, arcs.source), take(graph.drive_node, arcs.target), arcs.kind, arcs.source
    )
    shared = drivers[take(nets.driver_count, take(design.pin_net, drivers)) > 1]
    return share_loads(graph, design, shared) if len(shared) else []


def sinks_of(design: Design, pins: Ints) -> Ints:
    """The pins that listen to the nets that any of `pins` drive."""
    if not len(pins):
        return pins
    nets = design.pin_net[pins[design.drives()[pins]]]
    return where(np.isin(design.pin_net, nets[nets != NONE]) & design.receives())


def _join_drivers(graph: TimingGraph, design: Design, drivers: Ints, onward: Ints) -> _Nets:
    """Several drivers meet in one node, so that wires do not grow as drivers times sinks."""
    net = take(design.pin_net, drivers)
    count = ids(np.bincount(net, minlength=design.net_count + 1))
    nets = _Nets(np.zeros_like(count), np.full_like(count, NONE), count)
    nets.node[net], nets.driver[net] = take(onward, drivers), drivers
    crowded, is_shared = where(count > 1), take(count > 1, net)
    nets.node[crowded] = graph.add_nodes(len(crowded))
    graph.add_arcs(onward[drivers[is_shared]], nets.node[net[is_shared]], WIRE)
    return nets


def _wires_to(
    design: Design, sinks: Ints, is_inout: Flags, drivers: Ints, nets: _Nets, onward: Ints
) -> tuple[Ints, Ints, Ints]:
    """The source node, driver and sink of each wire. An inout pin hears every driver but itself."""
    plain, inouts = sinks[~is_inout], sinks[is_inout]
    plain = plain[nets.driver[design.pin_net[plain]] != NONE]
    net = design.pin_net[plain]
    if not len(inouts):
        return nets.node[net], nets.driver[net], plain
    counts = nets.driver_count[design.pin_net[inouts]]
    if counts.sum(dtype=np.int64) > MOST_INOUT_WIRES:
        busiest = design.net_name(int(design.pin_net[inouts[counts.argmax()]]))
        message = (
            f"inout pins need more than the limit of {MOST_INOUT_WIRES:,} wires, most of them on {busiest}"
        )
        raise AtlasError(OVERSIZED, message, "use set_disable_timing on the pins that need no timing")
    by_net, _ = _native.group_by_key(design.pin_net[drivers], design.net_count)
    listener, entry = expand(nets.driver_count, design.pin_net[inouts])
    driver, sink = drivers[by_net[entry]], inouts[listener]
    driver, sink = driver[driver != sink], sink[driver != sink]
    return (
        np.append(nets.node[net], onward[driver]),
        np.append(nets.driver[net], driver),
        np.append(plain, sink),
    )


class Scales:
    """Libraries measure delay and slew at thresholds of their own, so a wire between two must convert."""

    def __init__(self, design: Design, constraints: Constraints) -> None:
        self._design = design
        self.all = Numbered(design.libraries[0].thresholds if design.libraries else Thresholds())
        by_cell = [0 if cell.is_black_box else self.all.number(cell.thresholds) for cell in design.cells]
        by_port = np.zeros(design.port_count, np.int32)
        for driving in constraints.driving_cells:
            by_port[driving.pins] = self.all.number(driving_cell(design, driving).thresholds)
        self._by_cell, self._by_port = ids(by_cell), by_port

    @cached_property
    def _by_instance(self) -> Ints:
        """With a last entry for ports, which receive at the first library's thresholds."""
        return np.append(take(self._by_cell, self._design.instance_cell), np.int32(0))

    def of(self, pins: Ints, *, driving: bool) -> Ints:
        if len(self.all) == 1:
            return np.zeros(len(pins), np.int32)
        scales = take(self._by_instance, take(self._design.pin_instance, pins))
        if driving:
            is_port = (pins >= 0) & (pins < self._design.port_count)
            scales[is_port] = self._by_port[pins[is_port]]
        return scales

    def differing(self, listens: Flags, nets: _Nets) -> Flags:
        if len(self.all) == 1:
            return np.zeros(len(listens), np.bool_)
        design = self._design
        of_net = np.where(nets.driver == NONE, NONE, self.of(nets.driver, driving=True))
        driving = take(of_net, design.pin_net)
        receiving = take(self._by_instance, design.pin_instance)
        differs: Flags = listens & (driving != NONE) & (driving != receiving)
        return differs

    def wire(self, driver_scale: int, sink_scale: int) -> ArcKind:
        if driver_scale == sink_scale:
            return WIRE
        driver, sink = self.all[driver_scale], self.all[sink_scale]
        delays, slews = [], []
        for edge, sign in (RISE, 1), (FALL, -1):
            driver_span, sink_span = (
                each.slew_upper[edge] - each.slew_lower[edge] for each in (driver, sink)
            )
            lag = sign * (sink.input[edge] - driver.output[edge]) / driver_span
            stretch = (sink_span / sink.slew_derate) / (driver_span / driver.slew_derate)
            delays.append(tables.proportional(Variable.INPUT_SLEW, lag))
            slews.append(tables.proportional(Variable.INPUT_SLEW, stretch))
        return ArcKind(
            delay=lane_tables((delays[0], delays[1])), slew=lane_tables((slews[0], slews[1])), on_net=True
        )


def _add_wires(
    graph: TimingGraph,
    constraints: Constraints,
    is_routed: Flags,
    scale: Scales,
    source: Ints,
    driver: Ints,
    sink: Ints,
) -> None:
    is_routed = take(is_routed, sink)
    routed_pin, target = np.where(is_routed, sink, NONE), take(graph.pin_node, sink)
    graph.node_sink[target] = routed_pin
    from_scale, to_scale = scale.of(driver, driving=True), scale.of(sink, driving=False)

    routed = where((from_scale != to_scale) & is_routed)  # the wire comes first, then the conversion
    ends = graph.add_nodes(len(routed), sink=sink[routed])
    graph.add_arcs(source[routed], ends, WIRE)
    source[routed] = ends

    is_forced = np.isin(sink, constraints.constants.ids)
    firsts, way = distinct(from_scale, to_scale, is_forced)
    kinds = []
    for first in firsts.tolist():
        kind = scale.wire(from_scale[first], to_scale[first])
        kinds.append(graph.kinds.number(kind._replace(passes=0) if is_forced[first] else kind))
    graph.add_arcs(source, target, ids(kinds)[way])
