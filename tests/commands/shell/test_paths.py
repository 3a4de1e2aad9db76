"""`report_checks` and `find_timing_paths`, on circuits whose delays are round numbers."""

import json
import re

import pytest

from tests.support.shell import CONSTRAINTS, PROPAGATED, TREE, rows, timed

pytestmark = pytest.mark.usefixtures("tcl")

FORK = "DFF a clk in q; SLOW s q n; BUF f q m; AND2 g n m p; DFF b clk p r; BUF o r out"
HIERARCHY = """
module block (A, Y); input A; output Y; SLOW s (.A(A), .Y(Y)); endmodule
module top (clk, in, out); input clk, in; output out;
DFF a (.CK(clk), .D(in), .Q(q)); block u (.A(q), .Y(n)); DFF b (.CK(clk), .D(n), .Q(out)); endmodule
"""


def ends(text):
    """Of `-format end`: each endpoint with its slack."""
    return [(name, float(slack)) for name, slack in re.findall(r"(?m)^(\S+) \(.* (\S+) \([A-Z]+\)$", text)]


def test_the_default_report_has_opensta_s_layout(tmp_path):
    assert (
        timed(tmp_path, "report_checks")
        == """\
Startpoint: a (rising edge-triggered flip-flop clocked by clk)
Endpoint: b (rising edge-triggered flip-flop clocked by clk)
Path Group: clk
Path Type: max

  Delay    Time   Description
---------------------------------------------------------
   0.00    0.00   clock clk (rise edge)
   0.00    0.00   clock network delay (ideal)
   0.00    0.00 ^ a/CK (DFF)
   0.50    0.50 ^ a/Q (DFF)
   3.00    3.50 ^ s/Y (SLOW)
   0.00    3.50 ^ b/D (DFF)
           3.50   data arrival time

  10.00   10.00   clock clk (rise edge)
   0.00   10.00   clock network delay (ideal)
   0.00   10.00   clock reconvergence pessimism
          10.00 ^ b/CK (DFF)
  -0.20    9.80   library setup time
           9.80   data required time
---------------------------------------------------------
           9.80   data required time
          -3.50   data arrival time
---------------------------------------------------------
           6.30   slack (MET)


"""
    )


def test_an_inverted_clock_is_expanded_and_its_hold_is_shown_after_time_0(tmp_path):
    script = "report_checks -path_delay min -to b -format full_clock_expanded -fields {cap fanout}"
    found = rows(timed(tmp_path, script, TREE, f"{PROPAGATED}set_driving_cell -lib_cell DRV clk\n"))
    assert found[1] == "Endpoint: b (rising edge-triggered flip-flop clocked by clk')"
    assert found[5:9] == [
        "10.00 10.00 clock clk (rise edge)",
        "0.00 10.00 clock source latency",
        "1 0.01 0.10 10.10 ^ clk (in)",
        "2 0.02 1.32 11.42 ^ c0/Y (DRV)",
    ]
    assert found[15] == "5.00 5.00 clock clk' (rise edge)" and found[-1] == "7.90 slack (MET)"


def test_an_expanded_generated_clock_shows_the_clock_pin_of_its_divider(tmp_path):
    script = """create_generated_clock -name half -source clk -divide_by 2 d/Q; set_propagated_clock half
    report_checks -from a -format full_clock_expanded"""
    text = timed(tmp_path, script, "BUF t clk k; DFF d k in h; DFF a h in out", PROPAGATED)
    assert re.findall(r"\^ (\S+)", text)[:5] == ["clk", "t/Y", "d/CK", "d/Q", "a/CK"]


def test_a_latch_reports_what_it_borrows(tmp_path):
    circuit = "DFF a clk in q; SLOW s q n; SLOW t n m; LATCHN l clk m out"
    found = rows(timed(tmp_path, "report_checks -to l", circuit))
    assert "1.50 6.50 time borrowed from endpoint" in found
    assert found[-4:] == [
        "clk pulse width 5.00",
        "library setup time -0.20",
        "max time borrow 4.80",
        "actual time borrow 1.50",
    ]


def test_a_latch_that_fails_is_reported_against_its_opening_edge(tmp_path):
    circuit = "DFF a clk in q; SLOW s q n; SLOW t n m; LATCHN l clk m out"
    found = rows(timed(tmp_path, "report_checks -to l", circuit, "create_clock -period 5 clk"))
    assert found[1] == "Endpoint: l (negative level-sensitive latch clocked by clk)"
    assert {"2.50 2.50 clock clk (fall edge)", "-1.70 slack (VIOLATED)"} <= set(found)


@pytest.mark.parametrize(
    ("constraint", "group", "capturing"),
    [
        ("-from a -to b", "clk", ["1.70 5.70 clock network delay (propagated)"]),
        ("-ignore_clock_latency -from a -to b", "path delay", ["-0.20 3.80 library setup time"]),
        ("-from s/A -to s/Y", "path delay", ["0.00 4.00 output external delay"]),
    ],
)
def test_a_path_delay_takes_the_place_of_the_capturing_edge(tmp_path, constraint, group, capturing):
    found = rows(
        timed(tmp_path, f"set_max_delay 4 {constraint}; report_checks -through s/Y", TREE, PROPAGATED)
    )
    after = found.index("4.00 4.00 max_delay") + 1
    assert f"Path Group: {group}" in found and found[after : after + 1] == capturing


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("", [("b/D", 5.3)]),
        ("-group_path_count 9", [("b/D", 5.3), ("out", 7.5), ("a/D", 7.8)]),
        ("-group_count 9 -slack_max 7.6 -slack_min 6", [("out", 7.5)]),
        ("-endpoint_path_count 3", [("b/D", 5.3), ("b/D", 6.3), ("b/D", 7.3)]),
        ("-to b -endpoint_count 9 -unique_paths_to_endpoint", [("b/D", 5.3), ("b/D", 7.3)]),
        ("-path_group {clk nope} -to out", [("out", 7.5)]),
        ("-path_group nope", [("b/D", 5.3)]),
        ("-through f", [("b/D", 7.3)]),
        ("-through [get_nets m] -path_delay min_max", [("b/D", 2.4), ("b/D", 7.3)]),
        ("-path_delay max_fall -to b/D", [("b/D", 6.3)]),
        ("-from [all_inputs -no_clocks]", [("a/D", 7.8)]),
        ("-from [all_registers] -to [all_outputs]", [("out", 7.5)]),
        ("-fall_from [get_clocks clk]", []),
    ],
)
def test_options_select_the_paths(tmp_path, options, expected):
    assert ends(timed(tmp_path, f"report_checks -format end {options}", FORK)) == expected


def test_paths_that_differ_only_in_a_conditional_arc_can_count_as_one(tmp_path):
    """MODAL has two arcs from A, of 3 and of 1. A rise takes 3 through SLOW, and a fall 2."""
    circuit = "DFF a clk in q; SLOW s q n; MODAL g n m e p; DFF b clk p r"
    script = "report_checks -from a -format end -endpoint_path_count 9 "
    options = "", "-unique_edges_to_endpoint", "-unique_paths_to_endpoint"
    found = [[slack for _, slack in ends(timed(tmp_path, script + each, circuit))] for each in options]
    assert found == [[3.3, 4.3, 5.3, 6.3], [3.3, 4.3], [3.3]]


def test_json_lists_the_clocks_and_the_data_in_seconds(tmp_path):
    script = "set_cmd_units -time ps; report_checks -to b -format json -path_delay min_max"
    hold, setup = json.loads(timed(tmp_path, script, TREE, PROPAGATED))["checks"]
    arrivals = {
        part: {point["pin"]: point["arrival"] for point in setup[part] if "capacitance" in point}
        for part in ("source_clock_path", "source_path", "target_clock_path")
    }
    assert arrivals == {
        "source_clock_path": {"clk": 0, "c0/Y": 1.2e-9, "c1/Y": 2.2e-9},
        "source_path": {"a/Q": 2.7e-9, "s/Y": 5.7e-9},
        "target_clock_path": {"clk": 5e-9, "c0/Y": 6.2e-9, "c2/Y": 6.7e-9},
    }
    assert {name: value for name, value in setup.items() if not name.endswith("_path")} == {
        "type": "check",
        "path_group": "clk",
        "path_type": "max",
        "startpoint": "a/Q",
        "endpoint": "b/D",
        "source_clock": "clk",
        "source_clock_edge": "rise",
        "target_clock": "clk",
        "target_clock_edge": "fall",
        "data_arrival_time": 5.7e-9,
        "crpr": 0,
        "margin": 2e-10,
        "required_time": 6.5e-9,
        "slack": 8e-10,
    }
    assert (hold["path_type"], hold["data_arrival_time"], hold["slack"]) == ("min", 14.7e-9, 7.9e-9)


def test_json_names_the_ports_of_blocks_and_may_be_empty(tmp_path):
    (check,) = json.loads(timed(tmp_path, "report_checks -to b -format json", HIERARCHY, CONSTRAINTS))[
        "checks"
    ]
    assert [(point["pin"], point["net"], point.get("hier_pins")) for point in check["source_path"]] == [
        ("a/Q", "q", None),
        ("u/s/A", "u/A", ["u/A"]),
        ("u/s/Y", "u/Y", ["u/Y"]),
        ("b/D", "n", None),
    ]
    assert json.loads(timed(tmp_path, "report_checks -from in -to out -format json")) == {"checks": []}


def test_groups_may_be_made_after_a_report(tmp_path):
    script = """
    report_checks -format slack_only
    group_path -name outs -to [all_outputs]
    report_checks -format slack_only
    report_checks -format slack_only -sort_by_slack
    report_checks -format slack_only -path_group outs
    """
    found = [row for row in rows(timed(tmp_path, script)) if not row.startswith("Group")]
    assert found == ["clk 6.30", "outs 7.50", "clk 6.30", "clk 6.30", "outs 7.50", "outs 7.50"]


def test_a_path_is_in_every_group_that_selects_it(tmp_path):
    script = "group_path -name from_a -from a; group_path -name to_b -to b; report_checks -format slack_only"
    assert rows(timed(tmp_path, script))[1:] == ["from_a 6.30", "to_b 6.30", "clk 7.50"]


def test_resets_and_clock_gates_have_groups_of_their_own(tmp_path):
    circuit = "DFF a clk in e; AND2 g clk e k; DFFR b k in e out"
    text = timed(tmp_path, "report_checks -format short -no_line_splits", circuit)
    assert re.findall(r"Endpoint: (.*)\nPath Group: (.*)", text)[:2] == [
        ("b (recovery check against rising-edge clock clk)", "asynchronous"),
        ("g (rising clock gating-check end-point clocked by clk)", "gated clock"),
    ]


def test_unconstrained_paths_are_listed_on_request(tmp_path):
    text = timed(tmp_path, "report_checks; report_checks -unconstrained", constraints="")
    assert text.startswith("No paths found.\n") and "3.50 data arrival time" in rows(text)
    assert "(Path is unconstrained)" in text


def test_an_unconstrained_path_names_the_clock_that_launches_it(tmp_path):
    script = "set_propagated_clock clk; report_checks -unconstrained -to out -format full_clock"
    found = rows(timed(tmp_path, script, TREE, "create_clock -period 10 clk\n"))
    assert found[0] == "Startpoint: c (falling edge-triggered flip-flop clocked by clk)"
    assert (found[5], found[8]) == ("0.00 5.00 v clk (in)", "0.00 7.20 v c/CK (DFFN)")


def test_fields_are_known_by_their_first_letters_and_a_block_by_its_name(tmp_path):
    script = "report_checks -through [get_cells u] -fields {hierarcial_pins nets input_pins colour}"
    warning, *found = rows(timed(tmp_path, script, HIERARCHY))
    assert warning.startswith("Warning A0850") and "'colour'" in warning
    assert found[9:15] == [
        "q (net)",
        "u/A (block)",
        "0.00 0.50 ^ u/s/A (SLOW)",
        "3.00 3.50 ^ u/s/Y (SLOW)",
        "n (net)",
        "u/Y (block)",
    ]


def test_a_list_that_names_nothing_is_an_error(tmp_path):
    assert "names nothing" in timed(tmp_path, "report_checks -to nowhere", status=1)


def test_paths_have_properties_and_methods(tmp_path):
    script = """
    foreach path [find_timing_paths -group_path_count 9 -sort_by_slack] {
        set start [get_property $path startpoint]
        set ends [lmap pin [list $start [get_property $path endpoint]] {get_full_name $pin}]
        puts "$ends [get_property $path slack] [expr {[get_nets -of_object $start] eq {NULL}}]"
    }
    set worst [find_timing_paths]
    puts [lmap pin [[$worst path] pins] {get_full_name $pin}]
    foreach time [list [$worst slack] [[$worst path] arrival] [$worst margin] [$worst source_clk_latency]] {
        puts [sta::format_time $time 2]
    }
    """
    assert timed(tmp_path, script, constraints=f"{CONSTRAINTS}set_clock_latency 0.25 clk\n").splitlines() == [
        "a/Q b/D 6.300000 0",
        "b/Q out 7.500000 0",
        "in a/D 7.800000 1",
        "b/D s/Y s/A a/Q a/CK clk",
        *("6.30", "3.75", "0.20", "0.25"),
    ]


def test_an_old_path_is_refused_once_the_timing_has_changed(tmp_path):
    script = "set path [find_timing_paths]; set_load 1 out; report_wns; $path data_arrival_time"
    assert "call find_timing_paths again" in timed(tmp_path, script, status=1)
