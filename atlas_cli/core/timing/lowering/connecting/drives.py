"""What drives a net from outside the design, and what several cells do to a net together."""

from dataclasses import replace
from itertools import product

import numpy as np

from atlas_cli.core.errors import AtlasError, Notice
from atlas_cli.core.timing.arrays import NONE, Flags, Ints
from atlas_cli.core.timing.design.constraints import Constraints, DrivingCell
from atlas_cli.core.timing.design.liberty.cell import Cell, LookupTable, Variable
from atlas_cli.core.timing.design.liberty.library import find_cell
from atlas_cli.core.timing.design.netlist.design import Design
from atlas_cli.core.timing.lowering import codes, tables
from atlas_cli.core.timing.lowering.connecting.cells import cell_timing
from atlas_cli.core.timing.lowering.connecting.graph import TimingGraph
from atlas_cli.core.timing.lowering.connecting.kinds import NEGATIVE, POSITIVE, ArcKind, pairs_in
from atlas_cli.core.timing.lowering.numbering import distinct, ids, joined, marked, where
from atlas_cli.core.timing.sorted_sets import unique

Drive = tuple[LookupTable | None, LookupTable | None]  # the delay and the slew, by load
# In a driving cell, all arcs count.
_AS_GATES = {"preset": "combinational_rise", "clear": "combinational_fall"}
_SAME_SLEW = (tables.proportional(Variable.INPUT_SLEW, 1.0),) * 4


def driving_cell(design: Design, driving: DrivingCell) -> Cell:
    """If the constraint names another corner's library, this corner's own cell serves."""
    libraries = [library for library in design.libraries if library.name == driving.library]
    cell = find_cell(libraries or design.libraries, driving.cell)
    if cell is None:
        raise AtlasError(codes.BAD_DRIVING_CELL, f"{driving.place}: no library has the cell {driving.cell}")
    return cell


def drive_ports(
    graph: TimingGraph, design: Design, constraints: Constraints, is_input: Flags
) -> tuple[Ints, Ints]:
    """The ports that a cell or a resistance drives, and the nodes from which their nets go on.

    As in OpenSTA, the port shows the driver's slew, and the delay due to the load comes after the port.
    """
    drives: list[Drive] = []
    chosen = np.full((design.port_count, 4), NONE, np.int32)
    resistances = constraints.drive_resistances
    values, value_of = np.unique(resistances.value.ravel(), return_inverse=True)
    drives += [(tables.proportional(Variable.LOAD, value),) * 2 for value in np.nan_to_num(values).tolist()]
    chosen[resistances.ids] = np.where(np.isnan(values)[value_of], NONE, value_of).reshape(-1, 4)
    known: dict[tuple[object, ...], int] = {}
    for driving in constraints.driving_cells:
        key = (driving.cell, driving.library, driving.from_pin, driving.to_pin, driving.input_slew)
        if known.setdefault(key, len(drives)) == len(drives):
            drives += _cell_drives(driving_cell(design, driving), driving)
        for lane in np.flatnonzero(driving.applies):
            chosen[driving.pins, lane] = known[key] + lane

    ports = where(is_input & (chosen != NONE).any(axis=1))
    firsts, way = distinct(*chosen[ports].T)
    drives.append((None, _SAME_SLEW[0]))  # for NONE: the port's own slew, and no delay
    ways = [[drives[index] for index in row] for row in chosen[ports[firsts]].tolist()]
    to_port = [ArcKind(slew=tuple(slew for _, slew in row)) for row in ways]
    to_net = [ArcKind(delay=tuple(delay for delay, _ in row), slew=_SAME_SLEW, on_net=True) for row in ways]
    shown, onward = graph.add_nodes(len(ports), ports, ports), graph.add_nodes(len(ports), driver=ports)
    graph.add_arcs(graph.drive_node[ports], shown, ids([*map(graph.kinds.number, to_port)])[way])
    graph.add_arcs(shown, onward, ids([*map(graph.kinds.number, to_net)])[way])
    only_drives = graph.pin_node[ports] == graph.drive_node[ports]
    graph.pin_node[ports[only_drives]] = shown[only_drives]
    return ports, onward


def fan_out_clock_drives(graph: TimingGraph, constraints: Constraints, source: Ints, driver: Ints) -> None:
    """Gives each wire from a driven clock port its own copy of the delay due to the load, as a new `source`.

    OpenSTA counts that delay on the wires, so registers that meet only at the port get no CRPR for it.
    """
    roots = joined([clock.pins for clock in constraints.clocks if clock.propagated])
    if not len(roots) or not (constraints.driving_cells or len(constraints.drive_resistances.ids)):
        return
    wires = where(np.isin(driver, roots))
    wires = wires[graph.node_driver[source[wires]] == driver[wires]]
    arcs = graph.arcs[np.isin(graph.arcs.target, source[wires])]  # so far, only the ports' drives end there
    wires = wires[np.isin(source[wires], arcs.target)]
    order = np.argsort(arcs.target)
    copied = arcs[ids(order[np.searchsorted(arcs.target, source[wires], sorter=order)])]
    source[wires] = graph.add_nodes(len(wires), driver=driver[wires])
    graph.add_arcs(copied.source, source[wires], copied.kind)


def _cell_drives(cell: Cell, driving: DrivingCell) -> list[Drive]:
    """By the port's transition, then min/max.

    As in OpenSTA, the input is by default the cell's first pin with an arc, the last of its arcs counts, and
    a non-unate arc inverts.
    """
    as_gates = tuple(replace(arc, kind=_AS_GATES.get(arc.kind, arc.kind)) for arc in cell.arcs)
    timing = cell_timing(replace(cell, arcs=as_gates, storage=()), {})
    arcs = [arc for arc in timing.arcs if cell.pins[arc.target].name == driving.to_pin]
    source = driving.from_pin or (cell.pins[min(arc.source for arc in arcs)].name if arcs else None)
    arcs = [arc for arc in arcs if cell.pins[arc.source].name == source and arc.kind.slew]
    if not arcs:
        message = f"{driving.place}: {cell.name} has no arc from {source or 'any pin'} to {driving.to_pin}"
        raise AtlasError(codes.BAD_DRIVING_CELL, message, "correct -from_pin or -pin")
    drives: list[Drive] = [(None, None)] * 4
    for _, _, kind in arcs:
        pairs = [*pairs_in(kind.edges & POSITIVE), *pairs_in(kind.edges & NEGATIVE)]
        for (before, after), min_max in product(pairs, (0, 1)):
            lane = 2 * after + min_max
            delay, slew = (
                table and tables.sliced_at(table, Variable.INPUT_SLEW, driving.input_slew[before])
                for table in (kind.delay[lane], (kind.slew and kind.slew[lane]) or None)
            )
            drives[lane] = delay and replace(delay, values=tables.due_to_load(delay)), slew
    return drives


def share_loads(graph: TimingGraph, design: Design, drivers: Ints) -> list[Notice]:
    """Like cells that drive a net together, as in a clock mesh, divide the slew and the load's delay.

    `drivers` are those of the nets that have several. Tristate drivers take turns, and each bears the whole.
    """
    always_on = np.array([not pin.three_state for cell in design.cells for pin in cell.pins] + [False])
    cell_pin = design.pin_cell_pin[drivers]
    _, first, net, count = np.unique(design.pin_net[drivers], True, True, True)
    together = np.bincount(net, always_on[cell_pin])[net] == count[net]
    alike = np.bincount(net, cell_pin == cell_pin[first][net])[net] == count[net]
    shares = np.ones(graph.node_count, np.int32)
    shares[graph.drive_node[drivers[together & alike]]] = count[net][together & alike]

    arcs = graph.arcs
    changed = where(marked(where(shares > 1), graph.node_count)[arcs.target])
    firsts, way = distinct(arcs.kind[changed], shares[arcs.target[changed]])
    kinds = [
        shared_kind(graph.kinds[arcs.kind[arc]], int(shares[arcs.target[arc]])) for arc in changed[firsts]
    ]
    arcs.kind[changed] = ids([*map(graph.kinds.number, kinds)])[way]

    unequal = drivers[together & ~alike]
    if not len(unequal):
        return []
    nets = design.pin_net[unequal]
    others = len(unique(nets)) - 1
    named = design.net_name(nets[0]) + (f" and {others:,} more" if others else "")
    message = f"{design.place_of(design.pin_instance[unequal[0]])}: unlike cells drive {named} at once"
    return [codes.UNEQUAL_DRIVERS.notice(f"{message}; each cell is timed with the whole load")]


def shared_kind(kind: ArcKind, count: int) -> ArcKind:
    def delay(table: LookupTable) -> LookupTable:
        return replace(table, values=table.values - tables.due_to_load(table) * (1 - 1 / count))

    slew = kind.slew and tuple(table and replace(table, values=table.values / count) for table in kind.slew)
    delays = tuple(table and delay(table) for table in kind.delay)
    return kind._replace(delay=delays, slew=slew, shared_by=count)
