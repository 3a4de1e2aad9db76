"""The slew, capacitance and fanout limits of each pin: the tightest of the library's and the constraints'."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from atlas_cli.core.timing.analysis.rules.record import ROUNDING, Inouts, NetLimits, SlewLimits
from atlas_cli.core.timing.arrays import NONE, Flags, Ints, Reals
from atlas_cli.core.timing.design.constraints import Constraints, Scoped
from atlas_cli.core.timing.design.liberty.cell import Direction, Pin
from atlas_cli.core.timing.design.netlist.design import Design
from atlas_cli.core.timing.lowering.connecting.drives import driving_cell
from atlas_cli.core.timing.lowering.lower import Lowered
from atlas_cli.core.timing.lowering.numbering import ids, marked, take, where
from atlas_cli.core.timing.lowering.scoped import on_pins
from atlas_cli.core.timing.lowering.tags import Signal
from atlas_cli.core.timing.problem.record import EARLY, FALL, LATE, RISE

_PATHS = (Signal.CLOCK, Signal.DATA)  # the first axis of a slew limit in the constraints


class LimitFinder:
    def __init__(self, design: Design, constraints: Constraints, lowered: Lowered) -> None:
        self._design, self._constraints, self._lowered = design, constraints, lowered
        layout = lowered.signoff.layout
        # The network of an ideal clock is not built yet, so its slews and loads mean nothing.
        self._checked: Flags = take(np.append(~layout.node_is_ideal, False), layout.pin_node)
        self._checked[constraints.disabled_pins] = False
        self._checked &= ~lowered.is_constant  # an arc that a constant blocks still gives such a pin a slew
        self._drivers = design.drives()

    def max_transition(self) -> SlewLimits:
        scoped = self._constraints.limits.max_transition
        pins, limit = self._tightest(self._checked, scoped, lambda pin: pin.limits.max_transition)
        limits = limit[:, None]
        if len(scoped.clocks.ids):
            limits = np.fmin(limits, self._clock_slews(scoped)[self._lowered.signoff.layout.pin_node[pins]])
        bound = ~np.isnan(limits).all(axis=1)
        return SlewLimits(pins[bound], np.nan_to_num(limits[bound], nan=np.inf, posinf=np.inf))

    @cached_property
    def inouts(self) -> Inouts | None:
        is_inout, graph = self._design.pin_direction == Direction.INOUT, self._lowered.structure.graph
        if not is_inout.any():
            return None
        nodes = where((graph.node_driver == graph.node_pin) & (graph.node_pin != NONE))
        # A port with a driving cell has two such nodes, and the later one has the cell's slew.
        nodes = nodes[is_inout[graph.node_pin[nodes]]][::-1]
        pins, last = np.unique(graph.node_pin[nodes], return_index=True)
        return Inouts(pins, nodes[last])

    @cached_property
    def capacitance_limits(self) -> tuple[Ints, Reals]:
        return self._on_nets(self._constraints.limits.max_capacitance, lambda pin: pin.limits.max_capacitance)

    @cached_property
    def fanout_limits(self) -> tuple[Ints, Reals]:
        return self._on_nets(self._constraints.limits.max_fanout, lambda pin: pin.limits.max_fanout)

    def max_capacitance(self) -> NetLimits:
        pins, limit = self.capacitance_limits
        return _settled(pins, self._capacitances(pins, LATE, np.maximum), limit, sign=1)

    def min_capacitance(self) -> NetLimits:
        """A library's minimum is where its tables begin, which an unloaded output may pass without harm."""
        pins, limit = self._on_nets(self._constraints.limits.min_capacitance, lambda pin: None, np.fmax)
        return _settled(pins, self._capacitances(pins, EARLY, np.minimum), limit, sign=-1)

    def max_fanout(self) -> NetLimits:
        design = self._design
        pins, limit = self.fanout_limits
        if not len(pins):
            return _settled(pins, limit, limit, sign=1)
        # Where a library gives no fanout loads, counting none would pass every limit.
        loads = np.array([*(pin.fanout_load or 1.0 for cell in design.cells for pin in cell.pins), 0.0])
        weights = loads[design.pin_cell_pin] * (design.receives() & (design.pin_net != NONE))
        outside = self._constraints.port_fanout_loads
        weights[outside.ids] = outside.value
        fanout = np.bincount(design.pin_net + 1, weights, design.net_count + 1)
        return _settled(pins, fanout[design.pin_net[pins] + 1] - weights[pins], limit, sign=1)

    def _on_nets(
        self, scoped: Scoped, of_library: Callable[[Pin], float | None], tighter: np.ufunc = np.fmin
    ) -> tuple[Ints, Reals]:
        """A rule on a net binds its drivers, and any other pin that a constraint names."""
        subject = self._checked & (self._drivers | marked(scoped.pins.ids, self._design.pin_count))
        pins, limit = self._tightest(subject, scoped, of_library, tighter)
        bound = np.isfinite(limit)
        return (pins, limit) if bound.all() else (pins[bound], limit[bound])

    def _tightest(
        self,
        subject: Flags,
        scoped: Scoped,
        of_library: Callable[[Pin], float | None],
        tighter: np.ufunc = np.fmin,
    ) -> tuple[Ints, Reals]:
        """The pins that may have a limit, and each one's; NaN for none. Limits on clocks are left out."""
        design = self._design
        by_cell_pin = np.array(
            [*(of_library(pin) for cell in design.cells for pin in cell.pins), None], float
        )
        drivings = self._constraints.driving_cells
        if scoped.place is None and not drivings and np.isnan(by_cell_pin).all():
            return ids([]), np.empty(0)
        pins = where(subject)
        limit = tighter(by_cell_pin, scoped.design.flat[0]).take(take(design.pin_cell_pin, pins))
        for table, owners in (scoped.pins, pins), (scoped.instances, take(design.pin_instance, pins)):
            if len(table.ids):
                limit = tighter(limit, on_pins((table, owners)).reshape(len(pins), table.value[0].size)[:, 0])
        by_port = np.full(design.port_count, np.nan)
        for driving in drivings:
            cell = driving_cell(design, driving)
            own = np.array(of_library(cell.pins[cell.pin_index[driving.to_pin]]), float)
            by_port[driving.pins] = tighter(by_port[driving.pins], own)
        ports = slice(np.searchsorted(pins, np.int32(design.port_count)))
        limit[ports] = tighter(limit[ports], by_port[pins[ports]])
        return pins, limit

    def _clock_slews(self, scoped: Scoped) -> Reals:
        """[nodes, transition]: the tightest limit of the clocks that reach a node or launch data to it."""
        reach = self._lowered.reach
        by_clock = dict(zip(scoped.clocks.ids.tolist(), scoped.clocks.value, strict=True))
        by_set = np.full((len(reach.sets.members), 2), np.nan)
        for number, limit in enumerate(by_set):
            for tag, _ in reach.tokens(number):
                if tag.clock in by_clock and tag.signal in _PATHS:
                    np.fmin(limit, by_clock[tag.clock][_PATHS.index(tag.signal)], out=limit)
        return by_set.take(reach.sets.of, axis=0)

    def _capacitances(self, pins: Ints, min_max: int, worse: np.ufunc) -> Reals:
        """The worse of rising and falling: all that is on the net, or the pin's own where it is on none."""
        if not len(pins):
            return np.empty(0)
        design, net = self._design, take(self._design.pin_net, pins)
        of_cell_pin, of_net = (
            worse(each[:, RISE, min_max], each[:, FALL, min_max])
            for each in (design.cell_pin_capacitance(), self._lowered.wiring.total_load)
        )
        found: Reals = np.append(of_net, 0.0).take(net)
        alone = where(net == NONE)
        found[alone] = of_cell_pin[design.pin_cell_pin[pins[alone]]]
        return found


def _settled(pins: Ints, value: Reals, limit: Reals, sign: int) -> NetLimits:
    slack = sign * (limit - value)
    kept = np.flatnonzero(slack < -ROUNDING)
    if len(pins) and not len(kept):
        kept = np.array([slack.argmin()])
    return NetLimits(np.array(len(pins), np.int32), pins[kept], value[kept], limit[kept])
