"""A histogram of slacks, as bars."""

from collections.abc import Iterator, Sequence

from atlas_cli.core.timing.analysis.summary.histogram import Bin
from atlas_cli.render.layout import BAD, GOOD, Block, Column, bar, heading, table
from atlas_cli.render.timing.numbers import number_columns

_BAR_WIDTH = 40


def histogram_blocks(title: str, bins: Sequence[Bin]) -> Iterator[Block]:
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
    yield heading(title, "ns")
    yield table([*number_columns("from", "to", "count"), Column("", wrap=True)], rows)
