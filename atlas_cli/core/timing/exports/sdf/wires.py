"""The INTERCONNECT entries: one from each driver of a net to each of its sinks."""

from collections.abc import Iterator

import numpy as np

from atlas_cli import _native
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.timing.analysis.arcs import open_tables
from atlas_cli.core.timing.analysis.signoff.pin_names import concatenated
from atlas_cli.core.timing.arrays import NONE, Ints, Reals
from atlas_cli.core.timing.design.netlist.names import Names
from atlas_cli.core.timing.exports import codes
from atlas_cli.core.timing.exports.sdf.style import NAME, RISE_FALL, SdfStyle, port
from atlas_cli.core.timing.exports.timed import Timed
from atlas_cli.core.timing.lowering.connecting.kinds import Action
from atlas_cli.core.timing.lowering.numbering import expand, ids, marked, or_none, where
from atlas_cli.core.timing.lowering.tables import Bank

_TEMPLATE = Names.of([f"    (INTERCONNECT {NAME}{NAME} {NAME}{NAME} {RISE_FALL})\n"])
_WIRES_AT_ONCE = 20_000


def wire_entries(timed: Timed, paths: Names, style: SdfStyle, unit_ns: float) -> Iterator[bytes]:
    """A pin is named in two parts: its instance's path, and the rest."""
    design, graph = timed.design, timed.lowered.structure.graph
    cell_pins = (style.divider + port(pin.name) for cell in design.cells for pin in cell.pins)
    rest = Names.of(["", *map(port, design.port_names.tolist()), *cell_pins])
    names = concatenated(paths, rest)
    parts = np.stack([design.pin_instance, len(paths) + 1 + design.port_count + design.pin_cell_pin], axis=1)
    parts[: design.port_count] = len(paths)
    parts[: design.port_count, 1] += 1 + np.arange(design.port_count)

    drives, receives = design.drives() & (design.pin_net >= 0), design.receives()
    has_arc = marked(timed.lowered.structure.instances.arcs.target, design.pin_count)
    drivers = where(drives & (has_arc | ~receives | (design.pin_instance == NONE)))
    sinks, start = _native.group_by_key(ids(np.where(receives, design.pin_net, NONE)), design.net_count)
    row_of_node, lag, port_lag = _lags(timed)
    counts = np.diff(start)
    batch = np.cumsum(counts[design.pin_net[drivers]], dtype=np.int64) // _WIRES_AT_ONCE
    for some in np.split(drivers, np.flatnonzero(np.diff(batch)) + 1):
        owner, entry = expand(counts, design.pin_net[some])
        is_wire = some[owner] != sinks[entry]
        driver, sink = some[owner][is_wire], sinks[entry][is_wire]
        delay = lag.take(row_of_node[graph.pin_node[sink]], axis=0)
        from_port = driver < design.port_count
        delay[from_port] += port_lag[driver[from_port]]
        name_rows = ids(np.concatenate([parts[driver], parts[sink]], axis=1).ravel())
        yield style.filled(_TEMPLATE, np.zeros_like(driver), names, name_rows, delay / unit_ns)


def _lags(timed: Timed) -> tuple[Ints, Reals, Reals]:
    """The delay from a net's driver to each node on the net, by a row for each node; and that of each port.

    A port's is what its driving cell or resistance adds for the load. The last row is 0.
    """
    graph, packed = timed.lowered.structure.graph, timed.lowered.packed
    on_net = np.array(
        [kind.on_net and kind.behaviour.action is Action.PASS for kind in graph.kinds], np.bool_
    )
    chosen = where(on_net[packed.arcs.kind])
    arcs = packed.arcs[chosen]
    delay, bank = np.zeros((len(arcs) + 1, 2, 2)), Bank()
    is_wire = np.array([kind.is_wire for kind in graph.kinds], np.bool_)[arcs.kind]
    routed, rest = where(is_wire & (graph.node_sink[arcs.target] != NONE)), where(~is_wire)
    delay[routed] = _without_derates(timed, chosen[routed])
    kinds, kind_of = np.unique(arcs.kind[rest], return_inverse=True)
    table = ids([[*map(bank.table, graph.kinds[kind].delay)] for kind in kinds.tolist()])[kind_of].ravel()
    slew = np.nan_to_num(timed.values.slew[arcs.source[rest]], posinf=0.0, neginf=0.0).ravel()
    load = timed.node_load[arcs.target[rest]].ravel()
    delay[rest] = open_tables(bank.packed()).look_up(table, slew, load, load).reshape(-1, 2, 2)

    port_lag, driver = np.zeros((timed.design.port_count, 2, 2)), graph.node_driver[arcs.target]
    of_port = (driver != NONE) & (driver < timed.design.port_count)
    port_lag[driver[of_port]] = delay[:-1][of_port]
    row_of_node = np.full(graph.node_count, NONE, np.int32)
    row_of_node[arcs.target[driver == NONE]] = where(driver == NONE)
    before = row_of_node[arcs.source]
    lag, row = delay.copy(), before
    # A few steps at most: the joining of drivers, the wire, and a change of thresholds.
    while np.any(row != NONE):
        lag[:-1] += delay[row]
        row = or_none(before, row)
    return row_of_node, lag, port_lag


def _without_derates(timed: Timed, arcs: Ints) -> Reals:
    """[arcs, rise/fall, min/max] the delays of these wires of the problem, which holds them derated."""
    wires, packed = timed.lowered.problem.graph.wires, timed.lowered.packed
    if wires is None or not len(arcs):
        return np.zeros((len(arcs), 2, 2))
    factors = np.array([recipe.delay_factors for recipe in packed.recipes]).reshape(-1, 2, 2)
    factors = factors.take(packed.recipe[arcs], axis=0)
    if not factors.all():
        message = f"{timed.constraints.derates.place}: a derate of 0 hides the wires' delays, which SDF needs"
        raise AtlasError(codes.NO_WIRE_DELAYS, message, "write the file without that set_timing_derate")
    delays: Reals = wires.wire_delay.take(arcs, axis=0) / factors
    return delays
