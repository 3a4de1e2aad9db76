"""Where exceptions and generated clocks matter, so that their tags go no farther."""

import numpy as np

from atlas_cli import _native
from atlas_cli.core.lowering.clocks import ClockBook
from atlas_cli.core.lowering.exceptions import Exceptions
from atlas_cli.core.lowering.graph import TimingGraph
from atlas_cli.core.lowering.kinds import Action
from atlas_cli.core.lowering.moves import Mover
from atlas_cli.core.lowering.numbering import Sets, ids, joined, labelled
from atlas_cli.core.lowering.pairings import Pairings
from atlas_cli.core.netlist.design import Design
from atlas_cli.core.signoff.record import NONE
from atlas_cli.core.timing.problem import Ints
from atlas_cli.core.timing.spans import spanned


def make_mover(graph: TimingGraph, design: Design, book: ClockBook, exceptions: Exceptions) -> Mover:
    """The graph must be sorted."""
    through_nodes = {
        points: _through_nodes(graph, exceptions.points[points].pins)
        for points in {points for watch in exceptions.watches for points in watch.throughs}
    }
    entries: dict[int, list[Ints]] = {}
    for points, number in exceptions.starts:
        entries.setdefault(number, []).append(_start_nodes(graph, design, exceptions.pins_of(points)))
    exits = {}
    for number, watch in enumerate(exceptions.watches):
        if watch.throughs:
            exits[number] = through_nodes[watch.throughs[0]]
            entries.setdefault(exceptions.rest[number], []).append(exits[number])
        elif watch.end != NONE and not len(exceptions.points[watch.end].clocks):
            exits[number] = graph.pin_node[exceptions.pins_of(watch.end)]
    mortal = [watch for watch in entries if watch in exits]
    watches = _between(
        graph,
        (Action.PASS, Action.TRISTATE, Action.OPEN_LATCH),
        {watch: (joined(entries[watch]), exits[watch]) for watch in mortal},
    )
    sources = _between(
        graph,
        (Action.PASS, Action.LAUNCH, Action.PROPAGATED),
        {
            len(exceptions.watches) + clock: (
                graph.drive_node[book[book.masters[clock]].pins],
                graph.drive_node[book[clock].pins],
            )
            for clock, _ in book.traced
        },
    )
    live = Sets.collect(joined([watches[0], sources[0]]), joined([watches[1], sources[1]]), graph.node_count)
    throughs = Sets.from_lists(through_nodes, graph.node_count)
    return Mover(book, Pairings(book), exceptions, throughs, live, frozenset(mortal))


def _through_nodes(graph: TimingGraph, pins: Ints) -> Ints:
    """Both sides of an inout pin, but only the first node of a port that a cell drives."""
    sides = graph.pin_node[pins]
    return joined([graph.drive_node[pins], sides[graph.node_driver[sides] != pins]])


def _start_nodes(graph: TimingGraph, design: Design, pins: Ints) -> Ints:
    """Where the paths from these pins first have their tags: there, or at their instances' outputs."""
    instances = np.unique(design.pin_instance[pins[pins >= design.port_count]])
    first = design.pin_start[instances]
    siblings = spanned(first, design.pin_start[instances + 1] - first)
    nodes = graph.drive_node[joined([pins, siblings])]
    return ids(nodes[graph.node_pin[nodes] == joined([pins, siblings])])


def _between(
    graph: TimingGraph, actions: tuple[Action, ...], ends: dict[int, tuple[Ints, Ints]]
) -> tuple[Ints, Ints]:
    """The (node, label) pairs on paths from each label's first nodes to its last."""
    if not ends:
        return joined([]), joined([])
    arcs = graph.arcs[graph.doing(*actions) & (graph.passes() != 0)]
    entries, exits = (labelled(dict(enumerate(side))) for side in zip(*ends.values(), strict=True))
    nodes, index = _native.nodes_between(
        graph.node_count, arcs.source, arcs.target, *entries, *exits, len(ends)
    )
    return nodes, np.array(list(ends), np.int32)[index]
