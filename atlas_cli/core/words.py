"""Wording that the messages of several subjects share."""

from collections.abc import Callable, Collection
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")

# Control characters, the marks that reorder bidirectional text, and the separators of lines and paragraphs.
_UNSAFE = (
    *range(32),
    *range(127, 160),
    0x61C,
    0x200E,
    0x200F,
    *range(0x2028, 0x202F),
    *range(0x2066, 0x206A),
)
_ESCAPES = {
    code: f"\\x{code:02x}" if code < 256 else f"\\u{code:04x}" for code in _UNSAFE if chr(code) not in "\t\n"
}


def printable(text: str) -> str:
    """For a terminal. A name from an input file must not move the cursor, set colours or reorder a line."""
    return text.translate(_ESCAPES)


def listed(items: Collection[Item], at_most: int = 6, name: Callable[[Item], str] = str) -> str:
    """`a, b and c`, or the first few and how many more. Only those that are shown get named."""
    shown = len(items) if len(items) <= at_most else at_most - 1
    words = [name(item) for item in islice(items, shown)]
    if shown < len(items):
        words.append(f"{len(items) - shown:,} more")
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
