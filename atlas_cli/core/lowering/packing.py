"""The sorted timing graph as a problem's graph: arcs with their classes, maps and wires."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from atlas_cli.core.lowering.derates import DATA_PATH, UNSCALED, Derate, DerateTable, Factors
from atlas_cli.core.lowering.graph import Arcs, TimingGraph
from atlas_cli.core.lowering.kinds import Action, ArcKind
from atlas_cli.core.lowering.loads import Wiring
from atlas_cli.core.lowering.moves import Mover, Window
from atlas_cli.core.lowering.numbering import Numbered, distinct, expand, ids, where
from atlas_cli.core.lowering.pieces import Piece, Question, Record, pieces_of
from atlas_cli.core.lowering.rules import Rules
from atlas_cli.core.lowering.tables import ArcClass, Bank
from atlas_cli.core.lowering.tags import Reach, Signal, Tag
from atlas_cli.core.signoff.record import NONE, ArcRole, Codes
from atlas_cli.core.timing.problem import LATE, NO_MAP, NO_SLEW, Feedback, Graph, Ints, TagMaps, Wires
from atlas_cli.core.timing.spans import offsets_of

# A loop of latches that gains a little each time round takes many passes to reach its closing edges.
_SPARE_PASSES = 100_000
_NOT_DERATED = (Action.IDEAL, Action.PROPAGATED, Action.PORT)


class _Outcome(NamedTuple):
    arc_class: int
    map: int
    role: int
    wire_factors: Factors


@dataclass(frozen=True, eq=False)
class Packed:
    graph: Graph
    arcs: Arcs  # the timing graph's arc behind each
    roles: Codes
    windows: list[tuple[int, Window]]  # by map record


class Packer:
    def __init__(
        self,
        graph: TimingGraph,
        mover: Mover,
        reach: Reach,
        numbers: dict[Tag, int],
        derates: DerateTable,
        bank: Bank,
    ) -> None:
        self._graph, self._mover, self._reach, self._numbers = graph, mover, reach, numbers
        self._derates, self._bank = derates, bank
        self._maps: Numbered[tuple[Record, ...]] = Numbered()
        self._pieces: dict[tuple[int, ...], list[Piece]] = {}
        self._classes: dict[tuple[int, ...], int] = {}

    def pack(self, rules: Rules, level_start: Ints, wiring: Wiring) -> Packed:
        graph = self._graph
        choice, outcomes = self._choose(rules)
        arcs, listed = graph.arcs, [outcome for some in outcomes for outcome in some]
        if any(len(some) > 1 for some in outcomes):
            arc, entry = expand([*map(len, outcomes)], choice)
            arcs = arcs[arc]
        else:
            entry = offsets_of(ids([*map(len, outcomes)]))[choice]
        arc_class = ids([outcome.arc_class for outcome in listed])[entry]
        maps, windows = self._tag_maps(ids([outcome.map for outcome in listed]), entry)
        repeated, repeaters = graph.feedback
        feedback = Feedback(repeated, repeaters, len(repeaters) + _SPARE_PASSES)
        packed = Graph(
            level_start=level_start,
            arc_start=offsets_of(np.bincount(arcs.target, minlength=graph.node_count)),
            arc_source=arcs.source,
            arc_class=arc_class,
            maps=maps,
            wires=self._wires(arcs, wiring, listed, entry) if len(wiring.sink_pins) else None,
            feedback=feedback if graph.feedback.size else None,
        )
        return Packed(packed, arcs, np.array([outcome.role for outcome in listed], np.int8)[entry], windows)

    def _choose(self, rules: Rules) -> tuple[Ints, list[list[_Outcome]]]:
        """Lists of outcomes, and the one that each arc takes. Most arcs need only their kind's."""
        graph, derates, arcs = self._graph, self._derates, self._graph.arcs
        kind_derate = ids([self._derate_of(kind) for kind in graph.kinds])
        is_special = np.array([kind.passes != kind.edges for kind in graph.kinds], np.bool_)[arcs.kind]
        is_special |= rules.of_arc != 0
        if derates.varies:
            is_special |= derates.of_pins(arcs.pin) != derates.of_cells
        if any(derate.delay[0] != derate.delay[1] for derate in derates.all):
            is_special |= self._reach.nodes_with(lambda tag: tag.signal in (Signal.CLOCK, Signal.SOURCE))[
                arcs.source
            ]
        special = where(is_special)
        kind, pin = arcs.kind[special], arcs.pin[special]
        derate = np.where(pin == NONE, kind_derate[kind], derates.of_pins(pin))
        columns = (kind, derate, rules.of_arc[special], self._reach.sets.of[arcs.source[special]])
        firsts, combination = distinct(*columns)
        choice = arcs.kind.copy()
        choice[special] = len(graph.kinds) + combination

        uses = np.bincount(choice, minlength=len(graph.kinds))
        outcomes = [
            [
                self._outcome(
                    number, int(kind_derate[number]), Piece(each.edges, ArcRole.PLAIN, DATA_PATH, None)
                )
            ]
            if uses[number]
            else []
            for number, each in enumerate(graph.kinds)
        ]
        for row in zip(*(column[firsts].tolist() for column in columns), strict=True):
            outcomes.append([self._outcome(row[0], row[1], piece) for piece in self._split(rules, *row)])
        return choice, outcomes

    def _derate_of(self, kind: ArcKind) -> int:
        if kind.behaviour.action in _NOT_DERATED:
            return 0
        return self._derates.of_nets if kind.on_net else self._derates.of_cells

    def _split(self, rules: Rules, kind_number: int, derate: int, rule: int, tag_set: int) -> list[Piece]:
        kind, (on_clock, on_data) = self._graph.kinds[kind_number], self._derates.all[derate].delay
        key = (kind.edges, kind.passes, rule, on_clock != on_data, tag_set)
        if key not in self._pieces:
            question = Question(kind.edges, kind.passes, rules.all[rule], on_clock != on_data)
            self._pieces[key] = pieces_of(question, self._reach.tokens(tag_set), self._mover, self._numbers)
        return self._pieces[key]

    def _outcome(self, kind_number: int, derate_number: int, piece: Piece) -> _Outcome:
        kind, derate = self._graph.kinds[kind_number], self._derates.all[derate_number]
        key = (kind_number, derate_number, piece.edges, piece.path)
        if key not in self._classes:
            self._classes[key] = self._bank.classes.number(self._class(kind, derate, piece))
        tag_map = NO_MAP if piece.records is None else self._maps.number(piece.records)
        factors = derate.delay[piece.path] if kind.is_wire else UNSCALED
        return _Outcome(self._classes[key], tag_map, piece.role, factors)

    def _class(self, kind: ArcKind, derate: Derate, piece: Piece) -> ArcClass:
        table = self._bank.table
        return ArcClass(
            edges=piece.edges,
            is_wire=kind.is_wire,
            delay=tuple(map(table, kind.delay, derate.delay[piece.path])),
            slew=tuple(map(table, kind.slew)) if kind.slew else (NO_SLEW,) * 4,
            setup=tuple(map(table, kind.setup, derate.check[LATE::2])),
        )

    def _tag_maps(self, map_of_entry: Ints, entry: Ints) -> tuple[TagMaps | None, list[tuple[int, Window]]]:
        if not self._maps:
            return None, []
        records = [record for records in self._maps for record in records]
        moves = [record.move for record in records]
        is_open = np.array([(False, False) if move.window else move.analyses for move in moves], np.bool_)
        maps = TagMaps(
            arc_map=map_of_entry[entry],
            map_start=offsets_of(ids([*map(len, self._maps)])),
            map_from=ids([record.source for record in records]),
            map_to=ids([record.target for record in records]),
            map_shift=np.array([move.shift for move in moves], np.float64),
            map_open=np.where(is_open, -np.inf, np.inf).reshape(-1, 2),
            map_close=np.full((len(moves), 2), np.inf),
            map_limit=np.array([(move.limit,) * 2 for move in moves], np.float64).reshape(-1, 2),
            map_close_slew=np.zeros((len(moves), 2)),
            class_setup=self._bank.class_setup(),
        )
        return maps, [(index, move.window) for index, move in enumerate(moves) if move.window]

    def _wires(self, arcs: Arcs, wiring: Wiring, listed: list[_Outcome], entry: Ints) -> Wires:
        is_wire = np.array([kind.is_wire for kind in self._graph.kinds], np.bool_)[arcs.kind]
        routed = where(is_wire & (self._graph.node_sink[arcs.target] != NONE))
        row = self._graph.node_sink[arcs.target[routed]]
        factors = np.array([outcome.wire_factors for outcome in listed]).reshape(-1, 2, 2)[entry[routed]]
        wires = Wires(np.zeros((len(arcs), 2, 2)), np.zeros((len(arcs), 2, 2)))
        wires.wire_delay[routed], wires.wire_slew[routed] = (
            wiring.wire_delay[row] * factors,
            wiring.wire_slew[row],
        )
        return wires
