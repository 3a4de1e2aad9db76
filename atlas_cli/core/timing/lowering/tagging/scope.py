"""Where exceptions and generated clocks matter, so that their tags go no farther."""

import numpy as np

from atlas_cli import _native
from atlas_cli.core.timing.arrays import NONE, Ints
from atlas_cli.core.timing.design.netlist.design import Design
from atlas_cli.core.timing.lowering.connecting.graph import TimingGraph
from atlas_cli.core.timing.lowering.connecting.kinds import Action
from atlas_cli.core.timing.lowering.numbering import Sets, distinct, ids, joined, labelled
from atlas_cli.core.timing.lowering.structure import Structure
from atlas_cli.core.timing.lowering.tagging.exceptions import Exceptions
from atlas_cli.core.timing.lowering.tagging.moves import Mover
from atlas_cli.core.timing.lowering.tagging.pairings import Pairings
from atlas_cli.core.timing.sorted_sets import intersection
from atlas_cli.core.timing.spans import spanned

Labelled = tuple[Ints, Ints]  # nodes, and a label beside each
# The arcs along which an exception state goes on, and those that take a master's edge to a generated clock.
CARRY_STATES = (Action.PASS, Action.TRISTATE, Action.OPEN_LATCH)
CARRY_SOURCES = (Action.PASS, Action.LAUNCH, Action.PROPAGATED)


def make_mover(built: Structure, exceptions: Exceptions) -> Mover:
    graph, book = built.graph, built.book
    through_nodes = {
        points: _through_nodes(graph, exceptions.points[points].pins)
        for points in {points for state in exceptions.states for points in state.throughs}
        | set(exceptions.out_of_order.values())
    }
    entries = [_start_nodes(graph, built.design, exceptions)]
    exits = {}
    for number, state in enumerate(exceptions.states):
        if state.throughs:
            exits[number] = through_nodes[state.throughs[0]]
            entries.append((exits[number], np.full_like(exits[number], exceptions.rest[number])))
        elif state.end != NONE and not len(exceptions.points[state.end].clocks):
            exits[number] = graph.pin_node[exceptions.pins_of(state.end)]
    nodes, begun = _together(entries)
    states = _between(graph, CARRY_STATES, (nodes, begun), labelled(exits))

    traced = {len(exceptions.states) + clock: clock for clock, _ in book.traced}
    masters = labelled(
        {label: graph.drive_node[book[book.masters[clock]].pins] for label, clock in traced.items()}
    )
    roots = labelled({label: graph.drive_node[book[clock].pins] for label, clock in traced.items()})
    sources = _between(graph, CARRY_SOURCES, masters, roots)

    live = Sets.collect(*_together([states, sources]), graph.node_count)
    throughs = Sets.from_lists(through_nodes, graph.node_count)
    prunable_entries = nodes[np.isin(begun, ids(list(exits)))]
    return Mover(book, Pairings(book), exceptions, throughs, live, frozenset(exits), prunable_entries)


def _together(parts: list[Labelled]) -> Labelled:
    return joined([nodes for nodes, _ in parts]), joined([labels for _, labels in parts])


def _through_nodes(graph: TimingGraph, pins: Ints) -> Ints:
    """Both sides of an inout pin, but only the first node of a port that a cell drives."""
    sides = graph.pin_node[pins]
    return joined([graph.drive_node[pins], sides[graph.node_driver[sides] != pins]])


def _start_nodes(graph: TimingGraph, design: Design, exceptions: Exceptions) -> Labelled:
    """Where the exception states of -from pins begin: at a port, or at the outputs of a pin's instance."""
    pins, start = labelled({n: exceptions.pins_of(points) for n, (points, _) in enumerate(exceptions.starts)})
    state, instance = ids([state for _, state in exceptions.starts])[start], design.pin_instance[pins]
    once = distinct(state, np.where(instance == NONE, -1 - pins, instance))[0]
    pins, state, instance = pins[once], state[once], instance[once]
    first = np.where(instance == NONE, pins, design.pin_start[instance])
    counts = np.where(instance == NONE, 1, design.pin_start[instance + 1] - first)
    siblings = spanned(first, counts)
    nodes = graph.drive_node[siblings]
    is_own = graph.node_pin[nodes] == siblings
    return nodes[is_own], np.repeat(state, counts)[is_own]


def _between(graph: TimingGraph, actions: tuple[Action, ...], entries: Labelled, exits: Labelled) -> Labelled:
    """The nodes on paths from an entry to an exit with the same label."""
    labels = intersection(entries[1], exits[1])
    if not len(labels):
        return labels, labels
    arcs = graph.arcs[graph.doing(*actions) & (graph.passes() != 0)]
    index = np.full(max(entries[1].max(), exits[1].max()) + 1, NONE, np.int32)
    index[labels] = np.arange(len(labels))
    ends = (entries[0], index[entries[1]], exits[0], index[exits[1]])
    nodes, found = _native.nodes_between(graph.node_count, arcs.source, arcs.target, *ends, len(labels))
    return nodes, labels[found]
