"""The worst paths that a query admits, as arrays. kernels/signoff/path_search.hpp does the search."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from atlas_cli import _native
from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.analysis.details import Details
from atlas_cli.core.timing.analysis.paths.query import PathQuery, marked_ends, marked_throughs
from atlas_cli.core.timing.analysis.paths.record import PathArrays
from atlas_cli.core.timing.analysis.signoff.record import Signoff
from atlas_cli.core.timing.arrays import NONE, Array, Codes, Flags, Ints, Reals
from atlas_cli.core.timing.spans import offsets_of, spanned

_MOST = 2**62  # a larger count is as good as this one, and would not fit the native code's integers


@frozen(eq=False)
class PinLists:
    """The pins of n paths in a row. The sinks of an ideal wire are on their driver's node."""

    offset: NDArray[np.int64]  # [n+1]
    pin: Ints
    node: Ints
    transition: Codes
    owns_node: Flags
    arrival: Reals  # as propagated, before the clock cycles that the check adds

    @classmethod
    def of(cls, found: Mapping[str, Any]) -> "PinLists":
        arrays = {field.name: found[field.name] for field in fields(cls)}
        return cls(**arrays | {"owns_node": found["owns_node"].view(np.bool_)})

    def take(self, paths: Array) -> "PinLists":
        counts = self.offset[paths + 1] - self.offset[paths]
        rows = spanned(self.offset[paths], counts)
        columns = {field.name: getattr(self, field.name)[rows] for field in fields(self)[1:]}
        return PinLists(offsets_of(counts).astype(np.int64), **columns)

    def spread(self, by_path: Array) -> Array:
        """A value for each path, repeated for each of its pins."""
        return np.repeat(by_path, np.diff(self.offset))


@frozen(eq=False)
class FoundPaths:
    """n paths, worst first. Every array is [n]."""

    hold: bool
    pins: PinLists
    check: Ints  # NONE for an unconstrained path
    relation: Ints  # likewise
    endpoint_pin: Ints
    slack: Reals  # +inf for an unconstrained path
    borrowed: Reals  # from the latch at the end
    crpr: Reals
    common_node: Ints  # of the two clock paths, or NONE
    capture_arrival: Reals
    margin: Reals  # the setup or hold time, or the output delay
    launch_shift: Reals  # the clock cycles that the check adds to every arrival
    drive_delay: Reals
    # The arc by which the path begins, or NONE; the point that the arc leaves, and when.
    first_arc: Ints
    from_node: Ints
    from_tag: Ints
    from_transition: Codes
    departure: Reals

    def __len__(self) -> int:
        return len(self.slack)

    @property
    def startpoint_pin(self) -> Ints:
        """A register's clock pin, a borrowing latch's data pin, or a port."""
        return self.pins.pin[self.pins.offset[:-1]]

    def take(self, rows: Array) -> "FoundPaths":
        columns = {field.name: getattr(self, field.name)[rows] for field in fields(self)[2:]}
        return FoundPaths(self.hold, self.pins.take(rows), **columns)

    def arrays(self) -> PathArrays:
        pins = self.pins
        arrival = pins.arrival + pins.spread(self.launch_shift)
        return PathArrays(self.slack, pins.offset, pins.pin, pins.transition, arrival)


def find_paths(
    checker: _native.Checker,
    signoff: Signoff,
    details: Details | None,
    query: PathQuery,
    *,
    with_pins: bool = True,
) -> FoundPaths:
    """`checker` must have the values of every node. A name in the query that names nothing is refused."""
    request = {
        "min_max": int(not query.hold),
        "count": min(query.count, _MOST),
        "per_endpoint": min(query.per_endpoint, _MOST),
        "unique_pins": query.unique_pins or query.unique_edges,
        "edges_differ": query.unique_edges and not query.unique_pins,
        "with_pins": with_pins,
        "slack_min": query.slack_min,
        "slack_max": query.slack_max,
        "throughs": marked_throughs(signoff, details, query.throughs),
    }
    found = checker.paths(request | _starts(signoff, query) | _ends(signoff, query))
    is_checked = found["check"] != NONE
    found["relation"], found["launch_shift"] = np.full_like(found["check"], NONE), np.zeros(len(is_checked))
    found["relation"][is_checked] = relation = signoff.checks.relation[found["check"][is_checked]]
    found["launch_shift"][is_checked] = signoff.relations.launch_shift[relation]
    found["slack"][~is_checked] = np.inf
    columns = {field.name: found[field.name] for field in fields(FoundPaths)[2:]}
    paths = FoundPaths(query.hold, PinLists.of(found), **columns)
    # Two sums of the same delays can differ in the last bit, and so come in the wrong order.
    is_sorted = bool(np.all(paths.slack[:-1] <= paths.slack[1:]))
    return paths if is_sorted else paths.take(np.argsort(paths.slack, kind="stable"))


def _starts(signoff: Signoff, query: PathQuery) -> dict[str, Array]:
    relations = signoff.relations
    if not query.starts:
        return {"starts": np.empty(0, np.uint8), "needs_start": np.zeros(len(relations.kind), np.bool_)}
    pins, clocks = marked_ends(signoff, query.starts)
    return {"starts": pins, "needs_start": clocks[relations.launch_clock] >> relations.launch_edge & 1 == 0}


def _ends(signoff: Signoff, query: PathQuery) -> dict[str, Array]:
    checks, relations = signoff.checks, signoff.relations
    wanted = np.full(len(checks.relation), not query.unconstrained)
    unconstrained = signoff.findings.unconstrained_pins[: None if query.unconstrained else 0]
    if query.checks is not None:
        wanted &= query.checks
    if query.ends:
        pins, clocks = marked_ends(signoff, query.ends)
        by_pin = pins[signoff.endpoint_pin][checks.endpoint] >> relations.data_transition[checks.relation]
        by_clock = (clocks[relations.capture_clock] >> relations.capture_edge)[checks.relation]
        wanted &= (by_pin | by_clock) & 1 != 0
        unconstrained = unconstrained[pins[unconstrained] != 0]
    return {"wanted_checks": wanted, "unconstrained_pins": unconstrained}
