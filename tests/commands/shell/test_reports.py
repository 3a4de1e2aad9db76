"""The reports on clocks, checks, pins and nets."""

import pytest

from tests.support.round_cells import WITH_SPECIAL_CELLS
from tests.support.shell import CONSTRAINTS, LINK, PROPAGATED, TREE, rows, run, timed, write_design

pytestmark = pytest.mark.usefixtures("tcl")


def test_skew_is_between_registers_that_a_path_joins(tmp_path):
    circuit = "BUF c1 clk k; DFF a k in q; DFF b clk q out"
    script = "set_clock_uncertainty 0.1 clk; report_clock_skew; puts [format %g [worst_clock_skew -hold]]"
    assert rows(timed(tmp_path, script, circuit, PROPAGATED)) == [
        "Clock clk",
        "1.00 source latency a/CK ^",
        "0.00 target latency b/CK ^",
        "0.10 clock uncertainty",
        "0.00 CRPR",
        "1.10 setup skew",
        "0.9",
    ]


def test_skew_may_count_the_clock_tree_inside_a_macro(tmp_path):
    write_design(tmp_path, "BUF t clk k; MACRO m k q r; DFF b clk r q")
    (tmp_path / "round.lib").write_text(WITH_SPECIAL_CELLS)
    script = """create_clock -period 10 clk; set_propagated_clock clk
    report_clock_skew -include_internal_latency; report_clock_skew -hold -include_internal_latency
    puts [format %g [worst_clock_skew]]"""
    assert rows(run(tmp_path, LINK + script)) == [
        *("Clock clk", "1.00 source latency m/CK ^", "1.00 source internal clock delay"),
        *("0.00 target latency b/CK ^", "0.00 CRPR", "2.00 setup skew"),
        *("Clock clk", "0.00 source latency b/CK ^", "-1.00 target latency m/CK ^"),
        *("-1.00 target internal clock delay", "0.00 CRPR", "-2.00 hold skew"),
        "1",
    ]


def test_a_pin_is_listed_for_its_high_and_for_its_low_pulse(tmp_path):
    script = "set_min_pulse_width -high 6; set_min_pulse_width -low 7\n"
    script += "report_check_types -min_pulse_width -violators"
    assert rows(timed(tmp_path, script, "DFF a clk in out"))[2:] == [
        "a/CK (low) 7.00 5.00 -2.00 (VIOLATED)",
        "a/CK (high) 6.00 5.00 -1.00 (VIOLATED)",
    ]


def test_latency_is_split_at_the_clock_s_source(tmp_path):
    circuit = "BUF c1 clk k; DFF a k in q; DFF b clk q out"
    text = timed(tmp_path, "set_clock_latency -source 0.2 clk; report_clock_latency", circuit, PROPAGATED)
    assert rows(text)[1:8] == [
        "rise -> rise",
        "min max",
        "0.20 0.20 source latency",
        "0.00 network latency b/CK",
        "1.00 network latency a/CK",
        "0.20 1.20 latency",
        "1.00 skew",
    ]


def test_the_shortest_period_counts_only_paths_of_one_whole_cycle(tmp_path):
    script = """
    set_input_delay 4.8 -clock clk in
    report_clock_min_period; report_clock_min_period -include_port_paths
    puts [sta::time_sta_ui [sta::find_clk_min_period [get_clocks clk] true]]
    set_multicycle_path 2 -to b; report_clock_min_period
    """
    *reports, value, multicycle = timed(tmp_path, script).splitlines()
    assert reports == ["clk period_min = 3.70 fmax = 270.27", "clk period_min = 5.00 fmax = 200.00"]
    assert (float(value), multicycle) == (pytest.approx(5), "clk period_min = 0.00 fmax = inf")


def test_a_generated_clock_has_the_period_of_the_master_that_reaches_it(tmp_path):
    script = "create_generated_clock -name half -source c1/Y -divide_by 2 a/Q\n"
    script += "puts [get_property [get_clocks half] period]"
    assert timed(tmp_path, script, TREE).startswith("20.000000\n")


def test_a_pin_s_times_are_listed_by_clock_edge(tmp_path):
    script = """
    create_clock -name other -period 10; set_input_delay 4 -clock other -clock_fall -add_delay in
    report_arrival s/Y; report_required s/Y; report_slack a/D; report_slews a/D
    puts [get_property [get_pins s/Y] slack_max_fall]
    """
    assert timed(tmp_path, script).splitlines() == [
        "(clk ^) r 3.50:3.50 f 2.50:2.50",
        "(clk ^) r 0.10:9.80 f 0.10:9.80",
        "(clk ^) r 1.90:7.80 f 1.90:7.80",
        "(other v) r 8.90:0.80 f 8.90:0.80",
        "a/D ^ 0.00:0.00 v 0.00:0.00",
        "7.300000",
    ]


def test_violators_of_rules_and_of_checks_are_tabled(tmp_path):
    script = """
    set_max_transition 0.125 [current_design]; set_max_fanout 1 [current_design]; set_max_delay 1 -to b
    report_check_types -violators -format end
    puts -nonewline "[sta::max_slew_violation_count] [sta::max_fanout_violation_count] "
    puts [sta::endpoint_violation_count max]
    """
    found = rows(timed(tmp_path, script, TREE, PROPAGATED))
    assert "b/D (DFF) 2.50 5.70 -3.20 (VIOLATED)" in found and "c0/Y 1 2 -1 (VIOLATED)" in found
    assert found[found.index("max slew") + 2] == "c0/Y 0.12 0.14 -0.02 (VIOLATED)" and found[-1] == "3 2 1"


def test_an_overload_that_opensta_does_not_count_is_a_warning(tmp_path):
    script = "set_max_capacitance 0.0095 [current_design]; puts [sta::max_capacitance_violation_count]"
    count, warning, _ = timed(tmp_path, script, "BUF a in n; BUF b n out; BUF c n out2", "").splitlines()
    assert count == "1" and warning.startswith("Warning A0851") and warning.endswith(": in")


def test_a_supply_port_is_loaded_by_the_power_pins_of_black_boxes(tmp_path):
    circuit = """module top (VPWR, in, out); input VPWR, in; output out;
    BUF b (.A(in), .Y(out), .VDD(VPWR)); FILL f[2:0] (.VPWR(VPWR)); endmodule"""
    script = "set_max_fanout 2 [current_design]; report_check_types -max_fanout -violators"
    assert rows(timed(tmp_path, script, circuit, ""))[-1] == "VPWR 2 3 -1 (VIOLATED)"


def test_check_setup_names_what_is_left_untimed(tmp_path):
    circuit = "DFFR a clk in rst q; DFF b free q r; BUF o r out; BUF p q out2; AND2 g loop q loop"
    found = rows(timed(tmp_path, "check_setup -verbose", circuit, CONSTRAINTS))
    assert found[:13] == [
        *("Warning: There are 2 input ports missing set_input_delay.", "free", "rst"),
        *("Warning: There is 1 output port missing set_output_delay.", "out2"),
        *("Warning: There is 1 unclocked register/latch pin.", "b/CK"),
        *("Warning: There are 3 unconstrained endpoints.", "out", "out2", "b/D"),
        *("Warning: There is 1 combinational loop in the design.", "cut from g/A to g/Y"),
    ]


def test_a_net_lists_its_capacitance_and_pins(tmp_path):
    found = rows(timed(tmp_path, "set_load 0.5 [get_nets k0]; report_net k0", TREE))
    assert found[1:4] == ["Pin capacitance: 0.02", "Wire capacitance: 0.50", "Total capacitance: 0.52"]
    assert found[-2:] == ["c1/A input (BUF) 0.01", "c2/A input (INV) 0.01"]


def test_opensta_s_switches_outlast_linking(tmp_path):
    script = (
        "set sta_recovery_removal_checks_enabled 0; link_design top; create_clock -period 1 clk; report_wns"
    )
    assert timed(tmp_path, script, "DFF a clk in e; SLOW s e r; DFFR b clk in r out").startswith(
        "wns max 0.00\n"
    )
