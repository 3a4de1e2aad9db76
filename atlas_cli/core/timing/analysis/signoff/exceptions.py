"""The timing exceptions and path groups of a design, so that a report can name the one that a path meets.

Exceptions with the same effect share their arrivals, which keeps a thousand of them cheap. So a relation
records the effect that applied, and the path's own pins tell which of the exceptions gave it.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, NamedTuple

import numpy as np

from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.analysis.signoff.storage import OR_NONE, Below, ClockIds, PinIds
from atlas_cli.core.timing.arrays import NONE, Codes, Flags, Ints, Reals
from atlas_cli.core.timing.design.netlist.names import Names
from atlas_cli.core.timing.spans import spanned

KINDS = ("false path", "path delay", "multicycle path", "path group")  # by `ExceptionTable.kind`


class PathPoints(NamedTuple):
    """One path as exceptions see it. Behind a latch that lends time, the path begins at that latch."""

    pins: Sequence[int] | Ints  # all of them, from the startpoint (a clock pin or a port) to the endpoint
    transitions: Sequence[int] | Ints  # at each pin
    launch_clock: int = NONE
    launch_edge: int = 0
    capture_clock: int = NONE
    capture_edge: int = 0


class NamedException(NamedTuple):
    kind: str  # one of KINDS
    value: float  # the delay in ns, or the multiplier
    for_min: bool
    for_max: bool
    place: str  # "file:line"

    @property
    def label(self) -> str:
        """As a report shows it, such as "multicycle path 2 (setup) at chip.sdc:7"."""
        side = "" if self.for_min == self.for_max else " (setup)" if self.for_max else " (hold)"
        value = {"path delay": f" {self.value:g} ns", "multicycle path": f" {self.value:g}"}.get(
            self.kind, ""
        )
        return f"{self.kind}{value}{side} at {self.place}"


@frozen(eq=False)
class PointLists:
    """Lists of -from, -through or -to. An instance is stored as its pins."""

    pin_start: Annotated[Ints, "[lists+1]"]
    pins: Annotated[PinIds, "[listed_pins]"]
    clock_start: Annotated[Ints, "[lists+1]"]
    clocks: Annotated[ClockIds, "[listed_clocks]"]
    transitions: Annotated[Flags, "[lists, rise/fall]"]


@frozen(eq=False)
class ExceptionTable:
    """The exceptions in file order, the path groups, and what they make of the relations of the checks."""

    places: Names  # "file:line"
    kind: Annotated[Codes, Below(len(KINDS))]
    value: Reals
    min_max: Annotated[Flags, "[exceptions, min/max]"]
    end_transitions: Annotated[Flags, "[exceptions, rise/fall]"]  # of the data at the endpoint
    effect: Annotated[Ints, Below("exceptions")]  # equal for exceptions that do the same to a check
    list_start: Annotated[Ints, "[exceptions+1]"]  # into `list_of`
    # Of each: -from, -to, then its -through lists.
    list_of: Annotated[Ints, "[uses]", Below("lists"), OR_NONE]
    lists: PointLists
    # The path delay or setup multiplier, and the hold multiplier.
    relation_effects: Annotated[Ints, "[relations, 2]", Below("exceptions"), OR_NONE]
    group_names: Names  # of `group_path`
    relation_group: Annotated[Ints, "[relations]", Below("groups"), OR_NONE]  # NONE is its capture clock's

    def __getitem__(self, exception: int) -> NamedException:
        for_min, for_max = self.min_max[exception].tolist()
        kind, value = KINDS[self.kind[exception]], float(self.value[exception])
        return NamedException(kind, value, for_min, for_max, self.places[exception])

    def applied(self, relation: int, path: PathPoints) -> list[NamedException]:
        """The exceptions behind one relation's check of that path. A hold check can have two multipliers."""
        found = []
        for effect in self.relation_effects[relation].tolist():
            if effect != NONE and (alike := np.flatnonzero(self.effect == effect).tolist()):
                # A path through a latch's data pin also takes the exceptions from its enable pin.
                met = alike[1:] and (self._met(alike, path) or self._met(alike, path, any_start=True))
                found.append(self[(met or alike)[-1]])
        return found

    def met_by(self, path: PathPoints) -> list[NamedException]:
        """Every exception whose points the path meets, whether or not it prevails. False paths are here."""
        return [self[exception] for exception in self._met(range(len(self.kind)), path)]

    def _met(self, exceptions: Sequence[int], path: PathPoints, *, any_start: bool = False) -> list[int]:
        positions = self._positions(path)
        last = len(path.pins) - 1

        def at_terminal(points: int, position: int, clock: int, edge: int) -> bool:
            if points == NONE or position in positions.get(points, ()):
                return True
            clocks = self.lists.clocks[self.lists.clock_start[points] : self.lists.clock_start[points + 1]]
            return clock in clocks and bool(self.lists.transitions[points, edge])

        def meets(exception: int) -> bool:
            start, end, *throughs = self.list_of[slice(*self.list_start[exception : exception + 2])].tolist()
            reached = 0
            for points in throughs:
                reached = min((at for at in positions.get(points, ()) if at >= reached), default=last + 1)
            return (
                reached <= last
                and bool(self.end_transitions[exception, path.transitions[last]])
                and (any_start or at_terminal(start, 0, path.launch_clock, path.launch_edge))
                and at_terminal(end, last, path.capture_clock, path.capture_edge)
            )

        return list(filter(meets, exceptions))

    def _positions(self, path: PathPoints) -> dict[int, list[int]]:
        """For each list that names a pin of the path on the right transition, where along the path."""
        pins, owners = self._lists_by_pin
        first, last = (
            np.searchsorted(pins, np.asarray(path.pins, np.int32), side) for side in ("left", "right")
        )
        position = np.repeat(np.arange(len(first)), last - first)
        points = owners[spanned(first, last - first)]
        fits = self.lists.transitions[points, np.asarray(path.transitions)[position]]
        positions: dict[int, list[int]] = {}
        for each, at in zip(points[fits].tolist(), position[fits].tolist(), strict=True):
            positions.setdefault(each, []).append(at)
        return positions

    @cached_property
    def _lists_by_pin(self) -> tuple[Ints, Ints]:
        sizes, order = np.diff(self.lists.pin_start), np.argsort(self.lists.pins, kind="stable")
        return self.lists.pins[order], np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)[order]
