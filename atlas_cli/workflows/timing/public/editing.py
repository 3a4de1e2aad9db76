"""The edits of a `TimedDesign`, its trials, and the files that hand them on."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from atlas_cli.core.codes import USAGE
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.timing.design.liberty.cell import Cell
from atlas_cli.core.timing.edits import operations
from atlas_cli.core.timing.edits.codes import REFUSED_EDIT
from atlas_cli.core.timing.edits.netlist import EditedNetlist
from atlas_cli.workflows.timing.edits import writing
from atlas_cli.workflows.timing.edits.corner import EditedCorner, Update
from atlas_cli.workflows.timing.file_lists import File
from atlas_cli.workflows.timing.public.netlist import Netlist

Result = TypeVar("Result")


class Trial:
    """Made by `TimedDesign.trial`. The edits inside its `with` block are undone at the end, unless kept."""

    def __init__(self, netlist: EditedNetlist) -> None:
        self._netlist = netlist
        self._mark = netlist.mark()
        self._is_kept = False

    def __enter__(self) -> Self:
        self._mark, self._is_kept = self._netlist.mark(), False
        return self

    def __exit__(self, failure: type[BaseException] | None, *details: object) -> None:
        if failure or not self._is_kept:
            self._netlist.undo_to(self._mark)

    def keep(self) -> None:
        """The edits stay, unless an exception ends the block or a trial around this one is undone."""
        self._is_kept = True


class Editing(Netlist):
    def trial(self) -> Trial:
        return Trial(self._netlist)

    def set_load(self, net: str, capacitance: float) -> None:
        """Give a net's wire this capacitance, as `set_load` on a net does. That of its pins adds to it."""
        self._edit(operations.set_load, self._net(net), capacitance)

    def set_loads(self, nets: Iterable[str], capacitances: ArrayLike) -> None:
        """`set_load` on many nets, with a capacitance for each or one for all."""
        given = np.asarray(capacitances, np.float64)
        values = given.ravel().tolist() if given.ndim else given.item()
        with self.trial() as all_or_none:
            for net, capacitance in _paired(nets, values, "capacitances"):
                operations.set_load(self._netlist, self._net(net), capacitance)
            all_or_none.keep()

    def swap_cell(self, instance: str, cell: str) -> None:
        """Make an instance one of another library cell, which has pins of the same names and directions."""
        self._edit(operations.swap_cell, self._instance(instance), self._cell(cell))

    def swap_cells(self, instances: Iterable[str], cells: str | Iterable[str]) -> None:
        """`swap_cell` on many instances, with a cell for each or one for all."""
        with self.trial() as all_or_none:
            for instance, cell in _paired(
                instances, cells if isinstance(cells, str) else list(cells), "cells"
            ):
                operations.swap_cell(self._netlist, self._instance(instance), self._cell(cell))
            all_or_none.keep()

    def insert_buffer(
        self, net: str, cell: str, sinks: str | Iterable[str] | None = None, *, name: str | None = None
    ) -> str:
        """Put a buffer between a net's driver and these sinks, or all. Returns the buffer's full name."""
        pins = None if sinks is None else [*map(self._pin, [sinks] if isinstance(sinks, str) else sinks)]
        instance = self._edit(operations.insert_buffer, self._net(net), self._cell(cell), pins, name)
        return self._netlist.instance_names[instance]

    def remove_buffer(self, instance: str) -> None:
        """What drove the buffer then drives its sinks."""
        self._edit(operations.remove_buffer, self._deletable(instance))

    def make_instance(self, name: str, cell: str) -> None:
        """With its pins on no net. The name is a full path."""
        self._edit(operations.make_instance, name, self._cell(cell))

    def delete_instance(self, instance: str) -> None:
        self._edit(operations.delete_instance, self._deletable(instance))

    def make_net(self, name: str) -> None:
        self._edit(operations.make_net, name)

    def delete_net(self, net: str) -> None:
        """Its pins are left on no net."""
        self._edit(operations.delete_net, self._net(net))

    def connect(self, pin: str, net: str) -> None:
        """The pin must be on no net."""
        self._edit(operations.connect, self._pin(pin), self._net(net))

    def disconnect(self, pin: str) -> None:
        self._edit(operations.disconnect, self._pin(pin))

    def update(self) -> Update:
        """Apply the waiting edits now. Returns what the latest update took, over all corners."""
        updates = [corner.update() for corner in self._corners]
        return Update(max(each.method for each in updates), sum(each.nodes_evaluated for each in updates))

    def write_verilog(self, file: File) -> None:
        """Write the netlist with its hierarchy. Like the next two, it is gzipped if the name ends in .gz."""
        writing.write_verilog(self._netlist, self._output(file))

    def write_spef(self, file: File) -> None:
        """Write the wires of the whole design, to go with `write_verilog`."""
        writing.write_spef(self._netlist, self._edited_corner, self._output(file))

    def write_edits(self, file: File) -> None:
        """Write the edits so far as Tcl commands for OpenSTA and OpenROAD."""
        writing.write_edits(self._netlist, self._output(file))

    def write_problem(self, file: File) -> None:
        """Write what `atlas timing import` would for the edited design."""
        writing.write_problem_file(self._netlist, self._edited_corner, self._output(file))

    def _edit(self, operation: Callable[..., Result], *arguments: Any) -> Result:
        """Even Ctrl-C leaves no edit half made."""
        netlist = self._netlist
        mark = netlist.mark()
        try:
            return operation(netlist, *arguments)
        except BaseException:
            netlist.undo_to(mark)
            raise

    def _cell(self, name: str) -> Cell:
        """Every corner must have it."""
        own, *others = self._catalogues
        cell = own.named(name)
        for catalogue in others:
            catalogue.named(name)
            catalogue.counterpart(cell)
        return cell

    def _deletable(self, name: str) -> int:
        """Without its pin a clock would reach nothing, and the paths that it times would pass unseen."""
        instance = self._instance(name)
        pins = self._netlist.pins_of(instance)
        corners = (each for each in self._design.corners.values() if isinstance(each, EditedCorner))
        for clock in (clock for corner in corners for clock in corner.constraints.current()[0].clocks):
            sources = [clock.generation.source] if clock.generation else []
            if any(pin in pins for pin in [*clock.pins.tolist(), *sources]):
                message = f"{clock.place}: the clock {clock.name} needs a pin of {name}"
                raise AtlasError(REFUSED_EDIT, message, "define the clock elsewhere")
        return instance


def _paired(names: Iterable[str], values: Any, what: str) -> Iterable[tuple[str, Any]]:
    listed: Sequence[str] = [names] if isinstance(names, str) else list(names)
    if not isinstance(values, list):
        values = [values] * len(listed)
    if len(values) != len(listed):
        raise AtlasError(USAGE, f"there are {len(listed):,} names but {len(values):,} {what}")
    return zip(listed, values, strict=True)
