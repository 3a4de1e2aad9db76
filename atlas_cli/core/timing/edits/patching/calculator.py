"""The RC delay calculator of a live problem."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from atlas_cli.core.timing.arrays import NONE, Ints, Reals
from atlas_cli.core.timing.edits.patching.live import LiveProblem
from atlas_cli.core.timing.edits.patching.patch import NoPatchError
from atlas_cli.core.timing.lowering.derates import Factors
from atlas_cli.core.timing.lowering.wires.calculator import Annotation, DelayCalculator, Role
from atlas_cli.core.timing.problem.record import ABSENT


class Retimed(NamedTuple):
    nodes: Ints  # with another load or start slew
    start_slew: Reals
    arcs: Ints  # with another wire delay or slew


def _retimed(found: dict[str, Any]) -> Retimed:
    return Retimed(found["nodes"], found["start_slew"].reshape(-1, 2, 2), found["arcs"])


class LiveCalculator(DelayCalculator):
    """It begins with the slews that lowering found."""

    def __init__(self, live: LiveProblem, annotation: Annotation, more_derates: Sequence[Factors]) -> None:
        room = live.room
        self.first_added_derate = len(annotation.derate_factors)
        self.notes = replace(
            annotation,
            node_role=room.spread(annotation.node_role, Role.NONE),
            node_pin=room.spread(annotation.node_pin, NONE),
            node_thresholds=room.spread(annotation.node_thresholds, 0),
            arc_derate=room.spread_arcs(annotation.arc_derate, self.first_added_derate),
            derate_factors=np.concatenate([annotation.derate_factors, np.reshape(more_derates, (-1, 2, 2))]),
            given_node=room.renumbered(annotation.given_node),
            slew=room.spread(annotation.slew, ABSENT),
        )
        self._latest_row = np.empty(room.node_count, np.int32)
        super().__init__(live.problem(), live.tables.with_slew_tables(), self.notes)

    def revert(self) -> Retimed:
        """Takes back the last `retime`, once the swaps behind it have been undone."""
        return _retimed(self._native.revert())

    def retime(self, nodes: Ints) -> Retimed:
        """As `update`, but it leaves the new values in the problem's arrays."""
        found = self._native.update(nodes)
        if found["too_dense"] != NONE:
            raise NoPatchError  # lowering gives the message
        return _retimed(found)

    def start_slews(self, nodes: Ints, slews: Reals) -> Reals:
        """A node may be listed twice, first with an outdated slew. A GPU writes rows in no set order."""
        latest = self._latest_row
        latest[nodes] = np.arange(len(nodes))
        return slews.take(latest.take(nodes), axis=0)

    def drivers_among(self, nodes: Ints) -> Ints:
        drivers: Ints = nodes[self.notes.node_role[nodes] == Role.DRIVER]
        return drivers
