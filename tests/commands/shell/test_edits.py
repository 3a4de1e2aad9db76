"""Edits between reports, and the netlists and constraints that the shell writes."""

import pytest

from tests.support.shell import CONSTRAINTS, LINK, run, timed, write_design

pytestmark = pytest.mark.usefixtures("tcl")

SLACK = "proc slack {} {puts [format %.2f [worst_slack]]}\n"
SPEF = """*SPEF "IEEE 1481-1998"
*DESIGN "top"
*DIVIDER /
*DELIMITER :
*T_UNIT 1 NS
*C_UNIT 1 PF
*R_UNIT 1 OHM
*D_NET n 0.3
*CONN
*I s:Y O
*I b:D I
*CAP
1 b:D 0.3
*RES
1 s:Y b:D 0.001
*END
"""
DRIVEN = "DFF a clk in q; DRV s q n; DFF b clk n r; BUF o r out"


def slacks(folder, script, *arguments):
    return [
        float(line) for line in timed(folder, SLACK + script, *arguments).splitlines() if line[0].isdigit()
    ]


def test_timing_follows_each_edit(tmp_path):
    script = """
    slack
    replace_cell s round/BUF; slack
    set extra [make_instance extra SLOW]; set net [make_net later]
    disconnect_pin n b/D; connect_pin $net [get_pins b/D]; connect_pin n extra/A; connect_pin later extra/Y
    slack
    replace_cell $extra [get_lib_cells INV]
    set_input_delay 0 -clock clk in; set_output_delay 0 -clock clk out
    slack
    """
    assert slacks(tmp_path, script) == [6.3, 7.5, 5.3, 7.8]


def test_buffers_come_and_go(tmp_path):
    script = "set new [insert_buffer n SLOW -load_pins b/D]; slack; remove_buffer $new; slack"
    assert slacks(tmp_path, script) == [3.3, 6.3]


def test_queries_and_reports_see_the_edits(tmp_path):
    script = """
    report_wns; delete_instance o; make_instance p INV; connect_pin r p/A; connect_pin out p/Y
    make_net spare; delete_net spare
    puts "[get_full_name [get_cells *]], [llength [get_nets *]], [get_property [get_cells p] ref_name]"
    report_checks -to out
    """
    text = timed(tmp_path, script)
    assert "a s b p, 6, INV\n" in text and "p/Y (INV)" in text


def test_parasitics_outlast_edits_and_later_libraries(tmp_path):
    (tmp_path / "top.spef").write_text(SPEF)
    script = """
    set_delay_calculator lumped_cap; read_spef top.spef; replace_cell s DRV2; slack
    insert_buffer q BUF; file copy round.lib again.lib; read_liberty again.lib; slack
    """
    assert slacks(tmp_path, script, DRIVEN) == [7.25, 6.25]  # DRV2 takes 0.5 + 5 * 0.31


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("replace_cell s DFF", "whose pins are not those of DFF"),
        ("replace_cell s NOPE", "must name one library cell"),
        ("connect_pin q b/D", "is already on the net n"),
        ("disconnect_pin q b/D", "b/D is not on the net q"),
        ("make_net n", "is taken"),
        ("set old [get_cells s]; delete_instance s; replace_cell $old BUF", "one that is deleted"),
        ("set path [find_timing_paths]; replace_cell s BUF; $path margin", "call find_timing_paths again"),
    ],
)
def test_a_wrong_edit_is_refused(tmp_path, script, message):
    assert message in timed(tmp_path, script, status=1)


def test_what_is_written_times_the_same_when_read(tmp_path):
    report = "report_checks -path_delay min_max -group_path_count 9 -digits 0\n"
    script = """
    foreach pin [all_registers -clock_pins] {set_clock_latency [incr late] $pin}
    set_cmd_units -time ps
    set_clock_uncertainty [expr {2 * 150}] [all_clocks]
    set_max_delay 4000 -from [list a [get_ports in]] -to [get_pins b/D]
    set_false_path -through [get_cells o]; delete_instance o
    insert_buffer n BUF; write_verilog edited.v; write_sdc written.sdc.gz
    """
    before = timed(tmp_path, script + report, constraints=CONSTRAINTS + "set sta_crpr_enabled 0\n")
    after = run(tmp_path, f"{LINK.replace('top.v', 'edited.v')}read_sdc written.sdc.gz\n{report}")
    assert "4000" in before and "eco_buffer" in before
    assert after[after.index("Startpoint") :].split("Warning")[0] == before.split("Warning")[0]


def test_each_corner_has_its_own_libraries_and_parasitics(tmp_path):
    write_design(tmp_path, DRIVEN)
    (tmp_path / "top.spef").write_text(SPEF)
    (tmp_path / "slow.lib").write_text((tmp_path / "round.lib").read_text().replace('("0.2")', '("0.7")'))
    script = f"""
    define_corners fast slow; read_liberty -corner fast round.lib; read_liberty -corner slow slow.lib
    read_verilog top.v; link_design top; {CONSTRAINTS}
    set_delay_calculator lumped_cap; read_spef -corner fast top.spef
    report_checks -to b -format slack_only -corner slow; report_worst_slack
    replace_cell s DRV2; report_worst_slack -corner fast; report_checks -to a -format short
    """
    text = run(tmp_path, script)
    assert " 7.70\n" in text and "max 5.20\nworst slack max 7.25\n" in text and "Corner: slow" in text
    assert "A0334" not in text


def test_min_paths_take_the_min_library(tmp_path):
    write_design(tmp_path)
    text = (tmp_path / "round.lib").read_text()
    (tmp_path / "fast.lib").write_text(text.replace('"2, 2"', '"1.25, 1.25"').replace('("0.1")', '("0.05")'))
    script = f"""
    read_liberty -max round.lib; read_liberty -min fast.lib; read_verilog top.v; link_design top
    {CONSTRAINTS}
    report_checks -to b -path_delay min_max -format slack_only
    """
    assert run(tmp_path, script).split()[-4:] == ["clk", "1.70", "clk", "6.30"]


def test_later_parasitics_replace_those_of_the_same_nets(tmp_path):
    (tmp_path / "heavy.spef").write_text(SPEF)
    (tmp_path / "light.spef").write_text(SPEF.replace("0.3", "0.1"))
    script = "set_delay_calculator lumped_cap; read_spef heavy.spef; slack; read_spef light.spef; slack"
    assert slacks(tmp_path, script, DRIVEN) == [5.2, 7.2]


def test_options_that_change_no_result_are_taken(tmp_path):
    (tmp_path / "top.spef").write_text(SPEF)
    script = """set_delay_calculator lumped_cap
    read_spef -keep_capacitive_coupling -coupling_reduction_factor 1.0 top.spef; slack
    write_sdc -digits 4 out.sdc; write_verilog -sort out.v"""
    assert slacks(tmp_path, script, DRIVEN) == [5.2]
    assert "create_clock" in (tmp_path / "out.sdc").read_text() and "DRV" in (tmp_path / "out.v").read_text()
    refused = timed(tmp_path, "read_spef -coupling_reduction_factor 2 top.spef", DRIVEN, status=1)
    assert "-coupling_reduction_factor is supported only as 1" in refused


@pytest.mark.parametrize("command", ["set_timing_derate -late 2", "set_disable_timing"])
@pytest.mark.parametrize(
    ("cells", "status", "said"),
    [
        ("other/SLOW", 1, "it names another library's SLOW, but the design has that of round"),
        ("round/SLOW", 0, "the SLOW of every library and corner"),
        ("*/SLOW", 0, None),
        ("other/INV", 0, None),
    ],
)
def test_a_constraint_on_the_cell_of_only_one_corner(tmp_path, command, cells, status, said):
    write_design(tmp_path)
    (tmp_path / "other.lib").write_text((tmp_path / "round.lib").read_text().replace("(round)", "(other)"))
    script = f"""
    define_corners one two; read_liberty -corner one round.lib; read_liberty -corner two other.lib
    read_verilog top.v; link_design top; {command} [get_lib_cells {cells}]; report_wns
    """
    output = run(tmp_path, script, status)
    assert said in output if said else "A04" not in output


def test_each_corner_drives_its_ports_with_its_own_cell(tmp_path):
    write_design(tmp_path)
    weak = (tmp_path / "round.lib").read_text().replace("(round)", "(weak)").replace('"1, 11"', '"1, 21"')
    (tmp_path / "weak.lib").write_text(weak)
    script = f"""
    define_corners one two; read_liberty -corner one round.lib; read_liberty -corner two weak.lib
    read_verilog top.v; link_design top; {CONSTRAINTS}
    set_driving_cell -library round -lib_cell DRV in
    foreach corner {{one two}} {{puts [get_property [find_timing_paths -from in -corner $corner] slack]}}
    """
    assert run(tmp_path, script) == "7.700000\n7.600000\n"


def test_a_scene_takes_its_mode_and_by_default_the_parasitics_read_so_far(tmp_path):
    (tmp_path / "top.spef").write_text(SPEF)
    (tmp_path / "fast.sdc").write_text("create_clock -period 6 clk")
    script = """
    set_delay_calculator lumped_cap; read_spef top.spef; read_sdc -mode fast fast.sdc
    define_scene usual -liberty round; define_scene hurried -liberty round.lib -mode fast
    foreach scene {usual hurried} {puts [format %.2f [worst_slack -scene $scene]]}; slack
    """
    assert slacks(tmp_path, script, DRIVEN) == [5.2, 1.2, 1.2]
