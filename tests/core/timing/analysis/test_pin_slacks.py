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
from tests.core.timing.lowering.test_against_enumeration import Circuit
from tests.support.circuits import verilog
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
