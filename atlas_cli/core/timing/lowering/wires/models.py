"""The two wire models, from a network to the loads and wire records that a design is lowered with."""

from collections.abc import Callable
from typing import Any

import numpy as np

from atlas_cli import _native
from atlas_cli.core.codes import OVERSIZED
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.timing.analysis.signoff.record import Layout
from atlas_cli.core.timing.arrays import NONE, Flags, Ints, Reals
from atlas_cli.core.timing.design.constraints import Constraints
from atlas_cli.core.timing.design.liberty.cell import Thresholds
from atlas_cli.core.timing.design.netlist.design import Design
from atlas_cli.core.timing.lowering.connecting.drives import driving_cell
from atlas_cli.core.timing.lowering.loads import SHARPENING, Wiring, ideal_wiring
from atlas_cli.core.timing.lowering.wires.network import Network
from atlas_cli.core.timing.problem.record import Problem

_NOTICEABLE = 1e-3  # a smaller difference in slew is not worth a node

# Lowers the design with a wiring and propagates it: the problem, its layout, and its [N, 2, 2] slews.
Trial = Callable[[Wiring], tuple[Problem, Layout, Reals]]


def lumped_wiring(design: Design, constraints: Constraints, network: Network) -> Wiring:
    """A net's load is all the capacitance that its driver reaches, and never less than with an ideal wire."""
    load = ideal_wiring(design, constraints).net_load
    nets = _routed(constraints, network)
    by_point = _point_capacitance(design, constraints, network).reshape(-1, 4)
    reached = [np.bincount(network.point_part, corner)[network.net_part[nets]] for corner in by_point.T]
    load[nets] = np.maximum(load[nets], np.stack(reached, axis=1).reshape(-1, 2, 2))
    return Wiring(load)


def rc_wiring(design: Design, constraints: Constraints, network: Network, trial: Trial) -> Wiring:
    """Effective loads, wire delays and slew degradation, at the slews that the design then has."""
    on_route = np.append(_routed(constraints, network), False)[design.pin_net] & network.pin_is_reached
    sinks = np.flatnonzero(on_route & design.receives()).astype(np.int32)
    sinks = sinks[np.argsort(design.pin_net[sinks], kind="stable")]
    lumped = lumped_wiring(design, constraints, network)
    zeros = np.zeros((len(sinks), 2, 2))
    problem, layout, slew = trial(Wiring(lumped.net_load, sinks, zeros, zeros))

    sink_counts = np.bincount(design.pin_net[sinks] + 1, minlength=design.net_count + 1)
    settled = _native.settle_wires(
        problem.arrays()
        | _drivers(design, constraints, network, problem, layout, on_route & design.drives())
        | {
            "slew": slew,
            # Some extractors write small negative capacitors, which no passive model can follow.
            "capacitance": np.maximum(_point_capacitance(design, constraints, network), 0.0),
            "resistor_nodes": network.resistor_nodes,
            "resistance": network.resistance,
            "sink_start": sink_counts.cumsum(dtype=np.int32),
            "sink_node": layout.pin_node[sinks],
            "sink_point": network.pin_point[sinks],
        }
    )
    if settled["too_dense"] != NONE:
        message = (
            f"net {design.net_name(settled['too_dense'])!r} is past the limit on resistor meshes and drivers"
        )
        raise AtlasError(OVERSIZED, message, "use --wires lumped, or set_load on that net")
    load = settled["net_load"].reshape(-1, 2, 2)
    delay, source, sink = (
        np.nan_to_num(settled[key]).reshape(-1, 2, 2) for key in ("wire_delay", "source_slew", "sink_slew")
    )
    is_sharpened = (sink < source * (1 - _NOTICEABLE)).any(axis=(1, 2))
    source[is_sharpened] *= SHARPENING
    return Wiring(
        net_load=np.where(np.isnan(load), lumped.net_load, load),
        sink_pins=sinks,
        wire_delay=delay,
        wire_slew=np.sqrt(np.maximum(sink**2 - source**2, 0.0)),
        sharpened_pins=sinks[is_sharpened],
        unshielded_load=lumped.net_load,
    )


def _routed(constraints: Constraints, network: Network) -> Flags:
    """[N] the nets whose parasitics count: `set_load` on a net overrides them."""
    routed: Flags = network.net_part != NONE
    routed[constraints.net_loads.ids] = routed[constraints.net_total_loads.ids] = False
    return routed


def _point_capacitance(design: Design, constraints: Constraints, network: Network) -> Reals:
    """[n, 2, 2] of the wire, the pins, and what lies outside the ports."""
    by_pin = design.cell_pin_capacitance()[design.pin_cell_pin]
    for ports in constraints.port_pin_loads, constraints.port_wire_loads:
        by_pin[ports.ids] += np.nan_to_num(ports.value)
    by_point = np.repeat(network.capacitance[:, None, :], 2, axis=1)
    for transition, analysis in np.ndindex(2, 2):
        pins = np.bincount(network.pin_point + 1, by_pin[:, transition, analysis], len(by_point) + 1)
        by_point[:, transition, analysis] += pins[1:]
    return by_point


def _drivers(
    design: Design,
    constraints: Constraints,
    network: Network,
    problem: Problem,
    layout: Layout,
    drives: Flags,
) -> dict[str, Any]:
    nodes = _driving_nodes(design, layout, drives)
    pins = layout.node_pin[nodes]
    scales = [cell.thresholds for cell in design.cells] + [design.libraries[0].thresholds]
    scale = np.append(design.instance_cell, len(scales) - 1)[design.pin_instance]
    is_ideal = design.pin_instance < 0
    for driving in constraints.driving_cells:
        scale[driving.pins], is_ideal[driving.pins] = len(scales), False
        scales.append(driving_cell(design, driving).thresholds)
    class_after = np.full(problem.graph.node_count, NONE, np.int32)
    class_after[problem.graph.arc_source] = problem.graph.arc_class
    return {
        "driver_node": nodes,
        "driver_point": network.pin_point[pins],
        "driver_net": design.pin_net[pins],
        "driver_delay_class": np.where(pins < design.port_count, class_after[nodes], np.int32(NONE)),
        "driver_thresholds": np.array([_levels(each) for each in scales], np.float64)[scale[pins]],
        "driver_is_ideal": is_ideal[pins],
    }


def _driving_nodes(design: Design, layout: Layout, drives: Flags) -> Ints:
    """The last node made for each of these pins, less the one by which an inout pin listens."""
    nodes = np.flatnonzero(np.append(drives, False)[layout.node_pin])
    pins = layout.node_pin[nodes]
    nodes = nodes[~design.receives()[pins] | (layout.pin_node[pins] != nodes)]
    last = np.full(design.pin_count, NONE, np.int32)
    last[layout.node_pin[nodes]] = nodes
    return np.sort(last[last != NONE])


def _levels(at: Thresholds) -> list[list[float]]:
    return [
        [at.input[edge], at.output[edge], at.slew_lower[edge], at.slew_upper[edge], at.slew_derate]
        for edge in (0, 1)
    ]
