"""A shell command that can be pasted, however narrow the terminal."""

import shlex
from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console, ConsoleOptions
    from rich.text import Text

_NARROWEST = 16


class ShellCommand:
    """One line in a pipe. On a terminal it is continued with backslashes, so that it stays one command."""

    def __init__(self, command: str) -> None:
        self.plain = command

    def __rich_console__(self, console: "Console", options: "ConsoleOptions") -> Iterator["Text"]:
        from rich.text import Text

        yield Text("\\\n".join(self._lines(max(options.max_width - 2, _NARROWEST))), "bold")

    def _lines(self, width: int) -> Iterator[str]:
        from rich.cells import cell_len

        line = ""
        for word in shlex.split(self.plain):
            if line and cell_len(f"{line} {shlex.quote(word)}") > width:
                yield f"{line} "
                line = ""
            line += " " if line else ""
            piece = ""
            for character in word:  # the shell joins the pieces of a word that is longer than a line
                if cell_len(line + shlex.quote(piece + character)) > width:
                    yield line + shlex.quote(piece)
                    line = piece = ""
                piece += character
            line += shlex.quote(piece)
        yield line
