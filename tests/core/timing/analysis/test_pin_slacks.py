"""Pin slacks and many paths to an endpoint, against a walk along every single path of random circuits."""

import math
import random
from collections import defaultdict
from itertools import groupby

import numpy as np
import pytest

from atlas_cli import api
from atlas_cli.backends.cpu.backend import CpuBackend
from atlas_cli.backends.cpu.engine import instruction_sets
from atlas_cli.core.timing.analysis.compiled import CompiledDesign
from atlas_cli.core.timing.analysis.paths.query import PathQuery
from atlas_cli.core.timing.lowering.lower import lower
from atlas_cli.workflows.timing.design.compiling import propagate_on_cpu
from atlas_cli.workflows.timing.timer import Timer
from tests.core.timing.lowering.test_against_enumeration import GATES, Circuit
from tests.support.circuits import compiled, verilog
from tests.support.netlists import design_from
from tests.support.round_cells import LIBERTY


def lowered(circuit):
    design = design_from(LIBERTY, verilog(";".join(circuit.cells)))
    made = lower(design, circuit.constraints(design), propagate=propagate_on_cpu)
    return CompiledDesign(made.problem, made.signoff)


def every_path(circuit, late):
    """Each timed path as its slack, its start, and its pins with their transitions."""
    for endpoint, net in circuit.endpoints.items():
        for transition in 0, 1:
            for start, pins, delay in circuit.paths(net, transition):
                if (slack := circuit.slack(endpoint, start, pins, delay, late)) is not None:
                    yield slack, start, [*pins, (endpoint, transition)]


def slacks_by_name(inspection, late):
    slack, names = inspection.pin_slacks().slack[:, :, late], inspection.signoff.names
    return {(names[pin], edge): slack[pin, edge] for pin, edge in np.argwhere(slack < np.inf).tolist()}


def clock_pins(circuit, start):
    """The clock's way to a register. Only with a propagated clock do all of them have the path's slack."""
    net, edge, transition = circuit.registers[start]
    pins = [(f"{start}/CK", transition), (net.route[0][0], edge)]
    for name, _ in net.route[1:]:
        pins.append((f"g{name}/A", edge))
        edge ^= any(cell.startswith(f"INV g{name} ") for cell in circuit.cells)
        pins.append((f"g{name}/Y", edge))
    lag = net.route[-1][1][circuit.registers[start][1]]
    return pins, 0 if circuit.propagated[net.clock] else lag


def test_a_pin_has_the_slack_of_the_worst_path_through_it():
    with_crpr = set()
    for seed in range(40):
        circuit = Circuit(seed)
        with Timer(lowered(circuit), CpuBackend(1)) as timer:
            inspection = timer.inspection
            with_crpr.add(inspection.checker.has_pessimism())
            for late in 0, 1:
                expected = defaultdict(lambda: math.inf)
                for slack, start, pins in every_path(circuit, late):
                    clock, lag = clock_pins(circuit, start) if start in circuit.registers else ([], 0)
                    lagging = slack - (1 if late else -1) * lag * circuit.derates[0, late]
                    for pin, value in [*((pin, slack) for pin in pins), *((pin, lagging) for pin in clock)]:
                        expected[pin] = min(expected[pin], value)
                assert slacks_by_name(inspection, late) == pytest.approx(dict(expected), abs=1e-9), seed
            assert inspection.pin_slacks().is_exact.all()
    assert with_crpr == {False, True}


def test_the_worst_paths_are_those_of_a_sort_of_all():
    for seed in range(40):
        circuit, chance, late = Circuit(seed), random.Random(seed), seed % 2
        paths = sorted(every_path(circuit, late))
        some = [pin for pin, _ in chance.choice(paths)[2]] if paths else []
        throughs = [some[at] for at in sorted(chance.sample(range(len(some)), min(2, len(some))))]

        def worst(candidates, count, most):
            by_end = groupby(sorted(candidates, key=lambda path: path[2][-1][0]), lambda path: path[2][-1][0])
            return sorted(path[0] for _, group in by_end for path in list(group)[:most])[:count]

        def passes(path, names):
            pins = [pin for pin, _ in path[2]]
            return set(names) <= set(pins) and sorted(names, key=pins.index) == names

        unique = sorted({tuple(pin for pin, _ in path[2]): path for path in paths[::-1]}.values())
        with Timer(lowered(circuit), CpuBackend(1)) as timer:
            for options, expected in [
                ({"count": 10**6, "per_endpoint": 10**6}, worst(paths, None, None)),
                ({"count": 12, "per_endpoint": 3}, worst(paths, 12, 3)),
                ({"count": 30, "per_endpoint": 8, "unique_pins": True}, worst(unique, 30, 8)),
                *(
                    (
                        {"count": 30, "per_endpoint": 5, "throughs": names},
                        worst([path for path in paths if passes(path, names)], 30, 5),
                    )
                    for names in (throughs, throughs[::-1])
                ),
            ]:
                found = timer.inspection.find_paths(PathQuery(**options, hold=not late))
                assert found.slack.tolist() == pytest.approx(expected, abs=1e-9), (seed, options)


class Latches:
    """Four ranks of latches on alternate phases of a clock of period 8, with random logic between them."""

    def __init__(self, seed):
        chance = random.Random(seed)
        self.propagated = seed % 3 > 0
        self.cells = ["BUF t0 clk k0", "BUF t1 k0 k1", "SLOW t2 clk k2"]
        latency = {"clk": (0, 0), "k0": (1, 1), "k1": (2, 2), "k2": (3, 2)}
        self.pin_slacks, self.path_slacks = defaultdict(lambda: math.inf), []
        # For each net and transition, every path to it: its arrival and its pins.
        ways = {(net, edge): [(1.0, [(net, edge)])] for net in ("in0", "in1") for edge in (0, 1)}
        self.add_gate(ways, "AND2", ["in0", "in1"], "both")
        for rank in range(1, 5):
            for number in range(5):
                cell = chance.choice([*GATES, "SLOW", "SLOW"])
                nets = chance.choices([net for net, _ in ways][-6:], k=len(GATES[cell][0]))
                self.add_gate(ways, cell, nets, f"n{rank}_{number}")
            onward = {}
            for number in range(3):
                name, net, clock = f"l{rank}_{number}", f"n{rank}_{4 - number}", chance.choice(list(latency))
                self.cells.append(f"{'LATCHN' if rank % 2 else 'LATCH'} {name} {clock} {net} {name}_q")
                delays = latency[clock] if self.propagated else (0, 0)
                opens, closes = 4 * rank + delays[rank % 2], 4 * rank + 4 + delays[1 - rank % 2]
                for edge in 0, 1:
                    onward[f"{name}_q", edge] = self.capture(name, edge, ways[net, edge], opens, closes - 0.2)
            ways = onward

    def add_gate(self, ways, cell, nets, output):
        self.cells.append(" ".join([cell, f"g{output}", *nets, output]))
        inputs, senses, delays = GATES[cell]
        for after in 0, 1:
            ways[output, after] = [
                (time + delays[after], [*pins, (f"g{output}/{pin}", before), (f"g{output}/Y", after)])
                for pin, net in zip(inputs, nets, strict=True)
                for before in (before for before, to in senses if to == after)
                for time, pins in ways[net, before]
            ]

    def capture(self, latch, edge, ways, opens, due):
        """Takes note of the slacks, and returns the paths that begin at the latch's output."""
        latest = max(time for time, _ in ways)
        for time, pins in ways:
            self.path_slacks.append(min(max(opens - time, 0), due - time))
            for pin in *pins, (f"{latch}/D", edge):
                self.pin_slacks[pin] = min(self.pin_slacks[pin], min(max(opens, latest), due) - time)
        times = [opens + 0.5, *[min(latest, due) + 0.4] * (latest > opens + 1e-9)]
        return [(time, [(f"{latch}/Q", edge)]) for time in times]


def test_with_latches_that_borrow(tcl, tmp_path):
    signs = set()
    for seed in range(9):
        circuit = Latches(seed)
        sdc = "create_clock -period 8 clk; set_input_delay 1 -clock clk in*\n"
        made = compiled(
            tmp_path, ";".join(circuit.cells), sdc + "set_propagated_clock clk" * circuit.propagated
        )
        with Timer(made.compiled, CpuBackend(1)) as timer:
            found = slacks_by_name(timer.inspection, 1)
            on_data = {
                pin: slack for pin, slack in found.items() if pin[0][0] not in "ct" and "/G" not in pin[0]
            }
            assert on_data == pytest.approx(dict(circuit.pin_slacks), abs=1e-9), seed
            paths = timer.inspection.find_paths(PathQuery(10**6, per_endpoint=10**6))
            assert paths.slack.tolist() == pytest.approx(sorted(circuit.path_slacks), abs=1e-9), seed
        signs |= set(np.sign(circuit.path_slacks))
    assert signs == {-1, 0, 1}


def without_crpr(seeds):
    """Random circuits with exceptions, and one whose levels are wide enough for threads and many blocks."""
    for seed in seeds:
        circuit = Circuit(seed)
        circuit.derates[0] = 1
        yield lowered(circuit)
    circuit = Circuit(1)
    circuit.derates[0] = 1
    for number in range(2500):
        circuit.add_gate(f"outw{number}", ["in0", circuit.random.choice(list(circuit.driver)[:9])])
        circuit.cells.append(f"DFF w{number} clk0 outw{number} w{number}_q")
    yield lowered(circuit)


def all_slacks(design, backend):
    with Timer(design, backend) as timer:
        assert not timer.inspection.checker.has_pessimism()
        return timer.inspection.pin_slacks().slack


def test_every_cpu_path_and_the_walk_of_cones_give_the_same_bits():
    for design in without_crpr(range(12)):
        with Timer(design, CpuBackend(1)) as timer:
            expected = timer.inspection.pin_slacks(np.arange(len(design.signoff.names))).slack
        for name in instruction_sets():
            for threads in 1, 3:
                assert all_slacks(design, CpuBackend(threads, name)).tobytes() == expected.tobytes(), name


def _on_a_gpu():
    double, single = (api.open_backend("cuda", precision=precision) for precision in ("f64", "f32"))
    for design in without_crpr(range(5)):
        expected = all_slacks(design, CpuBackend(1))
        assert all_slacks(design, double).tobytes() == expected.tobytes()
        assert all_slacks(design, single) == pytest.approx(expected, abs=1e-4)


def test_a_gpu_gives_the_same_bits(driver):
    driver.run(_on_a_gpu)
