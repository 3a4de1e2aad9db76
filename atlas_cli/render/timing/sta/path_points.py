"""The head of a path report: what kind of thing the path starts and ends at, and by which clock."""

from functools import cache

from atlas_cli.core.timing.analysis.paths.record import EDGES, ClockEdge, Start, TimingPath
from atlas_cli.core.timing.design.liberty.cell import Cell
from atlas_cli.core.timing.design.liberty.registers import register_of
from atlas_cli.core.timing.design.netlist.design import Design

_LINE_WIDTH = 79
_DIRECTIONS = ("rising", "falling")  # by transition


def clock_as_seen(clock: ClockEdge, transition: int | None) -> tuple[str, str]:
    """The name and edge at a register's clock pin. A clock that arrives inverted gets a prime."""
    if transition is None or EDGES[transition] == clock.edge:
        return clock.clock, clock.edge
    return f"{clock.clock}'", EDGES[transition]


class Terminals:
    """`transition` is that at the register's clock pin, and None where there is no such pin."""

    def __init__(self, design: Design, *, split_lines: bool) -> None:
        self._design, self._split_lines = design, split_lines
        self._storage = cache(_storage)

    def startpoint(self, path: TimingPath, pin: int, transition: int | None) -> str:
        design, clocked = self._design, _clocked_by(path.launch, transition)
        if path.start is Start.CLOCK and path.launch:
            name, kind = design.pin_name(pin), f"clock source '{path.launch.clock}'"
        elif pin < design.port_count:
            name, kind = design.pin_name(pin), f"input port{clocked}"
        elif path.start is Start.INPUT:
            name, kind = (
                design.pin_name(pin),
                f"internal path startpoint{clocked}" if clocked else "internal pin",
            )
        else:
            instance = design.pin_instance.item(pin)
            name, kind = (
                design.instance_names[instance],
                self._storage(design.cell_of(instance), transition) + clocked,
            )
        return self._line("Startpoint", name, kind)

    def endpoint(self, path: TimingPath, pin: int, clock: ClockEdge | None, transition: int | None) -> str:
        design, clocked = self._design, _clocked_by(clock, transition)
        if pin < design.port_count:
            return self._line("Endpoint", design.pin_name(pin), f"output port{clocked}")
        if self.is_bare_end(path, pin):
            kind = "internal pin" if path.check == "unconstrained" else f"internal path endpoint{clocked}"
            return self._line("Endpoint", design.pin_name(pin), kind)
        instance, direction = design.pin_instance.item(pin), _DIRECTIONS[transition or 0]
        if path.check in ("recovery", "removal") and clock:
            kind = f"{path.check} check against {direction}-edge clock {clock_as_seen(clock, transition)[0]}"
        elif path.check.startswith("clock gating"):
            leading = _DIRECTIONS[(transition or 0) ^ (not path.is_setup)]
            kind = f"{leading} clock gating-check end-point{clocked}"
        elif design.cell_of(instance).clock_gating:
            kind = f"{direction} clock gating-check end-point{clocked}"
        elif path.check.startswith("data check"):
            kind = f"{direction} edge-triggered data to data check{clocked}"
        else:
            kind = self._storage(design.cell_of(instance), transition) + clocked
        return self._line("Endpoint", design.instance_names[instance], kind)

    def is_bare_end(self, path: TimingPath, pin: int) -> bool:
        """Whether the path ends at a port, or at a pin that has no check of its own."""
        design = self._design
        if pin < design.port_count:
            return True
        if path.capture:
            return False
        instance = design.pin_instance.item(pin)
        index = pin - design.pin_start.item(instance)
        return not any(arc.target == index and any(arc.constraint) for arc in design.cell_of(instance).arcs)

    def _line(self, key: str, name: str, kind: str) -> str:
        is_long = self._split_lines and len(key) + len(name) + len(kind) + 4 > _LINE_WIDTH
        return f"{key}: {name}\n{'':{len(key) + 2}}({kind})\n" if is_long else f"{key}: {name} ({kind})\n"


def _clocked_by(clock: ClockEdge | None, transition: int | None) -> str:
    return f" clocked by {clock_as_seen(clock, transition)[0]}" if clock else ""


def _storage(cell: Cell, transition: int | None) -> str:
    register = register_of(cell)
    active = next(iter(register.clock_pins.values()), 0) if register else 0
    if register and register.is_latch:
        return f"{('positive', 'negative')[active]} level-sensitive latch"
    return f"{_DIRECTIONS[active if transition is None else transition]} edge-triggered flip-flop"
