"""Wires guessed from fanout alone, for a design that is not yet routed."""

from dataclasses import replace

import numpy as np

from atlas_cli.core.timing.arrays import NONE
from atlas_cli.core.timing.design.liberty.library import WireLoad
from atlas_cli.core.timing.design.netlist.design import UNCONNECTED, Design
from atlas_cli.core.timing.lowering.wires.network import Network, grouped_by_net


def estimate_network(design: Design, model: WireLoad) -> Network:
    """Point `net` holds the drivers. In a balanced tree each sink has a branch; else all share one."""
    on_net = design.pin_net != UNCONNECTED
    sinks = np.flatnonzero(design.receives() & ~design.drives() & on_net)
    fanout = np.bincount(design.pin_net[design.receives() & on_net], minlength=design.net_count)
    if model.tree == "balanced_tree":
        branch_net, branch = design.pin_net[sinks], np.arange(len(sinks))
    else:
        branch_net, branch = np.unique(design.pin_net[sinks], return_inverse=True)
    branches = np.bincount(branch_net, minlength=design.net_count)
    length = np.where(fanout > 0, model.length(fanout.astype(np.float64)), 0.0) / np.maximum(branches, 1)

    capacitance = np.append(np.where(branches == 0, length, 0.0), length[branch_net]) * model.capacitance
    resistance = length[branch_net] * (0.0 if model.tree == "best_case_tree" else model.resistance)
    nodes = np.stack([branch_net, design.net_count + np.arange(len(branch_net))], axis=1, dtype=np.int32)
    pin_point = np.where(design.drives(), design.pin_net, np.int32(NONE))
    pin_point[sinks] = design.net_count + branch
    point_net = np.append(np.arange(design.net_count), branch_net).astype(np.int32)
    none_bare = np.zeros(design.pin_count, np.bool_)
    network = grouped_by_net(
        design, point_net, capacitance[:, None], nodes, resistance[:, None], pin_point, none_bare
    )
    # As in OpenSTA, the load outside a port adds nothing to the delay of the branch to that port.
    return replace(network, weightless_pins=design.port_count * (model.tree == "balanced_tree"))
