"""The nets between the pins of a design: their names, drivers, sinks and loads."""

from functools import cached_property
from typing import Annotated

import numpy as np

from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.analysis.signoff.storage import OR_NONE, Below
from atlas_cli.core.timing.arrays import NONE, Array, Codes, Flags, Ints, Reals
from atlas_cli.core.timing.design.liberty.cell import Direction
from atlas_cli.core.timing.design.netlist.names import Names


@frozen(eq=False)
class Nets:
    """A net has a name in each module that it passes. Those are its aliases."""

    aliases: Names
    alias_net: Annotated[Ints, "[aliases]", Below("nets")]
    net_alias: Annotated[Ints, Below("aliases")]  # the name that reports use
    pin_net: Annotated[Ints, "[pins]", Below("nets"), OR_NONE]
    # As declared, so an input port is an input although it drives its net.
    pin_direction: Annotated[Codes, "[pins]", Below(len(Direction))]
    port_count: Annotated[Ints, "[]"]
    total_load: Annotated[Reals, "[routed, 2, 2]"]  # no rows, unless drivers see an effective capacitance

    def names(self, nets: Ints) -> Names:
        return self.aliases.take(self.net_alias[nets])

    def drives(self, pins: Array) -> Flags:
        return self._faces(pins, port=Direction.INPUT, cell=Direction.OUTPUT)

    def receives(self, pins: Array) -> Flags:
        return self._faces(pins, port=Direction.OUTPUT, cell=Direction.INPUT)

    @cached_property
    def fanout(self) -> Array:
        """[nets] the pins and ports that listen to each net."""
        sinks = self.pin_net[self.receives(np.arange(len(self.pin_net)))]
        return np.bincount(sinks + 1, minlength=len(self.net_alias) + 1)[1:]

    def total_loads(self, pins: Ints, driven: Reals) -> Reals:
        """[pins, 2, 2] all the capacitance on each one's net, given the loads that their nodes drive."""
        if not len(self.total_load):
            return driven
        nets = self.pin_net[pins]
        return np.where((nets != NONE)[:, None, None], self.total_load[nets], driven)

    def pins_named(self, pattern: str) -> Ints:
        """The drivers of the nets with a matching alias, or else their sinks. A bus stands for its bits."""
        aliases = np.concatenate([self.aliases.match(each) for each in (pattern, f"{pattern}[*]")])
        pins = np.flatnonzero(np.isin(self.pin_net, self.alias_net[aliases])).astype(np.int32)
        drives = self.drives(pins)
        return pins[drives | ~np.isin(self.pin_net[pins], self.pin_net[pins[drives]])]

    def _faces(self, pins: Array, port: Direction, cell: Direction) -> Flags:
        direction = self.pin_direction[pins]
        faces: Flags = direction == np.where(pins < self.port_count, np.int8(port), np.int8(cell))
        faces |= direction == Direction.INOUT
        return faces
