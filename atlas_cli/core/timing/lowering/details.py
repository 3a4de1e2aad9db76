"""The `Details` of a design. Its large arrays are the design's own, not copies."""

from collections.abc import Iterable

import numpy as np

from atlas_cli.core.timing.analysis.details import Cited, Details, Nets, PinLimits
from atlas_cli.core.timing.arrays import Ints
from atlas_cli.core.timing.design.constraints import Constraints
from atlas_cli.core.timing.design.netlist.design import Design
from atlas_cli.core.timing.design.netlist.names import Names
from atlas_cli.core.timing.lowering.lower import Lowered
from atlas_cli.core.timing.lowering.numbering import ids, joined
from atlas_cli.core.timing.lowering.rules.limits import LimitFinder


def details_of(design: Design, constraints: Constraints, lowered: Lowered) -> Details:
    limits, cases = LimitFinder(design, constraints, lowered), constraints.constants
    groups = [
        (clocks, command.place, (number, group))
        for number, command in enumerate(constraints.clock_groups)
        for group, clocks in enumerate(command.groups)
    ]
    return Details(
        nets=_nets(design, lowered),
        max_capacitance=PinLimits(*limits.capacitance_limits()),
        max_fanout=PinLimits(*limits.fanout_limits()),
        pin_constant=lowered.structure.instances.value,
        case_pins=Cited(cases.ids, Names.of(constraints.places).take(cases.place)),
        disabled_pins=constraints.disabled_pins,
        disabled_instances=_cited((arcs.instances, arcs.place) for arcs in constraints.disabled_arcs),
        grouped_clocks=_cited((clocks, place) for clocks, place, _ in groups),
        clock_group=ids([key for clocks, _, key in groups for _ in clocks]).reshape(-1, 2),
        is_black_box=np.array([cell.is_black_box for cell in design.cells], np.bool_),
    )


def _nets(design: Design, lowered: Lowered) -> Nets:
    wiring = lowered.wiring
    return Nets(
        aliases=design.hierarchy.segment_names,
        alias_net=design.hierarchy.segment_net,
        net_alias=design.net_segment,
        pin_net=design.pin_net,
        pin_direction=design.pin_direction,
        port_count=np.array(design.port_count, np.int32),
        total_load=wiring.total_load if wiring.is_rc else np.empty((0, 2, 2)),
    )


def _cited(commands: Iterable[tuple[Ints, str]]) -> Cited:
    listed = list(commands)
    owner = np.repeat(np.arange(len(listed)), ids([len(objects) for objects, _ in listed]))
    return Cited(
        joined([objects for objects, _ in listed]), Names.of(place for _, place in listed).take(owner)
    )
