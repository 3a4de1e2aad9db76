"""Questions put to one propagation, which share the work of their answers."""

from functools import cached_property

import numpy as np

from atlas_cli import _native
from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.analysis.arcs import ArcArrays, arc_arrays
from atlas_cli.core.timing.analysis.checker import open_checker
from atlas_cli.core.timing.analysis.clocks.arrivals import (
    ClockLatency,
    Registers,
    clock_latencies,
    find_registers,
)
from atlas_cli.core.timing.analysis.clocks.skew import ClockSkew, clock_skews
from atlas_cli.core.timing.analysis.compiled import CompiledDesign
from atlas_cli.core.timing.analysis.paths.describe import Description
from atlas_cli.core.timing.analysis.paths.query import PathQuery
from atlas_cli.core.timing.analysis.paths.record import TimingPath
from atlas_cli.core.timing.analysis.paths.search import FoundPaths, find_paths
from atlas_cli.core.timing.analysis.pin_slacks import BackwardPass, PinSlacks, SlackSource, cone_slacks
from atlas_cli.core.timing.analysis.pins import node_arrivals
from atlas_cli.core.timing.analysis.rules.evaluate import evaluate_rules
from atlas_cli.core.timing.analysis.signoff.record import Signoff
from atlas_cli.core.timing.analysis.slacks import DesignSlacks, find_slacks
from atlas_cli.core.timing.analysis.summary.outcome import list_untimed, node_outcome, summarize_side
from atlas_cli.core.timing.analysis.summary.record import Outcome, Size
from atlas_cli.core.timing.arrays import Flags, Ints, Reals
from atlas_cli.core.timing.problem.record import Problem
from atlas_cli.core.timing.problem.values import Values


@frozen(eq=False)
class Inspection:
    """It stands in for the session as a `ValueSource`, so that a GPU copies all values at most once."""

    compiled: CompiledDesign
    session: SlackSource

    @property
    def problem(self) -> Problem:
        return self.compiled.problem

    @property
    def signoff(self) -> Signoff:
        """Without an imported design there is none, and only the values, `size` and `outcome` exist."""
        assert self.compiled.signoff
        return self.compiled.signoff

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
    def checker(self) -> _native.Checker:
        """Over the values of every node."""
        return open_checker(self.signoff, self.problem, self.view())

    @cached_property
    def slacks(self) -> DesignSlacks:
        return find_slacks(self.signoff, self.problem, self)

    def arc_arrays(self) -> ArcArrays:
        details = self.compiled.required_details("the arrays of arcs")
        return arc_arrays(self.problem, self.signoff.layout, details, self.view().slew)

    def size(self, passes: int) -> Size:
        graph = self.problem.graph
        cells = len(self.signoff.names.instances) if self.compiled.signoff else None
        return Size(graph.node_count, len(graph.arc_source), graph.level_count, passes, cells)

    def endpoint_slack(self, pin: int, *, hold: bool) -> float | None:
        """The slack of one endpoint, from its own checks alone."""
        signoff = self.signoff
        row = np.searchsorted(signoff.endpoint_pin, np.int32(pin))
        if pin not in signoff.endpoint_pin[row : row + 1]:
            return None
        slack = float(self.checker.endpoint_slacks(np.array([row], np.int32))[int(hold)])
        return slack if slack < np.inf else None

    def pin_slacks(self, pins: Ints | None = None) -> PinSlacks:
        """Of every pin, or of these. Those of a few pins cost no more than their fan-out cones."""
        return self._all_pin_slacks if pins is None else cone_slacks(self.checker, pins)

    @cached_property
    def _all_pin_slacks(self) -> PinSlacks:
        count = len(self.signoff.layout.pin_node)
        if self.checker.has_pessimism():
            return cone_slacks(self.checker, np.arange(count, dtype=np.int32))
        backward = BackwardPass(self.checker, self.session)
        return backward.by_pin(backward.run(), count)

    def pin_arrivals(self, pins: Ints | None = None) -> Reals:
        """[pins, rise/fall, min/max] the earliest and the latest over all clocks and exceptions."""
        layout = self.signoff.layout
        if pins is None:
            return node_arrivals(self.view(), layout.hidden_tags)[layout.pin_node]
        return self.arrivals_at(layout.pin_node[pins])

    def arrivals_at(self, nodes: Ints) -> Reals:
        values = self.read(nodes)
        return node_arrivals(values, self.signoff.layout.hidden_tags)[np.searchsorted(values.nodes, nodes)]

    def required_times(self, pins: Ints | None = None) -> Reals:
        """Likewise. Where there is no slack it is +inf for max, and -inf for min."""
        return self.pin_slacks(pins).required(self.pin_arrivals(pins))

    def check_slacks(self, starts: Flags | None = None, wanted: Flags | None = None) -> Reals:
        """[checks] with CRPR, or +inf. Only the paths from the pins in `starts`, to the `wanted` checks."""
        wanted = np.ones(len(self.signoff.checks.relation), np.bool_) if wanted is None else wanted
        either_edge = np.empty(0, np.uint8) if starts is None else starts * np.uint8(3)
        return self.checker.check_slacks(wanted, either_edge)

    @cached_property
    def registers(self) -> Registers:
        """With their clocks as they see them."""
        return self._find_registers(at_pins=False)

    @cached_property
    def _register_pins(self) -> Registers:
        return self._find_registers(at_pins=True)

    def _find_registers(self, *, at_pins: bool) -> Registers:
        details = self.compiled.required_details("a report on clocks")
        return find_registers(self.checker, self.signoff, details, self.problem, at_pins=at_pins)

    def clock_latencies(self, *, with_data: bool = False) -> tuple[ClockLatency, ...]:
        """At the registers' clock pins. OpenSTA counts data there too, once it has timed the design."""
        return clock_latencies(self._register_pins, with_data=with_data)

    def clock_skews(
        self, *, hold: bool = False, through_network: bool = False, inner_latency: Reals | None = None
    ) -> dict[int, ClockSkew]:
        """With `through_network`, as in OpenSTA, an ideal clock has the delays of its network's cells."""
        registers = self._register_pins if through_network else self.registers
        return clock_skews(
            self.checker, self.signoff, self.problem, self.view(), registers, hold, inner_latency
        )

    def find_paths(self, query: PathQuery, *, with_pins: bool = True) -> FoundPaths:
        return find_paths(self.checker, self.signoff, self.compiled.details, query, with_pins=with_pins)

    def describe(self, found: FoundPaths) -> Description:
        return Description(self.compiled, self.view(), self.checker, found)

    def paths(self, query: PathQuery) -> tuple[TimingPath, ...]:
        if query.nets:
            self.compiled.required_details("the names of nets")
        return self.describe(self.find_paths(query)).paths(clock_trees=query.clock_trees, nets=query.nets)

    def outcome(self, worst: int, query: PathQuery) -> Outcome:
        """Every list has at most `worst` rows."""
        compiled, signoff = self.compiled, self.compiled.signoff
        if signoff is None:
            return node_outcome(self.view(), worst)
        assert compiled.rules
        slacks = self.slacks
        return Outcome(
            design=signoff.names.top[0],
            setup=summarize_side(signoff, slacks.pins, slacks.setup, worst),
            hold=summarize_side(signoff, slacks.pins, slacks.hold, worst),
            clocks=slacks.clocks,
            untimed=list_untimed(signoff, compiled.gaps, worst),
            rules=evaluate_rules(compiled.rules, signoff, self.problem, self, worst),
            paths=self.paths(query) if query.count else (),
            provenance=compiled.provenance,
        )
