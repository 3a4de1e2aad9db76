"""The record of edits. Timing, parasitics and the Tcl script all follow it, each in its own time."""

from collections.abc import Sequence
from typing import NamedTuple

from atlas_cli.core.timing.design.liberty.cell import Cell


class Swapped(NamedTuple):
    instance: int
    cell: Cell
    old: Cell


class Loaded(NamedTuple):
    net: int
    capacitance: float


class InstanceMade(NamedTuple):
    instance: int
    cell: Cell
    pins: range


class InstanceDeleted(NamedTuple):
    """Its pins are on no net by now."""

    instance: int
    cell: Cell


class NetMade(NamedTuple):
    net: int


class NetDeleted(NamedTuple):
    """It has no pins by now."""

    net: int


class Connected(NamedTuple):
    pin: int
    net: int
    drives: bool


class Disconnected(NamedTuple):
    pin: int
    net: int


class Split(NamedTuple):
    """A buffer, made just before, now stands between a net's driver and some of its sinks."""

    net: int  # it keeps its name, and is one of the two below
    before: int  # the net at the buffer's input
    after: int  # and at its output
    input: int  # the buffer's pins
    output: int
    sinks: tuple[int, ...]  # on `after`
    others: tuple[int, ...]  # on `before`
    segment: int  # the one that was made for the split


class Merged(NamedTuple):
    """The two nets of a buffer, deleted just after, are now one."""

    net: int  # one of the two below
    before: int
    after: int
    input: int
    output: int
    sinks: tuple[int, ...]  # that were on `after`
    others: tuple[int, ...]  # and on `before`


Edit = (
    Swapped
    | Loaded
    | InstanceMade
    | InstanceDeleted
    | NetMade
    | NetDeleted
    | Connected
    | Disconnected
    | Split
    | Merged
)


def is_structural(edit: Edit) -> bool:
    return type(edit) not in (Swapped, Loaded)


class LogReader:
    """Follows a log that grows with each edit, and shrinks when a trial is undone."""

    def __init__(self, log: list[Edit]) -> None:
        self._log, self._read = log, list(log)

    @property
    def is_behind(self) -> bool:
        log, read = self._log, self._read
        return len(log) != len(read) or (bool(log) and log[-1] is not read[-1])

    def catch_up(self) -> tuple[Sequence[Edit], Sequence[Edit]]:
        """The edits that were undone since the last call, the latest first; and the new ones."""
        log, read, undone = self._log, self._read, []
        while read and (len(read) > len(log) or read[-1] is not log[len(read) - 1]):
            undone.append(read.pop())
        done = log[len(read) :]
        read += done
        return undone, done
