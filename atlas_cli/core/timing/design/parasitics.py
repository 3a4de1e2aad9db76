"""One SPEF file, before it meets a design: W nets, with n nodes, r resistors and t terminals in all."""

from enum import Enum, auto
from typing import NamedTuple

from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.arrays import Ints, Reals
from atlas_cli.core.timing.design.netlist.names import Names

PORT = -1  # in terminal_instance


class Oddity(Enum):
    """What a file may hold that its user should be told of, in the order of kernels/spef/scan.hpp."""

    PINS_INCLUDED = auto()  # the header says that pin capacitance is included
    NEGATIVE_CAPACITOR = auto()
    NO_CAPACITORS = auto()  # a net has only its total
    NO_RESISTORS = auto()
    INDUCTOR = auto()
    PORT_CONDITION = auto()  # a load, slew or driving cell outside a port
    REDUCED_NET = auto()  # the reader refuses these


class Sighting(NamedTuple):
    line: int  # of the first
    times: int

    def __str__(self) -> str:
        return str(self.line) + (f" (and {self.times - 1:,} more)" if self.times > 1 else "")


@frozen(eq=False)
class Parasitics:
    """A terminal is a node that is also a pin of an instance, or a port of the file's own design."""

    file: str
    net_names: Names  # [W]
    net_line: Ints  # [W]
    net_node_start: Ints  # [W+1] each net's nodes lie together, and so do its resistors
    net_resistor_start: Ints  # [W+1]
    capacitance: Reals  # [n, 1 or min/max] pF to ground, coupling capacitors included
    resistor_nodes: Ints  # [r, 2]
    resistance: Reals  # [r, as many columns] kilohms
    instance_names: Names  # a name may recur
    pin_names: Names  # of ports too
    terminal_net: Ints  # [t] never decreasing
    terminal_node: Ints  # [t]
    terminal_instance: Ints  # [t] in `instance_names`, or PORT
    terminal_pin: Ints  # [t] in `pin_names`
    oddities: dict[Oddity, Sighting]

    def terminal_name(self, terminal: int) -> str:
        instance = int(self.terminal_instance[terminal])
        pin = self.pin_names[int(self.terminal_pin[terminal])]
        return pin if instance == PORT else f"{self.instance_names[instance]}/{pin}"

    def place_of(self, terminal: int) -> str:
        return f"{self.file}:{self.net_line[self.terminal_net[terminal]]}"
