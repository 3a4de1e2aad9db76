"""Making the graph acyclic: combinational loops are cut, and loops through latches become feedback."""

import numpy as np

from atlas_cli import _native
from atlas_cli.core.errors import Notice
from atlas_cli.core.lowering import codes
from atlas_cli.core.lowering.graph import Arcs, TimingGraph
from atlas_cli.core.lowering.kinds import Action
from atlas_cli.core.lowering.numbering import distinct, ids, marked, where
from atlas_cli.core.netlist.design import Design
from atlas_cli.core.signoff.record import NONE
from atlas_cli.core.timing.problem import Flags, Ints

_SHOWN = 3


def cut_loops(graph: TimingGraph, is_clock: Flags, clock_roots: Ints) -> Arcs:
    """Removes arcs until no loop is left but through a latch, and returns them.

    Arcs that carry no timed path go first: those that a constant blocks, those into a pin where a clock is
    defined, and those by which data joins a clock. What remains is cut at depth-first back edges.
    """
    arcs = graph.arcs
    looping = _on_cycles(graph, where(~graph.doing(Action.LATCH)))
    cut = np.zeros(len(arcs), np.bool_)
    if len(looping):
        joins_clock = is_clock[arcs.target] & ~is_clock[arcs.source] & graph.doing(Action.PASS)
        into_root = marked(clock_roots, graph.node_count)[arcs.target] & ~graph.doing(Action.LAUNCH)
        for harmless in graph.passes() == 0, joins_clock, into_root:
            cut[looping[harmless[looping]]] = True
            looping = _on_cycles(graph, looping[~cut[looping]])
        outside = ~marked(looping, len(arcs)) & ~cut
        entries = ids(np.intersect1d(arcs.target[outside], arcs.source[looping]))
        roots = np.append(clock_roots, entries)
        back = _native.back_arcs(graph.node_count, arcs.source[looping], arcs.target[looping], roots)
        cut[looping[back]] = True
        graph.arcs = arcs[~cut]
    return arcs[cut]


def _on_cycles(graph: TimingGraph, among: Ints) -> Ints:
    source, target = graph.arcs.source[among], graph.arcs.target[among]
    component = _native.strong_components(graph.node_count, source, target)
    return ids(among[component[source] == component[target]])


def cut_pins(graph: TimingGraph, cut: Arcs) -> Ints:
    """[n, from/to] the pins of the arcs that were cut, each pair once."""
    source = np.where(cut.pin == NONE, graph.node_pin[cut.source], cut.pin)
    pairs = np.stack([source, graph.node_pin[cut.target]], axis=1)
    return ids(pairs[distinct(*pairs.T)[0]])


def cut_notices(design: Design, pairs: Ints) -> list[Notice]:
    if not len(pairs):
        return []
    shown = [
        " to ".join(design.pin_name(pin) if pin != NONE else "its net" for pin in pair)
        for pair in pairs[:_SHOWN].tolist()
    ]
    more = f", and {len(pairs) - _SHOWN:,} more (--json lists all)" if len(pairs) > _SHOWN else ""
    message = f"combinational loops were cut from {'; '.join(shown)}{more}"
    return [codes.LOOPS_CUT.notice(message, "choose the cuts yourself with set_disable_timing")]


def feed_back_latches(graph: TimingGraph) -> None:
    """A latch on a loop reads its data from a node that repeats the data pin of the pass before."""
    is_latch = graph.doing(Action.LATCH)
    if is_latch.any():
        looping = _on_cycles(graph, np.arange(len(is_latch), dtype=np.int32))
        looping = looping[is_latch[looping]]
        sources, source_of = np.unique(graph.arcs.source[looping], return_inverse=True)
        repeaters = graph.add_nodes(len(sources))
        graph.arcs.source[looping] = repeaters[source_of]
        graph.feedback = np.stack([sources, repeaters])
