"""The tables that a run and a sweep both show."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from atlas_cli.core.timing.analysis.totals import Totals
from atlas_cli.render.layout import Block, Cell, Column, heading, table
from atlas_cli.render.timing.numbers import failures, number_columns, slack
from atlas_cli.render.words import duration

Section = Iterator[Block]
Row = Sequence[Cell]


def slack_blocks(title: str, labels: Sequence[Column], rows: Iterable[Row]) -> Section:
    """`labels` are the columns that say whose slacks a row has."""
    yield heading(title, "ns")
    numbers = number_columns("worst slack", "TNS", "failing", "endpoints")
    yield table([*labels, Column("check"), *numbers], rows)


def slack_rows(labels: Row, setup: Totals, hold: Totals) -> list[Row]:
    return [[*labels, "setup", *_totals(setup)], [*("" for _ in labels), "hold", *_totals(hold)]]


def _totals(side: Totals) -> Row:
    tns = slack(side.tns_ns) if side.endpoints else ""
    return [slack(side.worst_slack_ns), tns, failures(side.violations), f"{side.endpoints:,}"]


def time_blocks(place: str, seconds: Mapping[str, float]) -> Section:
    yield heading("Time", place)
    yield table(number_columns(*seconds), [[duration(each) for each in seconds.values()]])


def spaced(sections: Iterable[Section]) -> Section:
    """With a blank line between those that are not empty."""
    for number, blocks in enumerate(filter(None, map(list, sections))):
        yield from [""] * (number > 0)
        yield from blocks
