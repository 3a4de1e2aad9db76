"""Look-up tables: their templates, their axes and their units."""

import math

import numpy as np

from atlas_cli.core.timing.arrays import Reals
from atlas_cli.core.timing.design.liberty.cell import Table, Variable
from atlas_cli.core.timing.design.liberty.library import Units
from atlas_cli.core.timing.design.netlist import codes
from atlas_cli.formats.liberty.groups import Group

_VARIABLES = {variable.value: variable for variable in Variable} | {
    "input_transition_time": Variable.INPUT_SLEW
}
_LOADS = (Variable.LOAD, Variable.RELATED_OUTPUT_LOAD)
_INDICES = ("index_1", "index_2", "index_3")


class TableReader:
    """Reads the tables of one library. Their values are times, unless `scale` is given."""

    def __init__(
        self, library: Group, units: Units, keyword: str = "lu_table_template", scale: float | None = None
    ) -> None:
        self._units, self._keyword, self._scale = units, keyword, scale or units.time_ns
        self._templates = {template.name: template for template in library.all(keyword)}
        self._variables: dict[str, tuple[Variable, ...]] = {"scalar": ()}
        self._axes: dict[tuple[bytes, Variable], Reals] = {}  # most tables repeat another's

    def read(self, table: Group | None) -> Table | None:
        if table is None:
            return None
        template = table.name or "scalar"
        variables = self._variables_of(template, table)
        axes = tuple([self._axis(table, template, _INDICES[n], each) for n, each in enumerate(variables)])
        values = table.table_numbers("values")
        shape = [*map(len, axes)]
        if values is None or len(values) != math.prod(shape):
            count = 0 if values is None else len(values)
            raise table.error(f"{table.keyword} has {count} values, but its axes need {math.prod(shape)}")
        if axes and table.row_length() not in (1, shape[-1], len(values)):
            raise table.error(f"the rows of {table.keyword} need {shape[-1]} values each")
        return Table(variables, axes, values * self._scale)

    def _variables_of(self, template: str, table: Group) -> tuple[Variable, ...]:
        if template not in self._variables:
            if template not in self._templates:
                raise table.error(f"there is no {self._keyword} named {template!r}")
            given = [self._templates[template].text(f"variable_{axis}") for axis in (1, 2, 3)]
            while given and given[-1] is None:
                given.pop()
            if unknown := [name for name in given if name not in _VARIABLES]:
                message = f"a table indexed by {unknown[0]} is not supported"
                hint = "use a library whose tables depend on slew and load alone"
                raise table.error(message, hint, codes.UNSUPPORTED_LIBERTY)
            self._variables[template] = tuple(_VARIABLES[name] for name in given if name)
        return self._variables[template]

    def _axis(self, table: Group, template: str, index: str, variable: Variable) -> Reals:
        points = (table if index in table else self._templates[template]).table_numbers(index)
        if points is None or not len(points):
            raise table.error(f"neither {table.keyword} nor its template has an {index}")
        key = (points.tobytes(), variable)
        if key not in self._axes:
            axis = points * (self._units.capacitance_pf if variable in _LOADS else self._units.time_ns)
            if not np.all(axis[1:] > axis[:-1]):
                raise table.error(f"the points of {index} do not increase")
            self._axes[key] = axis
        return self._axes[key]
