"""Wording that the messages of several subjects share."""

from collections.abc import Callable, Collection
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")


def listed(items: Collection[Item], at_most: int = 6, name: Callable[[Item], str] = str) -> str:
    """`a, b and c`, or the first few and how many more. Only those that are shown get named."""
    shown = len(items) if len(items) <= at_most else at_most - 1
    words = [name(item) for item in islice(items, shown)]
    if shown < len(items):
        words.append(f"{len(items) - shown:,} more")
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
