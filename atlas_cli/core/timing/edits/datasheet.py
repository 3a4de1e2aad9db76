"""What an optimiser needs to know of a library cell, so that it never has to read the Liberty file."""

from collections.abc import Mapping
from dataclasses import field, replace
from functools import lru_cache
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.arrays import Reals
from atlas_cli.core.timing.design.liberty.cell import Cell, Direction, LookupTable, Variable


@frozen(eq=False)
class LibraryCell:
    """Made by `TimedDesign.library_cell`. Times are in ns and capacitances in pF."""

    name: str
    area: float
    leakage: float  # W
    inputs: Mapping[str, float]  # each input's capacitance: the most of rise and fall
    outputs: tuple[str, ...]
    max_capacitance: float  # the tightest limit on an output's load, or inf
    is_sequential: bool
    is_macro: bool
    dont_use: bool
    _cell: Cell = field(repr=False)

    @classmethod
    def of(cls, cell: Cell) -> Self:
        inputs = [pin for pin in cell.pins if pin.direction == Direction.INPUT]
        outputs = [pin for pin in cell.pins if pin.direction in (Direction.OUTPUT, Direction.INOUT)]
        limits = [pin.limits.max_capacitance for pin in outputs]
        return cls(
            name=cell.name,
            area=cell.area,
            leakage=cell.leakage,
            inputs={pin.name: max(map(max, pin.capacitance)) for pin in inputs},
            outputs=tuple(pin.name for pin in outputs),
            max_capacitance=min((limit for limit in limits if limit is not None), default=np.inf),
            is_sequential=bool(cell.storage or cell.state_table),
            is_macro=cell.is_macro,
            dont_use=cell.dont_use,
            _cell=cell,
        )

    def delay(self, input_slew: ArrayLike, load: ArrayLike) -> Reals:
        """From the longest of all its arcs, rising or falling, at each point of their tables.

        The arguments broadcast, as in numpy.
        """
        return _worst(_envelopes(self._cell, "delay"), input_slew, load)

    def slew(self, input_slew: ArrayLike, load: ArrayLike) -> Reals:
        """Likewise, the slowest transition at an output."""
        return _worst(_envelopes(self._cell, "slew"), input_slew, load)


@lru_cache(maxsize=1 << 12)
def _envelopes(cell: Cell, name: str) -> list[LookupTable]:
    """One table for all those that have the same axes."""
    merged: dict[object, LookupTable] = {}
    arcs = (arc for arc in cell.arcs if arc.kind not in ("preset", "clear"))
    for table in (table for arc in arcs for table in getattr(arc, name) if table):
        axes = table.variables, *(axis.tobytes() for axis in table.axes)
        merged[axes] = replace(table, values=np.maximum(table.values, merged.get(axes, table).values))
    return list(merged.values())


def _worst(tables: list[LookupTable], input_slew: ArrayLike, load: ArrayLike) -> Reals:
    slews, loads = np.broadcast_arrays(np.asarray(input_slew, np.float64), np.asarray(load, np.float64))
    worst: Reals = np.max(
        [_looked_up(table, slews, loads) for table in tables] or [np.zeros_like(slews)], axis=0
    )
    return worst


def _looked_up(table: LookupTable, slews: Reals, loads: Reals) -> Reals:
    """Interpolated, and extrapolated beyond the ends, as in a propagation."""
    corners = [(np.zeros(slews.shape, np.intp), np.ones(slews.shape))]  # an index and a weight for each
    for variable, points in zip(table.variables, table.axes, strict=True):
        if len(points) > 1:
            value = slews if variable == Variable.INPUT_SLEW else loads
            low = np.clip(np.searchsorted(points, value) - 1, 0, len(points) - 2)
            share = (value - points[low]) / (points[low + 1] - points[low])
            sides = (low, 1 - share), (low + 1, share)
            corners = [
                (index * len(points) + at, weight * part) for index, weight in corners for at, part in sides
            ]
    return np.asarray(sum(table.values[index] * weight for index, weight in corners))
