"""The netlist of a `TimedDesign`: the questions about it, and its edits."""

from atlas_cli.core.codes import USAGE
from atlas_cli.core.errors import AtlasError
from atlas_cli.workflows.timing.edits.editing import Update
from atlas_cli.workflows.timing.public.handle import DesignHandle

_LARGEST_LOAD = 1e15  # pF, as for any number in a constraint file


class Editing(DesignHandle):
    def cell_of(self, instance: str) -> str:
        return self._editor.design.cell_of(self._instance(instance)).name

    def set_load(self, net: str, capacitance: float) -> None:
        """Give a net's wire this capacitance, as `set_load` on a net does. That of its pins adds to it."""
        number = self._editor.design.find_net(net)
        if number < 0:
            raise self._unknown("net", net)
        if not 0 <= capacitance <= _LARGEST_LOAD:
            raise AtlasError(USAGE, f"the load is {capacitance} pF, but must be from 0 to {_LARGEST_LOAD:g}")
        self._editor.set_load(number, float(capacitance))

    def swap_cell(self, instance: str, cell: str) -> None:
        """Make an instance one of another library cell, which has pins of the same names and directions."""
        self._editor.swap_cell(self._instance(instance), cell)

    def update(self) -> Update:
        """Apply the waiting edits now. Returns what the latest update took."""
        self._timer()
        return self._editor.last_update

    def _instance(self, name: str) -> int:
        instance = self._editor.design.instance_names.find(name)
        if instance < 0:
            raise self._unknown("leaf instance", name)
        return instance
