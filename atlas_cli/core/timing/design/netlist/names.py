"""Millions of names in two arrays, with exact look-up and pattern matching."""

from collections.abc import Iterable
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike, NDArray

from atlas_cli import _native
from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.arrays import Ints

# Stands between the levels of a path and reads as "/". An escaped Verilog name may hold a "/" of
# its own, which a wildcard matches like any other character.
DIVIDER = "\x1f"


@frozen(eq=False)
class Names:
    """Name `i` is the UTF-8 text `blob[start[i]:start[i + 1]]`."""

    blob: NDArray[np.uint8]
    start: NDArray[np.int64]  # [count+1]

    @classmethod
    def of(cls, names: Iterable[str]) -> "Names":
        encoded = [name.encode() for name in names]
        start = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
        return cls(np.frombuffer(b"".join(encoded), np.uint8), start)

    def __len__(self) -> int:
        return len(self.start) - 1

    def __getitem__(self, row: int) -> str:
        return self.path(row).replace(DIVIDER, "/")

    def path(self, row: int) -> str:
        """With `DIVIDER` between its levels."""
        return self.blob[self.start.item(row) : self.start.item(row + 1)].tobytes().decode(errors="replace")

    def paths(self) -> list[str]:
        blob, start = self.blob.tobytes(), self.start.tolist()
        return [blob[start[row] : start[row + 1]].decode(errors="replace") for row in range(len(self))]

    def local(self, row: int) -> str:
        """The last level of a path."""
        return self.path(row).rpartition(DIVIDER)[2]

    def tolist(self) -> list[str]:
        blob = self.blob.tobytes()
        if blob.isascii():
            text = blob.decode().replace(DIVIDER, "/")
            return [text[first:last] for first, last in pairwise(self.start.tolist())]
        return [path.replace(DIVIDER, "/") for path in self.paths()]

    def take(self, rows: ArrayLike, prefix: str = "") -> "Names":
        taken = np.ascontiguousarray(rows, np.int32)
        return Names(*_native.take_names(self.blob, self.start, taken, prefix.encode()))

    def is_sound(self) -> bool:
        """Whether two arrays from a file can be used as names."""
        blob, start = self.blob, self.start
        if blob.dtype != np.uint8 or start.dtype != np.int64 or (blob.ndim, start.ndim) != (1, 1):
            return False
        if not len(start):
            return False
        return bool(start[0] == 0 and start[-1] == len(blob) and np.all(start[1:] >= start[:-1]))

    def find(self, name: str) -> int:
        """The first row with exactly this name, or -1."""
        return int(self.find_all(Names.of([name]))[0])

    def find_all(self, names: "Names") -> Ints:
        """`find` for each of many names."""
        return _native.find_names(self.blob, self.start, self._slots, names.blob, names.start)

    def match(
        self, pattern: str, *, hierarchical: bool = False, ignore_case: bool = False, indexed: bool = False
    ) -> Ints:
        """The rows that `pattern` matches, in order.

        `*` and `?` match within one level; all else is literal, brackets too. With `hierarchical`
        the pattern may begin at any level. `indexed` is for a caller with many patterns: the first takes
        longer, and the others only look at rows that have their characters.
        """
        if not (hierarchical or ignore_case or "*" in pattern or "?" in pattern):
            row = self.find(pattern)
            return np.array([row] if row >= 0 else [], np.int32)
        trigrams = self._trigrams if indexed else np.empty(0, np.uint64)
        return _native.match_names(
            self.blob, self.start, trigrams, pattern.encode(), hierarchical, ignore_case
        )

    @cached_property
    def _trigrams(self) -> NDArray[np.uint64]:
        return _native.index_trigrams(self.blob, self.start)

    @cached_property
    def _slots(self) -> Ints:
        return _native.index_names(self.blob, self.start)
