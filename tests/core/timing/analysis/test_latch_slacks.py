"""Pin slacks and paths through latches that borrow, against a walk along every path of random circuits."""

import math
import random
from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pytest

from atlas_cli.backends.cpu.backend import CpuBackend
from atlas_cli.core.timing.analysis.paths.query import PathQuery
from atlas_cli.workflows.timing.timer import Timer
from tests.core.timing.analysis.test_pin_slacks import slacks_by_name
from tests.core.timing.lowering.test_against_enumeration import GATES
from tests.support.circuits import compiled

CLOCK_TREE = ["BUF t0 clk k0", "BUF t1 k0 k1", "SLOW t2 clk k2", "SLOW t3 k0 k3"]
ROUTES = {"clk": [], "k0": ["k0"], "k1": ["k0", "k1"], "k2": ["k2"], "k3": ["k0", "k3"]}
LATENCY = {"clk": (0, 0), "k0": (1, 1), "k1": (2, 2), "k2": (3, 2), "k3": (4, 3)}  # rise, fall


class Way(NamedTuple):
    """One path as far as some net."""

    early: float  # infinite behind a latch's data pin, since that arc is max only
    late: float
    clock: str  # the net that launched it, or "clk" if it can have no CRPR
    pins: list


class Latches:
    """Four ranks of latches on alternate phases of a clock of period 8, with random logic between them."""

    def __init__(self, seed, propagated, derate):
        chance = random.Random(seed)
        self.propagated, self.early, self.late = propagated, 1 - derate, 1 + derate
        self.cells, self.has_crpr = [*CLOCK_TREE], False
        self.pin_slacks = [defaultdict(lambda: math.inf) for _ in ("hold", "setup")]
        self.path_slacks = [[], []]
        ways = {(net, edge): [Way(1, 1, "clk", [(net, edge)])] for net in ("in0", "in1") for edge in (0, 1)}
        self.add_gate(ways, "AND2", ["in0", "in1"], "both")
        for rank in range(1, 5):
            for number in range(5):
                cell = chance.choice([*GATES, "SLOW", "SLOW"])
                nets = chance.choices([net for net, _ in ways][-6:], k=len(GATES[cell][0]))
                self.add_gate(ways, cell, nets, f"n{rank}_{number}")
            onward = {}
            for number in range(3):
                name, net, clock = f"l{rank}_{number}", f"n{rank}_{4 - number}", chance.choice(list(ROUTES))
                self.cells.append(f"{'LATCHN' if rank % 2 else 'LATCH'} {name} {clock} {net} {name}_q")
                for edge in 0, 1:
                    onward[f"{name}_q", edge] = self.capture(name, edge, ways[net, edge], rank, clock)
            ways = onward

    def sdc(self):
        return (
            "create_clock -period 8 clk; set_input_delay 1 -clock clk in*\n"
            f"set_timing_derate -early {self.early}; set_timing_derate -late {self.late}\n"
            + "set_propagated_clock clk"
            * self.propagated
        )

    def add_gate(self, ways, cell, nets, output):
        self.cells.append(" ".join([cell, f"g{output}", *nets, output]))
        inputs, senses, delays = GATES[cell]
        for after in 0, 1:
            ways[output, after] = [
                Way(
                    way.early + delays[after] * self.early,
                    way.late + delays[after] * self.late,
                    way.clock,
                    [*way.pins, (f"g{output}/{pin}", before), (f"g{output}/Y", after)],
                )
                for pin, net in zip(inputs, nets, strict=True)
                for before in (before for before, to in senses if to == after)
                for way in ways[net, before]
            ]

    def crpr(self, way, clock, edges):
        common = ["clk", *(net for net in ROUTES[way.clock] if net in ROUTES[clock])][-1]
        crpr = min(LATENCY[common][edge] for edge in edges) * (self.late - self.early) * self.propagated
        self.has_crpr |= crpr > 0
        return crpr

    def note(self, late, pins, path_slack, pin_slack):
        self.path_slacks[late].append(path_slack)
        for pin in pins:
            self.pin_slacks[late][pin] = min(self.pin_slacks[late][pin], pin_slack)

    def capture(self, latch, edge, ways, rank, clock):
        """Takes note of the slacks, and returns the paths that begin at the latch's output."""
        opening, closing = rank % 2, 1 - rank % 2  # the rank before opens as this one closes
        latency = [each * self.propagated for each in LATENCY[clock]]
        opens = 4 * rank + latency[opening] * self.early
        due = 4 * rank + 4 + latency[closing] * self.early - 0.2
        held_until = 4 * rank - 4 + latency[closing] * self.late + 0.1
        to_open = [opens + self.crpr(way, clock, (0, 1)) - way.late for way in ways]
        to_close = [due + self.crpr(way, clock, [closing]) - way.late for way in ways]
        borrowed = max(-min(to_open), 0)
        for way, opened, closed in zip(ways, to_open, to_close, strict=True):
            pins = [*way.pins, (f"{latch}/D", edge)]
            self.note(1, pins, min(max(opened, 0), closed), min(opened + borrowed, closed))
            if way.early < math.inf:
                hold = way.early - held_until + self.crpr(way, clock, [closing])
                self.note(0, pins, hold, hold)
        launched, output = latency[opening] + 0.5, [(f"{latch}/Q", edge)]
        onward = [Way(4 * rank + launched * self.early, 4 * rank + launched * self.late, clock, output)]
        if borrowed > 1e-9:
            leaves = max(way.late + min(closed, 0) for way, closed in zip(ways, to_close, strict=True))
            onward.append(Way(math.inf, leaves + 0.4 * self.late, "clk", output))
        return onward


@pytest.mark.parametrize(
    ("propagated", "derate", "seeds"), [(False, 0.13, 3), (True, 0, 4), (True, 0.13, 10)]
)
def test_with_latches_that_borrow(tcl, tmp_path, propagated, derate, seeds):
    signs, has_crpr = set(), False
    for seed in range(seeds):
        circuit = Latches(seed, propagated, derate)
        made = compiled(tmp_path, ";".join(circuit.cells), circuit.sdc())
        with Timer(made.compiled, CpuBackend(1)) as timer:
            for late in 0, 1:
                found = slacks_by_name(timer.inspection, late)
                on_data = {
                    pin: slack for pin, slack in found.items() if pin[0][0] not in "ct" and "/G" not in pin[0]
                }
                assert on_data == pytest.approx(dict(circuit.pin_slacks[late]), abs=1e-9), (seed, late)
                paths = timer.inspection.find_paths(PathQuery(10**6, per_endpoint=10**6, hold=not late))
                expected = sorted(circuit.path_slacks[late])
                assert paths.slack.tolist() == pytest.approx(expected, abs=1e-9), (seed, late)
            assert timer.inspection.pin_slacks().is_exact.all()
        signs |= set(np.sign(circuit.path_slacks[1]))
        has_crpr |= circuit.has_crpr
    assert signs == {-1, 0, 1}
    assert has_crpr == bool(propagated and derate)
