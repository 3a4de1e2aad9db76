"""How instances, pins and nets touch, and which leaf pins stand for a hierarchical pin or a net."""

from collections.abc import Callable, Iterable
from functools import cached_property

import numpy as np

from atlas_cli import _native
from atlas_cli.core.timing.arrays import Flags, Ints, no_ids
from atlas_cli.core.timing.design.liberty.cell import Direction
from atlas_cli.core.timing.design.liberty.registers import Register, register_of
from atlas_cli.core.timing.design.netlist.crossings import pins_across
from atlas_cli.core.timing.design.netlist.design import UNCONNECTED, Design
from atlas_cli.core.timing.sdc.objects import ObjectKind, Objects, deduplicated
from atlas_cli.core.timing.sdc.overlays import as_ids
from atlas_cli.core.timing.sdc.words import unsupported
from atlas_cli.core.timing.spans import spanned


def joined(lists: Iterable[Ints]) -> Ints:
    return deduplicated(as_ids(np.concatenate([no_ids(), *lists])))


class Connections:
    def __init__(self, design: Design, checkpoint: Callable[[], None]) -> None:
        """`checkpoint` raises once time is up. One command can ask for any number of scans of the design."""
        self.checkpoint = checkpoint
        self.design = design
        self.tree = design.hierarchy

    @cached_property
    def drives(self) -> Flags:
        return self.design.drives()

    @cached_property
    def receives(self) -> Flags:
        return self.design.receives()

    @cached_property
    def instances_by_cell(self) -> tuple[Ints, Ints]:
        """The instances, grouped by their cell, and where each group starts."""
        return _native.group_by_key(self.design.instance_cell, len(self.design.cells))

    @cached_property
    def is_register_clock(self) -> Flags:
        return self._of_registers(lambda register: register.clock_pins)

    @cached_property
    def is_latch_data(self) -> Flags:
        return self._of_registers(lambda register: register.data_pins if register.is_latch else ())

    @cached_property
    def joins_blocks(self) -> Flags:
        """[segments] whether it leads from an output of one hierarchical instance to an input of one."""
        tree, alias = self.tree, self.tree.segment_alias
        is_connected = tree.boundary_outside != UNCONNECTED
        leaves, enters = (
            np.isin(alias, alias[tree.boundary_outside[is_connected & (tree.boundary_direction == way)]])
            for way in (Direction.OUTPUT, Direction.INPUT)
        )
        return leaves & enters

    def _of_registers(self, chosen: Callable[[Register], Iterable[int]]) -> Flags:
        return self.design.marked_pins(lambda cell: chosen(found) if (found := register_of(cell)) else ())

    def instance_pins(self, instances: Ints) -> Ints:
        start = self.design.pin_start
        return spanned(start[instances], start[instances + 1] - start[instances])

    def scope_pins(self, scopes: Ints) -> Ints:
        first, last = (np.searchsorted(self.tree.boundary_scope, scopes, side) for side in ("left", "right"))
        return spanned(first, last - first)

    def pins_of(self, cells: Objects) -> Objects:
        """Those of leaf and hierarchical instances."""
        pins = self.instance_pins(cells[ObjectKind.INSTANCE])
        return Objects({ObjectKind.PIN: pins, ObjectKind.BOUNDARY: self.scope_pins(cells[ObjectKind.SCOPE])})

    def instances_of(self, cell_names: Iterable[str]) -> Ints:
        wanted = set(cell_names)
        chosen = np.array([cell.name in wanted for cell in self.design.cells], np.bool_)
        return as_ids(np.flatnonzero(chosen[self.design.instance_cell]))

    def pins_on(self, segments: Ints, *, whole_net: bool = False) -> Objects:
        """The ports and pins that the segments touch in their own scopes, or the leaves of their nets."""
        tree = self.tree
        pins = joined(self.design.pins_on(net) for net in deduplicated(tree.segment_net[segments]).tolist())
        boundaries = no_ids()
        if not whole_net:
            alias = tree.segment_alias
            pins = pins[np.isin(alias[tree.pin_segment[pins]], alias[segments])]
            outside = tree.boundary_outside
            boundaries = as_ids(np.flatnonzero((outside >= 0) & np.isin(alias[outside], alias[segments])))
        is_port = pins < self.design.port_count
        return Objects(
            {ObjectKind.PORT: pins[is_port], ObjectKind.PIN: pins[~is_port], ObjectKind.BOUNDARY: boundaries}
        )

    def segments_at(self, objects: Objects) -> Ints:
        tree = self.tree
        found = joined(
            [tree.pin_segment[objects.ports_and_pins], tree.boundary_outside[objects[ObjectKind.BOUNDARY]]]
        )
        return as_ids(found[found != UNCONNECTED])

    def drivers_of(self, segments: Ints) -> Ints:
        pins = self.pins_on(segments, whole_net=True).ports_and_pins
        return pins[self.drives[pins]]

    def source_pins(self, objects: Objects) -> Ints:
        """The ports and pins, and then the drivers of the nets and the hierarchical pins."""
        segments = np.append(objects[ObjectKind.NET], self.tree.boundary_inside[objects[ObjectKind.BOUNDARY]])
        return np.append(objects.ports_and_pins, self.drivers_of(segments))

    def loads_beyond(self, boundaries: Ints) -> Ints:
        """The leaf pins whose signal comes through these hierarchical pins."""
        return joined(self._loads_beyond(boundary) for boundary in boundaries.tolist())

    def _loads_beyond(self, boundary: int) -> Ints:
        self.checkpoint()
        inner, outer = pins_across(self.design, boundary)
        from_inside, from_outside = self.drives[inner].any(), self.drives[outer].any()
        if from_inside and from_outside:
            name = self.tree.boundary_names[boundary]
            raise unsupported(
                f"the hierarchical pin {name} is driven from both sides", "name leaf pins instead"
            )
        beyond = outer if from_inside else inner
        return beyond[self.receives[beyond]]

    def loads_after(self, segments: Ints) -> Ints:
        """The leaf pins whose signal runs along these segments."""
        return joined(self._loads_after(segment) for segment in segments.tolist())

    def _loads_after(self, segment: int) -> Ints:
        self.checkpoint()
        tree, alias = self.tree, self.tree.segment_alias
        net = int(tree.segment_net[segment])
        pins, on_net = self.design.pins_on(net), tree.boundaries_on(net)
        local = pins[alias[tree.pin_segment[pins]] == alias[segment]]
        if self.drives[local].any():
            return pins[self.receives[pins]]
        reached = [local]
        for side, ends in enumerate([tree.boundary_outside[on_net], tree.boundary_inside[on_net]]):
            for boundary in on_net[(ends != UNCONNECTED) & (alias[ends] == alias[segment])].tolist():
                far = pins_across(self.design, boundary)[side]
                if not self.drives[far].any():
                    reached.append(far)
        pins = joined(reached)
        return pins[self.receives[pins]]

    def leaf_pins(self, objects: Objects) -> Ints:
        """The ports and pins, with the loads beyond each hierarchical pin in its place."""
        return joined([objects.ports_and_pins, self.loads_beyond(objects[ObjectKind.BOUNDARY])])

    def clock_roots(self, objects: Objects) -> Ints:
        """Where a clock begins that is defined on these ports, pins and nets."""
        roots = [objects.ports_and_pins, self.drivers_of(objects[ObjectKind.NET])]
        for boundary in objects[ObjectKind.BOUNDARY].tolist():
            # The driver will do only if it feeds nothing that the boundary does not.
            segment = self.tree.boundary_inside[boundary : boundary + 1]
            pins = self.pins_on(segment, whole_net=True).ports_and_pins
            loads, drivers = self._loads_beyond(boundary), pins[self.drives[pins]]
            roots.append(drivers if len(drivers) and len(loads) == self.receives[pins].sum() else loads)
        return joined(roots)
