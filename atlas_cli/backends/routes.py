"""Routes for the arcs that netlist edits move or add. kernels/timing/layout.hpp says what a route is."""

from bisect import bisect_left

import numpy as np

from atlas_cli.backends.engine_state import EngineState
from atlas_cli.backends.packed_graph import SPARE_CANDIDATES, SPARE_ROUTES
from atlas_cli.core.timing.arrays import NONE
from atlas_cli.core.timing.edits.patching.patch import NoPatchError
from atlas_cli.core.timing.problem.native import field_order

_FIELDS = field_order("Candidate")


class SpareRoutes:
    """Hands out the room that a patchable packed graph has after its own routes."""

    def __init__(self, state: EngineState) -> None:
        self._state, inputs = state, state.packed.inputs
        self._first = len(inputs["route_start"]) - 1 - SPARE_ROUTES
        self._made: dict[tuple[int, ...], int] = {}
        self._left = SPARE_CANDIDATES

    def between(self, source_tags: list[int], target_tags: list[int]) -> int:
        """For an arc with no map. The target has a row for each of the source's tags."""
        if source_tags == target_tags:
            return NONE
        return self.to_rows(tuple([bisect_left(target_tags, tag) for tag in source_tags]))

    def to_rows(self, rows: tuple[int, ...]) -> int:
        """The route that takes each row of a source to that row of a target. With none, nothing arrives."""
        if (route := self._made.get(rows)) is None:
            if len(self._made) == SPARE_ROUTES or len(rows) > self._left:
                raise NoPatchError
            state, route = self._state, self._first + len(self._made)
            first = state.packed.inputs["route_start"].item(route)
            columns = {"to": rows, "from": range(len(rows)), "record": [NONE] * len(rows)}
            numbers = np.array([columns[name] for name in _FIELDS], np.int32).T.ravel()
            if rows:
                state.write(
                    "candidates", len(_FIELDS) * first + np.arange(len(numbers), dtype=np.int32), numbers
                )
            state.write(
                "route_start", np.array([route + 1], np.int32), np.array([first + len(rows)], np.int32)
            )
            self._made[rows], self._left = route, self._left - len(rows)
        return route
