"""What a patch means for latches: loops through them must settle again, and their windows may move."""

from collections.abc import Callable

import numpy as np

from atlas_cli.core.timing.analysis.signoff.record import ArcRole
from atlas_cli.core.timing.arrays import Ints
from atlas_cli.core.timing.edits.patching.live import LiveProblem
from atlas_cli.core.timing.edits.patching.patch import NoPatchError, Patch
from atlas_cli.core.timing.lowering.assembling.windows import BOUNDS
from atlas_cli.core.timing.lowering.numbering import ids, where
from atlas_cli.core.timing.problem.record import LATE, Problem
from atlas_cli.core.timing.problem.values import Values


class LiveLatches:
    """For a problem with latch loops, or with windows that follow delays. It takes over those windows."""

    def __init__(self, live: LiveProblem) -> None:
        self._live, self._windows = live, live.lowered.windows
        graph, packed = live.lowered.structure.graph, live.lowered.packed
        arcs = where((packed.roles == ArcRole.LATCH) & bool(self._windows))
        outputs = packed.arcs.target[arcs]
        self._outputs = live.room.renumbered(outputs)
        self._maps = live.arc_map[live.room.renumbered_arcs(arcs)] if live.arc_map is not None else arcs
        # Every node that leads to a loop or to a window has this flag, and so do some that once did.
        leads = graph.reached(np.append(outputs, graph.feedback[0]), graph.arcs, backwards=True)
        self._leads = live.room.spread(leads, False)

    def are_reached(self, patch: Patch) -> bool:
        """It must be asked of every patch, since it follows their new connections."""
        live, leads = self._live, self._leads
        flagged = patch.reshaping.targets[leads[patch.reshaping.targets]].tolist() if patch.reshaping else []
        while flagged:
            for source in map(live.arc_source.item, live.arcs_into(flagged.pop())):
                if not leads[source]:
                    leads[source] = True
                    flagged.append(source)
        return bool(np.count_nonzero(leads.take(patch.seeds)))

    def reopen(self, values: Values, propagate: Callable[[Ints, Ints], None]) -> None:
        """Finds the windows again by the steps of lowering, so that they have its bits.

        `propagate(records, nodes)` is told of the maps' records that have changed and of the latches' outputs
        that read them. It must bring `values` up to date.
        """
        if not (windows := self._windows):
            return
        live, problem, missed = self._live, self._live.problem(), windows.missed_clocks

        def with_windows(opened: Problem) -> Values:
            maps = problem.graph.maps
            assert maps
            bounds = [(getattr(maps, name), getattr(opened.graph.maps, name)) for name in BOUNDS]
            records = where(np.any([old[:, LATE] != new[:, LATE] for old, new in bounds], axis=0))
            if len(records):
                for old, new in bounds:
                    old[records] = new[records]
                changed = maps.map_start.searchsorted(records, "right") - 1
                propagate(records, ids(self._outputs[np.isin(self._maps, changed)]))
            return values

        windows.relocate(live.pin_node.values.__getitem__, live.clock_nodes)
        windows.reopened(problem, values, live.signoff(), with_windows)
        if len(windows.unsettled_pins) or windows.missed_clocks != missed:
            raise NoPatchError  # lowering gives the warning
