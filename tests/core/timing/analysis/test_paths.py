"""What a path says, point by point. That its slack is right is checked wherever slacks are."""

import pytest

from atlas_cli import api
from atlas_cli.core.timing.analysis.paths.record import ClockEdge, Start
from tests.support.circuits import write

CLOCK = "create_clock -name c -period 10 clk\n"

pytestmark = pytest.mark.usefixtures("tcl")


def worst(folder, circuit, sdc, end):
    with api.load_design(**write(folder, circuit, sdc)) as design:
        return next(path for path in design.paths(99) if path.endpoint == end)


def rows(path):
    return [
        (point.pin, point.cell, point.edge, *(value and round(value, 9) for value in numbers))
        for point in path.points
        for numbers in [(point.slew, point.load, point.delay, point.arrival)]
    ]


def test_a_name_may_keep_its_escapes(tmp_path):
    with api.load_design(**write(tmp_path, "DFF a clk in q; DFF \\b[0] clk q r", CLOCK)) as design:
        assert design.path("b\\[0\\]/D").endpoint == "b[0]/D"


def test_from_register_to_register(tmp_path):
    sdc = CLOCK + "set_propagated_clock c; set_clock_uncertainty 0.25 c; set_timing_derate -clock -late 1.5"
    path = worst(tmp_path, "BUF t clk k; DFF a k in q; SLOW s q n; DRV g n d; DFF b k d r", sdc, "b/D")
    assert (path.start, path.launch, path.capture) == (
        Start.REGISTER,
        ClockEdge("c", "rise", 0, 1.5),
        ClockEdge("c", "rise", 10, 1),
    )
    assert rows(path) == [
        ("a/CK", "DFF", "rise", 0, None, 0, 1.5),
        ("a/Q", "DFF", "rise", 0, 0.01, 0.5, 2),
        ("s/A", "SLOW", "rise", 0, None, 0, 2),
        ("s/Y", "SLOW", "rise", 0, 0.01, 3, 5),
        ("g/A", "DRV", "rise", 0, None, 0, 5),
        ("g/Y", "DRV", "rise", 0.12, 0.01, 1.1, 6.1),
        ("b/D", "DFF", "rise", 0.12, None, 0, 6.1),
    ]
    assert path.adjustments == (
        ("clock uncertainty", -0.25),
        ("pessimism removed", 0.5),
        ("setup time", -0.2),
    )
    assert (path.required, path.slack) == pytest.approx((11.05, 4.95))


def test_from_a_driven_input_to_an_output(tmp_path):
    sdc = "create_clock -name v -period 10; set_clock_latency 0.5 v; set_driving_cell -lib_cell DRV in\n"
    sdc += "set_input_delay 2 -clock v -clock_fall in; set_output_delay 1 -clock v out"
    path = worst(tmp_path, "BUF b in out", sdc, "out")
    assert (path.start, path.launch) == (Start.INPUT, ClockEdge("v", "fall", 5, 0.5))
    assert rows(path)[:2] == [
        ("in", None, "rise", 0.12, 0.01, 2, 7.5),
        ("b/A", "BUF", "rise", 0.12, None, 0.1, 7.6),
    ]
    assert (path.check, path.adjustments) == ("output setup", (("output delay", -1),))


def test_into_and_out_of_a_borrowing_latch(tmp_path):
    circuit, sdc = "LATCHN l clk in q; DFF b clk q r", CLOCK + "set_input_delay 7 -clock c in"
    into, onward = (worst(tmp_path, circuit, sdc, end) for end in ("l/D", "b/D"))
    assert (into.capture, into.adjustments, into.slack) == (
        ClockEdge("c", "fall", 5, 0),
        (("time borrowed", 2),),
        0,
    )
    assert (onward.start, onward.launch) == (Start.LATCH, ClockEdge("c", "fall", 5, 0))
    assert [(row[0], *row[-2:]) for row in rows(onward)] == [
        ("l/D", 2, 7),
        ("l/Q", 0.4, 7.4),
        ("b/D", 0, 7.4),
    ]


def test_time_is_borrowed_from_when_the_edge_reaches_the_latch(tmp_path):
    sdc = CLOCK + "set_propagated_clock c; set_input_delay 9 -clock c in"
    path = worst(tmp_path, "SLOW t clk k; LATCHN l k in q; DFF b clk q r", sdc, "b/D")
    assert path.launch == ClockEdge("c", "fall", 5, 2)
    assert rows(path)[0][-2:] == (9 - 7, 9)


def test_an_input_delay_leaves_out_the_latency_of_a_generated_clock(tmp_path):
    sdc = CLOCK + "create_generated_clock -name sent -source clk -divide_by 1 outclk\n"
    sdc += "set_propagated_clock [all_clocks]; set_input_delay 2 -clock sent in"
    path = worst(tmp_path, "SLOW pad clk outclk; DFF b clk in r", sdc, "b/D")
    assert path.launch == ClockEdge("sent", "rise", 0, 3)
    assert rows(path)[0][-2:] == (2, 5)


def test_between_clocks_the_edges_are_the_closest_pair(tmp_path):
    path = worst(tmp_path, "DFF a clk in q; DFF b other q r", CLOCK + "create_clock -period 15 other", "b/D")
    assert (path.launch.time, path.arrival, path.capture.time) == (10, 10.5, 15)


def test_a_clock_as_data(tmp_path):
    path = worst(tmp_path, "INV i clk d; DFF b clk d r", CLOCK, "b/D")
    assert (path.start, path.launch) == (Start.CLOCK, ClockEdge("c", "fall", 5, 0))
    assert [row[:3:2] for row in rows(path)] == [
        ("clk", "fall"),
        ("i/A", "fall"),
        ("i/Y", "rise"),
        ("b/D", "rise"),
    ]
