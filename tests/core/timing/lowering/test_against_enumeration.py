"""Random circuits, clocks and exceptions, against a walk along every single path.

The walk knows no tags, so it checks all that keeps them few: shared numbers, merged and dropped
exception states, split arcs, and the search for CRPR.
"""

import random
from dataclasses import dataclass
from itertools import count

import numpy as np
import pytest

from atlas_cli.core.timing.analysis.checker import open_checker
from atlas_cli.core.timing.analysis.compiled import CompiledDesign
from atlas_cli.core.timing.analysis.inspection import Inspection
from atlas_cli.core.timing.analysis.paths.query import PathQuery
from atlas_cli.core.timing.analysis.slacks import find_slacks
from atlas_cli.core.timing.design.constraints import (
    Clock,
    Constraints,
    Derates,
    ExceptionKind,
    PathException,
    Points,
    PortDelays,
)
from atlas_cli.core.timing.lowering.lower import lower
from atlas_cli.workflows.timing.backends import open_backend
from atlas_cli.workflows.timing.design.compiling import propagate_on_cpu
from tests.support.circuits import verilog
from tests.support.netlists import design_from
from tests.support.round_cells import LIBERTY
from tests.support.samples import CHECK

PERIODS = (12, 8)
SAME, EITHER = [(0, 0), (1, 1)], [(0, 0), (0, 1), (1, 0), (1, 1)]
# The inputs, the transitions from input to output, and the delay by output transition.
GATES = {
    "BUF": ("A", SAME, (1, 1)),
    "SLOW": ("A", SAME, (3, 2)),
    "INV": ("A", [(0, 1), (1, 0)], (0.5, 0.5)),
    "AND2": ("AB", SAME, (1, 1)),
    "XOR2": ("AB", EITHER, (1, 1)),
}
BOTH, FIRST, SECOND = (True, True), (True, False), (False, True)


@dataclass
class Net:
    """Of a clock tree: `route` has each net from the root on, with the delay to it for each clock edge."""

    clock: int
    inverted: int
    route: list


@dataclass
class Rule:
    kind: ExceptionKind
    analyses: tuple
    value: float
    start: tuple | None  # (pins, or a clock; transitions)
    throughs: list
    end: tuple | None
    ignores_latency: bool


class Circuit:
    def __init__(self, seed):
        self.random = chance = random.Random(seed)
        self.cells, self.numbers = [], count()
        self.propagated = [chance.random() < 0.7 for _ in PERIODS]
        self.derates = np.ones((2, 2))  # [clock/data, early/late]
        if chance.random() < 0.8:
            self.derates[:] = [[0.9, 1.1], chance.choice([[0.9, 1.1], [0.95, 1.2]])]
        trees = {f"clk{clock}": Net(clock, 0, [(f"clk{clock}", (0, 0))]) for clock in (0, 1)}
        self.registers = {}
        for root in list(trees):
            self.add_register(trees, root)
        for _ in range(7):
            self.add_clock_gate(trees)
        for _ in range(5):
            self.add_register(trees, chance.choice(list(trees)))
        self.driver = {f"{name}_q": name for name in self.registers} | {"in0": None, "in1": None}
        for inputs in (["in0", "in1"], *[None] * 12):
            self.add_gate(f"n{next(self.numbers)}", inputs)
        for net in [*(f"{name}_d" for name in self.registers), "out0"]:
            self.add_gate(net)
        self.endpoints = {f"{name}/D": f"{name}_d" for name in self.registers} | {"out0": "out0"}
        self.rules = [self.random_rule() for _ in range(chance.randrange(9))]

    def add_clock_gate(self, trees):
        cell, source = self.random.choice(["BUF", "SLOW", "INV"]), self.random.choice(list(trees))
        net, before = f"c{next(self.numbers)}", trees[source]
        inverted = before.inverted ^ (cell == "INV")
        delays = tuple(before.route[-1][1][edge] + GATES[cell][2][edge ^ inverted] for edge in (0, 1))
        trees[net] = Net(before.clock, inverted, [*before.route, (net, delays)])
        self.cells.append(f"{cell} g{net} {source} {net}")

    def add_register(self, trees, net):
        name, is_negative = f"r{next(self.numbers)}", self.random.random() < 0.25
        self.registers[name] = (trees[net], is_negative ^ trees[net].inverted, int(is_negative))
        self.cells.append(f"{'DFFN' if is_negative else 'DFF'} {name} {net} {name}_d {name}_q")

    def add_gate(self, net, inputs=None):
        cell = "AND2" if inputs else self.random.choice([*GATES, "AND2", "XOR2"])
        inputs = inputs or self.random.choices(list(self.driver), k=len(GATES[cell][0]))
        self.driver[net] = (cell, f"g{net}", inputs)
        self.cells.append(" ".join([cell, f"g{net}", *inputs, net]))

    def random_rule(self):
        chance = self.random
        gates = [gate for gate in self.driver.values() if isinstance(gate, tuple)]
        inside = [f"{name}/{pin}" for cell, name, _ in gates for pin in GATES[cell][0] + "Y"]

        def points(pins, may_be_clock):
            edges = chance.choice([BOTH, BOTH, FIRST, SECOND])
            return (
                chance.randrange(2) if may_be_clock and chance.random() < 0.3 else chance.sample(pins, 3)
            ), edges

        start = points([*(f"{name}/CK" for name in self.registers), "in0", "in1"], True)
        throughs = [points(inside, False) for _ in range(chance.choice([0, 0, 1, 2]))]
        end = points(list(self.endpoints), True)
        start, end = chance.choice(
            [(start, end), (start, None), (None, end), (None, None if throughs else end)]
        )
        kind = chance.choice(list(ExceptionKind))
        analyses = chance.choice([FIRST, SECOND, *[BOTH] * (kind == ExceptionKind.FALSE_PATH)])
        # Equal ranks get equal values, so that the order of the commands does not matter.
        rule = Rule(kind, analyses, 0, start, throughs, end, False)
        rule.ignores_latency = kind == ExceptionKind.PATH_DELAY and sum(rank(rule)) % 2 == 0
        rule.value = 1 + sum(weight * has for weight, has in enumerate(rank(rule))) % 3
        return rule

    def constraints(self, design):
        def pins(names):
            return np.array([design.find_pin(name) for name in names], np.int32)

        def points(given):
            if given is None:
                return None
            what, edges = given
            if isinstance(what, int):
                return Points(clocks=np.array([what], np.int32), transitions=edges)
            return Points(pins=pins(what), transitions=edges)

        def delays(names, clocks):
            zeros = np.zeros(len(names), np.int32)
            flags = np.zeros(len(names), bool)
            return PortDelays(
                pins(names),
                np.int32(clocks),
                zeros,
                np.ones((len(names), 2, 2)),
                flags,
                flags,
                zeros,
                zeros - 1,
            )

        factors = np.repeat(self.derates[:, None, :], 2, axis=1)
        return Constraints(
            places=("test",),
            clocks=tuple(
                Clock(
                    f"clk{n}",
                    "test",
                    pins([f"clk{n}"]),
                    period,
                    (0, period / 2),
                    propagated=self.propagated[n],
                )
                for n, period in enumerate(PERIODS)
            ),
            input_delays=delays(["in0", "in1"], [0, 1]),
            output_delays=delays(["out0"], [0]),
            derates=Derates(cell_delay=factors),
            exceptions=tuple(
                PathException(
                    *(rule.kind, rule.analyses, points(rule.start), tuple(map(points, rule.throughs))),
                    *(points(rule.end), "test"),
                    value=rule.value,
                    ignore_clock_latency=rule.ignores_latency,
                )
                for rule in self.rules
            ),
        )

    def paths(self, net, transition):
        """Each way to the net: its start, the pins on it with their transitions, and its delay."""
        driver = self.driver[net]
        if not isinstance(driver, tuple):
            yield driver or net, [(f"{driver}/Q" if driver else net, transition)], 0.5 if driver else 0
            return
        cell, name, inputs = driver
        for pin, source in zip(GATES[cell][0], inputs, strict=True):
            for before in (before for before, after in GATES[cell][1] if after == transition):
                for start, pins, delay in self.paths(source, before):
                    passed = [*pins, (f"{name}/{pin}", before), (f"{name}/Y", transition)]
                    yield start, passed, delay + GATES[cell][2][transition]

    def slacks(self, late, only_from=None):
        found = {}
        for endpoint, net in self.endpoints.items():
            paths = (path for transition in (0, 1) for path in self.paths(net, transition))
            slacks = [self.slack(endpoint, *path, late) for path in paths if only_from in (None, path[0])]
            if slacks := [slack for slack in slacks if slack is not None]:
                found[endpoint] = min(slacks)
        return found

    def latency(self, net, edge, late):
        return net.route[-1][1][edge] * self.derates[0, late] if net and self.propagated[net.clock] else 0

    def crpr(self, launch, launch_edge, capture, capture_edge):
        if not (launch and capture and launch.clock == capture.clock and self.propagated[launch.clock]):
            return 0
        common = [step for step in launch.route if step in capture.route][-1][1]
        return min(common[launch_edge], common[capture_edge]) * (self.derates[0, 1] - self.derates[0, 0])

    def slack(self, endpoint, start, pins, delay, late):
        launch, launch_edge, start_transition = self.registers.get(start) or (None, 0, pins[0][1])
        capture, capture_edge, _ = self.registers.get(endpoint.removesuffix("/D")) or (None, 0, 0)
        first, second = launch.clock if launch else int(start[-1]), capture.clock if capture else 0
        met = [
            rule
            for rule in self.rules
            if matches(rule.start, f"{start}/CK" if launch else start, start_transition, first, launch_edge)
            and matches(rule.end, endpoint, pins[-1][1], second, capture_edge)
            and passes(rule.throughs, pins)
        ]

        def winner(kind, analysis):
            return max((r for r in met if r.kind == kind and r.analyses[analysis]), key=rank, default=None)

        if winner(ExceptionKind.FALSE_PATH, late):
            return None
        data = delay * self.derates[1, late] + (0 if launch else 1)
        margin = (0.2 if late else 0.1) if capture else (1 if late else -1)
        skew = self.latency(capture, capture_edge, 1 - late) - self.latency(launch, launch_edge, late)
        crpr = self.crpr(launch, launch_edge, capture, capture_edge)
        if path_delay := winner(ExceptionKind.PATH_DELAY, late):
            allowed = path_delay.value
            skew, crpr = (0, 0) if path_delay.ignores_latency else (skew, crpr)
        else:
            allowed = closest_edges(first, launch_edge, second, capture_edge, late)
            setup, hold = (winner(ExceptionKind.MULTICYCLE, analysis) for analysis in (1, 0))
            allowed += PERIODS[second] * (
                (setup.value - 1 if setup else 0) - (hold.value if hold and not late else 0)
            )
        return (allowed + skew - data) * (1 if late else -1) - margin + crpr


def closest_edges(first, launch_edge, second, capture_edge, late):
    launches = [PERIODS[first] * (cycle + launch_edge / 2) for cycle in range(6)]
    gaps = [PERIODS[second] * (n + capture_edge / 2) - launch for n in range(-2, 12) for launch in launches]
    return min(gap for gap in gaps if gap > 0) if late else max(gap for gap in gaps if gap <= 0)


def matches(points, pin, transition, clock, edge):
    if points is None:
        return True
    what, edges = points
    return what == clock and edges[edge] if isinstance(what, int) else pin in what and edges[transition]


def passes(throughs, pins):
    left = list(throughs)
    for pin, transition in pins:
        while left and pin in left[0][0] and left[0][1][transition]:
            left.pop(0)
    return not left


def rank(rule):
    start, end = (points and type(points[0]) for points in (rule.start, rule.end))
    return start is list, end is list, bool(rule.throughs), start is int, end is int


@pytest.mark.parametrize("seeds", [range(first, first + 20) for first in (0, 20, 40)], ids=str)
def test_slacks_and_paths_equal_those_of_every_path(seeds):
    for seed in seeds:
        circuit = Circuit(seed)
        design = design_from(LIBERTY, verilog(";".join(circuit.cells)))
        lowered = lower(design, circuit.constraints(design), propagate=propagate_on_cpu)
        problem, signoff = lowered.problem, lowered.signoff
        with open_backend(threads=1).open(problem) as session:
            session.propagate()
            slacks, values = find_slacks(signoff, problem, session), session.read()
            inspection = Inspection(CompiledDesign(problem, signoff), session)
            inspection.view()
        names = signoff.names.take(slacks.pins).tolist()
        for late, side in (1, slacks.setup), (0, slacks.hold):
            found = {
                name: slack for name, slack in zip(names, side.slack, strict=True) if not np.isnan(slack)
            }
            assert found == pytest.approx(circuit.slacks(late), abs=1e-9), seed
            assert summed(signoff, problem, values, late) == found, seed
            for start in None, *list(circuit.registers)[:2], "in0":
                paths = inspection.paths(PathQuery(99, [start] if start else [], hold=not late))
                expected = pytest.approx(circuit.slacks(late, start), abs=1e-9)
                assert {path.endpoint: path.slack for path in paths} == expected, seed
                sign = 1 if late else -1
                assert {path.endpoint: sign * (path.required - path.arrival) for path in paths} == expected, (
                    seed
                )


def summed(signoff, problem, values, late):
    """The slacks as a sweep finds them, which must have the very same bits."""
    checks = open_checker(signoff, problem, values).sample_checks().view(CHECK)
    arrivals, worst = np.append(values.arrival, 0.0), {}  # by slot; the last stands for no capture
    for check in checks[checks["is_hold"] != late]:
        data, capture = arrivals[check["data"]], arrivals[check["capture"]]
        assert check["capture"] < 0 or (check["capture_sign"] < 0) == (check["capture"] % 2 == late)
        slack = (capture - data if late else data - capture) + check["offset"]
        name = signoff.names[signoff.endpoint_pin[check["endpoint"]]]
        worst[name] = min(slack, worst.get(name, np.inf))
    return worst
