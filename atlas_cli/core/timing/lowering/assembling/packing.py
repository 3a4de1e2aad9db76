"""The sorted timing graph as a problem's graph: arcs with their classes, maps and wires."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from atlas_cli import _native
from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.arrays import NONE, Codes, Flags, Ints
from atlas_cli.core.timing.lowering.assembling.maps import ArcPiece, MapMaker
from atlas_cli.core.timing.lowering.connecting.graph import Arcs
from atlas_cli.core.timing.lowering.connecting.kinds import FROM, Action, ArcKind
from atlas_cli.core.timing.lowering.derates import Factors
from atlas_cli.core.timing.lowering.numbering import distinct_rows, expand, ids, take, where
from atlas_cli.core.timing.lowering.structure import Structure
from atlas_cli.core.timing.lowering.tables import ArcClass, Bank
from atlas_cli.core.timing.lowering.tagging.arc_rules import ArcRules
from atlas_cli.core.timing.lowering.tagging.moves import Window
from atlas_cli.core.timing.lowering.tags import Reach, Signal, Tag
from atlas_cli.core.timing.problem.record import FALL, LATE, NO_MAP, NO_SLEW, RISE, Feedback, Graph
from atlas_cli.core.timing.spans import offsets_of

# A loop of latches that gains a little each time round takes many passes to reach its closing edges.
_SPARE_PASSES = 100_000
_NOT_DERATED = (Action.IDEAL, Action.PROPAGATED, Action.PORT)


class Recipe(NamedTuple):
    """All that the class of a problem's arc is made from. An edit replaces `kind` and makes it again."""

    kind: ArcKind
    edges: int  # the part of `kind.edges` that this arc has, where tags have split it into several
    delay_factors: Factors  # the derate
    setup_factors: Factors  # likewise, of a latch's setup time

    def arc_class(self, bank: Bank) -> int:
        """Adds the class and its tables to `bank` if they are new."""
        kind, table = self.kind, bank.table
        made = ArcClass(
            edges=self.edges,
            is_wire=kind.is_wire,
            delay=tuple(map(table, kind.delay, self.delay_factors)),
            slew=tuple(map(table, kind.slew)) if kind.slew else (NO_SLEW,) * 4,
            setup=tuple(map(table, kind.setup, self.setup_factors[LATE::2])),
        )
        return bank.classes.number(made)


class _Outcome(NamedTuple):
    """One arc of the problem, apart from its ends."""

    arc_class: int
    map: int
    role: int
    recipe: Recipe


@frozen(eq=False)
class Packed:
    graph: Graph
    arcs: Arcs  # the timing graph's arc behind each
    roles: Codes
    recipes: list[Recipe]
    recipe: Ints  # [arcs] in `recipes`
    windows: list[Window]
    window_of_record: Ints  # or NONE


class Packer:
    def __init__(
        self, built: Structure, rules: ArcRules, reach: Reach, numbers: dict[Tag, int], bank: Bank
    ) -> None:
        self._graph, self._level_start, self._derates = built.graph, built.level_start, built.derates
        self._rules, self._reach, self._bank = rules, reach, bank
        self._maps = MapMaker(rules, reach, numbers)
        self._classes: dict[tuple[int, ...], int] = {}
        self._kind_derate = ids([self._derate_of(kind) for kind in built.graph.kinds])

    def pack(self) -> Packed:
        graph, arcs, rule = self._graph, self._graph.arcs, self._rules.of_arc
        is_special = self._is_special()
        choice, outcomes = self._choose(where(is_special))
        pruning, pruning_map = where((rule != 0) & ~is_special), np.full(len(arcs), NO_MAP, np.int32)
        pruning_map[pruning] = self._maps.pruning(rule[pruning], self._reach.sets.of[arcs.source[pruning]])
        listed, counts = [outcome for some in outcomes for outcome in some], ids([*map(len, outcomes)])
        if counts.max(initial=0) > 1:
            arc, entry = expand(counts, choice)
            arcs, pruning_map = arcs[arc], pruning_map[arc]
        else:
            entry = take(offsets_of(counts), choice)
        classes, tag_maps, roles = ids([outcome[:3] for outcome in listed]).reshape(-1, 3).T
        maps, windows, window_of_record = self._maps.packed(
            np.maximum(take(tag_maps, entry), pruning_map), self._bank.class_setup()
        )
        recipes = [outcome.recipe for outcome in listed]
        repeated, repeaters = graph.feedback
        feedback = Feedback(repeated, repeaters, len(repeaters) + _SPARE_PASSES)
        packed = Graph(
            level_start=self._level_start,
            arc_start=_native.group_by_key(arcs.target, graph.node_count)[1],
            arc_source=arcs.source,
            arc_class=take(classes, entry),
            maps=maps,
            feedback=feedback if len(repeaters) else None,
        )
        return Packed(
            packed, arcs, take(roles.astype(np.int8), entry), recipes, entry, windows, window_of_record
        )

    def _is_special(self) -> Flags:
        """[arcs] whether an arc's kind is not enough to tell its class and its role."""
        arcs, derates = self._graph.arcs, self._derates
        is_blocked = np.array([kind.passes != kind.edges for kind in self._graph.kinds], np.bool_)
        only_prunes = take(np.asarray(self._rules.only_prunes), self._rules.of_arc)
        is_special: Flags = take(is_blocked, arcs.kind) | ~only_prunes
        if derates.varies:
            is_special |= derates.of_pins(arcs.pin) != derates.of_cells
        if any(derate.delay[0] != derate.delay[1] for derate in derates.all):
            has_clock = self._reach.nodes_with(lambda tag: tag.signal in (Signal.CLOCK, Signal.SOURCE))
            is_special |= has_clock[arcs.source]
        return is_special

    def _choose(self, special: Ints) -> tuple[Ints, list[list[_Outcome]]]:
        """Which list of outcomes each arc takes, and the lists: one for each kind, then the special ones."""
        kinds, arcs = self._graph.kinds, self._graph.arcs[special]
        rows, combination = distinct_rows(
            arcs.kind,
            np.where(arcs.pin == NONE, self._kind_derate[arcs.kind], self._derates.of_pins(arcs.pin)),
            self._rules.of_arc[special],
            self._reach.sets.of[arcs.source],
        )
        choice = self._graph.arcs.kind.copy()
        choice[special] = len(kinds) + combination
        outcomes: list[list[_Outcome]] = [[] for _ in kinds]
        for kind in np.flatnonzero(np.bincount(choice)[: len(kinds)]).tolist():
            outcomes[kind] += self._outcomes(kind, int(self._kind_derate[kind]), ArcPiece(kinds[kind].edges))
        for kind, derate, rule, tag_set in rows:
            on_clock, on_data = self._derates.all[derate].delay
            pieces = self._maps.pieces(
                kinds[kind].edges, kinds[kind].passes, rule, tag_set, on_clock != on_data
            )
            outcomes.append([each for piece in pieces for each in self._outcomes(kind, derate, piece)])
        return choice, outcomes

    def _derate_of(self, kind: ArcKind) -> int:
        if kind.behaviour.action in _NOT_DERATED:
            return 0
        return self._derates.of_nets if kind.on_net else self._derates.of_cells

    def _outcomes(self, kind_number: int, derate_number: int, piece: ArcPiece) -> Iterator[_Outcome]:
        """As in OpenSTA, -rise and -fall of a cell's derate mean the transition at the arc's input."""
        kind, derate = self._graph.kinds[kind_number], self._derates.all[derate_number]
        factors = derate.delay[piece.path]
        parts = [(piece.edges, factors)]
        if not kind.on_net and factors[:2] != factors[2:]:
            parts = [(piece.edges & FROM[RISE], factors[:2] * 2), (piece.edges & FROM[FALL], factors[2:] * 2)]
        for edges, factors in filter(lambda part: part[0], parts):
            recipe = Recipe(kind, edges, factors, derate.check)
            key = (kind_number, derate_number, edges, piece.path)
            if key not in self._classes:
                self._classes[key] = recipe.arc_class(self._bank)
            yield _Outcome(self._classes[key], piece.map, piece.role, recipe)
