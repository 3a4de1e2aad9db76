"""Look-up tables: their templates, their axes and their units."""

import math
from typing import NamedTuple

import numpy as np

from atlas_cli.core.timing.arrays import Reals
from atlas_cli.core.timing.design.liberty.cell import LookupTable, Variable
from atlas_cli.core.timing.design.liberty.library import Units
from atlas_cli.core.timing.design.netlist import codes
from atlas_cli.formats.liberty.groups import Group

_VARIABLES = {variable.value: variable for variable in Variable} | {
    "input_transition_time": Variable.INPUT_SLEW
}
_LOADS = (Variable.LOAD, Variable.RELATED_OUTPUT_LOAD)
_INDICES = ("index_1", "index_2", "index_3")


class _Grid(NamedTuple):
    variables: tuple[Variable, ...]
    axes: tuple[Reals, ...]
    size: int


class TableReader:
    """Reads the tables of one library. Their values are times, unless `scale` is given."""

    def __init__(
        self, library: Group, units: Units, keyword: str = "lu_table_template", scale: float | None = None
    ) -> None:
        self._units, self._keyword, self._scale = units, keyword, scale or units.time_ns
        self._templates = {template.name: template for template in library.all(keyword)}
        self._grids: dict[tuple[str | bytes | None, ...], _Grid] = {}  # most tables repeat another's

    def read(self, table: Group | None) -> LookupTable | None:
        if table is None:
            return None
        key = table.name, *map(table.table_numbers, _INDICES)
        variables, axes, size = self._grids.get(key) or self._grids.setdefault(key, self._grid(table))
        values = np.frombuffer(table.table_numbers("values") or b"")
        if len(values) != size:
            raise table.error(f"{table.keyword} has {len(values)} values, but its axes need {size}")
        if axes and table.row_length() not in (1, len(axes[-1]), size):
            raise table.error(f"the rows of {table.keyword} need {len(axes[-1])} values each")
        return LookupTable(variables, axes, values * self._scale)

    def _grid(self, table: Group) -> _Grid:
        if (name := table.name or "scalar") == "scalar":
            return _Grid((), (), 1)
        if name not in self._templates:
            raise table.error(f"there is no {self._keyword} named {name!r}")
        template = self._templates[name]
        variables = _variables_of(template, table)
        axes = tuple(self._axis(table, template, *each) for each in zip(_INDICES, variables, strict=False))
        return _Grid(variables, axes, math.prod(map(len, axes)))

    def _axis(self, table: Group, template: Group, index: str, variable: Variable) -> Reals:
        if not (points := (table if index in table else template).table_numbers(index)):
            raise table.error(f"neither {table.keyword} nor its template has an {index}")
        unit = self._units.capacitance_pf if variable in _LOADS else self._units.time_ns
        axis = np.frombuffer(points) * unit
        if not (axis[1:] > axis[:-1]).all():
            raise table.error(f"the points of {index} do not increase")
        return axis


def _variables_of(template: Group, table: Group) -> tuple[Variable, ...]:
    given = [template.text(f"variable_{axis}") for axis in (1, 2, 3)]
    while given and given[-1] is None:
        given.pop()
    if unknown := [name for name in given if name not in _VARIABLES]:
        message = f"a table indexed by {unknown[0]} is not supported"
        hint = "use a library whose tables depend on slew and load alone"
        raise table.error(message, hint, codes.UNSUPPORTED_LIBERTY)
    return tuple(_VARIABLES[name] for name in given if name)
