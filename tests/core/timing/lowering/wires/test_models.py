"""RC wires against circuit theory."""

import math
import random
from dataclasses import replace
from itertools import combinations, pairwise

import numpy as np
import pytest
from pytest import approx

from atlas_cli.core.errors import AtlasError
from atlas_cli.core.timing.design.constraints import Constraints, Settings
from atlas_cli.core.timing.design.liberty.library import WireLoad
from tests.support.circuits import verilog
from tests.support.imported import EXAMPLES
from tests.support.netlists import design_from
from tests.support.round_cells import LIBERTY
from tests.support.wires import HEADER, Routed, net_text

PIN = 0.01  # pF


def circuit(text):
    return design_from(LIBERTY, verilog(text))


def routed(design, capacitors, resistors, terminals=("u:Y", "v:A"), net="n"):
    return Routed(design, {"": HEADER + net_text(net, terminals, capacitors, resistors)})


def setting(owner, value):
    return Settings(np.array([owner], np.int32), np.full((1, 2, 2), value), np.zeros(1, np.int32))


def conductances(nodes, resistors):
    """The matrix of a network whose first node is held at ground."""
    matrix = np.zeros((len(nodes), len(nodes)))
    for a, b, resistance in resistors:
        ends = np.zeros(len(nodes))
        np.add.at(ends, [nodes.index(a), nodes.index(b)], [1, -1])
        matrix += np.outer(ends, ends) / resistance
    return matrix[1:, 1:]


@pytest.mark.parametrize("extra_resistors", [0, 3, 60])
def test_a_slow_edge_is_delayed_by_the_elmore_delay_with_or_without_loops(extra_resistors):
    rng = random.Random(extra_resistors)
    sinks = [f"s{index}:A" for index in range(5)]
    nodes = ["u:Y", *(f"n:{index}" for index in range(25)), *sinks]
    pairs = [(node, rng.choice(nodes[:index])) for index, node in enumerate(nodes) if index]
    pairs += [rng.choices(nodes, k=2) for _ in range(extra_resistors)]
    resistors = [(a, b, sorted(rng.uniform(0.001, 0.01) for _ in range(3))) for a, b in pairs]
    capacitors = {node: sorted(rng.uniform(0, 0.01) for _ in range(3)) for node in nodes}
    design = circuit("; ".join(["DRV u a n", *(f"BUF s{index} n out{index}" for index in range(5))]))
    found = routed(
        design,
        {node: ":".join(map(str, triplet)) for node, triplet in capacitors.items()},
        [(a, b, ":".join(map(str, triplet))) for a, b, triplet in resistors],
        ["u:Y", *sinks],
    )

    assert ("A0377" in found.warnings) == bool(extra_resistors)
    for min_max, end in (0, 0), (1, 2):
        charges = [capacitors[node][end] + PIN * (node in sinks) for node in nodes[1:]]
        matrix = conductances(nodes, [(a, b, triplet[end]) for a, b, triplet in resistors])
        delays = [found.wire_delay(sink.replace(":", "/"))[min_max] for sink in sinks]
        assert delays == approx(np.linalg.solve(matrix, charges)[-5:], rel=1e-9)


def test_resistance_shields_the_far_capacitance():
    design = design_from(
        (EXAMPLES / "cells.lib").read_text(), verilog("BUF u a out").replace("BUF", "BUF_X4")
    )
    near, far = 0.02, 0.03
    nets = [
        routed(design, {"u:Y": near, "out": far}, [("u:Y", "out", r)], ["u:Y", "out"], "out")
        for r in (0, 1, 10, 1e5)
    ]
    loads = [net.load("out")[1] for net in nets]
    assert loads == sorted(set(loads), reverse=True)
    assert (loads[0], loads[-1]) == (approx(near + far), approx(near, rel=1e-3))
    assert nets[-1].wired.wiring.total_load[design.find_net("out"), 0, 1] == approx(near + far)
    assert nets[0].slew("out") == approx(nets[0].slew("u/Y"))


def test_the_arc_that_turns_a_tristate_off_does_not_take_the_shielding_from_the_others():
    """It has the least slew, and no load changes its delay."""

    def timed(turning_off):
        table = '(by_load) {{ values ("{}, {}"); }}'.format
        library = f"""library (l) {{
          lu_table_template (by_load) {{ variable_1 : total_output_net_capacitance; index_1 ("0, 1"); }}
          cell (TBUF) {{ pin (A) {{ direction : input; }} pin (EN) {{ direction : input; }}
            pin (Y) {{ direction : output; three_state : "!EN"; {turning_off}
              timing () {{ related_pin : A; timing_sense : positive_unate;
                cell_rise {table(0.05, 2.05)} rise_transition {table(0.03, 3.03)} }} }} }} }}"""
        design = design_from(library, verilog("TBUF u a e out"))
        found = routed(design, {"u:Y": 0.01, "out": 0.03}, [("u:Y", "out", 1)], ["u:Y", "out"], "out")
        return found.load("out"), found.wire_delay("out"), found.slew("u/Y")[0]

    *plain, _ = timed("")
    assert plain[0][0] < 0.039 and plain[1][0] < 0.03  # the model is in use
    off = """timing () { related_pin : EN; timing_type : three_state_disable; timing_sense : negative_unate;
      cell_rise (scalar) { values ("0.1"); } rise_transition (scalar) { values ("0"); } }"""
    assert timed(off) == (*plain, 0)


def test_a_gate_whose_slew_is_too_fast_for_its_resistance_bears_the_whole_load():
    found = routed(circuit("DRV u a n; BUF v n out"), {"u:Y": 0.1, "v:A": 0.1}, [("u:Y", "v:A", 1)])
    assert found.load("n") == approx([0.2 + PIN] * 2)


def test_the_wire_from_a_port_adds_the_step_response_of_its_pole():
    found = routed(circuit("BUF v a out"), {"v:A": 0.1 - PIN}, [("a", "v:A", 2)], ["a", "v:A"], "a")
    assert found.wire_delay("v/A") == approx([0.2 * math.log(2)] * 2)
    assert found.slew("v/A") == approx([0.2 * math.log(0.8 / 0.2)] * 2, rel=2e-5)


def test_the_wire_from_a_port_is_timed_to_the_threshold_of_inputs():
    library = LIBERTY.replace("input_threshold_pct_rise : 50", "input_threshold_pct_rise : 40")
    design = design_from(library, verilog("BUF v a out"))
    found = routed(design, {"v:A": 0.1 - PIN}, [("a", "v:A", 2)], ["a", "v:A"], "a")
    assert found.wire_delay("v/A") == approx([-0.2 * math.log(1 - 0.4)] * 2)


def test_a_sink_takes_its_nearest_driver_early_and_its_farthest_late():
    design = circuit("TBUF near a e n; TBUF far a e n; BUF v n out")
    found = routed(design, {}, [("far:Y", "near:Y", 2), ("near:Y", "v:A", 1)], ["far:Y", "near:Y", "v:A"])
    assert found.wire_delay("v/A") == approx([PIN, 3 * PIN])


def test_an_inout_port_hears_the_cell_and_not_itself():
    found = routed(circuit("TBUF u a e pad"), {"pad": 1}, [("u:Y", "pad", 1)], ["u:Y", "pad"], "pad")
    assert found.wire_delay("pad") == approx([1, 1])


def test_a_very_long_chain_and_a_large_grid_are_solved():
    design = circuit("BUF u a n; BUF v n out")
    chain = [(a, b, 1e-6) for a, b in pairwise(["u:Y", *(f"n:{index}" for index in range(99_999)), "v:A"])]
    assert routed(design, {}, chain).wire_delay("v/A")[1] == approx(0.1 * PIN)

    side = 60  # with the two ends shorted across, it is `side` chains side by side
    grid = [(f"n:{x}_{y}", f"n:{x + 1}_{y}", 0.1) for x in range(side) for y in range(side)]
    grid += [(f"n:{x}_{y}", f"n:{x}_{y + 1}", 0.1) for x in range(side) for y in range(side - 1)]
    grid += [(pin, f"n:{x}_{y}", 0) for pin, x in (("u:Y", 0), ("v:A", side)) for y in range(side)]
    assert routed(design, {}, grid).wire_delay("v/A")[1] == approx(0.1 * PIN)


def test_absurd_values_still_give_finite_wires():
    rng = random.Random(3)
    library = (EXAMPLES / "cells.lib").read_text()
    design = design_from(library, verilog("BUF u a n; BUF v n out").replace("BUF", "BUF_X1"))
    nodes, sizes = ["u:Y", "n:1", "n:2", "v:A"], [0, 1e-300, 1e-9, 0.01, 1, 1e12]
    for _ in range(60):
        capacitors = {node: rng.choice([*sizes, -0.01]) for node in nodes}
        resistors = [(*pair, rng.choice(sizes)) for pair in [*pairwise(nodes), rng.sample(nodes, 2)]]
        found = routed(design, capacitors, resistors)
        assert all(
            0 <= value < 1e30 for value in (*found.load("n"), *found.wire_delay("v/A"), *found.slew("v/A"))
        )


def test_a_mesh_too_dense_to_solve_is_named():
    nodes = ["u:Y", "v:A", *(f"n:{index}" for index in range(540))]
    with pytest.raises(AtlasError, match="net 'n' is past the limit on resistor meshes"):
        routed(circuit("DRV u a n; BUF v n out"), {}, [(a, b, 1) for a, b in combinations(nodes, 2)])


@pytest.mark.parametrize(
    ("tree", "elmore"),
    [
        ("balanced_tree", 0.02 * (0.01 + PIN)),
        ("worst_case_tree", 0.04 * (0.02 + 2 * PIN)),
        ("best_case_tree", 0),
    ],
)
def test_a_wire_load_model_estimates_each_net_from_its_fanout(tree, elmore):
    model = WireLoad("small", capacitance=0.005, resistance=0.01, slope=3, fanout_length=((1, 1),), tree=tree)
    design, constraints = (
        circuit("BUF u a n; BUF v n out; BUF w n open"),
        replace(Constraints(), wire_load=model),
    )
    lumped = Routed(design, {}, "lumped", constraints)
    assert [lumped.load(net)[1] for net in ("n", "out", "open")] == approx([0.02 + 2 * PIN, 0.005, 0])
    assert Routed(design, {}, "rc", constraints).wire_delay("v/A")[1] == approx(elmore, abs=1e-9)


@pytest.mark.parametrize(("tree", "length"), [("worst_case_tree", 13), ("balanced_tree", 13 / 5)])
def test_the_fanout_outside_an_output_lengthens_its_wire(tree, length):
    model = WireLoad("small", capacitance=0.005, resistance=0.01, slope=3, fanout_length=((1, 1),), tree=tree)
    design = circuit("BUF u a out")
    ports = np.array([design.find_pin("a"), design.find_pin("out")], np.int32)
    outside = Settings(ports, np.array([[9, 9], [np.nan, 4]]), np.zeros(2, np.int32))
    found = Routed(design, {}, "lumped", replace(Constraints(), wire_load=model, port_fanouts=outside))
    assert found.load("out") == approx([0.005, 0.005 * length])
    assert found.load("a") == approx([0.005 + PIN] * 2)


def test_the_load_outside_a_port_does_not_delay_its_branch_of_a_balanced_tree():
    model = WireLoad(
        "small", capacitance=0.005, resistance=0.01, slope=3, fanout_length=((1, 1),), tree="balanced_tree"
    )
    design = circuit("BUF u a out")
    constraints = replace(Constraints(), wire_load=model, port_pin_loads=setting(design.find_pin("out"), 0.5))
    found = Routed(design, {}, "rc", constraints)
    assert (found.load("out")[1], found.wire_delay("out")[1]) == approx((0.505, 0.01 * 0.005))


@pytest.mark.parametrize("kind", ["port_pin_loads", "port_wire_loads"])
def test_a_load_on_a_port_lies_at_the_far_end_of_its_wire(kind):
    design = circuit("BUF u a out")
    files = {"": HEADER + net_text("out", ["u:Y", "out"], {"out": 0.1}, [("u:Y", "out", 2)])}
    found = Routed(
        design, files, "rc", replace(Constraints(), **{kind: setting(design.find_pin("out"), 0.4)})
    )
    assert found.wire_delay("out") == approx([1, 1])


def test_a_load_on_a_net_takes_the_place_of_its_wire():
    design = circuit("BUF u a n; BUF v n out")
    files = {"": HEADER + net_text("n", ["u:Y", "v:A"], {"v:A": 0.1}, [("u:Y", "v:A", 2)])}
    found = Routed(design, files, "rc", replace(Constraints(), net_loads=setting(design.find_net("n"), 0.4)))
    assert found.load("n") == approx([0.4 + PIN] * 2)
    assert found.node("v/A") == found.node("u/Y")


def test_a_slew_derate_scales_the_slews_and_leaves_the_waveform_alone():
    def timed(derate):
        table = '(by_load) {{ values ("{}, {}"); }}'.format
        slew = table(0.03 / derate, 3.03 / derate)
        library = f"""library (l) {{ slew_derate_from_library : {derate};
          lu_table_template (by_load) {{ variable_1 : total_output_net_capacitance; index_1 ("0, 1"); }}
          cell (BUF) {{ pin (A) {{ direction : input; capacitance : 0.01; }}
            pin (Y) {{ direction : output; timing () {{ related_pin : A; timing_sense : positive_unate;
              cell_rise {table(0.05, 2.05)} rise_transition {slew}
              cell_fall {table(0.05, 2.05)} fall_transition {slew} }} }} }} }}"""
        design = design_from(library, verilog("BUF u a n; BUF v n out"))
        found = routed(design, {"u:Y": 0.01, "v:A": 0.02}, [("u:Y", "v:A", 1)])
        assert found.load("n")[1] < 0.039  # the model is in use
        slews = (found.slew(pin)[1] * derate for pin in ("u/Y", "v/A"))
        return found.load("n")[1], found.wire_delay("v/A")[1], *slews

    assert timed(0.5) == approx(timed(1), rel=1e-4)
