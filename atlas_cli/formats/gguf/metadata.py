"""The key-value section. Values that no plan needs, the vocabulary above all, are passed over."""

import struct

from atlas_cli.core.plan.model import MAX_LAYERS, Value
from atlas_cli.formats.gguf.cursor import MAX_STRING_BYTES, Cursor

MAX_KEYS = 16_384
MAX_KEY_BYTES = 1024
MAX_ARRAY_ITEMS = 2_000_000  # in any one array, and over all those that are walked item by item
MAX_NESTED_ARRAYS = 16_384
MAX_NESTING = 8
_LONGEST_KEPT_STRING = 1024

_STRING, _ARRAY = 8, 9
_INTEGERS = {0: "B", 1: "b", 2: "H", 3: "h", 4: "I", 5: "i", 7: "?", 10: "Q", 11: "q"}
_SCALARS = _INTEGERS | {6: "f", 12: "d"}


def read_metadata(cursor: Cursor, count: int) -> dict[str, Value]:
    values = _Values(cursor)
    metadata: dict[str, Value] = {}
    for _ in range(cursor.check_limit(count, MAX_KEYS, "metadata keys")):
        key = read_name(cursor, MAX_KEY_BYTES, "key")
        if key in metadata:
            raise cursor.corrupt(f"the key {key} comes twice")
        metadata[key] = values.read()
    return metadata


def read_name(cursor: Cursor, limit: int, what: str) -> str:
    length = cursor.number("Q", limit, f"bytes in a {what}")
    if length == 0:
        raise cursor.corrupt(f"a {what} is empty")
    return _text(cursor.take(length))


def _text(raw: bytes) -> str:
    """Names end up in reports and in suggested commands, where a line break must not start a line."""
    text = raw.decode(errors="backslashreplace")
    return text if text.isprintable() else repr(text)[1:-1]


class _Values:
    """Reads values, and keeps count of the work that they have asked for."""

    def __init__(self, cursor: Cursor) -> None:
        self._cursor = cursor
        self._items = 0
        self._nested = 0

    def read(self) -> Value:
        cursor = self._cursor
        kind = self._kind()
        if kind == _ARRAY:
            return self._array()
        if kind != _STRING:
            scalar: int | float = cursor.unpack(_SCALARS[kind])[0]
            return scalar
        length = cursor.number("Q", MAX_STRING_BYTES, "bytes in a string")
        if length <= _LONGEST_KEPT_STRING:
            return _text(cursor.take(length))
        cursor.skip(length)
        return None

    def _kind(self) -> int:
        kind: int = self._cursor.unpack("I")[0]
        if kind not in _SCALARS and kind not in (_STRING, _ARRAY):
            raise self._cursor.corrupt(f"{kind} is not a type of value")
        return kind

    def _array_header(self) -> tuple[int, int]:
        return self._kind(), self._cursor.number("Q", MAX_ARRAY_ITEMS, "items in an array")

    def _array(self) -> tuple[int, ...] | None:
        """Kept only if it could hold a number for each layer."""
        kind, count = self._array_header()
        if kind in _INTEGERS and count <= MAX_LAYERS:
            self._walk(count)
            return self._cursor.unpack(f"{count}{_INTEGERS[kind]}")
        self._skip_items(kind, count, level=1)
        return None

    def _skip_items(self, kind: int, count: int, level: int) -> None:
        if kind == _ARRAY:
            self._nested = self._cursor.check_limit(self._nested + count, MAX_NESTED_ARRAYS, "nested arrays")
            self._cursor.check_limit(level + 1, MAX_NESTING, "levels of arrays")
            for _ in range(count):
                self._skip_items(*self._array_header(), level + 1)
        elif kind == _STRING:
            self._walk(count)
            self._cursor.skip_strings(count)
        else:
            self._cursor.skip(count * struct.calcsize("<" + _SCALARS[kind]))

    def _walk(self, count: int) -> None:
        self._items = self._cursor.check_limit(self._items + count, MAX_ARRAY_ITEMS, "items in arrays")
