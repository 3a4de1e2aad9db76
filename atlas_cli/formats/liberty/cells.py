"""`cell` groups to `Cell` records, each built when it is first asked for."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import islice

from atlas_cli.core.codes import OVERSIZED
from atlas_cli.core.timing.design.liberty.cell import (
    Cell,
    Direction,
    Pin,
    PinLimits,
    StateTable,
    Storage,
    Thresholds,
    UnreadGroup,
)
from atlas_cli.core.timing.design.liberty.library import Units
from atlas_cli.core.timing.design.liberty.logic import Function
from atlas_cli.core.timing.design.netlist import codes
from atlas_cli.core.timing.problem.record import FALL, RISE
from atlas_cli.formats.liberty.arcs import read_arcs
from atlas_cli.formats.liberty.groups import Group
from atlas_cli.formats.liberty.pinout import MOST_PINS, Declared, Pinout
from atlas_cli.formats.liberty.scaling import Scaling
from atlas_cli.formats.liberty.tables import TableReader

_DIRECTIONS = {each.name.lower(): each for each in Direction if each != Direction.UNKNOWN}
_MOST_PINS_AND_ARCS = 2_000_000  # a line about a bus can stand for thousands
_GATE_ROLES = ("clock", "enable", "test", "out")
# For a pin's attribute, the group that gives the same limit for one state, and that group's attribute.
_BY_STATE = {
    "min_pulse_width_high": ("min_pulse_width", "constraint_high"),
    "min_pulse_width_low": ("min_pulse_width", "constraint_low"),
    "min_period": ("minimum_period", "constraint"),
}


class Cells(Mapping[str, Cell]):
    """A design uses a small part of a library, and a fault in the rest does not concern it."""

    def __init__(self, library: Group, units: Units, thresholds: Thresholds, scaling: Scaling) -> None:
        self._library = library
        self._units = units
        self._thresholds = thresholds
        self._tables = TableReader(library, units)
        self._bus_types = {group.name: group for group in library.all("type")}
        self._groups = library.by_name("cell")
        self._scaling = scaling
        self._factor_groups = {group.name: group for group in library.all("scaling_factors")}
        default = library.text("default_operating_conditions")
        self._rescaled = {
            each.name: each for each in library.all("scaled_cell") if each.arguments[-1] == default
        }
        self._built: dict[str, Cell] = {}
        self._size = 0

    def __len__(self) -> int:
        return len(self._groups)

    def __iter__(self) -> Iterator[str]:
        return iter(self._groups)

    def __contains__(self, name: object) -> bool:
        return name in self._groups

    def __getitem__(self, name: str) -> Cell:
        if name not in self._built:
            group = self._groups[name]()
            cell = self._built[name] = self._cell(group)
            self._size += len(cell.pins) + len(cell.arcs) + len(cell.storage)
            if self._size > _MOST_PINS_AND_ARCS:
                message = (
                    f"the cells in use have more pins and arcs than the limit of {_MOST_PINS_AND_ARCS:,}"
                )
                raise group.error(message, "split the library", OVERSIZED)
        return self._built[name]

    def _cell(self, group: Group) -> Cell:
        pinout = Pinout(group, self._bus_types, self._library.text("bus_naming_style") or "%s[%d]")
        scaling = self._scaling_of(group)
        pins = [
            self._pin(*named, pinout, scaling) for named in zip(pinout.names, pinout.declared, strict=True)
        ]
        storage = tuple(islice(read_storage(group, pinout), MOST_PINS))
        pinout.require_room(len(storage))
        # OpenSTA shows a register's state variables as pins, and its users' scripts may name them.
        states = dict.fromkeys(name for each in storage for name in each.variables if name)
        pins += [Pin(name, Direction.INTERNAL) for name in states if not pinout.has(name)]
        return Cell(
            name=group.name,
            pins=tuple(pins),
            arcs=read_arcs(group, pinout, self._tables, scaling),
            buses=pinout.buses,
            power_pins=tuple(name for pin in group.all("pg_pin") for name in pin.arguments),
            storage=storage,
            state_table=_state_table(group),
            modes=_modes(group, pinout),
            clock_gating=group.text("clock_gating_integrated_cell"),
            area=group.number("area") or 0.0,
            leakage=self._leakage(group) * self._units.leakage_watts,
            dont_use=group.flag("dont_use"),
            is_macro="memory" in group or group.flag("is_macro_cell") or group.flag("interface_timing"),
            is_hardened=group.flag("is_macro_cell"),
            is_memory="memory" in group or group.flag("is_memory_cell"),
            unread=tuple(_unread(group, pinout)),
            thresholds=self._thresholds,
            library=self._library.name,
            file=group.file,
            line=group.line,
        )

    def _scaling_of(self, cell: Group) -> Scaling:
        if rescaled := self._rescaled.get(cell.name):
            message = (
                f"a scaled_cell for the default operating condition, here of {cell.name!r}, is not supported"
            )
            raise rescaled.error(message, "use a library made for that corner", codes.UNSUPPORTED_LIBERTY)
        if (name := cell.text("scaling_factors")) is None:
            return self._scaling
        if name not in self._factor_groups:
            raise cell.error(f"there is no scaling_factors group named {name[:60]!r}")
        return Scaling(self._library, self._factor_groups[name])

    def _leakage(self, cell: Group) -> float:
        """The library's own figure, else its groups without a condition, else the mean of the states."""
        if (stated := cell.number("cell_leakage_power")) is not None:
            return stated
        by_state: defaultdict[str | None, float] = defaultdict(float)
        for group in cell.all("leakage_power"):  # a state has one for each supply
            by_state[group.text("when")] += group.number("value") or 0.0
        if not by_state:
            return self._library.number("default_cell_leakage_power") or 0.0
        return by_state[None] if None in by_state else sum(by_state.values()) / len(by_state)

    def _pin(self, name: str, declared: Declared, pinout: Pinout, scaling: Scaling) -> Pin:
        stated = (declared.giving("direction").text("direction") or "").lower()
        if (direction := _DIRECTIONS.get(stated)) is None:
            raise declared.groups[0].error(f"pin {name!r} needs a direction: {', '.join(_DIRECTIONS)}")
        function, three_state = (
            pinout.function(declared.giving(keyword), keyword, declared.position)
            for keyword in ("function", "three_state")
        )
        roles = (role for role in _GATE_ROLES if declared.groups[0].flag(f"clock_gate_{role}_pin"))
        return Pin(
            name=name,
            direction=direction,
            capacitance=(
                self._capacitance(declared, "rise", stated, scaling),
                self._capacitance(declared, "fall", stated, scaling),
            ),
            function=function,
            three_state=three_state,
            is_clock=declared.giving("clock").flag("clock"),
            clock_gate_role=next(roles, None),
            fanout_load=self._number(declared, "fanout_load", "default_fanout_load") or 0.0,
            limits=self._limits(declared, scaling, drives=direction in (Direction.OUTPUT, Direction.INOUT)),
            pulse_start=_pulse_start(declared.giving("pulse_clock")),
        )

    def _number(self, declared: Declared, keyword: str, default: str, scale: float = 1.0) -> float | None:
        own = declared.giving(keyword).number(keyword, scale)
        return self._library.number(default, scale) if own is None else own

    def _capacitance(
        self, declared: Declared, edge: str, direction: str, scaling: Scaling
    ) -> tuple[float, float]:
        scale = self._units.capacitance_pf * scaling.of("pin_cap")
        for group in declared.groups:
            if bounds := group.last(f"{edge}_capacitance_range"):
                least, most = bounds.as_numbers(2)
                return least * scale, most * scale
            for keyword in (f"{edge}_capacitance", "capacitance"):
                if (value := group.number(keyword, scale)) is not None:
                    return value, value
        default = self._library.number(f"default_{direction}_pin_cap", scale) or 0.0
        return default, default

    def _limits(self, declared: Declared, scaling: Scaling, drives: bool) -> PinLimits:
        def most(keyword: str, scale: float) -> float | None:
            return self._number(declared, keyword, f"default_{keyword}" if drives else "", scale)

        return PinLimits(
            max_transition=most("max_transition", self._units.time_ns),
            max_capacitance=most("max_capacitance", self._units.capacitance_pf),
            max_fanout=most("max_fanout", 1.0),
            min_pulse_width_high=self._least(declared, "min_pulse_width_high", scaling),
            min_pulse_width_low=self._least(declared, "min_pulse_width_low", scaling),
            min_period=self._least(declared, "min_period", scaling),
        )

    def _least(self, declared: Declared, keyword: str, scaling: Scaling) -> float | None:
        """A pulse width or a period. Where a pin has one for each state of the cell, the strictest holds."""
        group, attribute = _BY_STATE[keyword]
        own, by_state = declared.giving(keyword), declared.giving(group)
        if keyword not in own and group not in by_state:
            return None
        scale = self._units.time_ns * scaling.of(keyword)
        times = [
            own.number(keyword, scale),
            *(state.number(attribute, scale) for state in by_state.all(group)),
        ]
        return max((time for time in times if time is not None), default=None)


def read_storage(cell: Group, pinout: Pinout) -> Iterator[Storage]:
    for group in cell.all("ff", "latch", "ff_bank", "latch_bank"):
        is_latch = group.keyword.startswith("latch")
        keywords = (*(("enable", "data_in") if is_latch else ("clocked_on", "next_state")), "clear", "preset")
        bits = group.arguments[-1]
        is_bank = group.keyword.endswith("bank") and bits.isdecimal() and len(bits) < 6
        for position in range(int(bits)) if is_bank else [None]:
            functions = (pinout.function(group, keyword, position) for keyword in keywords)
            yield Storage(is_latch, tuple(group.arguments[:2]), *functions)


def _pulse_start(pin: Group) -> int | None:
    if (shape := pin.text("pulse_clock")) is None:
        return None
    if not (found := re.fullmatch("(?:rise|fall)_triggered_(high|low)_pulse", shape.lower())):
        raise pin.error(f"pulse_clock needs a value such as rise_triggered_high_pulse, not {shape[:60]!r}")
    return RISE if found[1] == "high" else FALL


def _unread(cell: Group, pinout: Pinout) -> Iterator[UnreadGroup]:
    for clock in cell.all("generated_clock"):
        names = (clock.text("clock_pin") or "").split()
        pins = tuple(pin for name in names for pin in pinout.pins_named(name, clock))
        yield UnreadGroup(clock.keyword, clock.line, pins)
    for owner, pins in pinout.owners:
        for group in owner.all("tlatch", "pin_capacitance", "max_cap", "max_trans"):
            yield UnreadGroup(group.keyword, group.line, pins)


def _modes(cell: Group, pinout: Pinout) -> dict[str, dict[str, Function]]:
    return {
        mode.name: {
            value.name: when
            for value in mode.all("mode_value")
            if (when := pinout.function(value, "when", None))
        }
        for mode in cell.all("mode_definition")
    }


def _state_table(cell: Group) -> StateTable | None:
    if (group := cell.last("statetable")) is None:
        return None
    return StateTable(tuple(group.arguments[0].split()), tuple(group.arguments[-1].split()))
