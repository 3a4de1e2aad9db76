"""Where clocks go, and the nodes from which registers read them."""

import numpy as np

from atlas_cli import _native
from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.arrays import NONE, Flags, Ints, Reals
from atlas_cli.core.timing.design.constraints import NO_CLOCK, Constraints
from atlas_cli.core.timing.lowering import tables
from atlas_cli.core.timing.lowering.clocking.clocks import ClockBook, ClockPins
from atlas_cli.core.timing.lowering.connecting.graph import TimingGraph
from atlas_cli.core.timing.lowering.connecting.kinds import FROM, TO, WIRE, Action, ArcKind, Behaviour
from atlas_cli.core.timing.lowering.numbering import Numbered, Sets, distinct, ids, marked, take, where
from atlas_cli.core.timing.lowering.tags import Reach, Tag, Token
from atlas_cli.core.timing.sorted_sets import unique


def site_of_nodes(graph: TimingGraph, pins: ClockPins) -> Ints:
    """[nodes] the pin at which a clock begins or changes there, or NONE."""
    site = np.full(graph.node_count, NONE, np.int32)
    site[graph.drive_node[pins.pins]] = pins.pins
    return site


def clocks_at_nodes(graph: TimingGraph, pins: ClockPins, is_constant: Flags) -> Reach:
    """The clocks at each node. The graph may still have loops."""
    tags: Numbered[Tag] = Numbered()

    def apply(rule: int, token: int, transition: int) -> list[int]:
        pin = rule - 1
        onward = None if pin in pins.defined_at else pins.onward(tags[token >> 1], pin, transition)
        return [tags.number(onward)] if onward else []

    seeds = [
        (graph.drive_node.item(root), 2 * tags.number(pins.first_tag(clock, root, edge)) + edge)
        for root, clocks in pins.defined_at.items()
        for clock in clocks
        for edge in (0, 1)
        if not is_constant[root]
    ]
    nodes, tokens = ids(ids(seeds).reshape(-1, 2).T)
    arcs, passes = graph.arcs, graph.passes() * graph.doing(Action.PASS)
    rules = take(site_of_nodes(graph, pins) + 1, arcs.target)
    reached = _native.flow_tags(
        graph.node_count, arcs.source, arcs.target, passes, rules, nodes, tokens, apply
    )
    return Reach(tags, Sets(*reached))


def master_candidates(
    graph: TimingGraph, constraints: Constraints, pins: ClockPins, clocks: Reach
) -> dict[int, list[int]]:
    """For each generated clock, the clocks at its source, or else the nearest that are defined before it."""
    candidates = {}
    for number, clock in enumerate(constraints.clocks):
        if not clock.generation:
            continue
        node = int(graph.drive_node[clock.generation.source])
        if clock.generation.master != NO_CLOCK:
            candidates[number] = [clock.generation.master]
        else:
            found = {tag.clock for tag, _ in clocks.at(node)} - {number}
            candidates[number] = sorted(found or _clocks_before(graph, pins, node, number))
    return candidates


def _clocks_before(graph: TimingGraph, pins: ClockPins, node: int, but: int) -> set[int]:
    roots = ids([root for root, clocks in pins.defined_at.items() if clocks != [but]])
    arcs = graph.arcs[~marked(graph.drive_node[roots], graph.node_count)[graph.arcs.target]]
    before = graph.reached(ids([node]), arcs, backwards=True)
    nearest = roots[before[graph.drive_node[roots]]]
    return {clock for root in nearest for clock in pins.defined_at[root] if clock != but}


@frozen(eq=False)
class IdealClockNodes:
    """What registers see in place of their clock pins' nodes."""

    of_node: Ints  # [nodes] the node itself, unless a clock there is ideal or there is no clock
    ideal_nodes: Ints  # [n]
    ideal_slews: Reals  # [n, 2, 2]
    idle_nodes: Ints  # those that stand in for a missing clock

    def renumbered(self, number: Ints) -> "IdealClockNodes":
        of_node = np.arange(len(number), dtype=np.int32)
        of_node[number[: len(self.of_node)]] = number[self.of_node]
        return IdealClockNodes(of_node, number[self.ideal_nodes], self.ideal_slews, number[self.idle_nodes])


def add_ideal_clock_nodes(
    graph: TimingGraph, book: ClockBook, clocks: Reach, clock_pins: Ints
) -> IdealClockNodes:
    """Moves the launch arcs to ideal-clock nodes. All the registers with the same ideal clocks share one."""
    launches = where(graph.doing(Action.LAUNCH))
    of_node = np.arange(graph.node_count, dtype=np.int32)
    idle = where(marked(graph.arcs.source[launches], graph.node_count) & (clocks.sets.of == 0))
    has_ideal = clocks.nodes_with(lambda tag: tag.is_ideal)
    ideal = where(marked(graph.pin_node[clock_pins], graph.node_count) & has_ideal)
    # The path to a traced clock may pass a register whose own clock is ideal.
    is_mixed = clocks.nodes_with(lambda tag: bool(book.traced) or not tag.is_ideal)[ideal]

    of_node[idle] = graph.add_nodes(len(idle))
    graph.add_arcs(idle, of_node[idle], WIRE)
    # As in OpenSTA, a latency on a pin of a propagated clock replaces its arrival there, but not its slew.
    keeps_slew = ~clocks.nodes_with(lambda tag: not book[tag.clock].propagated)[ideal]
    firsts, shared = distinct(clocks.sets.of[ideal], np.where(is_mixed | keeps_slew, ideal, NONE))
    nodes = graph.add_nodes(len(firsts))
    of_node[ideal] = nodes[shared]
    for chosen, kind in (is_mixed & ~keeps_slew, ArcKind()), (keeps_slew, WIRE):
        real = kind._replace(behaviour=Behaviour(Action.PROPAGATED))
        graph.add_arcs(ideal[chosen], of_node[ideal[chosen]], real)
    slews = np.empty((len(nodes), 2, 2))
    set_of_node = clocks.sets.of[ideal[firsts]]
    for set_number in unique(set_of_node).tolist():
        tokens = [token for token in clocks.tokens(set_number) if token[0].is_ideal]
        slews[set_of_node == set_number] = _ideal_slew(book, tokens)
        for tag, transition in tokens:
            assert tag.network
            root = graph.drive_node[tag.network.root]
            graph.add_arcs(root, nodes[set_of_node == set_number], _ideal_arc(tag, transition))
    graph.arcs.source[launches] = of_node[graph.arcs.source[launches]]
    is_given = ~keeps_slew[firsts]
    return IdealClockNodes(of_node, nodes[is_given], slews[is_given], of_node[idle])


def _ideal_arc(tag: Tag, transition: int) -> ArcKind:
    assert tag.network
    edges = FROM[tag.edge] & TO[transition]
    latency = tuple(map(tables.constant, tag.network.latency)) * 2
    return ArcKind(edges, edges, Behaviour(Action.IDEAL, tag), latency)


def _ideal_slew(book: ClockBook, tokens: list[Token]) -> Reals:
    slews = np.nan_to_num([book[tag.clock].transition for tag, _ in tokens])
    return np.stack([slews[:, :, 0].min(axis=0), slews[:, :, 1].max(axis=0)], axis=1)
