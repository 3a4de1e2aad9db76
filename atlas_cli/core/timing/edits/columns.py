"""Arrays and name tables that edits can change, at a cost that does not grow with their size."""

from bisect import bisect_left, insort
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from atlas_cli import _native
from atlas_cli.core.timing.arrays import Array, Ints, aligned_zeros
from atlas_cli.core.timing.design.netlist.names import DIVIDER, Names

_NAMES_PER_SEARCH = 16


class Column:
    """An array that can grow at its end. It starts as a frozen one, which the first write copies."""

    def __init__(self, array: Array) -> None:
        self.values = array
        self._room: Array | None = None
        self._frozen: Array | None = array

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, row: int) -> Any:
        return self.values.item(row)

    def __setitem__(self, row: Any, value: Any) -> None:
        if self._room is None:
            self.resize(len(self.values))
        self.values[row], self._frozen = value, None

    def extend(self, rows: ArrayLike) -> None:
        first = len(self.values)
        self.resize(first + np.shape(rows)[0])
        self.values[first:] = rows

    def resize(self, count: int) -> None:
        """New rows are the caller's to fill."""
        old = self.values
        if self._room is None or count > len(self._room):
            self._room = aligned_zeros(
                (max(count + count // 2, len(old)) + 64, *old.shape[1:]), old.dtype.type
            )
            self._room[: min(count, len(old))] = old[:count]
        self.values, self._frozen = self._room[:count], None

    def view(self, with_room: bool) -> Array:
        """The room for more rows lets a native reader keep the array until the column outgrows that."""
        return self._room if with_room and self._room is not None else self.values

    def frozen(self) -> Array:
        """The present values, in an array that no later write changes."""
        if self._frozen is None:
            self._frozen = self.values.copy()
        return self._frozen


class KeyColumn(Column):
    """A column of numbers, such as each pin's net, that also lists the rows which have each number."""

    def __init__(self, array: Ints) -> None:
        super().__init__(array)
        self._first = array
        self._rows: dict[int, list[int]] = {}

    def rows_with(self, key: int) -> list[int]:
        """In increasing order. The list is the column's own, and changes with it."""
        if (rows := self._rows.get(key)) is None:
            order, start = self._first_rows
            rows = order[start[key + 1] : start[key + 2]].tolist() if key + 2 < len(start) else []
            self._rows[key] = rows
        return rows

    def __setitem__(self, row: int, key: int) -> None:
        self._leave(row)
        super().__setitem__(row, key)
        self._join(row)

    def extend(self, rows: ArrayLike) -> None:
        first = len(self)
        super().extend(rows)
        for row in range(first, len(self)):
            self._join(row)

    def resize(self, count: int) -> None:
        for row in range(count, len(self)):
            self._leave(row)
        super().resize(count)

    def _join(self, row: int) -> None:
        if self[row] >= 0:
            insort(self.rows_with(self[row]), row)

    def _leave(self, row: int) -> None:
        if self[row] >= 0:
            rows = self.rows_with(self[row])
            del rows[bisect_left(rows, row)]

    @cached_property
    def _first_rows(self) -> tuple[Ints, Ints]:
        return _native.group_by_key(self._first + np.int32(1), int(self._first.max(initial=0)) + 2)


class NameColumn:
    """Paths, with `DIVIDER` between their levels. A deleted one keeps its row, but is no longer found."""

    def __init__(self, names: Names) -> None:
        self._first = names
        self._added: list[str] = []
        self._rows: dict[str, int] = {}  # of the added names
        self._found: dict[str, int] = {}  # among the first ones, so far
        self._has_found_all = False
        self._deleted: set[int] = set()
        self._frozen: Names | None = names

    def __len__(self) -> int:
        return len(self._first) + len(self._added)

    def __getitem__(self, row: int) -> str:
        return self.path(row).replace(DIVIDER, "/")

    def path(self, row: int) -> str:
        return self._first.path(row) if row < len(self._first) else self._added[row - len(self._first)]

    def find(self, name: str) -> int:
        """The row with exactly this name, or -1."""
        if (row := self._rows.get(name)) is None and (row := self._found.get(name)) is None:
            row = self._find_among_first(name)
        return -1 if row in self._deleted else row

    def _find_among_first(self, name: str) -> int:
        """Once searches have cost as much as a dictionary of all the names would, it makes one."""
        if not self._has_found_all and len(self._found) > len(self._first) // _NAMES_PER_SEARCH:
            names = self._first.tolist()
            self._found, self._has_found_all = (
                dict(zip(names[::-1], range(len(names))[::-1], strict=True)),
                True,
            )
        if not self._has_found_all:
            self._found[name] = self._first.find(name.encode(errors="replace").decode())
        return self._found.get(name, -1)

    def is_deleted(self, row: int) -> bool:
        return row in self._deleted

    def set_deleted(self, row: int, is_deleted: bool) -> None:
        self._frozen = None
        if is_deleted:
            self._deleted.add(row)
        else:
            self._deleted.remove(row)
            self._rows[self[row]] = row  # another may have had the name in between

    def append(self, path: str) -> None:
        self._rows[path.replace(DIVIDER, "/")] = len(self)
        self._added.append(path)
        self._frozen = None

    def pop(self) -> None:
        self._rows.pop(self._added.pop().replace(DIVIDER, "/"), None)
        self._frozen = None

    def frozen(self) -> Names:
        """The present names. A deleted one is empty."""
        if self._frozen is None:
            first, added = self._first, Names.of([*self._added, ""])
            both = Names(
                np.append(first.blob, added.blob), np.append(first.start, added.start[1:] + len(first.blob))
            )
            rows = np.arange(len(self), dtype=np.int32)
            rows[list(self._deleted)] = len(self)
            self._frozen = both.take(rows) if self._deleted else Names(both.blob, both.start[:-1])
        return self._frozen
