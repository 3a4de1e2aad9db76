"""Each design rule on a circuit small enough to work out, from the library and from the constraints."""

from pathlib import Path

import numpy as np
import pytest

from atlas_cli.api import AtlasError, run_timing
from tests.support.imported import imported

pytestmark = pytest.mark.usefixtures("tcl")

# BUF rises in 0.3 and falls in 0.1. Its slew is 0.1 + 10 * load when rising, and 0.1 when falling.
LIBRARY = """
library (rules) {{
  time_unit : "1ns"; capacitive_load_unit (1, pf); {library}
  lu_table_template (by_load) {{ variable_1 : total_output_net_capacitance; index_1 ("0, 1"); }}
  lu_table_template (by_slew) {{ variable_1 : related_pin_transition; index_1 ("0, 1"); }}
  cell (BUF) {{
    pin (A) {{ direction : input; capacitance : 0.01; {a} }}
    pin (Y) {{ direction : output; function : "A"; {y}
      timing () {{ related_pin : "A";
        cell_rise (scalar) {{ values ("0.3"); }} cell_fall (scalar) {{ values ("0.1"); }}
        rise_transition (by_load) {{ values ("0.1, 10.1"); }}
        fall_transition (scalar) {{ values ("0.1"); }} }} }}
  }}
  cell (DFF) {{
    ff (IQ, IQN) {{ clocked_on : "CK"; next_state : "D"; }}
    pin (CK) {{ direction : input; clock : true; capacitance : 0.02; {ck} }}
    pin (D) {{ direction : input; rise_capacitance : 0.02; fall_capacitance : 0.03; }}
    pin (Q) {{ direction : output; function : "IQ";
      timing () {{ related_pin : "CK"; timing_type : rising_edge;
        cell_rise (scalar) {{ values ("0.2"); }} cell_fall (scalar) {{ values ("0.2"); }}
        rise_transition (scalar) {{ values ("0.05"); }} fall_transition (scalar) {{ values ("0.05"); }} }} }}
  }}
}}
"""
# tree/Y bears 0.04 and has a slew of 0.5. fan/Y bears 0.05 rising and 0.07 falling, and has a slew of 0.6.
NETLIST = """
module top (input clk, input a, output y, output q);
  BUF tree (.A(clk), .Y(ck));
  BUF fan (.A(a), .Y(d));
  BUF last (.A(d), .Y(y));
  DFF r1 (.CK(ck), .D(d), .Q(q));
  DFF r2 (.CK(ck), .D(d), .Q());
endmodule
"""
CLOCK = "create_clock -name clk -period 2 -waveform {0 0.8} clk\nset_input_delay 0 -clock clk a\n"
PROPAGATED = "set_propagated_clock clk\n"
BY_SLEW = """timing () { related_pin : "CK"; timing_type : min_pulse_width;
  rise_constraint (by_slew) { values ("0.5, 1.5"); } }"""
DATA_NET = ["fan/Y", "last/A", "r1/D", "r2/D"]
CLOCK_NET = ["tree/Y", "r1/CK", "r2/CK"]


def problem(folder, sdc="", **attributes):
    library = LIBRARY.format(**dict.fromkeys(["library", "a", "y", "ck"], "") | attributes)
    return imported(folder, NETLIST, CLOCK + sdc, library)


def breaches(path):
    return {
        rule.name: {each.pin: (round(each.value, 9), round(each.limit, 9)) for each in rule.worst_pins}
        for rule in run_timing(path, worst=100).rules
    }


def on(pins, value, limit):
    return dict.fromkeys(pins, (value, limit))


@pytest.mark.parametrize(
    ("attributes", "sdc", "expected"),
    [
        ({"a": "max_transition : 0.55;"}, "", on(["last/A"], 0.6, 0.55)),
        ({"library": "default_max_transition : 0.45;"}, "", on(["fan/Y"], 0.6, 0.45)),
        ({"y": "max_transition : 0.6;"}, "", {}),
        ({}, "set_max_transition 0.4 [current_design]", on(DATA_NET, 0.6, 0.4)),
        (
            {},
            PROPAGATED + "set_max_transition 0.4 [current_design]",
            on(DATA_NET, 0.6, 0.4) | on(CLOCK_NET, 0.5, 0.4),
        ),
        ({"a": "max_transition : 0.3;"}, "set_max_transition 0.9 [current_design]", on(["last/A"], 0.6, 0.3)),
        ({}, "set_max_transition 0.2 [get_pins r1/D]", on(["r1/D"], 0.6, 0.2)),
        ({}, "set_case_analysis 0 r2/D; set_max_transition 0.2 {r1/D r2/D}", on(["r1/D"], 0.6, 0.2)),
        ({}, "set_max_transition 0.2 [get_cells r2]", on(["r2/D"], 0.6, 0.2)),
        ({}, PROPAGATED + "set_max_transition 0.4 -clock_path [get_clocks clk]", on(CLOCK_NET, 0.5, 0.4)),
        ({}, PROPAGATED + "set_max_transition 0.4 -data_path [get_clocks clk]", on(DATA_NET, 0.6, 0.4)),
        ({}, "set_max_transition 0.4 -fall [get_clocks clk]", {}),
    ],
)
def test_max_transition(tmp_path, attributes, sdc, expected):
    assert breaches(problem(tmp_path, sdc, **attributes)) == {"max_transition": expected}


@pytest.mark.parametrize(
    ("attributes", "sdc", "rule", "expected"),
    [
        ({"y": "max_capacitance : 0.03;"}, "", "max_capacitance", on(["fan/Y"], 0.07, 0.03)),
        ({"y": "max_capacitance : 0.07;"}, "", "max_capacitance", {}),
        ({"y": "max_capacitance : 0.1;"}, "set_load 0.2 y", "max_capacitance", on(["last/Y"], 0.2, 0.1)),
        ({}, "set_load 0.2 y; set_max_capacitance 0.1 [get_ports y]", "max_capacitance", on(["y"], 0.2, 0.1)),
        (
            {"y": "max_capacitance : 0.1;"},
            "set_driving_cell -lib_cell BUF a; set_load 0.1 a",
            "max_capacitance",
            on(["a"], 0.11, 0.1),
        ),
        (
            {"y": "max_capacitance : 0.03;"},
            PROPAGATED + "set_case_analysis 0 a",
            "max_capacitance",
            on(["tree/Y"], 0.04, 0.03),
        ),
        ({}, "set_min_capacitance 0.06 [get_cells fan]", "min_capacitance", on(["fan/Y"], 0.05, 0.06)),
        (
            {},
            "set_load -min 0.01 y; set_load -max 0.2 y; set_min_capacitance 0.05 [get_pins last/Y]",
            "min_capacitance",
            on(["last/Y"], 0.01, 0.05),
        ),
        ({}, "set_max_fanout 1 [current_design]", "max_fanout", on(["fan/Y"], 3, 1)),
        ({}, PROPAGATED + "set_max_fanout 1 [get_cells tree]", "max_fanout", on(["tree/Y"], 2, 1)),
        ({"y": "max_fanout : 4;", "a": "fanout_load : 2.5;"}, "", "max_fanout", on(["fan/Y"], 4.5, 4)),
    ],
)
def test_limits_on_a_net(tmp_path, attributes, sdc, rule, expected):
    assert breaches(problem(tmp_path, sdc, **attributes)) == {rule: expected}


# The ideal clock is high for 0.8 and low for 1.2. After the buffer it is high for 0.6 and low for 1.4.
@pytest.mark.parametrize(
    ("ck", "sdc", "expected"),
    [
        ("min_pulse_width_high : 0.7;", "", None),
        ("min_pulse_width_high : 0.7;", PROPAGATED, (0.6, 0.7)),
        ("min_pulse_width_low : 1.3;", "", (1.2, 1.3)),
        ("min_pulse_width_low : 1.3;", PROPAGATED, None),
        (BY_SLEW, PROPAGATED, (0.6, 1.0)),
        (BY_SLEW + "min_pulse_width_high : 5;", "set_clock_transition 0.4 clk", (0.8, 0.9)),
        ("min_pulse_width_high : 5;", "set_min_pulse_width 0.5 [get_clocks clk]", None),
        ("", "set_min_pulse_width -low 1.5", (1.2, 1.5)),
        ("", "set_min_pulse_width -low 1.5; set_min_pulse_width -high 0.9", (1.2, 1.5)),
        ("", "set_min_pulse_width 3; set_min_pulse_width 0.9 [get_pins r*/CK]", (0.8, 0.9)),
        # It opens at 0.33 and closes at 0.89, and the least that late and early differ by is given back.
        (
            "min_pulse_width_high : 0.7;",
            PROPAGATED + "set_timing_derate -early 0.9; set_timing_derate -late 1.1",
            (0.58, 0.7),
        ),
    ],
)
def test_min_pulse_width(tmp_path, ck, sdc, expected):
    found = breaches(problem(tmp_path, sdc, ck=ck))
    assert found == {"min_pulse_width": on(["r1/CK", "r2/CK"], *expected) if expected else {}}


def test_the_fanout_outside_a_port_counts(tmp_path):
    found = breaches(problem(tmp_path, "set_max_fanout 4 [current_design]; set_fanout_load 5 y"))
    assert found == {"max_fanout": on(["last/Y"], 5, 4)}


def test_the_largest_capacitance_takes_the_top_of_a_pins_range(tmp_path):
    found = breaches(problem(tmp_path, a="rise_capacitance_range (0.01, 0.06);", y="max_capacitance : 0.08;"))
    assert found == {"max_capacitance": on(["fan/Y"], 0.1, 0.08)}


def test_a_rule_counts_its_pins_and_check_fails_on_it(tmp_path):
    path = problem(
        tmp_path, "set_max_fanout 2 [current_design]", y="max_capacitance : 0.1; min_capacitance : 1;"
    )
    capacitance, fanout = run_timing(path, worst=0).rules
    assert (capacitance.pins, capacitance.violations, capacitance.worst_slack) == (2, 0, pytest.approx(0.03))
    assert (fanout.pins, fanout.violations, fanout.worst_slack, fanout.worst_pins) == (5, 1, -1, ())
    with pytest.raises(AtlasError, match="top fails max fanout at 1 of 5 pins") as caught:
        run_timing(path, check=True)
    assert caught.value.kind.exit_code == 6


def test_a_version_1_file_gives_its_breaches():
    """It is the circuit above with a propagated clock, and one limit of each kind."""
    assert breaches(Path(__file__).with_name("rules_v1.npz")) == {
        "max_transition": on(CLOCK_NET, 0.5, 0.4),
        "max_capacitance": on(["fan/Y"], 0.07, 0.05),
        "min_capacitance": on(["fan/Y"], 0.05, 0.06),
        "max_fanout": on(["fan/Y"], 3, 2),
        "min_pulse_width": on(["r1/CK", "r2/CK"], 0.6, 1.0),
    }


def test_damage_to_any_stored_rule_is_refused_or_harmless(tmp_path):
    limits = "set_max_transition 0.4 [get_clocks clk]; set_max_fanout 1 [current_design]"
    with np.load(problem(tmp_path, PROPAGATED + limits, ck=BY_SLEW, y="max_capacitance : 0.03;")) as file:
        arrays = dict(file)
    refused = set()
    for name in [name for name in arrays if name.startswith("rules_")]:
        array = arrays[name]
        wild = np.full_like(array, np.nan if array.dtype.kind == "f" else 100)
        for damaged in wild, np.append(array, array.dtype.type(0)):
            np.savez(tmp_path / "damaged.npz", **arrays | {name: damaged})
            try:
                run_timing(tmp_path / "damaged.npz")
            except AtlasError as error:
                assert (error.kind, "rules_" in error.message) == ("CORRUPT_TABLE", True)
                refused.add(name)
    assert refused == {name for name in arrays if name.startswith("rules_")}


@pytest.mark.parametrize(
    ("drive", "slew"),
    [
        ("set_input_transition 0.9 pad", 0.9),
        ("set_input_transition 0.05 pad", 0.2),  # what `out` drives onto it is worse
        ("set_input_transition 0.9 pad; set_driving_cell -lib_cell BUF pad; set_load 0.03 pad", 0.5),
    ],
)
def test_an_inout_port_has_the_worse_of_the_slews_that_it_hears_and_sends(tmp_path, drive, slew):
    netlist = "module top (input a, inout pad, output y); BUF out (a, pad); BUF in (pad, y); endmodule"
    library = LIBRARY.format(library="", a="", y="", ck="")
    file = imported(tmp_path, netlist, f"{drive}; set_max_transition 0.1 [get_ports pad]", library)
    (rule,) = run_timing(file).rules
    assert [(each.pin, each.value) for each in rule.worst_pins] == [("pad", pytest.approx(slew))]
