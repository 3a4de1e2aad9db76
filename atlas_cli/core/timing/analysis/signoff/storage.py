"""A record of arrays under versioned names in a problem file, and back again with every index checked."""

from collections.abc import Iterator, Mapping
from dataclasses import MISSING, fields, is_dataclass
from typing import Any, NoReturn, TypeVar, get_type_hints

import numpy as np

from atlas_cli.core import codes
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.arrays import Array
from atlas_cli.core.timing.design.netlist.names import Names

Record = TypeVar("Record")


@frozen
class ArraySpec:
    """A shape's entries are numbers, or the names of counts that all arrays must agree on."""

    dtype: type
    shape: tuple[str | int, ...]
    limit: str | int | None = None  # values lie below this count
    lowest: int = 0
    unbounded: bool = False  # a real may be +inf
    is_recent: bool = False  # earlier versions lack the array


def indices(count: str, limit: str | int, lowest: int = 0) -> ArraySpec:
    return ArraySpec(np.int32, (count,), limit, lowest)


def flattened(record: object, prefix: str, version: int) -> dict[str, Array]:
    """Each array under the path of fields that leads to it, such as `prefix_clocks_period`."""
    return {f"{prefix}_format": np.array(version, np.int32), **dict(_flatten(record, prefix, version))}


def _flatten(record: Any, prefix: str, version: int) -> Iterator[tuple[str, Array]]:
    for field in _stored_fields(record, version):
        value, name = getattr(record, field), f"{prefix}_{field}"
        yield from _flatten(value, name, version) if is_dataclass(value) else [(name, value)]


def _stored_fields(record: Any, version: int) -> list[str]:
    """A field whose metadata has "since" is left out of earlier versions, and read from them as None.

    A field with a default is not stored with the record, but under a prefix and version of its own.
    """
    own = (field for field in fields(record) if field.default is MISSING)
    return [field.name for field in own if field.metadata.get("since", 1) <= version]


class ArrayReader:
    """Undoes `flattened`. Its methods take the names of arrays without the prefix."""

    def __init__(self, arrays: Mapping[str, Array], prefix: str, file: str) -> None:
        self._arrays = arrays
        self._prefix = prefix
        self._file = file
        self._version = 0
        self._read: dict[str, Array] = {}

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
        record: Record = self._record(kind, "")
        return record

    def check(self, specs: Mapping[str, ArraySpec], known_counts: Mapping[str, int]) -> None:
        counts = dict(known_counts)
        specs = {name: spec for name, spec in specs.items() if name in self._read or not spec.is_recent}
        for name, spec in specs.items():
            self._check_shape(name, spec, counts)
        for name, spec in specs.items():
            self._check_values(name, spec, counts)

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

    def _record(self, kind: Any, path: str) -> Any:
        parts = {
            name: self._record(part, f"{path}{name}_") if is_dataclass(part) else self._array(path + name)
            for name, part in get_type_hints(kind).items()
            if name in _stored_fields(kind, self._version)
        }
        later = {field.name: None for field in fields(kind) if "since" in field.metadata}
        record = kind(**later | parts)
        if isinstance(record, Names) and not record.is_sound():
            self.refuse(f"{path}start", f"does not divide {self._prefix}_{path}blob into names")
        return record

    def _check_shape(self, name: str, spec: ArraySpec, counts: dict[str, int]) -> None:
        array = self._read[name]
        if array.dtype != spec.dtype or array.ndim != len(spec.shape):
            self.refuse(name, f"must be {np.dtype(spec.dtype)} with {len(spec.shape)} axes")
        shape = tuple(
            counts.setdefault(size, actual) if isinstance(size, str) else size
            for size, actual in zip(spec.shape, array.shape, strict=True)
        )
        if array.shape != shape:
            self.refuse(name, f"has shape {array.shape} instead of {shape}")

    def _check_values(self, name: str, spec: ArraySpec, counts: Mapping[str, int]) -> None:
        array = self._read[name].reshape(-1)
        if spec.dtype is np.float64:
            self.require(name, array > -np.inf if spec.unbounded else np.isfinite(array), "is not finite")
        elif spec.limit is not None and array.size:
            limit = counts[spec.limit] if isinstance(spec.limit, str) else spec.limit
            if int(array.min()) < spec.lowest or int(array.max()) >= limit:
                inside = (array >= spec.lowest) & (array.astype(np.int64) < limit)
                self.require(name, inside, f"is outside {spec.lowest} to {limit - 1}")
