"""Folding a long name after its dividers. This imports rich, so it is imported only for a terminal."""

from collections.abc import Iterator

from rich.console import Console, ConsoleOptions
from rich.text import Text


def folded(text: Text, width: int, indent: str = "", hanging: str = "") -> Iterator[Text]:
    """Lines of at most `width` letters. The first begins with `indent`, and the others with `hanging`."""
    while text.plain:
        end = room = max(width - len(indent), 1)
        if len(text) > room:
            end = max(text.plain.rfind(mark, 0, room) for mark in "/. ") + 1 or room
        yield Text(indent) + text[:end]
        text, indent = text[end:], hanging


class FoldingText(Text):
    """Rich folds a word at whichever letter the line ends. This gives it lines that already fit."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Text]:  # type: ignore[override]
        yield Text("\n").join(folded(self, options.max_width))
