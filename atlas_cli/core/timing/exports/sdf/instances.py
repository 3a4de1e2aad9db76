"""The entries of all instances. Those of one cell with the same constants share a template."""

from collections.abc import Iterator

import numpy as np

from atlas_cli.core.timing.arrays import Ints, Reals
from atlas_cli.core.timing.design.netlist.names import Names
from atlas_cli.core.timing.exports.sdf.entries import ROW, Entry, cell_entry
from atlas_cli.core.timing.exports.sdf.style import SdfStyle
from atlas_cli.core.timing.exports.timed import Timed, open_tables
from atlas_cli.core.timing.lowering.numbering import Numbered, expand, ids, where
from atlas_cli.core.timing.lowering.tables import Bank

_LOOK_UPS_AT_ONCE = 20_000  # few enough for their arrays to stay in the cache


def instance_entries(timed: Timed, paths: Names, style: SdfStyle, unit_ns: float) -> Iterator[bytes]:
    """`paths` are the instances' names as SDF spells them."""
    entry_of, entries = _entries(timed, style)
    templates, bank = Names.of(entry.text for entry in entries), Bank()
    values = [value for entry in entries for value in entry.values]
    look_ups = [look_up for value in values for look_up in value.look_ups]
    table = ids([bank.table(each) for look_up in look_ups for each in look_up.tables]).reshape(-1, 2)
    places = ids([look_up.arguments for look_up in look_ups]).reshape(-1, 2, 3).transpose(2, 0, 1).copy()
    is_first = np.array([not index for value in values for index in range(len(value.look_ups))], np.bool_)
    is_check = np.array([value.is_check for value in values for _ in value.look_ups], np.bool_)
    counts = ids([sum(len(value.look_ups) for value in entry.values) for entry in entries])
    tables, pin_start = open_tables(bank.packed()), timed.design.pin_start

    listed = where(counts[entry_of] > 0)
    batch = np.cumsum(counts[entry_of[listed]], dtype=np.int64) // _LOOK_UPS_AT_ONCE
    for instances in np.split(listed, np.flatnonzero(np.diff(batch)) + 1) if len(listed) else ():
        first_pin = pin_start[instances[0]]
        arguments = _arguments(timed, slice(first_pin, pin_start[instances[-1] + 1]))
        owner, row = expand(counts, entry_of[instances])
        origin = ((pin_start[instances] - first_pin) * ROW).take(owner)[:, None]
        at = (arguments.take((each.take(row, axis=0) + origin).ravel()) for each in places)
        found = tables.look_up(table.take(row, axis=0).ravel(), *at).reshape(-1, 2)
        firsts = np.flatnonzero(is_first.take(row))
        worst = np.maximum.reduceat(found, firsts)
        worst[:, 0] = np.where(
            is_check.take(row[firsts]), worst[:, 0], np.minimum.reduceat(found[:, 0], firsts)
        )
        yield style.filled(templates, entry_of[instances], paths, instances, worst / unit_ns)


def _arguments(timed: Timed, pins: slice) -> Reals:
    """The pins' rows of `Quantity`, joined."""
    lowered, slew = timed.lowered, timed.values.slew
    graph = lowered.structure.graph
    sources = (slew, graph.pin_node), (slew, lowered.clock_node), (timed.node_load, graph.drive_node)
    rows = np.stack([values.take(nodes[pins], axis=0) for values, nodes in sources], axis=1).ravel()
    rows[np.isinf(rows)] = 0.0
    return rows


def _entries(timed: Timed, style: SdfStyle) -> tuple[Ints, list[Entry]]:
    """Each instance's entry, and the entries."""
    design, structure = timed.design, timed.lowered.structure
    graph, held = structure.graph, structure.instances.value
    shares = np.ones(design.pin_count, np.int32)
    shared_by = ids([kind.shared_by for kind in graph.kinds])
    shared = where((shared_by > 1)[graph.arcs.kind])
    shares[graph.node_driver[graph.arcs.target[shared]]] = shared_by[graph.arcs.kind[shared]]

    patterns = Numbered(*((cell, b"", b"") for cell in range(len(design.cells))))
    entry_of, special = (
        design.instance_cell.copy(),
        np.unique(design.pin_instance[(held >= 0) | (shares > 1)]),
    )
    for instance in special[special >= 0].tolist():
        pins = slice(*design.pin_start[instance : instance + 2].tolist())
        entry_of[instance] = patterns.number(
            (entry_of.item(instance), held[pins].tobytes(), shares[pins].tobytes())
        )

    def entry(number: int, values: bytes, counts: bytes) -> Entry:
        cell = design.cells[number]
        constants = zip(cell.pins, np.frombuffer(values, np.int8).tolist(), strict=False)
        drivers = enumerate(np.frombuffer(counts, np.int32).tolist())
        return cell_entry(
            cell,
            {pin.name: bool(value) for pin, value in constants if value >= 0},
            {pin: count for pin, count in drivers if count > 1},
            style,
        )

    in_use = np.bincount(entry_of, minlength=len(patterns)) > 0
    return entry_of, [
        entry(*pattern) if used else Entry() for pattern, used in zip(patterns, in_use, strict=True)
    ]
