"""What each command leaves in the record, overrides included."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from atlas_cli.core.timing.design.constraints import NO_CLOCK, ExceptionKind, Generation
from atlas_cli.core.timing.design.waveforms import derive
from atlas_cli.core.timing.sdc.commands.context import REFUSED, WITHOUT_EFFECT
from atlas_cli.core.timing.sdc.evaluator import COMMANDS
from tests.support.constraints import CLOCKS, design, names, read, refusal

pytestmark = pytest.mark.usefixtures("tcl")
NAN = np.nan


def by_name(table):
    return dict(zip(names(table.ids), table.value, strict=True))


def test_clocks_take_their_names_waveforms_and_attributes():
    done = read(
        """create_clock -period 8 -waveform {1 3} [get_ports clk]
        create_clock -name virtual -period 2
        create_generated_clock -name slow -source clk -master_clock clk -add -divide_by 4 -invert u1/q
        set_clock_latency -source -late -rise 0.5 clk
        set_clock_latency -min 0.25 clk
        set_clock_uncertainty -hold 0.1 [all_clocks]
        set_propagated_clock [all_clocks]"""
    )
    real, virtual, slow = done.clocks
    assert (real.name, real.period, real.edges, names(real.pins)) == ("clk", 8, (1, 3), ["clk"])
    assert [clock.propagated for clock in done.clocks] == [True, False, True]
    assert np.isnan(real.latency).all()  # propagating it dropped the estimate
    assert_array_equal(real.source_latency, [[[NAN, 0.5]] * 2, [[NAN, NAN]] * 2])
    assert_array_equal(virtual.uncertainty, [0.1, NAN])
    assert (names(slow.pins), slow.generation.master, slow.generation.divide_by) == (["u1/state/Q"], 0, 4)
    assert done.warnings == [
        ("A0453", "7: set_propagated_clock: not applied to virtual: a virtual clock has no network")
    ]


@pytest.mark.parametrize(
    ("how", "expected"),
    [
        ({"divide_by": 1}, (10, (1, 4))),
        ({"divide_by": 2}, (20, (1, 11))),
        ({"divide_by": 3}, (30, (3, 12))),
        ({"divide_by": 2, "invert": True}, (20, (11, 21))),
        ({"multiply_by": 2}, (5, (0.5, 2))),
        ({"multiply_by": 2, "duty_cycle": 20}, (5, (0.5, 1.5))),
        ({"edges": (2, 3, 6)}, (20, (4, 11))),
        ({"edges": (1, 1, 3), "edge_shifts": (0, 2, 0)}, (10, (1, 3))),
    ],
)
def test_a_generated_waveform_follows_its_master(how, expected):
    assert derive(Generation(0, 0, **how), 10, (1, 4)) == expected


def test_a_clock_on_a_hierarchical_pin_reaches_only_what_lies_beyond_it():
    assert names(read("create_clock -name a -period 1 u1/ck").clocks[0].pins) == ["u1/state/CK"]


def test_a_replaced_clock_takes_its_constraints_with_it():
    done = read(
        CLOCKS
        + """set_input_delay 1 -clock a rst; set_input_delay 2 -clock b in[0]
        set_false_path -from a; set_false_path -to {a b}; set_clock_uncertainty -from a -to b 1
        create_clock -name c -period 3 clk
        create_clock -name b -period 5 clk2"""
    )
    assert [(clock.name, clock.period) for clock in done.clocks] == [("b", 5), ("c", 3)]
    assert (names(done.input_delays.pin), done.input_delays.clock.tolist()) == (["in[0]"], [0])
    assert [(e.start, e.end.clocks.tolist()) for e in done.exceptions] == [(None, [0])]
    assert not done.inter_clock_uncertainties
    assert done.warnings == [("A0455", "3: create_clock: c replaces a")]


def test_a_lone_group_excludes_all_others_but_an_empty_one_excludes_nothing():
    lone = read(CLOCKS + "set_clock_groups -async -group a; create_clock -name late -period 1")
    assert [group.tolist() for group in lone.clock_groups[0].groups] == [[0], [1, 2]]
    assert not read(CLOCKS + "set_clock_groups -asynchronous -group a -group gone").clock_groups


def test_port_delays_equal_a_plain_reading_of_the_override_rules():
    random = np.random.default_rng(4)
    ports, references = (
        ["rst", "in[0]", "in[1]", "in[2]"],
        ["", "-clock a", "-clock a -clock_fall", "-clock b"],
    )
    for _ in range(4):
        expected, lines = {}, [CLOCKS]
        for value in random.permutation(25).tolist():
            chosen = random.choice(ports, random.integers(1, 4), replace=False).tolist()
            reference, edge, side = random.integers(4), random.integers(3), random.integers(3)
            action = random.choice(["set", "add", "add", "add", "unset"])
            head = {"set": f"set_input_delay {value}", "add": f"set_input_delay -add_delay {value}"}
            flags = ["-rise", "-fall", ""][edge], ["-min", "-max", ""][side], references[reference]
            lines.append(f"{head.get(action, 'unset_input_delay')} {' '.join(flags)} {{{' '.join(chosen)}}}")
            for port in chosen:
                if action == "set":
                    expected = {k: v for k, v in expected.items() if k[0] != port or k[1] == reference}
                for lane in np.ndindex(2, 2):
                    if edge in (lane[0], 2) and side in (lane[1], 2):
                        earlier = expected.pop(key := (port, reference, *lane), value)
                        if action != "unset":
                            expected[key] = (min, max)[lane[1]](earlier, value) if action == "add" else value
        table = read("\n".join(lines)).input_delays
        reference_of = {(NO_CLOCK, 0): 0, (0, 0): 1, (0, 1): 2, (1, 0): 3}
        assert expected == {
            (names(table.pin)[row], reference_of[table.clock[row], table.clock_edge[row]], *lane): value
            for (row, *lane), value in np.ndenumerate(table.delay)
            if not np.isnan(value)
        }


def test_a_delay_skips_its_own_clocks_port_and_ports_that_face_the_other_way():
    done = read(CLOCKS + "set_input_delay 1 -clock a {clk clk2 out[0] pad}")
    assert names(done.input_delays.pin) == ["clk2", "pad"]
    assert done.warnings == [("A0453", "1: set_input_delay: not applied to out[0]: not an input")]


def test_later_loads_and_drivers_override_lane_by_lane():
    done = read(
        """set_load 1 [all_outputs]; set_load -max -fall 2 out[0]; set_load -wire_load 3 out[1]
        set_load 4 [get_nets mid]; set_load -subtract_pin_load -min 5 u2/d[1]
        set_driving_cell -lib_cell BUF in
        set_driving_cell -lib_cell DRV -rise -input_transition_fall 0.5 in[0]
        set_input_transition 6 {in rst}"""
    )
    assert_array_equal(by_name(done.port_pin_loads)["out[0]"], [[1, 1], [1, 2]])
    assert list(by_name(done.port_wire_loads)) == ["out[1]"]
    assert done.net_loads.ids.tolist() == done.net_total_loads.ids.tolist() == [design().find_net("mid")]
    assert_array_equal(done.net_loads.value, [[[NAN, 4], [NAN, 4]]])
    assert_array_equal(done.net_total_loads.value, [[[5, NAN], [5, NAN]]])
    assert names(done.input_slews.ids) == ["rst"]
    drivers = {(d.cell, d.input_slew, *names(d.pins), *d.applies[:, 0].tolist()) for d in done.driving_cells}
    assert drivers == {
        ("BUF", (0, 0), "in[2]", "in[1]", True, True),
        ("BUF", (0, 0), "in[0]", False, True),
        ("DRV", (0, 0.5), "in[0]", True, False),
    }


def test_a_wire_load_model_comes_from_its_library():
    assert (
        read("set_wire_load_model -name tenths -library round [current_design]").wire_load.capacitance == 0.1
    )
    assert refusal("set_wire_load_model -name huge").hint == "they have tenths"


def test_set_units_scales_what_follows_and_warns_where_the_library_differs():
    done = read(
        "set_units -time 1.0ps -capacitance fF -resistance kOhm -voltage V\n" + CLOCKS + "set_load 5 pad"
    )
    assert_allclose([done.clocks[0].period, done.port_pin_loads.value[0, 0, 0]], [0.01, 0.005])
    assert [code for code, _ in done.warnings] == ["A0454", "A0454"]
    assert not read("set_units -time ns -capacitance 1000fF").notices


def test_hierarchical_pins_nets_and_cells_become_the_leaf_pins_that_they_stand_for():
    throughs = "[get_pins u2/d[1]]", "[get_pins u1/q]", "[get_nets u2/d[0]]", "[get_nets in[0]]", "last", "u1"
    (exception,) = read("set_false_path -through " + " -through ".join(throughs)).exceptions
    assert [sorted(names(points.pins)) for points in exception.throughs] == [
        ["u2/gate/B"],
        ["flat/reg[0]/D", "u2/gate/B"],
        ["u2/gate/A"],
        ["u1/gate/A", "u2/gate/A"],
        ["last/A", "last/Y"],
        ["flat/reg[0]/D", "u1/gate/A", "u1/gate/B", "u1/state/CK", "u2/gate/B"],
    ]


@pytest.mark.parametrize(
    ("start", "pins"),
    [
        ("", ["keep/D", "keep/Q", "u1/state/Q"]),
        ("-from rst", ["keep/D", "keep/G", "keep/Q", "u1/state/CK", "u1/state/D", "u1/state/Q"]),
    ],
)
def test_a_cell_as_the_first_point_is_passed_and_not_just_reached(start, pins):
    (exception,) = read(f"set_false_path {start} -through [get_cells {{keep u1/state}}]").exceptions
    assert sorted(name for name in names(exception.throughs[0].pins) if "IQ" not in name) == pins


def test_through_a_clock_pin_alone_warns():
    assert read("set_max_delay 1 -through {u1/state/CK last/A}; set_false_path -through keep/*").warnings == [
        (
            "A0453",
            "1: set_max_delay: not applied to u1/state/CK: "
            "paths start at a register's clock pin, so name it with -from",
        )
    ]


@pytest.mark.parametrize(
    "points", ["-from gone -to a", "-from a -through [get_pins gone/*]", "-from a -to {}", "-from u1 -to a"]
)
def test_an_exception_with_an_empty_list_does_not_widen(points):
    done = read(f"{CLOCKS} set_false_path {points}")
    assert not done.exceptions
    assert done.warnings[-1][0] == "A0453" and "ignored, because its" in done.warnings[-1][1]
    assert len(done.empty_patterns) == ("gone" in points)


def test_a_clock_in_two_groups_warns():
    ((code, message),) = read(f"{CLOCKS} set_clock_groups -asynchronous -group * -group b").warnings
    assert code == "A0456" and "more than one -group holds b," in message


def described(exceptions):
    return [
        (e.value, e.min_max_used, " ".join(names(e.start.pins)), e.end and " ".join(names(e.end.pins)))
        for e in exceptions
    ]


def test_a_later_exception_is_cut_out_of_an_earlier_one_of_the_same_form():
    late, early = (False, True), (True, False)
    assert described(
        read(
            """set_max_delay 1 -from {in[0] in[1]} -to {out[0] out[1]}
            set_max_delay 2 -from in[0] -to out[0]
            set_min_delay 3 -from in[0] -to out[0]
            set_max_delay 4 -from in[0]"""
        ).exceptions
    ) == [
        (1, late, "in[1]", "out[0] out[1]"),
        (1, late, "in[0]", "out[1]"),
        (2, late, "in[0]", "out[0]"),
        (3, early, "in[0]", "out[0]"),
        (4, late, "in[0]", None),
    ]


def test_resetting_paths_takes_away_only_the_named_points_and_analyses():
    done = read(
        """set_false_path -from {in[0] in[1]}
        set_multicycle_path 2 -from in[0] -to pad
        unset_path_exceptions -setup -from in[0]"""
    )
    assert described(done.exceptions) == [(0, (True, True), "in[1]", None), (0, (True, False), "in[0]", None)]


def test_a_list_of_clocks_and_pins_is_split_since_they_rank_differently():
    by_pin, by_clock = read(CLOCKS + "set_multicycle_path -hold 1 -fall_from {a rst}").exceptions
    assert (names(by_pin.start.pins), by_clock.start.clocks.tolist()) == (["rst"], [0])
    assert (by_pin.kind, by_pin.use_end_clock) == (ExceptionKind.MULTICYCLE, False)
    assert by_clock.start.transitions == (False, True)


def test_constants_and_disables_reach_leaves_and_can_be_taken_back():
    done = read(
        """set_case_analysis one {rst u2/d[0]}; set_logic_zero in[2]; unset_case_analysis rst
        set_disable_timing -from A -to Y [get_lib_cells */AND2]; unset_disable_timing -from A -to Y u1/gate
        set_disable_timing [get_lib_pins */INV/A]"""
    )
    assert by_name(done.constants) == {"in[2]": 0, "u2/gate/A": 1}
    (arcs,) = done.disabled_arcs
    assert (design().instance_names.take(arcs.instances).tolist(), arcs.from_pin) == (["u2/gate"], "A")
    assert names(done.disabled_pins) == ["flip/A"]


def test_derates_default_to_delays_and_an_instance_prevails_over_its_cell():
    derates = read(
        """set_timing_derate -early 0.9; set_timing_derate -late -clock -cell_check 1.1
        set_timing_derate -late 1.3 u1/gate; set_timing_derate -late 1.2 [get_lib_cells */AND2]"""
    ).derates
    assert derates.cell_delay[0, 0].tolist() == derates.net_delay[1, 1].tolist() == [0.9, 1]
    assert derates.cell_check[:, 0].tolist() == [[1, 1.1], [1, 1]]
    assert derates.instances.value[:, 0, 1, 0, 1].tolist() == [1.3, 1.2]


def test_design_rules_keep_their_scope():
    limits = read(
        CLOCKS
        + """set_max_transition 1 [current_design]; set_max_transition -clock_path 0.5 b
        set_max_fanout 7 rst; set_max_capacitance 2 top; set_min_pulse_width -low 3 keep"""
    ).limits
    assert limits.max_transition.design.tolist() == [[1, 1], [1, 1]]
    assert_array_equal(limits.max_transition.clocks.value, [[[0.5, 0.5], [NAN, NAN]]])
    assert (by_name(limits.max_fanout.pins), limits.max_capacitance.design) == ({"rst": 7}, 2)
    assert_array_equal(limits.min_pulse_width.instances.value, [[NAN, 3]])


def test_commands_with_no_bearing_are_listed_once():
    done = read(
        CLOCKS
        + """set_max_area 0; set_dont_use x; set_max_area 1; puts hello
        set_operating_conditions typical; set_ideal_network clk; set sta_crpr_enabled true"""
    )
    listed = "set_max_area, set_dont_use, puts, set_ideal_network"
    assert done.warnings == [("A0452", f"accepted with no effect on timing: {listed}")]


@pytest.mark.parametrize(
    ("command", "code", "cause"),
    [
        ("set_voltage 1.1", "A0403", "set_voltage is not supported"),
        ("set_data_check -from in -to pad 1", "A0404", "-from takes one pin or port, not 3"),
        ("catch {set_flase_path -to a}", "A0403", "'set_flase_path' is not a command"),
        ("catch {set_input_delay 1 -level_sensitive rst}", "A0403", "'-level_sensitive' is not supported"),
        ("set_input_delay 1 last/A", "A0403", "last/A is inside the design"),
        ("set_load 1 [get_pins last/Y]", "A0403", "the pin last/Y is not supported"),
        ("set_disable_timing u1", "A0403", "the hierarchical cell u1 is not supported"),
        ("set_operating_conditions hot", "A0403", "no library has an operating condition 'hot'"),
        ("set_propagated_clock flip/Y", "A0403", "part of a network cannot be propagated"),
        ("set sta_crpr_enabled off", "A0404", "must be 0 or 1"),
        ("set sta_cond_default_arcs_enabled 0", "A0403", "only the value 1 is supported"),
        ("set sta_internal_bidirect_instance_paths_enabled 1", "A0403", "only the value 0 is supported"),
        ("get_cells -filter {colour == red}", "A0403", "the property 'colour' of a cell"),
        ("get_cells -filter {(name == x}", "A0404", "cannot read the filter"),
        ("get_ports -regexp (", "A0404", "parentheses"),
        ("get_pins -hier [string repeat * 101]", "A0404", "and 100 stars"),
        ("set_load nan pad", "A0404", "must be a number, not 'nan'"),
        ("set_load 1 out[0] out[1]", "A0404", "too many arguments"),
        ("set_load 1 port@999", "A0404", "not one that a query returned"),
        ("set_input_delay 1 -clo a rst", "A0404", "-clo could be -clock or -clock_fall"),
        ("create_clock -period 0 clk", "A0404", "-period must be at least"),
        ("set_driving_cell -lib_cell NAND9 rst", "A0404", "no library has a cell 'NAND9'"),
        ("set_false_path -setup", "A0404", "it needs -from, -through or -to"),
    ],
)
def test_what_cannot_be_honoured_is_refused_with_its_line(command, code, cause):
    error = refusal(f"{CLOCKS}\n\n{command}\n")
    assert error.code == code
    assert "c.sdc:3: " in error.message
    assert cause in error.message


def test_all_the_refusals_of_a_file_come_at_once():
    error = refusal(
        "set_voltage 1\nset_load x pad\nforeach n {1 2} {set_pvt $n}\nset_load 1 pad\nset sta_pocv_enabled 1"
    )
    assert [line.partition("c.sdc:")[2][:14] for line in error.message.splitlines()] == [
        "1: set_voltage",
        "2: set_load: t",
        "3: set_pvt is ",
        "5: sta_pocv_en",
    ]


def test_the_manual_names_every_command():
    manual = (Path(__file__).parents[4] / "docs/constraints.md").read_text()
    assert [name for name in (*COMMANDS, *WITHOUT_EFFECT, *REFUSED) if f"`{name}`" not in manual] == []
