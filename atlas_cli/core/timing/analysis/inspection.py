"""Questions put to one propagation, which share the work of their answers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from atlas_cli.core.timing.analysis.checker import ValueSource
from atlas_cli.core.timing.analysis.paths import worst_paths
from atlas_cli.core.timing.analysis.pins import PinValues, numbered_values, pin_values
from atlas_cli.core.timing.analysis.rules.evaluate import evaluate_rules
from atlas_cli.core.timing.analysis.rules.record import Rules
from atlas_cli.core.timing.analysis.signoff.record import Signoff
from atlas_cli.core.timing.analysis.slacks import Slacks, find_slacks
from atlas_cli.core.timing.analysis.summary.outcome import design_outcome, node_outcome
from atlas_cli.core.timing.analysis.summary.record import Outcome, Size
from atlas_cli.core.timing.arrays import Ints
from atlas_cli.core.timing.problem.record import Problem
from atlas_cli.core.timing.problem.values import Values


@dataclass(frozen=True)
class PathQuery:
    count: int
    starts: Sequence[str]
    ends: Sequence[str]
    hold: bool

    @classmethod
    def of(
        cls, count: int | None, starts: str | Sequence[str], ends: str | Sequence[str], hold: bool
    ) -> "PathQuery":
        """To say which paths without saying how many is to ask for one."""
        starts, ends = ([given] if isinstance(given, str) else given for given in (starts, ends))
        return cls(int(bool(starts or ends or hold)) if count is None else count, starts, ends, hold)


@dataclass(frozen=True, eq=False)
class Inspection:
    """It stands in for the session as a `ValueSource`, so that a GPU copies all values at most once."""

    problem: Problem
    signoff: Signoff | None  # None for a problem that did not come from the importer
    rules: Rules | None  # likewise
    session: ValueSource

    @property
    def view_is_free(self) -> bool:
        return self.session.view_is_free

    def read(self, nodes: Ints) -> Values:
        return self.session.read(nodes)

    def view(self) -> Values:
        return self._all_values

    @cached_property
    def _all_values(self) -> Values:
        return self.session.view()

    @cached_property
    def slacks(self) -> Slacks:
        assert self.signoff
        return find_slacks(self.signoff, self.problem, self)

    def pins(self) -> PinValues:
        return pin_values(self.signoff, self.view()) if self.signoff else numbered_values(self.view())

    def size(self, passes: int) -> Size:
        graph = self.problem.graph
        cells = len(self.signoff.names.instances) if self.signoff else None
        return Size(graph.node_count, len(graph.arc_source), graph.level_count, passes, cells)

    def outcome(self, worst: int, query: PathQuery) -> Outcome:
        if self.signoff is None or self.rules is None:
            return node_outcome(self.view(), worst)
        rules = evaluate_rules(self.rules, self.signoff, self.problem, self, worst)
        outcome = replace(design_outcome(self.signoff, self.slacks, worst), rules=rules)
        if not query.count:
            return outcome
        paths = worst_paths(
            self.signoff,
            self.problem,
            self.view(),
            query.count,
            setup=not query.hold,
            starts=query.starts,
            ends=query.ends,
        )
        return replace(outcome, paths=paths)
