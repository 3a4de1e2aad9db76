"""A table cell that holds a hierarchical name."""

from typing import TYPE_CHECKING

from atlas_cli.render.layout import Styled

if TYPE_CHECKING:
    from rich.text import Text


class LongName(Styled):
    """On a terminal that is too narrow for it, it is folded between its levels."""

    __slots__ = ()

    def __rich__(self) -> "Text":
        from atlas_cli.render.timing.folding import FoldingText

        return FoldingText.assemble(*self.parts)
