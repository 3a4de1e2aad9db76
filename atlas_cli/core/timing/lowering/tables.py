"""Arithmetic on library tables, and packing them and the arc classes for a problem."""

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np

from atlas_cli.core.timing.arrays import Ints, Reals
from atlas_cli.core.timing.design.liberty.cell import LookupTable, Variable
from atlas_cli.core.timing.lowering.numbering import Numbered, ids
from atlas_cli.core.timing.lowering.wires.calculator import without_cell_slews
from atlas_cli.core.timing.problem.record import ZERO_TABLE, LutBank

# A delay table reads a slew and then loads. A check table reads the clock's slew, the data's, and a load.
_ARGUMENTS = {
    Variable.INPUT_SLEW: 0,
    Variable.LOAD: 1,
    Variable.RELATED_SLEW: 0,
    Variable.CONSTRAINED_SLEW: 1,
    Variable.RELATED_OUTPUT_LOAD: 2,
}


def constant(value: float) -> LookupTable | None:
    return LookupTable((), (), np.array([value], np.float64)) if value else None


def proportional(variable: Variable, slope: float) -> LookupTable | None:
    return LookupTable((variable,), (np.array([0.0, 1.0]),), np.array([0.0, slope])) if slope else None


def sliced_at(table: LookupTable, variable: Variable, value: float) -> LookupTable:
    """The table over the same axes, as if `variable` always had that value."""
    if variable not in table.variables:
        return table
    axis = table.variables.index(variable)
    points, grid = table.axes[axis], table.values.reshape([len(points) for points in table.axes])
    if len(points) == 1:
        return table
    index = int(np.clip(np.searchsorted(points, value) - 1, 0, len(points) - 2))
    low, high = grid.take([index], axis), grid.take([index + 1], axis)
    plane = low + (high - low) * ((value - points[index]) / (points[index + 1] - points[index]))
    return replace(table, values=np.broadcast_to(plane, grid.shape).ravel())


def value_at(table: LookupTable, slew: float, load: float = 0.0) -> float:
    """A delay or slew table's value for that input slew and that load."""
    return float(sliced_at(sliced_at(table, Variable.INPUT_SLEW, slew), Variable.LOAD, load).values[0])


def due_to_load(table: LookupTable) -> Reals:
    """The values, less what they would be with no load."""
    return table.values - sliced_at(table, Variable.LOAD, 0.0).values


@lru_cache
def _layout(
    lengths: tuple[int, ...], variables: tuple[Variable, ...]
) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """A table's shape and arguments, as a problem has them."""
    unused = (0,) * (3 - len(lengths))
    return (*lengths, *unused), (*map(_ARGUMENTS.__getitem__, variables), *unused)


def _flat(rows: Iterable[tuple[int, ...]]) -> Ints:
    return np.fromiter(chain.from_iterable(rows), np.int32)


class ArcClass(NamedTuple):
    edges: int  # bit 2 * input + output
    is_wire: bool
    delay: tuple[int, ...]  # by transition, then min/max
    slew: tuple[int, ...]
    setup: tuple[int, ...]  # by input transition


class Bank:
    """Tables and classes, each stored once however many arcs use it."""

    def __init__(self) -> None:
        self.classes: Numbered[ArcClass] = Numbered()
        self._contents: Numbered[tuple[tuple[int, ...], tuple[int, ...], bytes]] = Numbered()
        self._known: dict[tuple[LookupTable, float], int] = {}
        # With RC wires the problem's slews are start rows, and only the delay calculator reads slew tables.
        self.slews_are_annotated = False

    @property
    def table_count(self) -> int:
        return len(self._contents)

    def table(self, table: LookupTable | None, factor: float = 1.0) -> int:
        if table is None:
            return ZERO_TABLE
        if (number := self._known.get((table, factor))) is None:
            values = table.values if factor == 1 else table.values * factor
            data = b"".join([*map(np.ndarray.tobytes, table.axes), values.tobytes()])
            shape, arguments = _layout(tuple(map(len, table.axes)), table.variables)
            number = self._known[table, factor] = self._contents.number((shape, arguments, data))
        return number

    def class_setup(self, first: int = 0) -> Ints:
        return _flat(each.setup for each in self.classes.since(first)).reshape(-1, 2)

    def packed(self) -> LutBank:
        """As the problem has them."""
        bank = self.with_slew_tables()
        return without_cell_slews(bank) if self.slews_are_annotated else bank

    def with_slew_tables(self, first_class: int = 0, first_table: int = 0) -> LutBank:
        """From these on, for an edit that adds to the arrays of a problem."""
        classes, contents = self.classes.since(first_class), self._contents.since(first_table)
        edges = ids([each.edges for each in classes])
        sizes = [len(data) // 8 for _, _, data in contents]
        return LutBank(
            class_edges=(edges[:, None] >> np.arange(4) & 1).astype(np.bool_).reshape(-1, 2, 2),
            class_wire=np.array([each.is_wire for each in classes], np.bool_),
            class_delay=_flat(each.delay for each in classes).reshape(-1, 2, 2),
            class_slew=_flat(each.slew for each in classes).reshape(-1, 2, 2),
            table_shape=_flat(shape for shape, _, _ in contents).reshape(-1, 3),
            table_argument=_flat(arguments for _, arguments, _ in contents).reshape(-1, 3),
            table_start=np.cumsum([0, *sizes], dtype=np.int64)[:-1],
            table_data=np.frombuffer(b"".join(data for _, _, data in contents), np.float64),
        )
