"""Finding the terminals of a SPEF file in a design."""

import numpy as np

from atlas_cli.core.errors import AtlasError
from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.arrays import NONE, Flags, Ints
from atlas_cli.core.timing.design.liberty.cell import Cell
from atlas_cli.core.timing.design.netlist.design import UNCONNECTED, Design
from atlas_cli.core.timing.design.netlist.names import Names
from atlas_cli.core.timing.design.parasitics import PORT, Parasitics
from atlas_cli.core.timing.lowering.numbering import distinct, ids, marked, or_none, take
from atlas_cli.core.timing.lowering.wires import codes

_NO_SIGNAL = -2  # a power pin, or a pin of a black box that the netlist leaves out


@frozen(eq=False)
class ScopeTerminals:
    """A file laid over one scope of the design. The arrays are by terminal, with NONE where unused."""

    parasitics: Parasitics
    pin: Ints  # a leaf pin or a top-level port, or else ...
    boundary: Ints  # ... a pin of a hierarchical instance, where another file may take over
    segment: Ints  # where the file's wire lies
    is_unknown: Flags  # the netlist has no such pin, or has it on another net
    net: Ints  # [W] the design's net that each net of the file is a part of


def place_block(design: Design, parasitics: Parasitics, scope: int) -> ScopeTerminals:
    tree = design.hierarchy
    prefix = f"{tree.scope_names[scope]}/" if scope else ""
    owners = parasitics.instance_names
    if scope:
        owners = owners.take(np.arange(len(owners)), prefix)
    is_port = parasitics.terminal_instance == PORT
    instance = or_none(design.instance_names.find_all(owners), parasitics.terminal_instance)
    pin = _leaf_pins(design, parasitics, instance)
    boundary = _inner_boundaries(design, parasitics, owners)
    ports = parasitics.pin_names.take(parasitics.terminal_pin[is_port], prefix)
    if scope:
        boundary[is_port] = tree.boundary_names.find_all(ports)
    else:
        pin[is_port] = design.port_names.find_all(ports)

    segment = np.full(len(pin), UNCONNECTED, np.int32)
    segment[pin >= 0] = take(tree.pin_segment, pin[pin >= 0])
    for side, here in ((tree.boundary_inside, is_port), (tree.boundary_outside, ~is_port)):
        segment[here & (boundary >= 0)] = side[boundary[here & (boundary >= 0)]]
    net, fits = _match_nets(design, parasitics, segment, prefix)
    # Extractors give a pin that is left open a net of its own.
    is_alone = take(np.bincount(parasitics.terminal_net) == 1, parasitics.terminal_net)
    is_unknown = ~fits & (pin != _NO_SIGNAL) & ~(is_alone & (pin >= 0))
    if np.count_nonzero(is_unknown) >= np.count_nonzero(fits):
        module = tree.module_names[int(tree.scope_module[scope])]
        hint = "give the file extracted from this netlist; a block's file goes in as --spef INSTANCE=FILE"
        message = f"only {np.count_nonzero(fits):,} of its {len(fits):,} pins fit module {module!r}"
        raise AtlasError(codes.WRONG_SPEF, f"{parasitics.file}: {message}", hint)
    pin, boundary, segment = (np.where(fits, each, NONE) for each in (pin, boundary, segment))
    return ScopeTerminals(parasitics, pin, boundary, segment, is_unknown, net)


def _leaf_pins(design: Design, parasitics: Parasitics, instance: Ints) -> Ints:
    known = instance >= 0
    instance, names = instance[known], parasitics.terminal_pin[known]
    rank = np.cumsum(marked(names, len(parasitics.pin_names)), dtype=np.int32)  # most names are of ports
    cells = take(design.instance_cell, instance)
    firsts, kind = distinct(cells, take(rank, names))
    pairs = zip(cells[firsts].tolist(), names[firsts].tolist(), strict=True)
    index = ids([_index_in(design.cells[cell], parasitics.pin_names[name]) for cell, name in pairs]).take(
        kind
    )
    pin = np.full(len(known), NONE, np.int32)
    pin[known] = np.where(index >= 0, take(design.pin_start, instance) + index, index)
    return pin


def _index_in(cell: Cell, name: str) -> int:
    return cell.pin_index.get(name, _NO_SIGNAL if cell.is_black_box or name in cell.power_pins else NONE)


def _inner_boundaries(design: Design, parasitics: Parasitics, owners: Names) -> Ints:
    """The terminals that are pins of the blocks inside this one."""
    tree = design.hierarchy
    if len(tree.scope_names) == 1:
        return np.full(len(parasitics.terminal_pin), NONE, np.int32)
    scope = or_none(tree.scope_names.find_all(owners), parasitics.terminal_instance)
    terminals = np.flatnonzero(scope > 0)
    blocks, pins = tree.scope_names.take(scope[terminals]), parasitics.terminal_pin[terminals]
    paths = Names.of(
        map("/".join, zip(blocks.tolist(), parasitics.pin_names.take(pins).tolist(), strict=True))
    )
    boundary = np.full(len(scope), NONE, np.int32)
    boundary[terminals] = tree.boundary_names.find_all(paths)
    return boundary


def _match_nets(design: Design, parasitics: Parasitics, segment: Ints, prefix: str) -> tuple[Ints, Flags]:
    """The design's net that each net of the file stands for, and whether each terminal is on that net.

    That is the net of the same name if any terminal agrees, and else the first terminal's: tools
    rename nets more freely than pins.
    """
    tree = design.hierarchy
    net, wire = or_none(tree.segment_net, segment), parasitics.terminal_net
    meant = np.full(len(parasitics.net_names), NONE, np.int32)
    backwards = np.flatnonzero(net >= 0)[::-1]
    meant[wire[backwards]] = net[backwards]
    if len(disputed := np.flatnonzero((net >= 0) & (net != meant[wire]))):
        named = tree.segment_names.find_all(parasitics.net_names.take(wire[disputed], prefix))
        agreeing = disputed[or_none(tree.segment_net, named) == net[disputed]]
        meant[wire[agreeing]] = net[agreeing]
    return meant, (net >= 0) & (net == meant[wire])
