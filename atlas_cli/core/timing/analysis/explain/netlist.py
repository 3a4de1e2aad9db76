"""The design as pins, nets and arcs, for walking from a pin to whatever ends its paths."""

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from atlas_cli import _native
from atlas_cli.core.timing.analysis.arcs import THROUGH_LATCH, ArcArrays
from atlas_cli.core.timing.analysis.clocks.arrivals import clock_arrivals
from atlas_cli.core.timing.analysis.details import Cited, PortClocks
from atlas_cli.core.timing.analysis.inspection import Inspection
from atlas_cli.core.timing.arrays import NONE, Ints
from atlas_cli.core.timing.design.liberty.cell import Direction

ClockEdges = list[tuple[int, int]]  # each a clock and its edge


class Lookup:
    """The rows that have each key."""

    def __init__(self, keys: Ints, count: int) -> None:
        self._rows, self._start = _native.group_by_key(np.ascontiguousarray(keys), count)

    def __getitem__(self, key: int) -> list[int]:
        rows: list[int] = self._rows[self._start[key] : self._start[key + 1]].tolist()
        return rows


class Connectivity:
    """Its larger tables are made when a walk first needs them."""

    def __init__(self, inspection: Inspection) -> None:
        self._inspection, self.signoff = inspection, inspection.signoff
        self.details = details = inspection.compiled.required_details("an explanation")
        self.names, self.nets, self.constant = self.signoff.names, details.nets, details.pin_constant
        self.launch_pins, self.path_breaks = (
            set(details.launch_pins.tolist()),
            set(details.path_breaks.tolist()),
        )
        self.disabled_pins, self.clock_roots = (
            set(details.disabled_pins.tolist()),
            set(details.clocks.roots[:, 1].tolist()),
        )
        self.blocked_arcs = set(map(tuple, details.blocked_arcs.tolist()))
        self.case_places, self.disabled_places = (
            _places(details.case_pins),
            _places(details.disabled_instances),
        )

    def is_port(self, pin: int) -> bool:
        return pin < len(self.names.ports)

    def drives(self, pin: int) -> bool:
        return bool(self.nets.drives(np.array([pin]))[0])

    def receives(self, pin: int) -> bool:
        return bool(self.nets.receives(np.array([pin]))[0])

    def instance_of(self, pin: int) -> int:
        return int(self.names.instance_of(pin))

    def cell_of(self, pin: int) -> str | None:
        return self.names.cells_of(np.array([pin], np.int32))[0]

    def net_of(self, pin: int) -> str | None:
        net = self.nets.pin_net[pin : pin + 1]
        return None if net[0] == NONE else self.nets.names(net)[0]

    def is_black_box(self, pin: int) -> bool:
        instance = self.instance_of(pin)
        return instance != NONE and bool(self.details.is_black_box[self.names.instance_cell[instance]])

    def is_state_variable(self, pin: int) -> bool:
        """Such as the IQ of a flip-flop, which is listed as an internal pin."""
        is_internal = self.nets.pin_direction[pin] == Direction.INTERNAL
        return bool(is_internal) and not (self._arcs_from[pin] or self._arcs_to[pin])

    def cell_pins(self, pin: int) -> range:
        """All those of its instance; none for a port."""
        instance = self.instance_of(pin)
        return range(0) if instance == NONE else range(*self.names.pin_start[instance : instance + 2])

    def net_pins(self, pin: int) -> list[int]:
        """The others on its net."""
        net = int(self.nets.pin_net[pin])
        return [] if net == NONE else [other for other in self._pins_by_net[net] if other != pin]

    def steps(self, pin: int, transition: int, *, forward: bool) -> Iterator[tuple[int, int, int]]:
        """The pin, the transition and the kind of arc of each step. No path goes on through a latch."""
        arcs = self._arcs
        for arc in (self._arcs_from if forward else self._arcs_to)[pin]:
            if (kind := int(arcs.kind[arc])) != THROUGH_LATCH:
                delays = arcs.delay[arc, transition] if forward else arcs.delay[arc, :, transition]
                for other, (least, most) in enumerate(delays.tolist()):
                    if not (
                        math.isnan(least) and math.isnan(most)
                    ):  # NaN where the arc does not join the two
                        yield int((arcs.to_pin if forward else arcs.from_pin)[arc]), other, kind

    def clock_pins(self, data_pin: int) -> list[int]:
        """Those against which a register or a clock gate checks the pin."""
        return [int(self.details.checked_pins[row, 1]) for row in self._checks_by_pin[data_pin]]

    def clocks_at(self, pin: int, transition: int | None = None) -> ClockEdges:
        node = self.signoff.layout.pin_node[pin : pin + 1]
        found = clock_arrivals(self._inspection.checker, self.signoff, self.details.clocks, node)
        rows = np.ones(len(found.clock), np.bool_) if transition is None else found.transition == transition
        return sorted(set(zip(found.clock[rows].tolist(), found.edge[rows].tolist(), strict=True)))

    @staticmethod
    def port_clocks(delays: PortClocks, pin: int) -> ClockEdges:
        rows = delays.pin == pin
        return list(zip(delays.clock[rows].tolist(), delays.edge[rows].tolist(), strict=True))

    @cached_property
    def _arcs(self) -> ArcArrays:
        return self._inspection.arc_arrays()

    @cached_property
    def _arcs_from(self) -> Lookup:
        return Lookup(self._arcs.from_pin, len(self.names))

    @cached_property
    def _arcs_to(self) -> Lookup:
        return Lookup(self._arcs.to_pin, len(self.names))

    @cached_property
    def _pins_by_net(self) -> Lookup:
        return Lookup(self.nets.pin_net, len(self.nets.net_alias))

    @cached_property
    def _checks_by_pin(self) -> Lookup:
        return Lookup(self.details.checked_pins[:, 0], len(self.names))


def _places(cited: Cited) -> dict[int, str]:
    return dict(zip(cited.ids.tolist(), cited.places.tolist(), strict=True))
