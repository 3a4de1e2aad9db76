"""The columns of a path report, and the rows of its pins."""

from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np

from atlas_cli.core.timing.analysis.paths.points import PointArrays
from atlas_cli.core.timing.arrays import Flags, Reals
from atlas_cli.core.timing.design.netlist.crossings import boundaries_between
from atlas_cli.core.timing.design.netlist.design import UNCONNECTED
from atlas_cli.render.timing.sta.numbers import MARKS, Numbers
from atlas_cli.workflows.timing.design.compiling import Compilation

_FANOUT_WIDTH = 6
_RULE_OVERHANG = 43  # by which a rule is longer than the columns of numbers


@dataclass(frozen=True)
class Fields:
    """What `-fields` adds."""

    fanout: bool = False
    capacitance: bool = False
    slew: bool = False
    input_pins: bool = False
    hierarchical_pins: bool = False
    net: bool = False


class PathTable:
    """Every line comes with its end. The worst paths share most of their pins, so each row is made once."""

    def __init__(self, made: Compilation, fields: Fields, numbers: Numbers) -> None:
        self.design, self.fields, self.numbers = made.source.design, fields, numbers
        assert made.compiled.details
        self._fanout = made.compiled.details.nets.fanout
        self._is_register_clock = np.zeros(self.design.pin_count, np.bool_)
        self._is_register_clock[made.lowered.structure.register_pins] = True
        width = numbers.width
        optional = (_FANOUT_WIDTH, fields.fanout), (width, fields.capacitance), (width, fields.slew)
        # `%.0s` takes the value of a column that is not shown, and prints nothing.
        self._line = "".join(f"%{size}s " if is_shown else "%.0s" for size, is_shown in optional)
        self._line += f"%{width}s %{width}s %s %s\n"
        self.rule = (
            "-" * (sum(size for size, is_shown in optional if is_shown) + 2 * width + _RULE_OVERHANG) + "\n"
        )
        self.heading = self._line % ("Fanout", "Cap", "Slew", "Delay", "Time", " ", "Description") + self.rule
        self.step, self.total, self.pin_label = cache(self._step), cache(self._total), cache(self._pin_label)
        self._pin_row, self.crossings = cache(self._make_pin_row), cache(self._crossings)

    def _step(self, what: str, delay: float, time: float, mark: str = " ", slew: float | None = None) -> str:
        text = self.numbers.time
        return self._line % ("", "", "" if slew is None else text(slew), text(delay), text(time), mark, what)

    def _total(self, what: str, time: float, mark: str = " ") -> str:
        return self._line % ("", "", "", "", self.numbers.time(time), mark, what)

    def negated_total(self, what: str, time: float) -> str:
        """A term that is subtracted has its minus sign even when it is zero."""
        text = self.numbers.time(time)
        return self._line % ("", "", "", "", text[1:] if text[0] == "-" else f"-{text}", " ", what)

    def _pin_label(self, pin: int) -> str:
        design = self.design
        if pin < design.port_count:
            return f"{design.port_names[pin]} ({('in', 'out', 'inout')[design.port_direction[pin]]})"
        return f"{design.pin_name(pin)} ({design.cell_of(design.pin_instance.item(pin)).name})"

    def pin_rows(
        self, points: PointArrays, arrival: Reals, skipped: list[int], before: list[float]
    ) -> list[str]:
        """The text of each path's pins, less its first `skipped`. Its first delay counts from `before`."""
        sizes = np.diff(points.offset)
        place = np.arange(len(points.pin)) - np.repeat(points.offset[:-1] + skipped, sizes)
        is_last = np.isin(np.arange(len(place)), points.offset[1:] - 1)
        shown: Flags = (
            points.is_driver | is_last | self._is_register_clock[points.pin] | self.fields.input_pins
        )
        shown = (place >= 0) & (shown | ((place == 0) & np.repeat(np.equal(skipped, 0), sizes)))
        ends = np.append(0, np.cumsum(shown))[points.offset]
        arrival = arrival[shown]
        delay, has_rows = np.diff(arrival, prepend=0.0), ends[:-1] < ends[1:]
        delay[ends[:-1][has_rows]] = arrival[ends[:-1][has_rows]] - np.array(before)[has_rows]
        following = np.where(is_last | (not self.fields.hierarchical_pins), -1, np.roll(points.pin, -1))
        drives = points.is_driver & ~(is_last & (np.repeat(sizes, sizes) > 1))
        columns = points.pin, points.edge, drives, points.total_load, points.slew, following
        rows = [
            *map(self._pin_row, *(each[shown].tolist() for each in columns), delay.tolist(), arrival.tolist())
        ]
        return ["".join(rows[first:last]) for first, last in pairwise(ends.tolist())]

    def _make_pin_row(
        self,
        pin: int,
        edge: int,
        drives: bool,
        load: float,
        slew: float,
        following: int,
        delay: float,
        time: float,
    ) -> str:
        text, label = self.numbers.time, self.pin_label(pin)
        if not drives:
            return self._line % ("", "", text(slew), text(delay), text(time), MARKS[edge], label)
        net = self.design.pin_net.item(pin)
        fanout = 0 if net == UNCONNECTED else self._fanout.item(net)
        row = self._line % (
            fanout,
            self.numbers.capacitance(load),
            text(slew),
            text(delay),
            text(time),
            MARKS[edge],
            label,
        )
        if self.fields.net and net != UNCONNECTED:
            row += self._remark(f"{self.design.net_name(net)} (net)")
        return row + self.crossings(pin, following) if following >= 0 else row

    def _crossings(self, driver: int, load: int) -> str:
        tree = self.design.hierarchy
        crossed = boundaries_between(self.design, driver, load)
        modules = (tree.module_names[tree.scope_module[tree.boundary_scope[pin]]] for pin in crossed)
        return "".join(
            self._remark(f"{tree.boundary_names[pin]} ({module})")
            for pin, module in zip(crossed, modules, strict=True)
        )

    def _remark(self, what: str) -> str:
        return self._line % ("", "", "", "", "", " ", what)
