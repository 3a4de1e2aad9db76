"""Timing one net again gives what timing the whole design would."""

from dataclasses import replace

import numpy as np
import pytest

from atlas_cli import _native
from atlas_cli.core.timing.lowering.wires.calculator import DelayCalculator
from atlas_cli.workflows.timing.design.compiling import compile_sources, propagate_on_cpu
from atlas_cli.workflows.timing.design.sources import Sources
from atlas_cli.workflows.timing.phases import Phases


@pytest.fixture
def made(shared, tcl):
    folder = shared / "timing" / "clocking_sky130hd"
    files = "../lib/sky130hd_tt.lib.gz", "netlist.v.gz", "constraints.sdc", "parasitics.spef.gz"
    liberty, verilog, sdc, spef = (folder / file for file in files)
    return compile_sources(Sources.of(liberty, verilog, sdc, None, spef, "rc"), Phases(lambda *_: None))


def test_the_calculator_knows_the_slews_that_a_propagation_finds(made):
    assert np.array_equal(made.lowered.annotation.slew, propagate_on_cpu(made.compiled.problem).slew)


def test_an_update_gives_the_bits_of_a_whole_run_and_tells_all_that_changed(made):
    lowered, rng = made.lowered, np.random.default_rng(0)
    problem, nets, bank = lowered.problem, lowered.wiring.nets, lowered.bank.with_slew_tables()
    wires, state = problem.graph.wires, problem.state
    calculator = DelayCalculator(problem, bank, lowered.annotation)
    retiming = _native.Retiming(calculator._native, problem.graph.arc_start)
    load, delay, degradation = state.load.copy(), wires.wire_delay.copy(), wires.wire_slew.copy()
    starts, counts = state.start_slew.copy(), []
    for net in rng.choice(np.flatnonzero(made.wired.coverage.is_routed), 60).tolist():
        wire = nets.net(net)
        nets.set_net(net, wire._replace(resistance=wire.resistance * rng.uniform(0.5, 20, 2)))
        nets.set_pin_capacitance(wire.pins[-1:], rng.uniform(0, 0.01, (1, 2, 2)))
        drivers = np.isin(lowered.structure.graph.node_driver, made.source.design.pins_on(net))
        nodes, start_slew, arcs, _ = retiming.retime(np.flatnonzero(drivers).tolist())
        load[nodes] = state.load[nodes]
        starts[np.searchsorted(state.start_node, nodes)] = start_slew.reshape(-1, 2, 2)
        delay[arcs], degradation[arcs] = wires.wire_delay[arcs], wires.wire_slew[arcs]
        counts.append(len(nodes))
    assert 0 < np.median(counts) < 20

    blank = replace(lowered.annotation, slew=np.full_like(load, np.nan))
    wires.wire_delay[:] = wires.wire_slew[:] = 0
    start_node, start_slew = DelayCalculator(problem, bank, blank).run()
    whole = start_node, start_slew, state.load, wires.wire_delay, wires.wire_slew
    for told, found in zip((state.start_node, starts, load, delay, degradation), whole, strict=True):
        assert np.array_equal(told, found)
