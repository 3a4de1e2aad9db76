"""Numbering what is distinct, so that Python works once per kind of thing and numpy once per thing."""

from collections.abc import Hashable, Iterable, Iterator
from operator import attrgetter
from typing import Any, Generic, TypeVar, get_type_hints

import numpy as np
from numpy.typing import ArrayLike, NDArray

from atlas_cli import _native
from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.arrays import DTYPES, Array, Flags, Ints
from atlas_cli.core.timing.spans import offsets_of, spanned

T = TypeVar("T", bound=Hashable)
Item = TypeVar("Item", bound=np.generic)

_FEW = 4096  # indices, which numpy takes sooner than a native call begins


class Numbered(Generic[T]):
    """Gives equal values one number, counting from 0."""

    def __init__(self, *first: T) -> None:
        self._numbers: dict[T, int] = {}
        self._values: list[T] = []
        for value in first:
            self.number(value)

    def number(self, value: T) -> int:
        number = self._numbers.setdefault(value, len(self._values))
        if number == len(self._values):
            self._values.append(value)
        return number

    def __getitem__(self, number: int) -> T:
        return self._values[number]

    def __len__(self) -> int:
        return len(self._values)

    def since(self, first: int) -> list[T]:
        return self._values[first:]

    def __iter__(self) -> Iterator[T]:
        return iter(self._values)


@frozen(eq=False)
class Sets:
    """A small set of numbers for each owner. Set 0 is the empty one."""

    of: Ints  # [owners]
    members: list[list[int]]  # by set

    @classmethod
    def collect(cls, owners: Ints, members: Ints, owner_count: int) -> "Sets":
        return cls(*_native.collect_sets(owners, members, owner_count))

    @classmethod
    def from_lists(cls, owners_by_member: dict[int, Ints], owner_count: int) -> "Sets":
        return cls.collect(*labelled(owners_by_member), owner_count)


def ids(values: ArrayLike) -> Ints:
    return np.ascontiguousarray(values, np.int32)


def where(flags: Flags) -> Ints:
    return ids(np.flatnonzero(flags))


def marked(indices: ArrayLike, count: int) -> Flags:
    flags = np.zeros(count, np.bool_)
    flags[ids(indices)] = True
    return flags


def take(values: NDArray[Item], indices: Ints, out: NDArray[Item] | None = None) -> NDArray[Item]:
    """`values[indices]` for items of 1, 4 or 32 bytes, several times faster on a large design."""
    if len(indices) < _FEW:
        return values.take(indices, out=out)
    out = np.empty(len(indices), values.dtype) if out is None else out
    source, target = (each[:, None].view(np.uint8) for each in (np.ascontiguousarray(values), out))
    _native.gather(source, ids(indices), target)
    return out


def or_none(values: Ints, indices: Ints) -> Ints:
    """`values[indices]`, where the index -1 gives -1."""
    found = take(values, indices) if len(values) else indices.copy()
    found[indices < 0] = -1
    return found


def joined(parts: list[Ints]) -> Ints:
    return ids(np.concatenate([ids([]), *parts]))


def labelled(lists: dict[int, Ints]) -> tuple[Ints, Ints]:
    """The lists joined, and beside each entry the key of its list."""
    return joined(list(lists.values())), np.repeat(ids(list(lists)), ids([*map(len, lists.values())]))


def distinct(*columns: Array) -> tuple[Ints, Ints]:
    """The first row with each combination of values, and for every row which combination it has."""
    key, size = np.zeros(len(columns[0]), np.int64), 1
    for column in columns:
        if column.dtype.kind == "f":
            column = np.unique(column, return_inverse=True)[1]
        low, high = (int(column.min()), int(column.max())) if len(column) else (0, 0)
        if low == high:
            continue
        if size * (high - low + 1) >= 2**62:
            key, size = np.unique(key, return_inverse=True)[1], len(key)
        key = key * (high - low + 1) + (column.astype(np.int64) - low)
        size *= high - low + 1
    if size > max(len(key), 1024):
        _, first, combination = np.unique(key, return_index=True, return_inverse=True)
        return ids(first), ids(combination)
    # With few possible keys, a table of them spares the sort.
    first_row = np.full(size, len(key), np.int32)
    np.minimum.at(first_row, key, np.arange(len(key), dtype=np.int32))
    is_used = first_row < len(key)
    return first_row[is_used], (np.cumsum(is_used, dtype=np.int32) - 1).take(key)


def distinct_rows(*columns: Array) -> tuple[list[tuple[Any, ...]], Ints]:
    """Likewise, with the values of each combination."""
    first, combination = distinct(*columns)
    return list(zip(*(column[first].tolist() for column in columns), strict=True)), combination


def expand(counts: ArrayLike, choice: Ints) -> tuple[Ints, Ints]:
    """Lists of `counts` entries lie in a row, and each owner chooses one: every (owner, entry) pair."""
    sizes = ids(counts)
    chosen = take(sizes, choice)
    owner = np.repeat(np.arange(len(choice), dtype=np.int32), chosen)
    return owner, spanned(take(offsets_of(sizes), choice), chosen)


def as_columns(record: type[T], rows: Iterable[object]) -> T:
    """A record of arrays, each made of the rows' attribute of the same name."""
    types = get_type_hints(record)
    return record(**{name: np.array([*map(attrgetter(name), rows)], DTYPES[types[name]]) for name in types})
