"""The table of a path. A pipe gets every name whole, and a narrow terminal gets names by block."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from atlas_cli.render.layout import DIM, Cell, Column, Grid, Styled

if TYPE_CHECKING:
    from rich.console import Console, ConsoleOptions
    from rich.text import Text

# All levels before an instance's own name. Synthesis that flattens a design joins them with dots.
_BLOCK = re.compile(r".*[/.](?=[^/.]+/[^/]+$)")
_GAP = "  "


class PinCell(Styled):
    """The name of a pin or a net, and a quieter note after it."""

    __slots__ = ("block",)

    def __init__(self, name: str, note: str, *, is_net: bool = False) -> None:
        super().__init__(name, (note, DIM))
        found = _BLOCK.match(f"{name}/pin" if is_net else name)
        self.block = found[0] if found else ""


class PointTable:
    """Its last column has the names. Where they do not fit, each block is named once, above its pins."""

    def __init__(self, columns: Sequence[Column], rows: Iterable[Sequence[Cell]]) -> None:
        self._grid = Grid(columns, rows)
        self.rows = self._grid.rows

    @property
    def plain(self) -> str | None:
        return self._grid.plain

    def __rich_console__(self, console: "Console", options: "ConsoleOptions") -> Iterator["Text"]:
        from rich.text import Text

        from atlas_cli.render.timing.folding import folded

        def on_own_lines(text: Text) -> Iterator[Text]:
            return folded(text, options.max_width, _GAP, _GAP * 2 + " ")

        columns = self._grid.columns
        rows = [[Text(column.title, DIM) for column in columns], *([*map(_text, row)] for row in self.rows)]
        *widths, widest = (max(cell.cell_len for cell in cells) for cells in zip(*rows, strict=True))
        room = options.max_width - sum(widths) - len(_GAP) * len(columns)
        block = ""
        for given, (*cells, last) in zip([[""], *self.rows], rows, strict=True):
            if widest > room and isinstance(pin := given[-1], PinCell):
                if pin.block != block:
                    yield from on_own_lines(Text(f"in {pin.block or 'the top level'}", "italic"))
                block, last = pin.block, last[len(pin.block) :]
            line = Text()
            for column, width, cell in zip(columns, widths, cells, strict=False):
                cell.align("right" if column.number else "left", width)
                line += Text(_GAP) + cell
            if last.cell_len <= room:
                yield line + _GAP + last
            else:
                yield line
                yield from on_own_lines(last)


def _text(cell: Cell) -> "Text":
    from rich.text import Text

    return (
        Text(cell) if isinstance(cell, str) else cell.__rich__() if isinstance(cell, Styled) else cell.copy()
    )
