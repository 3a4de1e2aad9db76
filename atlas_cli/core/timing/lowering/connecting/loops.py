"""Making the graph acyclic: combinational loops are cut, and loops through latches become feedback."""

import numpy as np

from atlas_cli import _native
from atlas_cli.core.errors import Notice
from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.arrays import NONE, Flags, Ints
from atlas_cli.core.timing.design.netlist.design import Design
from atlas_cli.core.timing.lowering import codes
from atlas_cli.core.timing.lowering.connecting.graph import Arcs, TimingGraph
from atlas_cli.core.timing.lowering.connecting.kinds import Action
from atlas_cli.core.timing.lowering.numbering import distinct, ids, marked, take, where
from atlas_cli.core.words import listed

_SORTED_ROOTS = 100


@frozen(eq=False)
class Cuts:
    pins: Ints  # [n, from/to], each pair once; NONE where several drivers meet
    notices: list[Notice]
    cuts_a_clock: bool = False


def looping_arcs(graph: TimingGraph) -> Ints:
    """The arcs on loops that pass no latch."""
    return _on_cycles(graph, where(~graph.doing(Action.LATCH)))


def cut_loops(graph: TimingGraph, design: Design, looping: Ints, is_clock: Flags) -> Cuts:
    """Removes arcs until no loop is left but through a latch.

    A loop that a constant blocks is cut there. The others are cut at depth-first back edges, searching in
    OpenSTA's order so that both tools time the same paths.
    """
    if not len(looping):
        return Cuts(np.empty((0, 2), np.int32), [])
    arcs, kept = graph.arcs, ~graph.doing(Action.LATCH)
    blocked = looping[graph.passes()[looping] == 0]
    kept[blocked] = False
    # What the search does in a part of the graph that leads to no loop cannot change its cuts.
    leads_to_loop = graph.reached(arcs.source[looping], arcs, backwards=True)
    order = where(kept & take(leads_to_loop, arcs.target))[::-1]
    sink = np.where(arcs.pin[order] == NONE, graph.node_pin[arcs.target[order]], arcs.pin[order])
    order = order[np.argsort(sink, kind="stable")]
    back = order[
        _native.back_arcs(graph.node_count, arcs.source[order], arcs.target[order], _roots(graph, design))
    ]

    looping = looping[kept[looping]]  # any loop that is left lies among these
    left, joins_clock = arcs[looping], np.zeros(len(arcs), np.bool_)
    joins_clock[looping] = (
        is_clock[left.target]
        & ~is_clock[left.source]
        & graph.doing(Action.PASS, among=left)
        & (left.pin != NONE)
    )
    better = None
    if not np.all(joins_clock[back]) and not len(_on_cycles(graph, looping[~joins_clock[looping]])):
        looping = _on_cycles(graph, looping)
        better = _pin_pairs(graph, arcs[looping[joins_clock[looping]]])
    is_cut = marked(np.append(blocked, back), len(arcs))
    graph.arcs = arcs[~is_cut]
    pins = _pin_pairs(graph, arcs[is_cut])
    return Cuts(pins, [_notice(design, pins, better)], bool(is_clock[arcs.source[is_cut]].any()))


def feed_back(graph: TimingGraph) -> None:
    """An arc on a loop that gives no slew reads its source from a node that repeats the pass before."""
    can_wait = graph.doing(Action.LATCH, Action.PORT)
    if can_wait.any():
        looping = _on_cycles(graph, np.arange(len(can_wait), dtype=np.int32))
        looping = looping[can_wait[looping]]
        sources, source_of = np.unique(graph.arcs.source[looping], return_inverse=True)
        repeaters = graph.add_nodes(len(sources))
        graph.arcs.source[looping] = repeaters[source_of]
        graph.feedback = np.stack([sources, repeaters])


def _on_cycles(graph: TimingGraph, among: Ints) -> Ints:
    source, target = take(graph.arcs.source, among), take(graph.arcs.target, among)
    component = _native.strong_components(graph.node_count, source, target)
    return ids(among[take(component, source) == take(component, target)])


def _roots(graph: TimingGraph, design: Design) -> Ints:
    """The nodes of drivers that no arc enters, last first: by name if there are few, else ports last."""
    nodes = where(~marked(graph.arcs.target, graph.node_count) & (graph.node_driver != NONE))
    pins = graph.node_driver[nodes]
    has_fanout = np.append(np.bincount(design.pin_net + 1, minlength=design.net_count + 1)[1:] > 1, False)
    nodes, pins = (each[has_fanout[design.pin_net[pins]]] for each in (nodes, pins))
    if len(pins) < _SORTED_ROOTS:
        return ids(nodes[np.argsort([*map(design.pin_name, pins.tolist())], kind="stable")][::-1])
    return ids(nodes[np.lexsort((pins, pins < design.port_count))][::-1])


def _pin_pairs(graph: TimingGraph, arcs: Arcs) -> Ints:
    source = np.where(arcs.pin == NONE, graph.node_pin[arcs.source], arcs.pin)
    pairs = np.stack([source, graph.node_pin[arcs.target]], axis=1)
    return ids(pairs[distinct(*pairs.T)[0]])


def _notice(design: Design, cut: Ints, better: Ints | None) -> Notice:
    message = f"combinational loops were cut, and no path is timed from {_arcs(design, cut)}"
    if len(inner := cut[cut >= design.port_count]):
        message = f"{design.place_of(design.pin_instance[inner[0]])}: {message}"
    hint = "choose the cuts yourself with set_disable_timing"
    if better is not None:
        hint = f"to lose no timed path, use set_disable_timing from {_arcs(design, better)}"
    return codes.LOOPS_CUT.notice(message, hint)


def _arcs(design: Design, pairs: Ints) -> str:
    def arc(pair: Ints) -> str:
        return " to ".join(design.pin_name(pin) if pin != NONE else "its net" for pin in pair.tolist())

    return listed(pairs, 4, arc)
