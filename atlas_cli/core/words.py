"""Wording that the messages of several subjects share."""

from collections.abc import Sequence


def listed(names: Sequence[object], at_most: int = 6) -> str:
    """`a, b and c`, or the first few and how many more."""
    words = [str(name) for name in names]
    if len(words) > at_most:
        words[at_most - 1 :] = [f"{len(words) - at_most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
