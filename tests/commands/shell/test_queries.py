"""Properties and methods of objects, and the shortcuts that answer queries in loops."""

import pytest

from tests.support.shell import LINK, run, timed, write_design

pytestmark = pytest.mark.usefixtures("tcl")

HIERARCHY = """
module block (A, Y); input A; output Y; wire t; SLOW s (.A(A), .Y(t)); assign Y = t; endmodule
module top (clk, in, out); input clk, in; output out; wire [1:0] n;
DFF a (.CK(clk), .D(in), .Q(n[0])); block u (.A(n[0]), .Y(n[1])); INV \\i[0] (.A(n[1]), .Y(out));
BUF open (.A(n[0])); FILL f (); endmodule
"""


def test_a_shortcut_gives_what_the_sdc_query_gives(tmp_path):
    """An option that changes nothing sends a query the long way."""
    script = """
    proc check {query args} {
        set short [$query -quiet {*}$args]
        if {$short ne [$query -quiet -hsc / {*}$args] && $short ne "NULL"} {puts "$query $args"}
        incr ::checked
    }
    foreach query {get_nets get_cells get_pins} {
        foreach object [$query -hierarchical *] {
            check $query [get_full_name $object]
            check [expr {$query eq "get_pins" ? "get_nets" : "get_pins"}] -of_objects $object
        }
    }
    puts $checked
    """
    black_box, checked = timed(tmp_path, script, HIERARCHY).splitlines()
    assert black_box.startswith("Warning A0330") and int(checked) > 40


def test_instances_lead_to_their_library_cells(tmp_path):
    script = """
    foreach instance [get_cells -hierarchical *] {
        set cell [[$instance cell] liberty_cell]
        set facts -
        if {$cell ne "NULL"} {set facts "[$cell is_buffer][$cell is_inverter] [get_property $cell area]"}
        puts "[get_full_name $instance] $facts"
    }
    puts [lmap pin [get_pins a/*] {$pin is_driver}]
    """
    *cells, drivers = timed(tmp_path, script, HIERARCHY).splitlines()[1:]
    assert sorted(cells) == [
        "a 00 1.000000",
        "f -",
        "i[0] 01 1.000000",
        "open 10 1.000000",
        "u -",
        "u/s 10 1.000000",
    ]
    assert drivers.split()[:3] == ["0", "0", "1"]


def test_a_pin_is_a_clock_if_one_reaches_it(tmp_path):
    assert timed(tmp_path, "puts [get_full_name [get_pins -filter is_clock *]]") == "a/CK b/CK\n"


def test_units_can_be_changed(tmp_path):
    lines = timed(
        tmp_path, "set_cmd_units -time ps -current uA; report_units; report_worst_slack"
    ).splitlines()
    assert {" time 1ps", " current 1uA", "worst slack max 6300.00"} <= set(lines)


def test_libraries_can_be_queried_before_linking(tmp_path):
    write_design(tmp_path)
    script = """
    read_liberty round.lib
    set cell [get_lib_cells DRV]; set pin [$cell find_liberty_port Y]
    puts "[get_property $cell filename] [get_full_name $pin] [$cell find_liberty_port Z]"
    puts "[get_property $pin drive_resistance] [get_property $pin intrinsic_delay]"
    """
    assert run(tmp_path, script) == "round.lib Y NULL\n2.100000 1.000000\n"


def test_remembered_answers_are_dropped_when_they_change(tmp_path):
    script = """
    set path [find_timing_paths]; set pin [get_property $path endpoint]
    proc show {} {puts "[get_property $::path slack] [get_full_name [get_nets -of $::pin]]"}
    show; show; set_cmd_units -time ps; show
    disconnect_pin n b/D; connect_pin q b/D; show
    delete_instance s; puts <[get_cells -quiet {s}][get_cells {s}]>
    """
    lines = timed(tmp_path, script).splitlines()
    assert lines[:4] == ["6.300000 n", "6.300000 n", "6300.000000 n", "6300.000000 q"] and lines[-1] == "<>"


def test_the_state_that_a_register_keeps_is_not_among_its_data_pins(tmp_path):
    write_design(tmp_path, "DFF a clk in out")
    library = tmp_path / "round.lib"
    library.write_text(library.read_text().replace('next_state : "D"', 'next_state : "D ^ IQ"'))
    assert run(tmp_path, LINK + "puts [get_full_name [all_registers -data_pins]]") == "a/D\n"
