"""Timing models on the round-number library, as our own Liberty reader finds them."""

import pytest

from atlas_cli import api
from atlas_cli.workflows.timing.design.netlists import load_libraries
from tests.support.circuits import write

pytestmark = pytest.mark.usefixtures("tcl")

IDEAL = "create_clock -name clk -period 10 clk\n"
CLOCK = IDEAL + "set_propagated_clock clk\n"
SURROUNDINGS = """
set_input_delay 3 -clock clk a; set_output_delay 2 -clock clk out; set_load 5 out
set_clock_latency -source 4 clk; set_timing_derate 2; set_clock_uncertainty 0.3 clk
"""


def model(folder, circuit, sdc):
    with api.load_design(**write(folder, circuit, sdc), threads=1) as design:
        warnings = design.write_timing_model(folder / "model.lib")
    return load_libraries(folder / "model.lib")[0].cells["top"], warnings


def arcs(cell):
    """The rise and the fall of each, with no load."""
    return {
        f"{cell.pins[arc.source].name} {arc.kind} {cell.pins[arc.target].name}": [
            table and round(float(table.values.flat[0]), 6)
            for table in (arc.delay if any(arc.delay) else arc.constraint)
        ]
        for arc in cell.arcs
        if "clock_tree" not in arc.kind
    }


REGISTER = {
    "clk setup_rising a": [2.2, 1.2],
    "clk hold_rising a": [-1.9, -0.9],
    "clk rising_edge out": [2.5, 2.5],
}


@pytest.mark.parametrize(
    ("circuit", "sdc", "expected"),
    [
        ("BUF t clk c; SLOW s a d; DFF r c d q; DRV o q out", CLOCK, REGISTER),
        ("BUF t clk c; SLOW s a d; DFF r c d q; DRV o q out", CLOCK + SURROUNDINGS, REGISTER),
        (
            "BUF t clk c; DFF r c a out",
            IDEAL,
            {
                "clk setup_rising a": [0.2, 0.2],
                "clk hold_rising a": [0.1, 0.1],
                "clk rising_edge out": [0.5, 0.5],
            },
        ),
        (  # the inverter makes it a register of the falling edge
            "INV t clk c; DFF r c a out",
            CLOCK,
            {
                "clk setup_falling a": [-0.3, -0.3],
                "clk hold_falling a": [0.6, 0.6],
                "clk falling_edge out": [1, 1],
            },
        ),
        (  # setup is against the clock's earliest arrival, at 1.1, and hold against its latest, at 2.1
            "DRV t clk c; DFF r c a q",
            CLOCK + "set_input_transition -min 0 clk; set_input_transition -max 1 clk",
            {"clk setup_rising a": [-0.9, -0.9], "clk hold_rising a": [2.2, 2.2]},
        ),
        (  # setup comes from the long way, and hold from the short one
            "SLOW s a n; OR2 g a n d; DFF r clk d q",
            CLOCK,
            {"clk setup_rising a": [4.2, 3.2], "clk hold_rising a": [-0.9, -0.9]},
        ),
        (
            "INV i a n; SLOW s n m; AND2 g m b out",
            "",
            {"a combinational out": [4.5, 3.5], "b combinational out": [1, 1]},
        ),
        ("AND2 g a b out", "set_case_analysis 0 b", {}),
        ("AND2 g a b out", "set_false_path -from b", {"a combinational out": [1, 1]}),
    ],
)
def test_the_arcs_of_a_model(tmp_path, circuit, sdc, expected):
    cell, warnings = model(tmp_path, circuit, sdc)
    assert (arcs(cell), warnings) == (expected, ())


def test_an_arc_keeps_its_sense_and_an_output_its_drive(tmp_path):
    cell, _ = model(tmp_path, "INV i a n; DRV d n out; XOR2 x a b out2; BUF inner out m", "")
    found = {(cell.pins[arc.source].name, cell.pins[arc.target].name): arc for arc in cell.arcs}
    assert [str(found[ends].sense) for ends in (("a", "out"), ("a", "out2"))] == [
        "negative_unate",
        "non_unate",
    ]
    # The top adds the pin's own capacitance to its load, so the tables must not hold it as well.
    assert found["a", "out"].delay[0].values.ravel().tolist() == pytest.approx([1.5, 11.5])
    assert found["a", "out"].slew[0].values.ravel().tolist() == pytest.approx([0.1, 2.1])
    assert {pin.name: pin.capacitance[0][0] for pin in cell.pins} == {
        "a": 0.02,
        "b": 0.01,
        "out": 0.01,
        "out2": 0,
    }


@pytest.mark.parametrize(("pin", "ports"), [("half/Q", "a and out"), ("outclk", "outclk")])
def test_paths_that_a_model_cannot_hold_are_named(tmp_path, pin, ports):
    circuit = "DFF half clk n c; INV back c n; BUF o c outclk; DFF r c a out"
    _, warnings = model(
        tmp_path, circuit, CLOCK + f"create_generated_clock -name slow -source clk -divide_by 2 {pin}"
    )
    (warning,) = warnings
    assert warning.code == "A0872" and "clock slow" in warning.message
    assert all(port in warning.message for port in ports.split(" and "))


def test_a_data_check_is_named_as_left_out(tmp_path):
    cell, (warning,) = model(
        tmp_path, "AND2 g a b out", CLOCK.replace("clk", "b") + "set_data_check -from g/B -to g/A 1"
    )
    assert "top.sdc:3: the model lacks this set_data_check" in warning.message
    assert arcs(cell)["a combinational out"] == [1, 1]


@pytest.mark.parametrize(
    ("exception", "is_named"),
    [
        ("set_max_delay 2 -from a", True),
        ("set_multicycle_path 2 -from r/CK -to out", True),
        ("set_multicycle_path 2 -from [get_clocks clk] -to s/D", True),
        ("set_multicycle_path 2 -from r/CK -to s/D", False),
        ("set_false_path -from a", False),
    ],
)
def test_exceptions_that_may_cover_a_port_are_named_as_left_out(tmp_path, exception, is_named):
    _, warnings = model(tmp_path, "DFF r clk a q; DFF s clk q out", CLOCK + exception)
    assert [(each.code, "top.sdc:" in each.message) for each in warnings] == [("A0872", True)] * is_named
