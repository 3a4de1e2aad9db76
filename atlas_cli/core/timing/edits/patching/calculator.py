"""The RC delay calculator of a live problem."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from atlas_cli import _native
from atlas_cli.core.timing.arrays import NONE
from atlas_cli.core.timing.edits.patching.live import LiveProblem
from atlas_cli.core.timing.edits.patching.patch import NoPatchError, Retimed
from atlas_cli.core.timing.lowering.derates import Factors
from atlas_cli.core.timing.lowering.numbering import ids
from atlas_cli.core.timing.lowering.wires.calculator import Annotation, DelayCalculator, Role
from atlas_cli.core.timing.problem.record import ABSENT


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
        super().__init__(live.problem(), live.tables.with_slew_tables(), self.notes)
        self._retiming = _native.Retiming(self._native, live.arc_start)

    def revert(self) -> None:
        """Takes back the last `retime`, once the swaps behind it have been undone. The next reports both."""
        self._retiming.revert()

    def retime(self, nodes: list[int], made: list[int]) -> Retimed:
        """Times these nodes again, and those after them while slews change. It gives the bits of `run`.

        Name the drivers of the nets that have changed, and the targets of the arcs that have. On an ideal
        net, a node's load is the caller's to write first. `made` are new nodes.
        """
        if (found := self._retiming.retime(nodes)) is None:
            raise NoPatchError  # a net is too much work, and lowering gives the message
        changed, start_slew, arcs, seeds = found
        start_slew = start_slew.reshape(-1, 2, 2)
        if made:  # a spare node may have the slew of its last use, of which the calculator says nothing
            drivers = ids(made)[self.notes.node_role[made] == Role.DRIVER]
            changed, start_slew = (
                np.append(changed, drivers),
                np.concatenate([start_slew, self.notes.slew[drivers]]),
            )
        return Retimed(changed, start_slew, arcs, seeds)
