"""The questions that `TimedDesign` answers about paths, pins, groups and clocks."""

from collections import Counter
from collections.abc import Sequence
from heapq import merge

import numpy as np

from atlas_cli.core.timing.analysis.arcs import ArcArrays
from atlas_cli.core.timing.analysis.clock_report import clock_report
from atlas_cli.core.timing.analysis.explain.netlist import Connectivity
from atlas_cli.core.timing.analysis.explain.pins import explain_pin
from atlas_cli.core.timing.analysis.groups import path_classes, path_groups
from atlas_cli.core.timing.analysis.paths.query import PathQuery
from atlas_cli.core.timing.analysis.paths.record import PathArrays, TimingPath
from atlas_cli.core.timing.analysis.pin_arrays import PinArrays, pin_arrays
from atlas_cli.core.timing.analysis.pin_slack_notices import bounded_slacks
from atlas_cli.core.timing.analysis.summary.clock_timing import ClockTiming
from atlas_cli.core.timing.analysis.summary.explanation import Explanation
from atlas_cli.core.timing.analysis.summary.record import GroupSummary
from atlas_cli.core.timing.edits.logic_graph import LogicGraph
from atlas_cli.workflows.timing.public.handle import DesignHandle

Patterns = str | Sequence[str]


class Questions(DesignHandle):
    def paths(
        self,
        count: int = 1,
        *,
        starts: Patterns = (),
        ends: Patterns = (),
        hold: bool = False,
        through: Patterns = (),
        per_endpoint: int = 1,
        unique_pins: bool = False,
        clock_tree: bool = False,
        nets: bool = False,
    ) -> tuple[TimingPath, ...]:
        """The worst paths, with the options of `timing run`. `starts` and `ends` are --from and --to."""
        query = PathQuery.of(
            count,
            starts,
            ends,
            hold,
            through=through,
            per_endpoint=per_endpoint,
            unique_pins=unique_pins,
            clock_trees=clock_tree,
            nets=nets,
        )
        timers = (corner.live().timer() for corner in self._corners)
        found, taken = [], Counter[str]()
        for path in merge(*(timer.inspection.paths(query) for timer in timers), key=lambda path: path.slack):
            taken[path.endpoint] += 1
            if taken[path.endpoint] <= per_endpoint:
                found.append(path)
        return tuple(found[:count])

    def path(self, endpoint: str | None = None, *, hold: bool = False) -> TimingPath | None:
        """The worst path to an endpoint, or of the whole design; None if there is none."""
        return next(iter(self.paths(ends=() if endpoint is None else endpoint, hold=hold)), None)

    def pin_slack(self, pin: str, *, hold: bool = False) -> float | None:
        """The slack of the worst path through any pin or port; None if no timed path passes it.

        If it is only a lower bound, a remark that says so joins `warnings`.
        """
        pins = np.array([self._pin(pin)], np.int32)
        found = [corner.live().pin_slacks(pins) for corner in self._corners]
        if not all(each.is_exact[0] for each in found):
            self._remarks[bounded_slacks(pin)] = None
        slack = min(float(each.slack[0, :, int(not hold)].min()) for each in found)
        return slack if slack < np.inf else None

    def explain(self, pin: str, *, hold: bool = False) -> Explanation:
        """Why a pin has its slack, or none. `hold` chooses the path that comes with the answer."""
        self._pin(pin)
        inspection = self._timer().inspection
        netlist = Connectivity(inspection)
        return explain_pin(inspection, netlist, netlist.names.find(pin), PathQuery(1, hold=hold))

    def groups(self) -> dict[str, GroupSummary]:
        """Slack by `group_path`. A path that is in no group is in that of its capturing clock."""
        return {group.name: group for group in path_groups(self._timer().inspection)}

    def path_classes(self) -> dict[str, GroupSummary]:
        """Slack by "in-to-reg", "reg-to-reg", "reg-to-out" and "in-to-out"."""
        return {group.name: group for group in path_classes(self._timer().inspection)}

    def clock_timing(self) -> dict[str, ClockTiming]:
        """Each clock's latency, skew and minimum period."""
        return {clock.name: clock for clock in clock_report(self._timer().inspection)}

    def pin_arrays(self) -> PinArrays:
        """Every pin's values and limits. No later edit changes them, but one may number the pins anew."""
        return pin_arrays(self._timer().inspection)

    def arc_arrays(self) -> ArcArrays:
        """Every arc of a cell and every wire, with its delays."""
        return self._timer().inspection.arc_arrays()

    def logic_graph(self) -> LogicGraph:
        """`pin_arrays` with what a sizer works out from them: drivers, clock pins and criticalities."""
        timer = self._edited_corner.timer()
        slacks = timer.inspection.slacks
        endpoints = slacks.pins[~np.isnan(slacks.setup.slack)]
        return LogicGraph(timer.compilation.source.design, self.pin_arrays(), self.arc_arrays(), endpoints)

    def path_arrays(
        self,
        count: int,
        *,
        starts: Patterns = (),
        ends: Patterns = (),
        hold: bool = False,
        through: Patterns = (),
        per_endpoint: int = 1,
        unique_pins: bool = False,
    ) -> PathArrays:
        """The same paths as `paths` gives, with no Python object for any of them."""
        query = PathQuery.of(
            count,
            starts,
            ends,
            hold,
            through=through,
            per_endpoint=per_endpoint,
            unique_pins=unique_pins,
        )
        return self._timer().inspection.find_paths(query).arrays()
