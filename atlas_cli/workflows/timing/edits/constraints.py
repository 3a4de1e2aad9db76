"""The constraints of a design that is being edited."""

from typing import NamedTuple

from atlas_cli.core.errors import Notice
from atlas_cli.core.timing.design.comparison import same_constraints
from atlas_cli.core.timing.design.constraints import Constraints
from atlas_cli.core.timing.edits import log
from atlas_cli.core.timing.edits.cells import Catalogue, buffer_pins, matching_arcs
from atlas_cli.core.timing.edits.netlist import EditedNetlist
from atlas_cli.core.timing.sdc.queries.filters import cells_passing
from atlas_cli.workflows.timing.design.constraints import read_constraints
from atlas_cli.workflows.timing.design.sources import SourceDesign


class _Reading(NamedTuple):
    edit_count: int  # in the log when the files were read
    constraints: Constraints
    warnings: tuple[Notice, ...]


class EditedConstraints:
    """Constraints stay on the objects that they named, as in OpenSTA.

    Files that select by cell are the exception. They are read again after an edit that may change what they
    select, and undoing that edit brings back the earlier reading.
    """

    def __init__(self, netlist: EditedNetlist, source: SourceDesign, catalogue: Catalogue) -> None:
        self._netlist, self._catalogue = netlist, catalogue
        self.files = [path.absolute() for path in source.sources.sdc]
        self._reader = log.LogReader(netlist.log)
        self._readings = [_Reading(0, source.constraints, source.constraint_warnings)]
        self._reviewed = len(netlist.log)  # the edits that the last reading is known to hold for

    def replace(self, constraints: Constraints) -> None:
        self._readings = [_Reading(0, constraints, ())]

    def current(self) -> tuple[Constraints, tuple[Notice, ...]]:
        """The constraints are the same object for as long as they say the same."""
        _, constraints, warnings = self._readings[-1]
        if not (
            self.files
            and (constraints.depends_on_cells or constraints.depends_on_logic or constraints.cell_filters)
        ):
            return constraints, warnings
        edits = self._netlist.log
        unchanged = len(edits) - len(self._reader.catch_up()[1])
        self._reviewed = min(self._reviewed, unchanged)
        while self._readings[-1].edit_count > unchanged:
            self._readings.pop()
            self._reviewed = min(self._reviewed, self._readings[-1].edit_count)
        before = self._readings[-1].constraints
        if any(_may_change(before, edit) for edit in edits[self._reviewed :]):
            constraints, warnings = read_constraints(
                self.files, self._catalogue.rebound(self._netlist.design)
            )
            is_same = same_constraints(before, constraints)
            self._readings.append(_Reading(len(edits), before if is_same else constraints, warnings))
        self._reviewed = len(edits)
        return self._readings[-1][1:]


def _may_change(constraints: Constraints, edit: log.Edit) -> bool:
    on_cells, on_logic, filters = (
        constraints.depends_on_cells,
        constraints.depends_on_logic,
        constraints.cell_filters,
    )
    match edit:
        case log.Swapped():
            chosen = (cells_passing([edit.old, edit.cell], each) for each in filters)
            changes_logic = on_logic and matching_arcs(edit.old, edit.cell) is None
            return on_cells or changes_logic or any(old != new for old, new in chosen)
        case log.InstanceMade() | log.InstanceDeleted():
            changes_logic = on_logic and buffer_pins(edit.cell) is None
            return on_cells or changes_logic or any(cells_passing([edit.cell], each)[0] for each in filters)
    return isinstance(edit, log.Connected | log.Disconnected) and (
        on_cells or constraints.depends_on_connections
    )
