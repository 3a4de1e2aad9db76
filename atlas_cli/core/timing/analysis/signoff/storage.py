"""A record of arrays under versioned names in a problem file, and back again with every index checked.

A field's annotation says what its array may hold, as in `Annotated[PinIds, "[nodes]", OR_NONE]`. An axis is a
number, or the name of a count that all arrays must agree on. An array with no shape is a column of its
record: those of `Signoff.checks` are all "[checks]". Integers are not negative, and reals are finite.
"""

from collections.abc import Iterator, Mapping
from dataclasses import MISSING, Field, fields, is_dataclass
from typing import Annotated, Any, NamedTuple, NoReturn, TypeVar, get_args, get_origin

import numpy as np

from atlas_cli.core import codes
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.timing.arrays import DTYPES, NONE, Array, Codes, Ints, axes_of
from atlas_cli.core.timing.design.netlist.names import Names

Record = TypeVar("Record")


class Below(NamedTuple):
    limit: str | int  # a number, or the name of a count


OR_NONE, OR_INFINITE = object(), object()  # an index may also be NONE, and a real +inf

PinIds = Annotated[Ints, Below("pins")]
NodeIds = Annotated[Ints, Below("nodes")]
ClockIds = Annotated[Ints, Below("clocks")]
TableIds = Annotated[Ints, Below("tables")]
Transitions = Annotated[Codes, Below(2)]

_PAIRS = {"rise/fall": 2, "min/max": 2}


def flattened(record: object, prefix: str, version: int) -> dict[str, Array]:
    """Each array under the path of fields that leads to it, such as `prefix_clocks_period`."""
    return {f"{prefix}_format": np.array(version, np.int32), **dict(_flatten(record, prefix, version))}


def _flatten(record: Any, prefix: str, version: int) -> Iterator[tuple[str, Array]]:
    for field in _stored_fields(record, version):
        value, name = getattr(record, field.name), f"{prefix}_{field.name}"
        yield from _flatten(value, name, version) if is_dataclass(value) else [(name, value)]


def _stored_fields(record: Any, version: int) -> list[Field[Any]]:
    """A field whose metadata has "since" is left out of earlier versions, and read from them as None.

    A field with a default is not stored with the record, but under a prefix and version of its own.
    """
    own = (field for field in fields(record) if field.default is MISSING)
    return [field for field in own if field.metadata.get("since", 1) <= version]


class ArrayReader:
    """Undoes `flattened`. Its methods take the names of arrays without the prefix."""

    def __init__(self, arrays: Mapping[str, Array], prefix: str, file: str) -> None:
        self._arrays = arrays
        self._prefix = prefix
        self._file = file
        self._version = 0
        self._read: dict[str, Array] = {}
        self._declared: dict[str, tuple[Any, list[Any]]] = {}  # each array's type, and the notes on it

    def read(self, kind: type[Record], newest: int) -> Record | None:
        """The record, still to be checked, or None if the file does not have it."""
        if f"{self._prefix}_format" not in self._arrays:
            return None
        version = self._array("format")
        if version.shape or version.dtype.kind not in "iu" or version < 1:
            self.refuse("format", "is not a version number")
        if version > newest:
            message = f"{self._file}: {self._prefix}_format is {version}, and this Atlas reads up to {newest}"
            raise AtlasError(codes.CORRUPT_FILE, message, "upgrade Atlas, or import the design again")
        self._version = int(version)
        record: Record = self._record(kind, "", [f"[{self._prefix}]"])
        return record

    def check(self, known_counts: Mapping[str, int]) -> None:
        """That every array of the record is as its field declares."""
        counts = {**_PAIRS, **known_counts, **{f"{name}+1": n + 1 for name, n in known_counts.items()}}
        for name, (kind, notes) in self._declared.items():
            self._check_shape(name, DTYPES[kind], notes, counts)
        for name, (_, notes) in self._declared.items():
            self._check_values(name, notes, counts)

    def require_offsets(self, name: str, count: int) -> None:
        """That the array divides `count` items into lists."""
        offsets = self._read[name]
        if (offsets[0], offsets[-1]) != (0, count):
            self.refuse(name, f"must run from 0 to {count}")
        self.require(name, np.diff(offsets) >= 0, "is above the next")

    def require(self, name: str, good: Array, fault: str) -> None:
        if not good.all():
            self.refuse(f"{name}[{int(np.argmin(good))}]", fault)

    def refuse(self, what: str, fault: str) -> NoReturn:
        message = f"{self._file}: {self._prefix}_{what} {fault}"
        raise AtlasError(codes.CORRUPT_FILE, message, "import the design again")

    def _array(self, name: str) -> Array:
        if f"{self._prefix}_{name}" not in self._arrays:
            self.refuse(name, "is missing")
        array = self._arrays[f"{self._prefix}_{name}"]
        self._read[name] = np.require(array, array.dtype.newbyteorder("="), ["C", "A"])
        return self._read[name]

    def _record(self, kind: Any, path: str, notes: list[Any]) -> Any:
        """The `notes` on a record hold for each of its arrays, unless that has its own."""
        parts: dict[str, Any] = {field.name: None for field in fields(kind) if "since" in field.metadata}
        for field in _stored_fields(kind, self._version):
            part, *own = get_args(field.type) if get_origin(field.type) is Annotated else [field.type]
            name = path + field.name
            if part is Names:
                parts[field.name] = self._names(name)
            elif is_dataclass(part):
                parts[field.name] = self._record(part, f"{name}_", [*own, f"[{field.name}]"])
            else:
                parts[field.name], self._declared[name] = self._array(name), (part, own + notes)
        return kind(**parts)

    def _names(self, name: str) -> Names:
        names = Names(self._array(f"{name}_blob"), self._array(f"{name}_start"))
        if not names.is_sound():
            self.refuse(f"{name}_start", f"does not divide {self._prefix}_{name}_blob into names")
        return names

    def _check_shape(self, name: str, dtype: type, notes: list[Any], counts: dict[str, int]) -> None:
        array, axes = self._read[name], axes_of(next(note for note in notes if isinstance(note, str)))
        if array.dtype != dtype or array.ndim != len(axes):
            self.refuse(name, f"must be {np.dtype(dtype)} with {len(axes)} axes")
        shape = tuple(
            int(axis) if axis.isdecimal() else counts.setdefault(axis, actual)
            for axis, actual in zip(axes, array.shape, strict=True)
        )
        if array.shape != shape:
            self.refuse(name, f"has shape {array.shape} instead of {shape}")

    def _check_values(self, name: str, notes: list[Any], counts: Mapping[str, int]) -> None:
        array = self._read[name].reshape(-1)
        if array.dtype.kind == "f":
            self.require(
                name, array > -np.inf if OR_INFINITE in notes else np.isfinite(array), "is not finite"
            )
        elif array.dtype.kind == "i" and array.size:
            below = next((note.limit for note in notes if isinstance(note, Below)), 2**31)
            lowest, limit = (
                NONE if OR_NONE in notes else 0,
                counts[below] if isinstance(below, str) else below,
            )
            if int(array.min()) < lowest or int(array.max()) >= limit:
                inside = (array >= lowest) & (array.astype(np.int64) < limit)
                self.require(name, inside, f"is outside {lowest} to {limit - 1}")
