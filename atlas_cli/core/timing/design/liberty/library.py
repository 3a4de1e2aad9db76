"""A library as a whole: its units, its wire-load models and its cells."""

from collections.abc import Iterable, Mapping
from dataclasses import field

import numpy as np

from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.arrays import Reals
from atlas_cli.core.timing.design.liberty.cell import Cell, Thresholds


@frozen
class Units:
    """The size of the library's own units. Every record has been converted already."""

    time_ns: float = 1.0
    capacitance_pf: float = 1.0
    resistance_kohm: float = 1.0
    leakage_watts: float = 1.0
    voltage_volts: float = 1.0
    current_amperes: float = 1.0


@frozen
class Conditions:
    """A process, voltage and temperature, each None where the library does not say."""

    process: float | None = None
    voltage: float | None = None  # V
    temperature: float | None = None


@frozen
class WireLoad:
    """An estimate of a wire from its fanout."""

    name: str
    capacitance: float  # pF per unit of length
    resistance: float  # kilohms per unit of length
    slope: float  # length per fanout beyond the listed ones
    fanout_length: tuple[tuple[float, float], ...]  # by increasing fanout
    tree: str  # the `tree_type` of the library's default operating conditions

    def length(self, fanout: Reals) -> Reals:
        """Interpolated between the listed fanouts, and continued with `slope` on either side."""
        if not self.fanout_length:
            return np.zeros_like(fanout)
        fanouts, lengths = np.array(self.fanout_length).T
        beyond = fanout - np.clip(fanout, fanouts[0], fanouts[-1])
        length: Reals = np.maximum(np.interp(fanout, fanouts, lengths) + beyond * self.slope, 0.0)
        return length


@frozen
class OperatingCondition:
    values: Mapping[str, float]  # those that it gives of "process", "voltage" and "temperature"
    tree: str  # `tree_type`, for wire-load models
    has_own_cells: bool  # `scaled_cell` groups describe cells for it


@frozen(eq=False)
class Library:
    name: str
    file: str
    units: Units
    thresholds: Thresholds
    wire_loads: Mapping[str, WireLoad]
    cells: Mapping[str, Cell]  # a cell is built when first asked for; listing the names costs nothing
    named_conditions: Mapping[str, OperatingCondition] = field(default_factory=dict)
    # The quantities for which it has k-factors, each with the value to which the tables have been scaled.
    scaled_to: Mapping[str, float | None] = field(default_factory=dict)
    nominal: Conditions = Conditions()
    conditions: Conditions | None = None  # of the default operating condition, or else the only one
    path: str = ""  # absolute, so that the power tables can be read later from any working directory
    modified_ns: int = 0  # of that file, when it was read


def find_cell(libraries: Iterable[Library], name: str) -> Cell | None:
    """The cell of that name in the first library that has one."""
    return next((library.cells[name] for library in libraries if name in library.cells), None)
