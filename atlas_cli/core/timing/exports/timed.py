"""A design with its propagated values, which is what every export reads."""

from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.arrays import Reals
from atlas_cli.core.timing.design.constraints import Constraints
from atlas_cli.core.timing.design.netlist.design import Design
from atlas_cli.core.timing.lowering.lower import Lowered
from atlas_cli.core.timing.problem.values import Values


@frozen(eq=False)
class Timed:
    design: Design
    constraints: Constraints
    lowered: Lowered
    values: Values  # of every node

    @property
    def node_load(self) -> Reals:
        """[nodes, rise/fall, min/max] what delay tables are read at: with an RC wire, its effective load."""
        return self.lowered.problem.state.load
