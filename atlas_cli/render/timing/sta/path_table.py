"""The columns of a path report, and the rows of its pins."""

from functools import cache
from itertools import pairwise

import numpy as np

from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.analysis.paths.points import PointArrays
from atlas_cli.core.timing.arrays import NONE, Array, Ints, Reals
from atlas_cli.core.timing.design.netlist.crossings import boundaries_between, highest_segments
from atlas_cli.core.timing.design.netlist.design import UNCONNECTED
from atlas_cli.core.timing.lowering.numbering import marked
from atlas_cli.render.timing.sta.numbers import MARKS, Numbers
from atlas_cli.workflows.timing.design.compiling import Compilation

_FANOUT_WIDTH = 6
_RULE_OVERHANG = 43  # by which a rule is longer than the columns of numbers
_PORT_KINDS = ("in", "out", "inout")  # by direction


@frozen
class Fields:
    """What `-fields` adds."""

    fanout: bool = False
    capacitance: bool = False
    slew: bool = False
    input_pins: bool = False
    hierarchical_pins: bool = False
    net: bool = False


class PathTable:
    """Every line comes with its end. The worst paths have most rows in common, so each is made once."""

    def __init__(self, made: Compilation, fields: Fields, numbers: Numbers) -> None:
        self.design, self.fields, self.numbers = made.source.design, fields, numbers
        assert made.compiled.details
        self._nets, self._names = made.compiled.details.nets, made.lowered.signoff.names
        self._is_register_clock = np.zeros(self.design.pin_count, np.bool_)
        self._is_register_clock[made.lowered.structure.register_pins] = True
        self._launches = marked(made.compiled.details.launch_pins, self.design.pin_count)
        self._line = self._template("sssss")
        widths = _FANOUT_WIDTH * fields.fanout + numbers.width * (fields.capacitance + fields.slew + 2)
        self.rule = "-" * (widths + _RULE_OVERHANG) + "\n"
        self.heading = self._line % ("Fanout", "Cap", "Slew", "Delay", "Time", " ", "Description") + self.rule
        self.step, self.total, self._crossings = cache(self._step), cache(self._total), cache(self._crossed)

    def _template(self, kinds: str) -> str:
        """For the fanout, capacitance, slew, delay and time, each `s` for text, `f` for a number or `-` for a
        blank; and then for the mark and the description. `%.0s` takes a value and prints nothing.
        """
        fields, width = self.fields, self.numbers.width
        widths = _FANOUT_WIDTH * fields.fanout, width * fields.capacitance, width * fields.slew, width, width
        forms = {"s": "%{0}s ", "f": "%{0}.{1}f ", "-": "%{0}.0s "}
        columns = zip(kinds, widths, strict=True)
        numbers = (
            forms[kind].format(size, self.numbers.digits) if size else "%.0s" for kind, size in columns
        )
        return f"{''.join(numbers)}%s %s\n"

    def _step(self, what: str, delay: float, time: float, mark: str = " ", slew: float | None = None) -> str:
        text = self.numbers.path_time
        return self._line % ("", "", "" if slew is None else text(slew), text(delay), text(time), mark, what)

    def _total(self, what: str, time: float, mark: str = " ") -> str:
        return self._line % ("", "", "", "", self.numbers.path_time(time), mark, what)

    def negated_total(self, what: str, time: float) -> str:
        """A term that is subtracted has its minus sign even when it is zero."""
        text = self.numbers.path_time(time)
        return self._line % ("", "", "", "", text[1:] if text[0] == "-" else f"-{text}", " ", what)

    def labels(self, pins: Ints) -> list[str]:
        """Each pin's name, with its cell or its direction."""
        directions = self.design.port_direction
        named = zip(pins.tolist(), self._names.take(pins).tolist(), self._names.cells_of(pins), strict=True)
        return [f"{name} ({cell or _PORT_KINDS[directions.item(pin)]})" for pin, name, cell in named]

    def pin_rows(
        self, points: PointArrays, arrival: Reals, skipped: list[int], before: list[float]
    ) -> list[str]:
        """The text of each path's pins, less its first `skipped`. Its first delay counts from `before`."""
        sizes = np.diff(points.offset)
        place = np.arange(len(points.pin)) - np.repeat(points.offset[:-1] + skipped, sizes)
        is_last = np.zeros(len(place), np.bool_)
        is_last[points.offset[1:][sizes > 0] - 1] = True
        is_first = (place == 0) & np.repeat(np.equal(skipped, 0), sizes)
        is_clock_pin = (self._is_register_clock[points.pin] & (place == 0)) | self._launches[points.pin]
        is_shown = points.is_driver | is_first | is_last | is_clock_pin | self.fields.input_pins
        is_shown &= place >= 0
        ends, shown = np.append(0, np.cumsum(is_shown))[points.offset], np.flatnonzero(is_shown)
        arrival = arrival[shown]
        delay, has_rows = np.diff(arrival, prepend=0.0), ends[:-1] < ends[1:]
        delay[ends[:-1][has_rows]] = arrival[ends[:-1][has_rows]] - np.array(before)[has_rows]
        drives = points.is_driver[shown] & ~(is_last[shown] & self._nets.receives(points.pin[shown]))
        following = np.where(is_last | (not self.fields.hierarchical_pins), NONE, np.roll(points.pin, -1))[
            shown
        ]

        kind = (
            points.pin[shown].astype(np.int64) * 4 + points.edge[shown] * 2 + drives
        ) << 32 | following + 1
        firsts, row_of = _distinct(kind, arrival, delay)
        texts = self._rows(points, shown[firsts], drives[firsts], delay[firsts], arrival[firsts])
        for row in np.flatnonzero(drives[firsts] & (following[firsts] != NONE)).tolist():
            texts[row] += self._crossings(points.pin.item(shown[firsts[row]]), following.item(firsts[row]))
        rows = np.array(texts, np.object_)[row_of].tolist()
        return ["".join(rows[first:last]) for first, last in pairwise(ends.tolist())]

    def _rows(self, points: PointArrays, at: Array, drives: Array, delay: Reals, time: Reals) -> list[str]:
        units, pins = self.numbers.units, points.pin[at]
        nets = np.where(drives, self.design.pin_net[pins], UNCONNECTED)
        times = np.stack([points.slew[at], delay, time]) / units.time_ns
        times[np.abs(times) < 0.5 * 10.0**-self.numbers.digits] = 0.0
        values = zip(
            np.append(self._nets.fanout, 0)[nets].tolist(),
            (points.total_load[at] / units.capacitance_pf).tolist(),
            *times.tolist(),
            map(MARKS.__getitem__, points.edge[at].tolist()),
            self.labels(pins),
            strict=True,
        )
        templates = self._template("--fff"), self._template("sffff")
        texts = [templates[is_driver] % row for is_driver, row in zip(drives.tolist(), values, strict=True)]
        if self.fields.net:
            named, indent = np.flatnonzero(nets != UNCONNECTED), self._remark("")[:-1]
            names = self.design.hierarchy.segment_names.take(highest_segments(self.design, pins[named]))
            for row, name in zip(named.tolist(), names.tolist(), strict=True):
                texts[row] += f"{indent}{name} (net)\n"
        return texts

    def _crossed(self, driver: int, load: int) -> str:
        tree = self.design.hierarchy
        crossed = boundaries_between(self.design, driver, load)
        modules = (tree.module_names[tree.scope_module[tree.boundary_scope[pin]]] for pin in crossed)
        named = zip(crossed, modules, strict=True)
        return "".join(self._remark(f"{tree.boundary_names[pin]} ({module})") for pin, module in named)

    def _remark(self, what: str) -> str:
        return self._line % ("", "", "", "", "", " ", what)


def _distinct(*columns: Array) -> tuple[Array, Array]:
    """One row of each kind, and each row's place among those."""
    order = np.lexsort(columns)
    is_new = np.ones(len(order), np.bool_)
    is_new[1:] = np.any([np.diff(column[order]) != 0 for column in columns], axis=0)
    place = np.empty(len(order), np.int64)
    place[order] = np.cumsum(is_new) - 1
    return order[is_new], place
