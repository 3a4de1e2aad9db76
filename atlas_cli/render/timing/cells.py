"""Names, times and loads, as every table of the timing report shows them."""

from typing import TYPE_CHECKING

from atlas_cli.render.layout import BAD, Cell, Column, Styled, styled

if TYPE_CHECKING:
    from rich.text import Text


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
