"""Wires guessed from fanout alone, for a design that is not yet routed."""

from dataclasses import replace

import numpy as np

from atlas_cli.core.timing.arrays import NONE, Array, Flags, Ints, Reals
from atlas_cli.core.timing.design.constraints import Settings
from atlas_cli.core.timing.design.liberty.library import WireLoad
from atlas_cli.core.timing.design.netlist.design import UNCONNECTED, Design
from atlas_cli.core.timing.lowering.numbering import ids
from atlas_cli.core.timing.lowering.wires.nets import RcNet
from atlas_cli.core.timing.lowering.wires.network import Network, grouped_by_net


def estimate_network(design: Design, model: WireLoad, port_fanouts: Settings) -> Network:
    """Point `net` holds the drivers. In a balanced tree each sink has a branch; else all share one."""
    on_net = design.pin_net != UNCONNECTED
    sinks = np.flatnonzero(design.receives() & ~design.drives() & on_net)
    inside = np.bincount(design.pin_net[design.receives() & on_net], minlength=design.net_count)
    outside = np.zeros((design.net_count, 2))  # by min/max
    is_output = (design.receives() & on_net)[port_fanouts.ids]
    loads = np.nan_to_num(port_fanouts.value[is_output])
    np.add.at(outside, design.pin_net[port_fanouts.ids[is_output]], loads)
    outside = outside if loads.any() else outside[:, :1]
    if model.tree == "balanced_tree":
        branch_net, branch = design.pin_net[sinks], np.arange(len(sinks))
    else:
        branch_net, branch = np.unique(design.pin_net[sinks], return_inverse=True)
    branches = np.bincount(branch_net, minlength=design.net_count)[:, None]
    at_driver, at_branch, resistance = _wires(model, inside, outside, branches)
    capacitance, resistance = np.concatenate([at_driver, at_branch[branch_net]]), resistance[branch_net]
    nodes = np.stack([branch_net, design.net_count + np.arange(len(branch_net))], axis=1, dtype=np.int32)
    pin_point = np.where(design.drives(), design.pin_net, np.int32(NONE))
    pin_point[sinks] = design.net_count + branch
    point_net = np.append(np.arange(design.net_count), branch_net).astype(np.int32)
    none_bare = np.zeros(design.pin_count, np.bool_)
    network = grouped_by_net(design, point_net, capacitance, nodes, resistance, pin_point, none_bare)
    # As in OpenSTA, the load outside a port adds nothing to the delay of the branch to that port.
    return replace(network, weightless_pins=design.port_count * (model.tree == "balanced_tree"))


def estimate_net(model: WireLoad, pins: Ints, drives: Flags, receives: Flags, outside: Reals) -> RcNet:
    """The same for one net. `outside` is [min/max]: the fanout beyond its ports."""
    is_sink = receives & ~drives
    branch = is_sink.cumsum() if model.tree == "balanced_tree" else is_sink
    count = int(branch.max(initial=0))
    at_driver, at_branch, resistance = _wires(
        model, receives.sum(keepdims=True), outside[None], ids([[count]])
    )
    return RcNet(
        np.concatenate([at_driver, at_branch.repeat(count, axis=0)]),
        ids([(0, point) for point in range(1, count + 1)]),
        resistance.repeat(count, axis=0),
        pins,
        ids(np.where(is_sink, branch, np.where(drives, 0, NONE))),
        drives,
    )


def _wires(model: WireLoad, inside: Array, outside: Reals, branches: Array) -> tuple[Reals, Reals, Reals]:
    """[nets, min/max]: the capacitance at the drivers, and each branch's capacitance and resistance."""
    fanout = inside[:, None] + outside
    # As in OpenSTA, the branches to the loads outside a port take their share, but are no part of the net.
    # A wire with no resistance has no branches, and so counts whole.
    shares = np.maximum(branches + outside * (model.tree == "balanced_tree" and model.resistance > 0), 1)
    length = np.where(fanout > 0, model.length(fanout.ravel()).reshape(fanout.shape), 0.0) / shares
    resistance = length * (0.0 if model.tree == "best_case_tree" else model.resistance)
    return np.where(branches == 0, length, 0.0) * model.capacitance, length * model.capacitance, resistance
