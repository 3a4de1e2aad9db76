"""The tables that a run and a sweep both show."""

from collections.abc import Iterable, Mapping, Sequence

from atlas_cli.core.timing.analysis.summary.histogram import Bin
from atlas_cli.core.timing.analysis.totals import Totals
from atlas_cli.render.layout import BAD, GOOD, Column, bar
from atlas_cli.render.timing.cells import Row, Section, failures, number_columns, slack, titled_table
from atlas_cli.render.words import duration

_BAR_WIDTH = 40


def slack_blocks(title: str, labels: Sequence[Column], rows: Iterable[Row]) -> Section:
    """`labels` are the columns that say whose slacks a row has."""
    numbers = number_columns("worst slack", "TNS", "failing", "endpoints")
    return titled_table(title, "ns", [*labels, Column("check"), *numbers], rows)


def slack_rows(labels: Row, setup: Totals, hold: Totals) -> list[Row]:
    return [[*labels, "setup", *_totals(setup)], [*("" for _ in labels), "hold", *_totals(hold)]]


def _totals(side: Totals) -> Row:
    tns = slack(side.tns_ns) if side.endpoints else ""
    return [slack(side.worst_slack_ns), tns, failures(side.violations), f"{side.endpoints:,}"]


def time_blocks(place: str, seconds: Mapping[str, float]) -> Section:
    return titled_table("Time", place, number_columns(*seconds), [[*map(duration, seconds.values())]])


def spaced(sections: Iterable[Section]) -> Section:
    """With a blank line between those that are not empty."""
    for number, blocks in enumerate(filter(None, map(list, sections))):
        yield from [""] * (number > 0)
        yield from blocks


def histogram_blocks(title: str, bins: Sequence[Bin]) -> Section:
    if not bins:
        return
    tallest = max(each.count for each in bins)
    width = min(each.to_ns - each.from_ns for each in bins)
    digits = next((digits for digits in range(4) if width * 10**digits > 0.999), 4)
    rows = (
        (
            f"{each.from_ns:.{digits}f}",
            f"{each.to_ns:.{digits}f}",
            f"{each.count:,}",
            bar(each.count / tallest, _BAR_WIDTH, BAD if each.from_ns < 0 else GOOD),
        )
        for each in bins
    )
    yield from titled_table(
        title, "ns", [*number_columns("from", "to", "count"), Column("", wrap=True)], rows
    )
