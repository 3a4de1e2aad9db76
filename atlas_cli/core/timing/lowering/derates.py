"""The factors by which delays and check margins are scaled."""

from typing import NamedTuple

import numpy as np

from atlas_cli.core.timing.arrays import Ints, Reals
from atlas_cli.core.timing.design.constraints import Derates
from atlas_cli.core.timing.design.netlist.design import Design
from atlas_cli.core.timing.lowering.numbering import Numbered, distinct, ids

Factors = tuple[float, ...]  # by transition, then min/max
CLOCK_PATH, DATA_PATH = 0, 1
UNSCALED: Factors = (1.0,) * 4


class Derate(NamedTuple):
    delay: tuple[Factors, Factors] = (UNSCALED, UNSCALED)  # on a clock's path, and on data's
    check: Factors = UNSCALED


class DerateTable:
    """Numbers the distinct derates. 0 scales nothing."""

    def __init__(self, design: Design, derates: Derates) -> None:
        self.all = Numbered(Derate())
        self.of_nets = self._number(derates.net_delay, np.ones((2, 2, 2)))
        self.of_cells = self._number(derates.cell_delay, derates.cell_check)
        own = derates.instances
        values = np.where(np.isnan(own.value), np.stack([derates.cell_delay, derates.cell_check]), own.value)
        firsts, combination = distinct(*values.reshape(len(values), 16).T)
        self._design = design
        self._of_instance = np.full(design.instance_count + 1, self.of_cells, np.int32)
        self._of_instance[own.ids] = ids([self._number(*values[first]) for first in firsts])[combination]
        self.varies = bool(len(own.ids))

    def of_pins(self, pins: Ints) -> Ints:
        """The derate of each pin's cell."""
        return self._of_instance[self._design.pin_instance[pins]]

    def _number(self, delay: Reals, check: Reals) -> int:
        on_clock, on_data = (tuple(factors.ravel().tolist()) for factors in delay)
        return self.all.number(Derate((on_clock, on_data), tuple(check[DATA_PATH].ravel().tolist())))
