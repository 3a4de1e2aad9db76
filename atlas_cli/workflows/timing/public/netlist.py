"""The questions that `TimedDesign` answers about its netlist and its libraries."""

import numpy as np

from atlas_cli.core.codes import USAGE
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.timing.design.liberty.cell import Cell
from atlas_cli.core.timing.design.netlist.design import UNCONNECTED
from atlas_cli.core.timing.edits.cells import Catalogue
from atlas_cli.core.timing.edits.datasheet import LibraryCell
from atlas_cli.workflows.timing.edits.corner import EditedCorner
from atlas_cli.workflows.timing.public.handle import DesignHandle


class Netlist(DesignHandle):
    def instances(self) -> list[str]:
        """Every leaf instance."""
        return [name for name in self._netlist.instance_names.frozen().tolist() if name]

    def nets(self) -> list[str]:
        netlist = self._netlist
        names = netlist.segment_names.frozen().take(netlist.net_segment.values).tolist()
        is_own = netlist.segment_net.values[netlist.net_segment.values] == np.arange(len(names))
        return [name for name, own in zip(names, is_own.tolist(), strict=True) if name and own]

    def cell_of(self, instance: str) -> str:
        return self._netlist.cell_of(self._instance(instance)).name

    def pins_of(self, instance: str) -> list[str]:
        """Their full names."""
        netlist = self._netlist
        return [netlist.pin_name(pin) for pin in netlist.pins_of(self._instance(instance))]

    def net_of(self, pin: str) -> str | None:
        """The net on a pin or a port; None if it is on none."""
        netlist = self._netlist
        net = netlist.pin_net[self._pin(pin)]
        return None if net == UNCONNECTED else netlist.net_name(net)

    def drivers_of(self, net: str) -> list[str]:
        """The outputs of cells, the input ports and the inouts on a net."""
        netlist = self._netlist
        return [netlist.pin_name(pin) for pin in netlist.drivers(self._net(net))]

    def driver_of(self, net: str) -> str | None:
        """None if nothing drives the net. A net with several drivers is an error."""
        drivers = self.drivers_of(net)
        if len(drivers) > 1:
            raise AtlasError(USAGE, f"the net {net} has {len(drivers):,} drivers", "use drivers_of")
        return drivers[0] if drivers else None

    def sinks_of(self, net: str) -> list[str]:
        """The inputs of cells and the output ports on a net."""
        netlist = self._netlist
        return [netlist.pin_name(pin) for pin in netlist.sinks(self._net(net))]

    def equivalent_cells(self, instance: str) -> list[str]:
        """The cells with the pins and the logic of the instance's, by increasing area.

        Its own is among them. Others that are marked `dont_use`, or that some corner lacks, are not.
        """
        own = self._netlist.cell_of(self._instance(instance))
        return [
            cell.name
            for cell in self._catalogues[0].equivalents(own)
            if cell.name == own.name or self._is_usable(cell)
        ]

    def buffer_cells(self) -> list[str]:
        """The buffers that may be used, by increasing area."""
        return [cell.name for cell in self._catalogues[0].buffers() if self._is_usable(cell)]

    def library_cell(self, cell: str) -> LibraryCell:
        """Its figures and its tables. Over several corners, they are those of the first."""
        corner = self._design.corners[self.corners[0]]
        assert self._netlist and isinstance(corner, EditedCorner)
        return LibraryCell.of(corner.catalogue.named(cell))

    def area(self, instance: str | None = None, *, macros: bool = True) -> float:
        """Of one instance or of all, in the libraries' unit."""
        return max(
            sum(cell.area * count for cell, count in cells) for cells in self._counts(instance, macros)
        )

    def leakage(self, instance: str | None = None, *, macros: bool = True) -> float:
        """Of one instance or of all, in watts, from each cell's one figure for all its states."""
        return max(
            sum(cell.leakage * count for cell, count in cells) for cells in self._counts(instance, macros)
        )

    def _counts(self, instance: str | None, macros: bool) -> list[list[tuple[Cell, int]]]:
        """For each corner, the cells in use and how often."""
        netlist = self._netlist
        if instance is None:
            used = list(zip(netlist.cells, np.bincount(netlist.instance_cell.values).tolist(), strict=False))
        else:
            used = [(netlist.cell_of(self._instance(instance)), 1)]
        catalogues = [corner.catalogue for corner in self._corners if isinstance(corner, EditedCorner)]
        return [
            [(each.counterpart(cell), count) for cell, count in used if macros or not cell.is_macro]
            for each in catalogues
        ]

    @property
    def _catalogues(self) -> list[Catalogue]:
        """Of all corners. The first is the netlist's own."""
        assert self._netlist
        return [
            corner.catalogue for corner in self._design.corners.values() if isinstance(corner, EditedCorner)
        ]

    def _is_usable(self, cell: Cell) -> bool:
        return not cell.dont_use and all(cell.name in catalogue for catalogue in self._catalogues[1:])
