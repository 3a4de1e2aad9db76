"""The building blocks of every report, so that all commands look alike.

This module imports rich: import it inside a report's `text` function, which `--json` never calls.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

Cell = str | Text

GOOD, BAD, WARN, DIM = "green", "bold red", "yellow", "dim"
BLANK = Text()

_EIGHTHS = " ▏▎▍▌▋▊▉"


@dataclass(frozen=True)
class Column:
    """A number is set right and stays whole. A `wrap` column gives way on a narrow terminal, uncut."""

    title: str
    number: bool = False
    wrap: bool = False


def heading(title: str, note: str = "") -> Text:
    """A section's title, with an optional quieter note after it."""
    return Text.assemble((title, "bold"), (f"  {note}" if note else "", DIM))


def table(columns: Sequence[Column], rows: Iterable[Sequence[Cell]]) -> RenderableType:
    """Aligned columns under a header row, indented by two. With no titles there is no header row."""
    grid = Table(
        box=None,
        padding=(0, 0, 0, 2),
        header_style=DIM,
        show_header=any(column.title for column in columns),
    )
    for column in columns:
        grid.add_column(
            Text(column.title),
            justify="right" if column.number else "left",
            no_wrap=not column.wrap,
            overflow="fold",
        )
    for row in rows:
        grid.add_row(*(Text(cell) if isinstance(cell, str) else cell for cell in row))
    return grid


def facts(pairs: Iterable[tuple[str, Cell]]) -> RenderableType:
    """Labelled values, one to a line."""
    return table([Column(""), Column("", wrap=True)], ((Text(label, DIM), value) for label, value in pairs))


def bar(fraction: float, width: int, style: str = "") -> Text:
    """A bar of up to `width` cells. Anything above zero shows."""
    eighths = max(round(min(fraction, 1.0) * width * 8), 1) if fraction > 0 else 0
    return Text(("█" * (eighths // 8) + _EIGHTHS[eighths % 8]).rstrip(), style)
