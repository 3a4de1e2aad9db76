"""The rule of each arc, and the tags that the rules bring to each node."""

from dataclasses import dataclass

import numpy as np

from atlas_cli import _native
from atlas_cli.core.lowering.graph import TimingGraph
from atlas_cli.core.lowering.kinds import POSITIVE, Action
from atlas_cli.core.lowering.latches import Latches
from atlas_cli.core.lowering.moves import Mover, Rule
from atlas_cli.core.lowering.network import site_of_nodes
from atlas_cli.core.lowering.numbering import Array, Numbered, Sets, distinct, ids, marked, where
from atlas_cli.core.lowering.segments import Segments
from atlas_cli.core.lowering.tags import Reach, Tag
from atlas_cli.core.signoff.record import NONE
from atlas_cli.core.timing.problem import Ints


@dataclass(frozen=True, eq=False)
class Rules:
    of_arc: Ints  # 0 for an arc that changes no tag
    all: Numbered[Rule]


def assign_rules(graph: TimingGraph, mover: Mover, segments: Segments, latches: Latches) -> Rules:
    arcs, live = graph.arcs, mover.live.of
    site = site_of_nodes(graph, mover.book.pins)
    stops_in = marked(graph.drive_node[segments.starts], graph.node_count)
    stops_out = marked(graph.pin_node[segments.ends], graph.node_count)
    is_special = (
        ~graph.doing(Action.PASS) | ((site != NONE) | (mover.throughs.of != 0) | stops_in)[arcs.target]
    )
    if len(mover.live.members) > 1 or len(segments.ends):
        is_special |= stops_out[arcs.source] | (live[arcs.source] != 0) & (
            live[arcs.source] != live[arcs.target]
        )
    special = where(is_special)
    arcs = arcs[special]

    behaviours = Numbered(*(kind.behaviour for kind in graph.kinds))
    behaviour = ids([behaviours.number(kind.behaviour) for kind in graph.kinds])[arcs.kind]
    starts_paths = graph.doing(Action.LAUNCH, Action.LATCH, Action.PORT)[special]
    start_pin = np.where(arcs.pin == NONE, graph.node_pin[arcs.target], arcs.pin)
    columns = (
        behaviour,
        site[arcs.target],
        mover.throughs.of[arcs.target],
        np.where(starts_paths, mover.exceptions.start_sets.of[start_pin], 0),
        live[arcs.target],
        stops_in[arcs.target] | stops_out[arcs.source] & ~starts_paths,
        latches.of_arc(special),
    )
    firsts, combination = distinct(*columns)
    rules = Numbered(Rule())
    numbers = [
        rules.number(Rule(behaviours[how], *rest)._replace(latch=latches.all[latch]))
        for how, *rest, latch in zip(*(column[firsts].tolist() for column in columns), strict=True)
    ]
    of_arc = np.zeros(len(is_special), np.int32)
    of_arc[special] = ids(numbers)[combination]
    return Rules(of_arc, rules)


def spread_tags(
    graph: TimingGraph, mover: Mover, rules: Rules, tags: Numbered[Tag], seed_nodes: Ints, seed_tokens: Ints
) -> Reach:
    def apply(rule: int, token: int, after: int) -> list[int]:
        return [
            tags.number(move.tag) for move in mover.moves(rules.all[rule], tags[token >> 1], token & 1, after)
        ]

    arcs, (repeated, repeaters) = graph.arcs, graph.feedback
    columns: list[Array] = [arcs.source, arcs.target, graph.passes(), rules.of_arc]
    if len(repeaters):
        links: list[Array] = [
            repeated,
            repeaters,
            np.full(len(repeaters), POSITIVE, np.uint8),
            np.zeros_like(repeaters),
        ]
        columns = [np.concatenate(pair) for pair in zip(columns, links, strict=True)]
    source, target, passes, of_arc = columns
    reached = _native.flow_tags(
        graph.node_count, source, target, passes, of_arc, seed_nodes, seed_tokens, apply
    )
    return Reach(tags, Sets(*reached))
