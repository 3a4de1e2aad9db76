"""A design with its propagated values, which is what every export reads."""

from dataclasses import dataclass

from atlas_cli import _native
from atlas_cli.core.timing.arrays import Reals
from atlas_cli.core.timing.design.constraints import Constraints
from atlas_cli.core.timing.design.netlist.design import Design
from atlas_cli.core.timing.lowering.lower import Lowered
from atlas_cli.core.timing.problem.record import LutBank
from atlas_cli.core.timing.problem.values import Values


@dataclass(frozen=True, eq=False)
class Timed:
    design: Design
    constraints: Constraints
    lowered: Lowered
    values: Values  # of every node

    @property
    def node_load(self) -> Reals:
        """[nodes, rise/fall, min/max] what delay tables are read at: with an RC wire, its effective load."""
        return self.lowered.problem.state.load


def open_tables(bank: LutBank) -> _native.Tables:
    """The look-up of the propagation, for arrays of table numbers and arguments."""
    return _native.Tables(
        bank.table_shape.ravel(), bank.table_argument.ravel(), bank.table_start, bank.table_data
    )
