"""The boolean functions of cells, as the decision diagrams of kernels/exports/functions.hpp."""

from collections.abc import Collection

from atlas_cli import _native
from atlas_cli.core.codes import OVERSIZED
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.timing.arrays import NONE
from atlas_cli.core.timing.design.liberty.cell import Cell
from atlas_cli.core.timing.design.liberty.logic import Function

NEVER, ALWAYS, HALF_THE_TIME = range(3)  # the first three functions


class Functions:
    """Numbers the functions of cells. Those that differ only in their names share a number."""

    def __init__(self) -> None:
        self.native = _native.Functions()
        self._known: dict[tuple[tuple[int, ...], tuple[int, ...], int], int] = {}

    def condition(self, cell: Cell, function: Function) -> int:
        """For its probability alone. A variable that is not a pin of the cell counts as 0."""
        return self._number(cell, function, NONE)

    def sensitivity(self, cell: Cell, function: Function, name: str) -> int:
        """The condition under which a change of this variable changes the function."""
        return self._number(cell, function, function.variables.index(name))

    def signal(self, cell: Cell, function: Function, steady: Collection[str] = ()) -> int:
        """For its transition density too, to which the variables in `steady` add nothing."""
        names = (name for name in function.variables if name in cell.pin_index and name not in steady)
        inputs = [(cell.pin_index[name], self.sensitivity(cell, function, name)) for name in names]
        return self.native.add_signal(self.condition(cell, function), inputs)

    def _number(self, cell: Cell, function: Function, flipped: int) -> int:
        key = function.steps, tuple(cell.pin_index.get(name, NONE) for name in function.variables), flipped
        if (number := self._known.get(key)) is None:
            try:
                number = self._known[key] = self.native.add(*key)
            except ValueError as limit:
                message = f"{cell.file}:{cell.line}: a function of cell {cell.name} needs more than {limit}"
                raise AtlasError(OVERSIZED, message, "split the function, or leave it out") from None
        return number
