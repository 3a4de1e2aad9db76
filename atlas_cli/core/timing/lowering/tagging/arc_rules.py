"""The rule of each arc, and the tags that the rules bring to each node."""

import numpy as np

from atlas_cli import _native
from atlas_cli.core.codes import OVERSIZED
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.timing.arrays import NONE, Array, Ints
from atlas_cli.core.timing.lowering.clocking.network import site_of_nodes
from atlas_cli.core.timing.lowering.connecting.kinds import POSITIVE, Action
from atlas_cli.core.timing.lowering.numbering import Numbered, Sets, distinct_rows, ids, marked, take, where
from atlas_cli.core.timing.lowering.structure import Structure
from atlas_cli.core.timing.lowering.tagging.latches import find_latches
from atlas_cli.core.timing.lowering.tagging.moves import ArcRule, Move, Mover
from atlas_cli.core.timing.lowering.tags import Reach, Tag

# Each -through that a path may pass or avoid can double their number.
MOST_TAGS, MOST_TAGS_PER_EXCEPTION = 50_000, 20


class ArcRules:
    """Rules, tags and tokens by their numbers. Each question is put to the mover once."""

    def __init__(self, built: Structure, mover: Mover) -> None:
        self.tags: Numbered[Tag] = Numbered()
        self._graph, self._mover = built.graph, mover
        self._most_tags = MOST_TAGS + MOST_TAGS_PER_EXCEPTION * len(built.constraints.exceptions)
        self._all = Numbered(ArcRule())
        self.of_arc = self._assign(built)  # 0 for an arc that changes no tag
        # With many exceptions most rules are of this kind, which does not depend on transitions.
        self.only_prunes = [rule[:-1] == ArcRule()[:-1] for rule in self._all]
        self._moves: dict[tuple[int, int, int], list[tuple[int, Move]]] = {}
        self._pruned: dict[tuple[int, int], list[int]] = {}

    def moves(self, rule: int, token: int, after: int) -> list[tuple[int, Move]]:
        """Each with the number of its tag."""
        if (rule, token, after) not in self._moves:
            if len(self.tags) > self._most_tags:
                message = f"exceptions divide the paths into more than the limit of {self._most_tags:,} kinds"
                raise AtlasError(OVERSIZED, message, "join -through lists, or narrow them with -from or -to")
            moves = self._mover.moves(self._all[rule], self.tags[token >> 1], token & 1, after)
            self._moves[rule, token, after] = [(self.tags.number(move.tag), move) for move in moves]
        return self._moves[rule, token, after]

    def pruned(self, rule: int, tag: int) -> list[int]:
        """What is left of a tag, if anything, after a rule that only prunes."""
        if (found := self._pruned.get((rule, tag))) is None:
            whole = self.tags[tag]
            left = self._mover.pruned(whole, self._all[rule].live)
            found = [tag] if left is whole else [self.tags.number(left)] if left else []
            self._pruned[rule, tag] = found
        return found

    def spread(self, seed_nodes: Ints, seed_tokens: Ints) -> Reach:
        def apply(rule: int, token: int, after: int) -> list[int]:
            if self.only_prunes[rule]:
                return self.pruned(rule, token >> 1)
            return [tag for tag, _ in self.moves(rule, token, after)]

        graph, (repeated, repeaters) = self._graph, self._graph.feedback
        columns: list[Array] = [graph.arcs.source, graph.arcs.target, graph.passes(), self.of_arc]
        if len(repeaters):
            unchanged: list[Array] = [np.full(len(repeaters), POSITIVE, np.uint8), np.zeros_like(repeaters)]
            columns = [
                np.concatenate(pair) for pair in zip(columns, [repeated, repeaters, *unchanged], strict=True)
            ]
        source, target, passes, rules = columns
        sets = _native.flow_tags(
            graph.node_count, source, target, passes, rules, seed_nodes, seed_tokens, apply
        )
        return Reach(self.tags, Sets(*sets))

    def _assign(self, built: Structure) -> Ints:
        graph, segments, mover = built.graph, built.segments, self._mover
        arcs, live, site = graph.arcs, mover.live.of, site_of_nodes(graph, mover.book.pins)
        stops_in = marked(graph.drive_node[segments.cut_starts], graph.node_count)
        stops_out = marked(graph.pin_node[segments.cut_ends], graph.node_count)
        is_eventful = (site != NONE) | (mover.throughs.of != 0) | stops_in
        is_special = ~graph.doing(Action.PASS) | take(is_eventful, arcs.target)
        if len(mover.live.members) > 1 or len(segments.cut_ends):
            before, after = live[arcs.source], live[arcs.target]
            is_special |= stops_out[arcs.source] | (before != 0) & (before != after)
        special = where(is_special)
        arcs = arcs[special]

        behaviours = Numbered(*(kind.behaviour for kind in graph.kinds))
        latches, latch_of_arc = find_latches(built, mover.exceptions, arcs)
        starts_paths = graph.doing(Action.LAUNCH, Action.LATCH, Action.PORT, among=arcs)
        start_pin = np.where(arcs.pin == NONE, graph.node_pin[arcs.target], arcs.pin)
        columns = (
            ids([behaviours.number(kind.behaviour) for kind in graph.kinds])[arcs.kind],
            latch_of_arc,
            site[arcs.target],
            mover.throughs.of[arcs.target],
            np.where(starts_paths, mover.exceptions.start_sets.of[start_pin], 0),
            stops_in[arcs.target] | stops_out[arcs.source] & ~starts_paths,
            live[arcs.target],
        )
        rows, combination = distinct_rows(*columns)
        numbers = [
            self._all.number(ArcRule(behaviours[how], latches[latch], *rest)) for how, latch, *rest in rows
        ]
        of_arc = np.zeros(len(is_special), np.int32)
        of_arc[special] = ids(numbers)[combination]
        return of_arc
