"""`get_fanin` and `get_fanout`: the logic before and after some pins, up to the registers."""

from dataclasses import replace

import numpy as np

from atlas_cli import _native
from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.arrays import NONE, Flags, Ints
from atlas_cli.core.timing.design.comparison import same_constraints
from atlas_cli.core.timing.design.constraints import Constraints
from atlas_cli.core.timing.design.netlist.design import Design
from atlas_cli.core.timing.lowering.connecting.instances import instantiate
from atlas_cli.core.timing.lowering.connecting.kinds import Action
from atlas_cli.core.timing.lowering.numbering import expand, ids, marked, where
from atlas_cli.core.timing.sdc.calls import Call
from atlas_cli.core.timing.sdc.connections import joined
from atlas_cli.core.timing.sdc.draft import Draft, SdcCommands
from atlas_cli.core.timing.sdc.finishing import logic_constraints
from atlas_cli.core.timing.sdc.objects import PINS, ObjectKind, Objects
from atlas_cli.core.timing.sdc.words import integer, invalid
from atlas_cli.core.timing.sorted_sets import unique
from atlas_cli.core.timing.spans import spanned

_OPTIONS = "-flat -only_cells -levels= -pin_levels= -trace_arcs="
_THROUGH_LOGIC = (Action.PASS, Action.TRISTATE)

COMMANDS = SdcCommands()


@frozen(eq=False)
class PinGraph:
    """The wires and cell arcs that a walk may take, grouped by the pin from which it takes them."""

    start: Ints  # [pins+1]
    onward: Ints  # the pin that each leads to
    is_cell_arc: Flags
    stops: Flags  # [pins] the startpoints, for a walk backwards; else the endpoints


@COMMANDS.add("get_fanin all_fanin", f"-to= -startpoints_only {_OPTIONS}")
def get_fanin(draft: Draft, call: Call) -> str:
    found = draft.objects(call.required("-to"), ObjectKind.PORT, *PINS, ObjectKind.NET)
    return _cone(draft, call, joined([draft.connections.source_pins(found)]), backwards=True)


@COMMANDS.add("get_fanout all_fanout", f"-from= -endpoints_only {_OPTIONS}")
def get_fanout(draft: Draft, call: Call) -> str:
    found = draft.objects(call.required("-from"), ObjectKind.PORT, *PINS, ObjectKind.NET)
    seeds = joined([draft.connections.leaf_pins(found), draft.connections.loads_after(found[ObjectKind.NET])])
    return _cone(draft, call, seeds, backwards=False)


def _cone(draft: Draft, call: Call, seeds: Ints, *, backwards: bool) -> str:
    design, arcs = draft.design, call.options.get("-trace_arcs", "timing")
    if arcs not in ("timing", "enabled", "all"):
        raise invalid("-trace_arcs is timing, enabled or all")
    most_cells, most_pins = (
        integer(call.options.get(option, "0"), option, least=0) or design.pin_count
        for option in ("-levels", "-pin_levels")
    )
    draft.depends_on_cells = True
    graph = _pin_graph(draft, backwards=backwards, flat="-flat" in call, every_arc=arcs == "all")
    reached, front, cells = marked(seeds, design.pin_count), seeds, np.zeros_like(seeds)
    for _ in range(most_pins):
        draft.connections.checkpoint()
        goes_on = ~graph.stops[front] & (cells < most_cells)
        front, cells = front[goes_on], cells[goes_on]
        counts = graph.start[front + 1] - graph.start[front]
        steps = spanned(graph.start[front], counts)
        is_new = ~reached[graph.onward[steps]]
        front, first = np.unique(graph.onward[steps][is_new], return_index=True)
        if not len(front):
            break
        cells = (np.repeat(cells, counts) + graph.is_cell_arc[steps])[is_new][first]
        reached[front] = True
    pins = where(
        reached & graph.stops if "-startpoints_only" in call or "-endpoints_only" in call else reached
    )
    draft.count(len(pins))
    ports, inner = pins[pins < design.port_count], pins[pins >= design.port_count]
    if "-only_cells" in call:
        return Objects({ObjectKind.INSTANCE: ids(unique(design.pin_instance[inner]))}).handles
    return Objects({ObjectKind.PORT: ports, ObjectKind.PIN: inner}).handles


def _pin_graph(draft: Draft, *, backwards: bool, flat: bool, every_arc: bool) -> PinGraph:
    """Files ask for cone after cone, so the last graph is kept until a constant or a disable changes."""
    design, logic = draft.design, Constraints() if every_arc else logic_constraints(draft)
    key = (design, backwards, flat, every_arc)
    if draft.last_cone and draft.last_cone[0] == key and same_constraints(draft.last_cone[1], logic):
        graph: PinGraph = draft.last_cone[2]
        return graph
    untied = replace(design, net_constant=np.full_like(design.net_constant, NONE))
    graph = _build(untied if every_arc else design, logic, backwards=backwards, flat=flat)
    draft.last_cone = key, logic, graph
    return graph


def _build(design: Design, logic: Constraints, *, backwards: bool, flat: bool) -> PinGraph:
    instances, count = instantiate(design, logic), design.pin_count
    arcs, kinds, actions = instances.arcs, instances.kinds, (*_THROUGH_LOGIC, *[Action.LAUNCH] * backwards)
    is_taken = np.array([kind.behaviour.action in actions and kind.passes for kind in kinds], np.bool_)
    drivers, loads = _wires(design)
    source = np.append(drivers, arcs.source[is_taken[arcs.kind]])
    target = np.append(loads, arcs.target[is_taken[arcs.kind]])
    is_cell_arc = np.arange(len(source)) >= len(drivers)
    is_off = instances.is_constant | marked(logic.disabled_pins, count)
    kept = ~(is_off[source] | is_off[target])
    has_input, has_output = marked(target[kept], count), marked(source[kept], count)
    if backwards:
        launches = np.array([kind.behaviour.action is Action.LAUNCH for kind in kinds], np.bool_)
        stops = marked(arcs.source[launches[arcs.kind]], count) | ~has_input
        source, target = target, source
    else:
        stops = has_input & (marked(instances.checks.data, count) | ~has_output)
    if not flat:
        scope = np.append(design.instance_scope, np.int32(0))[design.pin_instance]  # a port is in the top
        kept &= scope[source] == scope[target]
    order, start = _native.group_by_key(source[kept], count)
    return PinGraph(start, target[kept][order], is_cell_arc[kept][order], stops)


def _wires(design: Design) -> tuple[Ints, Ints]:
    """Each driver with each load of its net."""
    drivers, loads = (where(side & (design.pin_net >= 0)) for side in (design.drives(), design.receives()))
    by_net, start = _native.group_by_key(design.pin_net[drivers], design.net_count)
    load, entry = expand(np.diff(start), design.pin_net[loads])
    driver, load = drivers[by_net[entry]], loads[load]
    return driver[driver != load], load[driver != load]
