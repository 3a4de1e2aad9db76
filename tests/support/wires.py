"""Small routed designs on the round-number library."""

from dataclasses import dataclass

import numpy as np

from atlas_cli.core.timing.design.constraints import Constraints
from atlas_cli.core.timing.design.netlist.design import Design
from atlas_cli.core.timing.design.wire_model import WireModel
from atlas_cli.core.timing.lowering.wires.routing import Routing
from atlas_cli.formats.spef import read_spef
from atlas_cli.workflows.timing.design.compiling import lower_design, propagate_on_cpu

HEADER = '*SPEF "IEEE 1481-1998" *C_UNIT 1 PF *R_UNIT 1 KOHM\n'


def net_text(name, terminals, capacitors, resistors):
    """`capacitors` maps nodes to pF, and `resistors` lists (node, node, kilohms)."""
    lines = [
        f"*D_NET {name} 0 *CONN",
        *(f"*{'I' if ':' in pin else 'P'} {pin} B" for pin in terminals),
        "*CAP",
    ]
    lines += [f"{index} {node} {value}" for index, (node, value) in enumerate(capacitors.items())]
    lines += ["*RES", *(f"{index} {a} {b} {value}" for index, (a, b, value) in enumerate(resistors))]
    return "\n".join([*lines, "*END\n"])


@dataclass
class Routed:
    """`files` maps an instance, or "" for the top, to SPEF text. Values are [early, late] of a rise."""

    design: Design
    files: dict
    model: str = "rc"
    constraints: Constraints | None = None

    def __post_init__(self):
        scopes = self.design.hierarchy.scope_names
        blocks = tuple(
            (read_spef([text.encode("latin-1")], f"{name or 'top'}.spef"), scopes.find(name))
            for name, text in self.files.items()
        )
        routing = Routing(blocks, WireModel(self.model))
        self.lowered, self.wired = lower_design(self.design, self.constraints or Constraints(), routing)
        self.values = propagate_on_cpu(self.lowered.problem)
        self.warnings = {notice.code: notice.message for notice in self.wired.notices}

    def node(self, pin):
        return self.lowered.signoff.layout.pin_node[self.design.find_pin(pin)]

    def load(self, net):
        """What its last driver feels."""
        drivers = self.lowered.structure.graph.node_driver
        node = np.flatnonzero(np.isin(drivers, self.design.pins_on(self.design.find_net(net))))[-1]
        return self.lowered.problem.state.load[node, 0].tolist()

    def wire_delay(self, pin):
        graph = self.lowered.problem.graph
        return graph.wires.wire_delay[graph.arc_start[self.node(pin)], 0].tolist()

    def slew(self, pin):
        return self.values.slew[self.node(pin), 0].tolist()
