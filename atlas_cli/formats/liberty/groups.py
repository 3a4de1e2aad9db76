"""Liberty's groups and attributes, as views of the scanner's columns.

It needs no numpy, so a library can be scanned while that loads.
"""

from collections.abc import Callable, Sequence
from functools import partial

from atlas_cli import _native
from atlas_cli.core.errors import AtlasError, ErrorCode
from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.design.netlist import codes
from atlas_cli.formats.faults import coded

LARGEST_FILE = 4 << 30

_LARGEST = 1e100  # as in kernels/text/cursor.hpp
_NUMBER_BYTES = 8

# Every other group is stepped over: internal power, noise, current waveforms, test cells.
_KEPT_GROUPS = """
    library operating_conditions wire_load lu_table_template type
    cell pg_pin pin bus bundle ff ff_bank latch latch_bank statetable memory min_pulse_width
    mode_definition mode_value leakage_power
    timing cell_rise cell_fall rise_transition fall_transition rise_constraint fall_constraint
    retaining_rise retaining_fall retain_rise_slew retain_fall_slew
    scaling_factors scaled_cell minimum_period generated_clock tlatch pin_capacitance max_cap max_trans
    rise_propagation fall_propagation output_current_rise output_current_fall
"""


@frozen(eq=False)
class Statements:
    """The S statements of one file; see kernels/liberty/scan.hpp."""

    file: str
    words: list[str]
    keyword: memoryview  # [S]
    arguments: memoryview  # [S]
    line: memoryview  # [S]
    end: memoryview  # [S]
    number_start: memoryview  # [S+1]
    numbers: bytes  # of doubles


def scan(
    text: bytes | bytearray, file: str, more_groups: Sequence[str] = (), cells: Sequence[str] = ()
) -> "Group":
    """The whole file, as a group that holds its libraries. `more_groups` are kept beside those of timing.

    If `cells` are named, the others are left out.
    """
    kept = [*dict.fromkeys([*_KEPT_GROUPS.split(), *more_groups])]
    with coded(codes.BAD_LIBERTY, codes.UNSUPPORTED_LIBERTY):
        columns = _native.scan_liberty(text, file, kept, list(cells))
    return Group(Statements(file, **columns), -1)


class Group:
    """A statement and those inside it. Where an attribute repeats, the last one counts."""

    __slots__ = ("_row", "_rows", "_statements")

    def __init__(self, statements: Statements, row: int) -> None:
        self._statements = statements
        self._row = row
        rows: dict[str, list[int]] = {}
        end, keyword, words = statements.end, statements.keyword, statements.words
        child, last = row + 1, end[row] if row >= 0 else len(end)
        while child < last:
            rows.setdefault(words[keyword[child]], []).append(child)
            child = end[child]
        self._rows = rows

    @property
    def keyword(self) -> str:
        return self._statements.words[self._statements.keyword[self._row]]

    @property
    def file(self) -> str:
        return self._statements.file

    @property
    def line(self) -> int:
        return self._statements.line[self._row]

    @property
    def arguments(self) -> list[str]:
        return self._text(self._row).split("\0")

    @property
    def name(self) -> str:
        return self._text(self._row).partition("\0")[0]

    def __contains__(self, keyword: str) -> bool:
        return keyword in self._rows

    def keywords(self) -> list[str]:
        return list(self._rows)

    def all(self, *keywords: str) -> list["Group"]:
        """The statements with any of these keywords, in file order."""
        rows: list[int] = []
        for keyword in keywords:
            rows += self._rows.get(keyword, ())
        return [Group(self._statements, row) for row in sorted(rows)] if rows else []

    def by_name(self, keyword: str) -> "dict[str, Callable[[], Group]]":
        """Few of a library's cells are used, so each group is opened only by a call."""
        rows = self._rows.get(keyword, ())
        return {self._text(row).partition("\0")[0]: partial(Group, self._statements, row) for row in rows}

    def last(self, keyword: str) -> "Group | None":
        rows = self._rows.get(keyword)
        return Group(self._statements, rows[-1]) if rows else None

    def text(self, keyword: str) -> str | None:
        rows = self._rows.get(keyword)
        return self._text(rows[-1]).strip() if rows else None

    def flag(self, keyword: str) -> bool:
        value = (self.text(keyword) or "false").lower()
        if value not in ("true", "false"):
            raise self.all(keyword)[-1].error(f"{keyword} needs true or false, not {value[:60]!r}")
        return value == "true"

    def number(self, keyword: str, scale: float = 1.0) -> float | None:
        if (rows := self._rows.get(keyword)) is None:
            return None
        try:
            number = float(self._text(rows[-1]))
        except ValueError:
            number = _LARGEST
        if abs(number) < _LARGEST:
            return number * scale
        return Group(self._statements, rows[-1]).as_numbers(1)[0] * scale  # says what is wrong

    def as_numbers(self, count: int) -> list[float]:
        """This statement's own arguments."""
        words = ",".join(self.arguments).split(",")
        try:
            numbers = [float(word) for word in words]
        except ValueError:
            numbers = []
        if len(numbers) != count or not all(abs(number) < _LARGEST for number in numbers):
            wanted = "a number" if count == 1 else f"{count} numbers"
            raise self.error(f"{self.keyword} needs {wanted}, not {','.join(words)[:60]!r}")
        return numbers

    def table_numbers(self, keyword: str) -> bytes | None:
        """The numbers of `values` or of an index, as the bytes of doubles."""
        if (rows := self._rows.get(keyword)) is None:
            return None
        start, row = self._statements.number_start, rows[-1]
        return self._statements.numbers[_NUMBER_BYTES * start[row] : _NUMBER_BYTES * start[row + 1]]

    def row_length(self) -> int:
        """How many numbers the first string of `values` holds."""
        return self._statements.arguments[self._rows["values"][-1]]

    def error(
        self, message: str, hint: str = "correct the library", cause: ErrorCode = codes.BAD_LIBERTY
    ) -> AtlasError:
        return AtlasError(cause, f"{self.file}:{self.line}: {message}", hint)

    def _text(self, row: int) -> str:
        return self._statements.words[self._statements.arguments[row]]
