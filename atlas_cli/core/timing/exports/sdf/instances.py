"""The entries of all instances. Those of one cell with the same constants share a template."""

from collections.abc import Iterator

import numpy as np

from atlas_cli import _native
from atlas_cli.core.timing.analysis.arcs import open_tables
from atlas_cli.core.timing.arrays import Ints, Reals
from atlas_cli.core.timing.design.netlist.names import Names
from atlas_cli.core.timing.exports.sdf.entries import ROW, Entry, cell_entry
from atlas_cli.core.timing.exports.sdf.style import SdfStyle
from atlas_cli.core.timing.exports.timed import Timed
from atlas_cli.core.timing.lowering.numbering import Numbered, ids, where
from atlas_cli.core.timing.lowering.tables import Bank
from atlas_cli.core.timing.spans import offsets_of

_LOOK_UPS_AT_ONCE = 10_000  # few enough for their arrays to stay in the cache


def instance_entries(timed: Timed, paths: Names, style: SdfStyle, unit_ns: float) -> Iterator[bytes]:
    """`paths` are the instances' names as SDF spells them."""
    entry_of, entries = _entries(timed, style)
    templates, bank = Names.of(entry.text for entry in entries), Bank()
    rows = [[*_look_up_rows(entry, bank)] for entry in entries]
    counts, look_ups = ids([*map(len, rows)]), ids([row for some in rows for row in some]).ravel()
    tables, pin_start, look_up_start = open_tables(bank.packed()), timed.design.pin_start, offsets_of(counts)

    listed = where(counts[entry_of] > 0)
    batch = np.cumsum(counts[entry_of[listed]], dtype=np.int64) // _LOOK_UPS_AT_ONCE
    for instances in np.split(listed, np.flatnonzero(np.diff(batch)) + 1) if len(listed) else ():
        first_pin, chosen = pin_start[instances[0]], entry_of[instances]
        arguments = _arguments(timed, slice(first_pin, pin_start[instances[-1] + 1]))
        first_argument = (pin_start[instances] - first_pin) * ROW
        values = _native.sdf_values(tables, look_up_start, look_ups, chosen, first_argument, arguments)
        yield style.filled(templates, chosen, paths, instances, values / unit_ns)


def _look_up_rows(entry: Entry, bank: Bank) -> Iterator[tuple[int, ...]]:
    """As SdfLookUp in kernels/exports/sdf.hpp."""
    for value in entry.values:
        for index, look_up in enumerate(value.look_ups):
            yield *map(bank.table, look_up.tables), *look_up.arguments, index == 0, value.is_check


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
