"""What every table of the timing report is made of: a title, and names, times and loads."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from atlas_cli.render.layout import BAD, Block, Cell, Column, Styled, heading, styled, table

if TYPE_CHECKING:
    from rich.text import Text

Section = Iterable[Block]
Row = Sequence[Cell]

CLOCK, PIN = Column("clock", wrap=True), Column("pin", wrap=True)


class LongName(Styled):
    """On a terminal that is too narrow for it, it is folded between its levels."""

    __slots__ = ()

    def __rich__(self) -> "Text":
        from atlas_cli.render.timing.folding import FoldingText

        return FoldingText.assemble(*self.parts)


def fixed(value: float | None) -> str:
    """To a tenth of a picosecond or of a femtofarad."""
    return "" if value is None else f"{value:z.4f}"


def slack(value: float | None) -> Cell:
    """A negative slack keeps its sign, however small."""
    return styled(f"{value:.4f}", BAD) if value is not None and value < 0 else fixed(value)


def failures(count: int) -> Cell:
    return styled(f"{count:,}", BAD if count else "")


def number_columns(*titles: str) -> list[Column]:
    return [Column(title, number=True) for title in titles]


def titled_table(title: str, note: str, columns: Sequence[Column], rows: Iterable[Row]) -> Section:
    """Without any rows there is no section."""
    if rows := list(rows):
        yield heading(title, note)
        yield table(columns, rows)
