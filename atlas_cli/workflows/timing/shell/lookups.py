"""Facts about one object at a time, as scripts ask for them in loops over a whole design.

The SDC queries work on arrays, and take as long for one object as for thousands. So a property that is asked
for again and again is found for every object at once, by those same queries, and kept.
"""

import re
from collections import Counter
from functools import cached_property

import numpy as np

from atlas_cli.core.timing.arrays import NONE, Array
from atlas_cli.core.timing.design.netlist.design import UNCONNECTED
from atlas_cli.core.timing.sdc.draft import Draft
from atlas_cli.core.timing.sdc.objects import ObjectKind
from atlas_cli.core.timing.sdc.queries.properties import PropertyValues, Value, column

_PLAIN_NAME = re.compile(r"\w[\w/$.\[\]]*")
_OFTEN = 16
_NUMEROUS = {
    kind.value: kind
    for kind in (
        ObjectKind.PORT,
        ObjectKind.PIN,
        ObjectKind.BOUNDARY,
        ObjectKind.INSTANCE,
        ObjectKind.SCOPE,
        ObjectKind.NET,
    )
}
_NOT_KEPT = ("name", "clocks", "is_clock")  # names are quick to find, and constraints change the clocks


class Lookups:
    """It holds for one design, and is replaced after an edit."""

    def __init__(self, draft: Draft) -> None:
        self._draft, self._design = draft, draft.design
        self._ids = {text: draft.finder.ids_of(kind) for text, kind in _NUMEROUS.items()}
        tree = self._design.hierarchy
        self._names = {
            ObjectKind.PORT: self._design.port_names,
            ObjectKind.BOUNDARY: tree.boundary_names,
            ObjectKind.INSTANCE: self._design.instance_names,
            ObjectKind.SCOPE: tree.scope_names,
            ObjectKind.NET: tree.segment_names,
        }
        self._asked: Counter[tuple[ObjectKind, str]] = Counter()
        self._columns: dict[tuple[ObjectKind, str], PropertyValues] = {}
        self._library_cells: dict[int, int | None] = {}

    def one_object(self, word: str) -> tuple[ObjectKind, int] | None:
        """If the word is the handle of a single port, pin, cell or net."""
        kind, _, digits = word.partition("@")
        if kind in self._ids and digits.isdecimal() and len(digits) < 10 and int(digits) in self._ids[kind]:
            return _NUMEROUS[kind], int(digits)
        return None

    def property(self, kind: ObjectKind, number: int, name: str) -> Value:
        if name == "full_name" and kind is ObjectKind.PIN:
            return self._design.pin_name(number)
        if name == "full_name":
            return self._names[kind][number]
        key, ids = (kind, name), self._ids[kind.value]
        self._asked[key] += 1
        if name in _NOT_KEPT or self._asked[key] < _OFTEN:
            found = column(self._draft, kind, np.array([number], np.int32), name)
            return found.values[int(found.rows[0])]
        if key not in self._columns:
            self._columns[key] = column(
                self._draft, kind, np.arange(ids.start, ids.stop, dtype=np.int32), name
            )
        found = self._columns[key]
        return found.values[int(found.rows[number - ids.start])]

    def named(self, kind: ObjectKind, name: str) -> int:
        """The port, leaf pin, leaf instance or net with exactly this name; else NONE."""
        if self._draft.separator != "/" or not _PLAIN_NAME.fullmatch(name):
            return NONE
        if kind is ObjectKind.PIN:
            pin = self._design.find_pin(name)
            return pin if pin >= self._design.port_count else NONE
        return self._names[kind].find(name)

    def pins_of(self, kind: ObjectKind, number: int) -> str:
        """The handles of a leaf instance's pins, or of those that a net touches in its own module."""
        if kind is ObjectKind.INSTANCE:
            pins = range(*self._design.pin_start[number : number + 2].tolist())
            return " ".join([f"{ObjectKind.PIN}@{pin}" for pin in pins])
        alias, (start, touched) = self._design.hierarchy.segment_alias.item(number), self._touched
        first_boundary = self._design.pin_count
        return " ".join(
            [
                f"{ObjectKind.PIN}@{each}"
                if each < first_boundary
                else f"{ObjectKind.BOUNDARY}@{each - first_boundary}"
                for each in touched[start.item(alias) : start.item(alias + 1)].tolist()
            ]
        )

    @cached_property
    def _touched(self) -> tuple[Array, Array]:
        """By segment, a range of the second array. Hierarchical pins are numbered after all the others."""
        tree = self._design.hierarchy
        segments = np.concatenate([tree.pin_segment, tree.boundary_outside])
        segments[: self._design.port_count] = UNCONNECTED
        aliases = np.append(tree.segment_alias, np.int32(UNCONNECTED))[segments]
        counts = np.bincount(aliases + 1, minlength=len(tree.segment_alias) + 1)
        return counts.cumsum(), np.argsort(aliases, kind="stable")

    def library_cell(self, instance: int) -> int | None:
        """None for a black box."""
        cell = int(self._design.instance_cell[instance])
        if cell not in self._library_cells:
            found = self._draft.finder.library_cells_of(np.array([instance], np.int32))
            self._library_cells[cell] = int(found[0]) if len(found) else None
        return self._library_cells[cell]
