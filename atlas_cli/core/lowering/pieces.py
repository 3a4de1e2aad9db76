"""One arc of the timing graph as arcs of the problem.

A tag map knows no transitions, and an arc has one delay and one role. Where the moves along an arc differ
in those, it becomes several parallel arcs.
"""

from collections.abc import Iterator
from typing import NamedTuple

from atlas_cli.core.lowering.derates import CLOCK_PATH, DATA_PATH
from atlas_cli.core.lowering.kinds import pairs_in
from atlas_cli.core.lowering.moves import Move, Mover, Rule
from atlas_cli.core.lowering.tags import EXCUSED, Signal, Tag, Token
from atlas_cli.core.signoff.record import ArcRole

_Channel = tuple[ArcRole, int]  # and the path whose derate applies
_Offers = dict[int, tuple["Record", ...]]  # by source tag


class Record(NamedTuple):
    source: int  # tags, as the problem numbers them
    target: int
    move: Move  # without its tag


class Piece(NamedTuple):
    edges: int
    role: ArcRole
    path: int
    records: tuple[Record, ...] | None  # None needs no map


class Question(NamedTuple):
    edges: int
    passes: int
    rule: Rule
    splits_paths: bool  # clocks and data have different derates here


def pieces_of(question: Question, tokens: list[Token], mover: Mover, numbers: dict[Tag, int]) -> list[Piece]:
    """`tokens` are those at the arc's source."""
    tokens = [token for token in tokens if token[0] != EXCUSED]
    moves: dict[tuple[int, int], list[tuple[_Channel, Record]]] = {
        pair: [] for pair in pairs_in(question.edges)
    }
    for before, after in pairs_in(question.passes):
        for tag in (tag for tag, transition in tokens if transition == before):
            for move in mover.moves(question.rule, tag, before, after):
                if move.tag != EXCUSED:
                    is_clock = question.splits_paths and move.tag.signal in (Signal.CLOCK, Signal.SOURCE)
                    record = Record(
                        numbers[tag], numbers[move.tag], move._replace(tag=EXCUSED, role=ArcRole.PLAIN)
                    )
                    moves[before, after].append(((move.role, CLOCK_PATH if is_clock else DATA_PATH), record))

    present = {numbers[tag] for tag, _ in tokens}
    unchanged = tuple(Record(tag, tag, Move(EXCUSED)) for tag in sorted(present))
    channels = sorted({channel for made in moves.values() for channel, _ in made}) or [
        (ArcRole.PLAIN, DATA_PATH)
    ]
    pieces = []
    for channel in channels:
        # Every pair of transitions must give its slew once, even if it carries no arrival.
        for edges, offers in _merged(_offers(moves, tokens, numbers, channel, channel == channels[0])):
            records = tuple(record for tag in sorted(offers) for record in offers[tag])
            pieces.append(Piece(edges, *channel, None if records == unchanged else records))
    return pieces


def _offers(
    moves: dict[tuple[int, int], list[tuple[_Channel, Record]]],
    tokens: list[Token],
    numbers: dict[Tag, int],
    channel: _Channel,
    even_empty: bool,
) -> Iterator[tuple[int, _Offers]]:
    for (before, after), made in moves.items():
        offers: _Offers = {numbers[tag]: () for tag, transition in tokens if transition == before}
        for record in dict.fromkeys(record for its_channel, record in made if its_channel == channel):
            offers[record.source] += (record,)
        if even_empty or any(offers.values()):
            yield 1 << 2 * before + after, offers


def _merged(parts: Iterator[tuple[int, _Offers]]) -> list[tuple[int, _Offers]]:
    """Pairs of transitions can share a map if they agree on every tag that both can be offered."""
    merged: list[tuple[int, _Offers]] = []
    for edges, offers in parts:
        for index, (other_edges, others) in enumerate(merged):
            if all(others.get(tag, records) == records for tag, records in offers.items()):
                merged[index] = edges | other_edges, others | offers
                break
        else:
            merged.append((edges, offers))
    return merged
