"""A Tcl file as a sequence of commands, so that each can be echoed, placed, and survived if it fails."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

_SHORT = 50  # lines


class ScriptPiece(NamedTuple):
    line: int  # the first, counted from 1
    text: str


def complete_commands(lines: Iterable[str], is_complete: Callable[[str], bool]) -> Iterator[ScriptPiece]:
    """Lines, with their ends, joined until Tcl finds them complete. What is left at the end comes last."""
    pending: list[str] = []
    first = depth = 0
    for number, line in enumerate(lines, 1):
        if not pending:
            first, depth = number, 0
        pending.append(line)
        depth += line.count("{") - line.count("}") + line.count("[") - line.count("]")
        # Asking Tcl after every line of a long list would take quadratic time. A count that a quoted brace
        # has misled only joins the commands that follow into one piece.
        if len(pending) > _SHORT and (depth > 0 or line.endswith("\\\n")):
            continue
        if is_complete(text := "".join(pending)):
            pending = []
            yield ScriptPiece(first, text)
    if pending:
        yield ScriptPiece(first, "".join(pending))
