"""The building blocks of every report, so that all commands look alike.

Rich draws them on a terminal. A pipe needs no colour and no wrapping, so it gets each block's `plain` text,
and is spared rich's import, which takes longer than a quick command's whole job.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import starmap
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

if TYPE_CHECKING:
    from rich.console import RenderableType
    from rich.table import Table
    from rich.text import Text

Cell: TypeAlias = "str | Styled | Text"
Block: TypeAlias = "RenderableType"

GOOD, BAD, WARN, DIM = "green", "bold red", "yellow", "dim"
BLANK: Block = ""

_EIGHTHS = " ▏▎▍▌▋▊▉"
_GAP = 2
_ONE_CELL_EACH = re.compile("[ -~µ·»À-ɏ█-▒]*")  # ASCII, accented Latin letters and bars


class Styled:
    """A line made of texts, each alone or with its style."""

    __slots__ = ("parts", "plain")

    def __init__(self, *parts: str | tuple[str, str]) -> None:
        self.parts = parts
        self.plain = "".join(part if isinstance(part, str) else part[0] for part in parts)

    def __rich__(self) -> "Text":
        from rich.text import Text

        return Text.assemble(*self.parts)


class Column(NamedTuple):
    """A number is set right and stays whole. A `wrap` column gives way on a narrow terminal, uncut."""

    title: str
    number: bool = False
    wrap: bool = False


class Grid:
    """What `table` makes."""

    def __init__(self, columns: Sequence[Column], rows: Iterable[Sequence[Cell]]) -> None:
        self.columns, self.rows = columns, list(rows)
        self.titled = any(column.title for column in columns)

    @property
    def plain(self) -> str | None:
        """The lines, or None if it takes rich to tell how wide or tall a cell is."""
        rows = [[column.title for column in self.columns]] if self.titled else []
        rows += ([cell if isinstance(cell, str) else cell.plain for cell in row] for row in self.rows)
        simple = all(_ONE_CELL_EACH.fullmatch("".join(row)) for row in rows)
        if not rows or not simple or any(len(row) != len(self.columns) for row in rows):
            return None
        forms = [
            f"{' ' * _GAP}{{:{'>' if column.number else '<'}{max(map(len, cells))}}}"
            for column, cells in zip(self.columns, zip(*rows, strict=True), strict=True)
        ]
        return "\n".join(starmap("".join(forms).format, rows))

    def __rich__(self) -> "Table":
        from rich.table import Table
        from rich.text import Text

        grid = Table(box=None, padding=(0, 0, 0, _GAP), header_style=DIM, show_header=self.titled)
        for column in self.columns:
            grid.add_column(
                Text(column.title),
                justify="right" if column.number else "left",
                no_wrap=not column.wrap,
                overflow="fold",
            )
        for row in self.rows:
            grid.add_row(*(Text(cell) if isinstance(cell, str) else cell for cell in row))
        return grid


def styled(text: str, style: str) -> Styled:
    return Styled((text, style))


def heading(title: str, note: str = "") -> Styled:
    """A section's title, with an optional quieter note after it."""
    return Styled((title, "bold"), (f"  {note}" if note else "", DIM))


def table(columns: Sequence[Column], rows: Iterable[Sequence[Cell]]) -> Grid:
    """Aligned columns under a header row, indented by two. With no titles there is no header row."""
    return Grid(columns, rows)


def facts(pairs: Iterable[tuple[str, Cell]]) -> Grid:
    """Labelled values, one to a line."""
    return table(
        [Column(""), Column("", wrap=True)], ((Styled((label, DIM)), value) for label, value in pairs)
    )


def bar(fraction: float, width: int, style: str = "") -> Styled:
    """A bar of up to `width` cells. Anything above zero shows."""
    eighths = max(round(min(fraction, 1.0) * width * 8), 1) if fraction > 0 else 0
    return Styled((("█" * (eighths // 8) + _EIGHTHS[eighths % 8]).rstrip(), style))
