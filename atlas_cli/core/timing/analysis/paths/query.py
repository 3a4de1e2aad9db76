"""Which paths are asked for, and the pins and clocks that its names stand for."""

import math
import operator
from collections.abc import Iterable, Sequence
from dataclasses import field

import numpy as np
from numpy.typing import NDArray

from atlas_cli.core import codes
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.analysis.details import Details
from atlas_cli.core.timing.analysis.signoff.record import Signoff
from atlas_cli.core.timing.arrays import Flags, Ints, no_ids

Edges = NDArray[np.uint8]  # bit 0 is set for rise and bit 1 for fall

_NAME_HINT = "give the full path; * and ? match within one level, and ** or a block's name covers all below"


@frozen(eq=False)
class Selection:
    """Pins and clocks by number."""

    pins: Ints = field(default_factory=no_ids)
    clocks: Ints = field(default_factory=no_ids)
    edges: tuple[bool, bool] = (True, True)  # rise, fall
    out_of_order: Ints = field(default_factory=no_ids)  # of a -through, as in a constraint's `Points`


Named = str | Selection


@frozen(eq=False)
class PathQuery:
    """The `count` worst paths, with at most `per_endpoint` to any one endpoint.

    Paths over the same pins count apart if they differ in an edge or in a conditional arc, as in OpenSTA.
    """

    count: int
    starts: Sequence[Named] = ()  # any of them
    ends: Sequence[Named] = ()  # likewise
    hold: bool = False
    throughs: Sequence[Named] = ()  # all of them, in this order
    per_endpoint: int = 1
    unique_pins: bool = False  # of the paths over the same pins, only the worst
    slack_min: float = -math.inf
    slack_max: float = math.inf
    checks: Flags | None = None  # [checks] only these
    unconstrained: bool = False  # instead, the longest paths (shortest, for hold) to unconstrained endpoints
    clock_trees: bool = False
    nets: bool = False
    unique_edges: bool = False  # of the paths over the same pins with the same edges, only the worst

    @classmethod
    def of(
        cls,
        count: int | None,
        starts: str | Sequence[str] = (),
        ends: str | Sequence[str] = (),
        hold: bool = False,
        *,
        through: str | Sequence[str] = (),
        per_endpoint: int | None = None,
        unique_pins: bool = False,
        clock_trees: bool = False,
        nets: bool = False,
    ) -> "PathQuery":
        """From a user's options. Without a count, any other option asks for the paths of one endpoint."""
        starts, ends, through = map(name_list, (starts, ends, through))
        for name, value, least in ("paths", count, 0), ("per-endpoint", per_endpoint, 1):
            if value is not None and operator.index(value) < least:
                raise AtlasError(codes.USAGE, f"--{name} is {value}, but must be at least {least}")
        if count is None:
            count = per_endpoint or int(any((starts, ends, hold, through, unique_pins, clock_trees, nets)))
        return cls(
            count,
            starts,
            ends,
            hold,
            through,
            per_endpoint or 1,
            unique_pins,
            clock_trees=clock_trees,
            nets=nets,
        )


def name_list(names: str | Iterable[str]) -> list[str]:
    """One name, or any collection of them, such as a slice of `PinArrays.name`."""
    return [names] if isinstance(names, str) else list(names)


def marked_ends(signoff: Signoff, named: Iterable[Named]) -> tuple[Edges, Edges]:
    """For -from or -to: the edges of each pin and of each clock. A last entry, 0, serves the clock NONE."""
    pins, clocks = np.zeros(len(signoff.names), np.uint8), np.zeros(len(signoff.clocks.names) + 1, np.uint8)
    for each in named:
        selection = _select_ends(signoff, each) if isinstance(each, str) else each
        pins[selection.pins] |= _bits(selection)
        clocks[selection.clocks] |= _bits(selection)
    return pins, clocks


def marked_throughs(signoff: Signoff, details: Details | None, named: Sequence[Named]) -> Edges:
    """[lists, pins]

    A path may meet two lists at one pin, but not at one that is `out_of_order`. So between those two lists
    goes another, of all the other pins, which only a path that meets them apart can pass.
    """
    rows = []
    for each in named:
        selection = select_through(signoff, details, each) if isinstance(each, str) else each
        if len(selection.out_of_order):
            rows.append(np.full(len(signoff.names), _bits(Selection())))
            rows[-1][selection.out_of_order] = 0
        rows.append(np.zeros(len(signoff.names), np.uint8))
        rows[-1][selection.pins] = _bits(selection)
    return np.array(rows, np.uint8)


def matching_pins(signoff: Signoff, pattern: str) -> Ints:
    return np.flatnonzero(signoff.names.match(_unescaped(pattern))).astype(np.int32)


def unknown_name(signoff: Signoff, pattern: str, kinds: str, hint: str = _NAME_HINT) -> AtlasError:
    return AtlasError(codes.USAGE, f"{pattern!r} names no {kinds} of {signoff.names.top[0]}", hint)


def _select_ends(signoff: Signoff, pattern: str) -> Selection:
    selection = Selection(matching_pins(signoff, pattern), signoff.clocks.names.match(_unescaped(pattern)))
    if not (len(selection.pins) or len(selection.clocks)):
        raise unknown_name(signoff, pattern, "port, pin, instance, block or clock")
    return selection


def select_through(signoff: Signoff, details: Details | None, pattern: str) -> Selection:
    """A name is taken for a net only if it names nothing else."""
    pins = matching_pins(signoff, pattern)
    if not len(pins) and details:
        pins = details.nets.pins_named(_unescaped(pattern))
    if not len(pins) and details:
        raise unknown_name(signoff, pattern, "port, pin, instance, block or net")
    if not len(pins):
        hint = "the problem file is too old to hold nets; to name one, import the design again"
        raise unknown_name(signoff, pattern, "port, pin, instance or block", hint)
    return Selection(pins)


def _unescaped(pattern: str) -> str:
    """A name may be copied from a netlist or a constraint file with its backslashes, or a block's from a
    report with its last divider.
    """
    return pattern.replace("\\", "").removesuffix("/")


def _bits(selection: Selection) -> np.uint8:
    return np.uint8(selection.edges[0] + 2 * selection.edges[1])
