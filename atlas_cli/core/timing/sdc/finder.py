"""From names and patterns to objects, and from objects back to names."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np

from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.arrays import Flags, Ints, no_ids
from atlas_cli.core.timing.design.liberty.cell import Cell
from atlas_cli.core.timing.design.netlist.design import Design
from atlas_cli.core.timing.design.netlist.names import DIVIDER, Names
from atlas_cli.core.timing.sdc.connections import Connections, joined
from atlas_cli.core.timing.sdc.objects import CELLS, ObjectKind
from atlas_cli.core.timing.sdc.overlays import as_ids
from atlas_cli.core.timing.sdc.words import invalid, unescaped, wildcard
from atlas_cli.core.timing.sorted_sets import unique
from atlas_cli.core.timing.spans import spanned

MAX_PATTERN_LENGTH, MAX_STARS = 100_000, 100
_FEW = 32  # one in this many instances, or fewer
_BIT_RANGE = re.compile(r"(.+)\[([0-9]{1,9}):([0-9]{1,9})\]")

# (expression, ignore case, names) to the indices of those that match. Tcl answers: it is Tcl's dialect,
# and a runaway expression must run where time is capped.
RegexpSearch = Callable[[str, bool, list[str]], list[int]]


@frozen
class Style:
    hierarchical: bool = False
    ignore_case: bool = False
    regexp: bool = False
    separator: str = "/"


class Finder:
    def __init__(self, connections: Connections, clocks: Mapping[str, int], search: RegexpSearch) -> None:
        self.design: Design = connections.design
        self._connections = connections
        self._clocks = clocks
        self._search = search
        self._tables: dict[ObjectKind, Names] = {
            ObjectKind.PORT: self.design.port_names,
            ObjectKind.BOUNDARY: connections.tree.boundary_names,
            ObjectKind.INSTANCE: self.design.instance_names,
            ObjectKind.SCOPE: connections.tree.scope_names,
            ObjectKind.NET: connections.tree.segment_names,
        }
        self._library_cells = [(library, name) for library in self.design.libraries for name in library.cells]
        self._library_pins: dict[tuple[int, int], int] = {}  # (cell, pin index), numbered as they are found
        self._pins_named: dict[tuple[str, bool], tuple[Ints, Ints]] = {}

    def rebound(self, connections: Connections) -> "Finder":
        """For an edited design. The handles of library pins stay valid."""
        finder = Finder(connections, self._clocks, self._search)
        finder._library_pins = self._library_pins
        return finder

    def ids_of(self, kind: ObjectKind) -> range:
        """The ids that a handle of this kind may hold. Clocks come and go, so they are not known here."""
        if kind == ObjectKind.PIN:
            return range(self.design.port_count, self.design.pin_count)
        if kind in self._tables:
            return range(kind == ObjectKind.SCOPE, len(self._tables[kind]))
        counts = {
            ObjectKind.LIBRARY: len(self.design.libraries),
            ObjectKind.LIBRARY_CELL: len(self._library_cells),
            ObjectKind.LIBRARY_PIN: len(self._library_pins),
        }
        return range(counts.get(kind, 1))

    def library_cell(self, cell: int) -> Cell:
        library, name = self._library_cells[cell]
        return library.cells[name]

    def library_cells_of(self, instances: Ints) -> Ints:
        cells = [self.design.cells[cell] for cell in unique(self.design.instance_cell[instances])]
        wanted = {(cell.library, cell.name) for cell in cells}
        return as_ids([i for i, (lib, name) in enumerate(self._library_cells) if (lib.name, name) in wanted])

    def library_pins(self, pins: Ints) -> list[tuple[Cell, int]]:
        known = list(self._library_pins)
        return [(self.library_cell(known[pin][0]), known[pin][1]) for pin in pins.tolist()]

    def full_names(self, kind: ObjectKind, ids: Ints) -> list[str]:
        if kind in self._tables:
            return self._tables[kind].take(ids).tolist()
        match kind:
            case ObjectKind.PIN:
                return [self.design.pin_name(pin) for pin in ids.tolist()]
            case ObjectKind.CLOCK:
                names = {clock: name for name, clock in self._clocks.items()}
                return [names[clock] for clock in ids.tolist()]
            case ObjectKind.LIBRARY:
                return [self.design.libraries[library].name for library in ids.tolist()]
            case ObjectKind.LIBRARY_CELL:
                return [
                    f"{lib.name}/{name}" for lib, name in map(self._library_cells.__getitem__, ids.tolist())
                ]
            case ObjectKind.LIBRARY_PIN:
                return [
                    f"{cell.library}/{cell.name}/{cell.pins[k].name}" for cell, k in self.library_pins(ids)
                ]
        return [self.design.name] * len(ids)

    def local_names(self, kind: ObjectKind, ids: Ints) -> list[str]:
        if kind in self._tables:
            return [self._tables[kind].local(row) for row in ids.tolist()]
        names = self.full_names(kind, ids)
        return names if kind == ObjectKind.CLOCK else [name.rpartition("/")[2] for name in names]

    def find(self, kind: ObjectKind, pattern: str, style: Style) -> Ints:
        self._connections.checkpoint()
        if len(pattern) > MAX_PATTERN_LENGTH or pattern.count("*") > MAX_STARS:
            raise invalid(
                f"a pattern may have at most {MAX_PATTERN_LENGTH:,} characters and {MAX_STARS} stars"
            )
        if not style.regexp:
            pattern = unescaped(pattern)
        if kind not in (ObjectKind.CLOCK, ObjectKind.PORT, ObjectKind.DESIGN):
            pattern = pattern.replace(style.separator, "/")
        found = self._find(kind, pattern, style)
        if not (len(found) or style.regexp) and (span := _BIT_RANGE.fullmatch(pattern)):
            return self._bits_between(kind, self._find(kind, f"{span[1]}[*]", style), *span.groups()[1:])
        return found

    def _bits_between(self, kind: ObjectKind, bits: Ints, *ends: str) -> Ints:
        low, high = sorted(map(int, ends))
        indices = (name.rpartition("[")[2].removesuffix("]") for name in self.full_names(kind, bits))
        return bits[
            np.array([index.isdecimal() and low <= int(index) <= high for index in indices], np.bool_)
        ]

    def _find(self, kind: ObjectKind, pattern: str, style: Style) -> Ints:
        if kind in self._tables:
            return self._in_table(kind, pattern, style)
        match kind:
            case ObjectKind.PIN:
                return self._pins(pattern, style)
            case ObjectKind.CLOCK:
                if pattern in self._clocks and not (style.regexp or style.ignore_case):
                    return as_ids([self._clocks[pattern]])
                return as_ids(list(self._clocks.values()))[self._among(list(self._clocks), pattern, style)]
            case ObjectKind.LIBRARY:
                # Some tools write a library as "file.db:name".
                names = [library.name for library in self.design.libraries]
                return self._among(names, pattern.rpartition(".db:")[2], style)
            case ObjectKind.LIBRARY_CELL:
                return self._cells_of_libraries(pattern, style)
            case ObjectKind.LIBRARY_PIN:
                return self._pins_of_libraries(pattern, style)
        return self._among([self.design.name], pattern, style)

    def _among(self, names: Sequence[str], pattern: str, style: Style) -> Ints:
        if style.regexp:
            return as_ids(self._search(f"^(?:{pattern})$", style.ignore_case, list(names)))
        matches = wildcard(pattern, ignore_case=style.ignore_case)
        return as_ids([index for index, name in enumerate(names) if matches(name)])

    def _in_table(self, kind: ObjectKind, pattern: str, style: Style) -> Ints:
        names = self._tables[kind]
        if style.regexp:
            rows = self._by_regexp(names, pattern if kind in CELLS else rf"(?:{pattern})(?:\[\d+\])?", style)
        else:
            rows = self._by_wildcard(kind, pattern, style)
        return rows[names.start[rows + 1] > names.start[rows]]  # the top, and what is deleted, have no name

    def _by_wildcard(self, kind: ObjectKind, pattern: str, style: Style) -> Ints:
        names, has_buses = self._tables[kind], kind not in CELLS
        if not len(names):
            return no_ids()
        patterns = [pattern]
        if kind == ObjectKind.BOUNDARY and (style.hierarchical or pattern == "*"):
            patterns = [f"{cell}/{pin}" for cell, pin in _pin_splits(pattern, style)]
        found = []
        for text in patterns:
            rows = _matching(names, text, style)
            found.append(rows)
            is_exact = len(rows) and "*" not in text and "?" not in text and not style.hierarchical
            if has_buses and not is_exact and not text.endswith("*"):
                found.append(_matching(names, f"{text}[*]", style))
        return found[0] if len(found) == 1 else np.sort(joined(found))

    def _by_regexp(self, names: Names, pattern: str, style: Style) -> Ints:
        if style.hierarchical:
            local = [names.local(row) for row in range(len(names))]
            return np.sort(joined(self._among(texts, pattern, style) for texts in (local, names.tolist())))
        # As with wildcards, the pattern reaches only as many levels down as it names.
        dividers = np.flatnonzero(names.blob == ord(DIVIDER))
        rows = as_ids(np.flatnonzero(np.diff(np.searchsorted(dividers, names.start)) <= pattern.count("/")))
        return rows[self._among(names.take(rows).tolist(), pattern, style)]

    def _pins(self, pattern: str, style: Style) -> Ints:
        if style.regexp:
            return self._pins_by_regexp(pattern, style)
        found = []
        for path, pin_pattern in _pin_splits(pattern, style):
            start, indices = self._pin_indices(pin_pattern, style.ignore_case)
            instances = self._instances(path, style, likely_cells=start[1:] > start[:-1])
            cells = self.design.instance_cell[instances]
            count = start[cells + 1] - start[cells]
            found.append(
                np.repeat(self.design.pin_start[instances], count) + indices[spanned(start[cells], count)]
            )
        return joined(found)

    def _instances(self, pattern: str, style: Style, likely_cells: Flags) -> Ints:
        """Those that match. Instances of other than the `likely_cells` may be left out.

        A pattern such as `*/WEN` is narrowed by its pin alone, so the few cells with that pin are tried.
        """
        names = self._tables[ObjectKind.INSTANCE]
        if "*" in pattern:
            by_cell, start = self._connections.instances_by_cell
            counts = np.diff(start)[likely_cells]
            if counts.sum() < len(names) // _FEW:
                few = np.sort(by_cell[spanned(start[:-1][likely_cells], counts)])
                found = names.take(few).match(
                    pattern, hierarchical=style.hierarchical, ignore_case=style.ignore_case
                )
                return few[found]
        return _matching(names, pattern, style)

    def _pin_indices(self, pattern: str, ignore_case: bool) -> tuple[Ints, Ints]:
        """For each cell in use, a range of the second array: the indices of its pins that match."""
        if (pattern, ignore_case) not in self._pins_named:
            lists = [_pins_of_cell(cell, pattern, ignore_case) for cell in self.design.cells]
            start = np.cumsum([0, *map(len, lists)], dtype=np.int32)
            self._pins_named[pattern, ignore_case] = start, as_ids([k for found in lists for k in found])
        return self._pins_named[pattern, ignore_case]

    def _pins_by_regexp(self, pattern: str, style: Style) -> Ints:
        design = self.design
        instances = np.arange(design.instance_count, dtype=np.int32)
        if not style.hierarchical and "/" not in pattern:
            instances = instances[design.instance_scope == 0]
        paths = zip(instances.tolist(), design.instance_names.take(instances).paths(), strict=True)
        texts = [f"{path}{DIVIDER}{pin.name}" for each, path in paths for pin in design.cell_of(each).pins]
        # A pin's own name begins at its instance, one level above the last.
        local = [
            f"{cell.rpartition(DIVIDER)[2]}/{pin}" for cell, _, pin in (t.rpartition(DIVIDER) for t in texts)
        ]
        rows = self._among([text.replace(DIVIDER, "/") for text in texts], pattern, style)
        if style.hierarchical:
            rows = np.sort(joined([rows, self._among(local, pattern, style)]))
        else:
            rows = as_ids(
                [row for row in rows.tolist() if texts[row].count(DIVIDER) <= max(pattern.count("/"), 1)]
            )
        return self._connections.instance_pins(instances)[rows]

    def _cells_of_libraries(self, pattern: str, style: Style) -> Ints:
        library_pattern, _, cell_pattern = pattern.rpartition("/")
        cells = self._among([name for _, name in self._library_cells], cell_pattern, style)
        if not library_pattern:
            return cells
        libraries = [self.design.libraries[k] for k in self.find(ObjectKind.LIBRARY, library_pattern, style)]
        return as_ids([cell for cell in cells.tolist() if self._library_cells[cell][0] in libraries])

    def _pins_of_libraries(self, pattern: str, style: Style) -> Ints:
        cell_pattern, _, pin_pattern = pattern.rpartition("/")
        found = []
        for cell in self._cells_of_libraries(cell_pattern, style).tolist():
            pins = self.library_cell(cell).pins
            indices = (
                self._among([pin.name for pin in pins], pin_pattern, style).tolist()
                if style.regexp
                else _pins_of_cell(self.library_cell(cell), pin_pattern, style.ignore_case)
            )
            found += self.number_library_pins(cell, indices)
        return as_ids(found)

    def number_library_pins(self, cell: int, indices: Iterable[int]) -> list[int]:
        return [self._library_pins.setdefault((cell, k), len(self._library_pins)) for k in indices]


def _matching(names: Names, pattern: str, style: Style) -> Ints:
    return names.match(pattern, hierarchical=style.hierarchical, ignore_case=style.ignore_case, indexed=True)


def _pin_splits(pattern: str, style: Style) -> list[tuple[str, str]]:
    """The ways to read a pattern as an instance's and a pin's."""
    path, slash, pin = pattern.rpartition("/")
    if slash:
        return [(path, pin)]
    if not style.hierarchical and pattern != "*":
        return []
    # A hierarchical search tests "instance/pin" whole, so any one star may hold the slash.
    return [(pattern[: at + 1], pattern[at:]) for at, mark in enumerate(pattern) if mark == "*"]


def _pins_of_cell(cell: Cell, pattern: str, ignore_case: bool) -> list[int]:
    matches = wildcard(pattern, ignore_case=ignore_case)
    return [k for k, pin in enumerate(cell.pins) if matches(pin.name) or matches(pin.name.partition("[")[0])]
