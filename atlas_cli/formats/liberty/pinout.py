"""Which pins a cell has, once its buses and bundles are taken apart, and what their names refer to."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from atlas_cli.core.codes import OVERSIZED
from atlas_cli.core.timing.design.liberty.logic import Function
from atlas_cli.formats.liberty.functions import parse_function
from atlas_cli.formats.liberty.groups import Group

MOST_PINS = 100_000
_MENTIONS_PER_PIN = 4  # in its bus, in a range, on its own, and one to spare
_RANGE = re.compile(r"(.+)([\[<(])(\d{1,9}):(\d{1,9})([\]>)])")


@dataclass
class Declared:
    """What the library says of one pin: its own groups first, then those of its bus or bundle."""

    groups: list[Group] = field(default_factory=list)
    position: int | None = None  # within that bus or bundle

    def giving(self, keyword: str) -> Group:
        """The group to ask for an attribute."""
        for group in self.groups:
            if keyword in group:
                return group
        return self.groups[0]


class Pinout:
    def __init__(self, cell: Group, bus_types: Mapping[str, Group], bus_style: str) -> None:
        self._cell = cell
        self._bus_types = {**bus_types, **{group.name: group for group in cell.all("type")}}
        self._bus_style = bus_style
        self._index: dict[str, int] = {}
        self._mentions = 0
        self.names: list[str] = []
        self.declared: list[Declared] = []
        self.buses: dict[str, tuple[int, ...]] = {}
        self._bundles: dict[str, tuple[int, ...]] = {}
        # Each group that can hold `timing` groups, with the sets of pins that it speaks for.
        self.owners: list[tuple[Group, tuple[int, ...]]] = []
        for group in cell.all("pin", "bus", "bundle"):
            if group.keyword != "pin":
                self._add_collection(group)
            for pin in [group] if group.keyword == "pin" else group.all("pin"):
                for name in pin.arguments:
                    self._declare(pin, self._known(name) or tuple(map(self._add, self._expanded(name))))

    def has(self, name: str) -> bool:
        return bool(self._known(name))

    def pins_named(self, name: str, asker: Group) -> tuple[int, ...]:
        """The pins that a name of a pin, a bus, a bundle or a range stands for."""
        pins = self._known(name) or tuple(self._index.get(bit, -1) for bit in self._expanded(name))
        if -1 in pins:
            raise asker.error(f"cell {self._cell.name!r} has no pin {name!r}")
        return pins

    def function(self, group: Group, keyword: str, position: int | None) -> Function | None:
        """An attribute that is an expression. In that of a bus, another bus means its matching bit."""
        if not (text := group.text(keyword)):
            return None
        try:
            function = parse_function(text)
        except ValueError as cause:
            raise group.error(f"{keyword} {text[:60]!r} is not an expression: {cause}") from None
        variables = tuple(self._variable(name, position) for name in function.variables)
        return function if variables == function.variables else replace(function, variables=variables)

    def _variable(self, name: str, position: int | None) -> str:
        pins = self._known(name)
        if len(pins) == 1:
            return self.names[pins[0]]
        return self.names[pins[position]] if position is not None and position < len(pins) else name

    def _known(self, name: str) -> tuple[int, ...]:
        if name in self._index:
            return (self._index[name],)
        return self.buses.get(name) or self._bundles.get(name) or ()

    def _expanded(self, name: str) -> list[str]:
        if not (found := _RANGE.fullmatch(name)):
            return [name]
        stem, opening, left, right, closing = found.groups()
        return [f"{stem}{opening}{bit}{closing}" for bit in self._bits(int(left), int(right))]

    def _bits(self, left: int, right: int) -> range:
        self.require_room(abs(left - right))
        step = 1 if right >= left else -1
        return range(left, right + step, step)

    def require_room(self, count: int) -> None:
        if count >= MOST_PINS:
            message = f"cell {self._cell.name!r} has more pins than the limit of {MOST_PINS:,}"
            raise self._cell.error(message, cause=OVERSIZED)

    def _add(self, name: str) -> int:
        if name not in self._index:
            self.require_room(len(self.names))
            self._index[name] = len(self.names)
            self.names.append(name)
            self.declared.append(Declared())
        return self._index[name]

    def _declare(self, group: Group, pins: tuple[int, ...]) -> None:
        self._mentions += len(pins)
        self.require_room(self._mentions // _MENTIONS_PER_PIN)
        self.owners.append((group, pins))
        for pin in pins:
            self.declared[pin].groups.insert(0, group)

    def _add_collection(self, group: Group) -> None:
        if group.keyword == "bus":
            pins = self.buses[group.name] = tuple(self._add_bit(group.name, bit) for bit in self._span(group))
        elif members := group.last("members"):
            pins = self._bundles[group.name] = tuple(map(self._add, members.arguments))
        else:
            raise group.error(f"bundle {group.name!r} has no members")
        self._declare(group, pins)
        for position, pin in enumerate(pins):
            self.declared[pin].position = position

    def _add_bit(self, bus: str, bit: int) -> int:
        """Bits are named as in Verilog, and found by the library's own style as well."""
        pin = self._add(f"{bus}[{bit}]")
        self._index[self._bus_style.replace("%d", str(bit)).replace("%s", bus)] = pin
        return pin

    def _span(self, bus: Group) -> range:
        name = bus.text("bus_type") or ""
        if (shape := self._bus_types.get(name)) is None:
            raise bus.error(f"bus {bus.name!r} needs a bus_type that a type group defines, not {name!r}")
        left, right = int(shape.number("bit_from") or 0), int(shape.number("bit_to") or 0)
        if left == right and (width := int(shape.number("bit_width") or 1)) > 1:
            left, right = (left + width - 1, left) if shape.flag("downto") else (left, left + width - 1)
        return self._bits(left, right)
