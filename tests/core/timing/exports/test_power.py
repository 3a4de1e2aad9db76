"""Power on a library with round numbers. The clock's period is 10 ns, and every input pin is 0.01 pF."""

import os

import pytest

from atlas_cli import api
from tests.support.circuits import write
from tests.support.round_cells import LIBERTY

pytestmark = pytest.mark.usefixtures("tcl")

CLOCK = "create_clock -name clk -period 10 clk\n"
VIRTUAL = "create_clock -name clk -period 10\n"
LOADS = "set_load 1 [all_outputs]\n"
PER_TRANSITION = 2e-3  # W for one transition per ns of 1 pF at 2 V


def energy(rise, fall, attributes=""):
    tables = (
        f'{edge}_power (scalar) {{ values ("{pj}"); }}' for edge, pj in (("rise", rise), ("fall", fall))
    )
    return f"internal_power () {{ {attributes} {' '.join(tables)} }}"


def library(**additions):
    """Each is named CELL, or CELL_PIN, and is put in that group."""
    text = LIBERTY.replace("voltage : 1;", "voltage : 2;").replace(
        "time_unit", 'leakage_power_unit : "1nW"; time_unit'
    )
    for name, addition in additions.items():
        cell, _, pin = name.partition("_")
        at = text.index(f"cell ({cell})")
        at = text.index("{", text.index(f"pin ({pin})", at) if pin else at) + 1
        text = text[:at] + addition + text[at:]
    return text


def load(folder, circuit, sdc, liberty=None):
    files = write(folder, circuit, sdc)
    files["liberty"].write_text(liberty or library())
    return api.load_design(**files, threads=1)


def power(folder, circuit, sdc, **additions):
    with load(folder, circuit, sdc, library(**additions)) as design:
        return design.power()


A_AND_B = """
set_power_activity -input_ports a -activity 0.4 -duty 0.25
set_power_activity -input_ports b -density 0.02 -duty 0.75
"""


@pytest.mark.parametrize(
    ("circuit", "sdc", "density"),
    [
        ("BUF g a out", "", 0.01),
        ("BUF g a out", "create_clock -name fast -period 2", 0.05),
        (
            "BUF g a out",
            "create_clock -name f -period 2; set_power_activity -input -activity 1 -clock clk",
            0.1,
        ),
        ("AND2 g a b out", A_AND_B, 0.04 * 0.75 + 0.02 * 0.25),
        ("OR2 g a b out", A_AND_B, 0.04 * 0.25 + 0.02 * 0.75),
        ("XOR2 g a b out", A_AND_B, 0.06),
        ("INV i a n; AND2 g n b out", A_AND_B, 0.04 * 0.75 + 0.02 * 0.75),
        ("BUF i a n; BUF g n out", "set_power_activity -pins i/Y -density 0.3", 0.3),
        ("AND2 g a b out", "set_power_activity -global -activity 0.7", 0.07),
        ("BUF g clk out", CLOCK, 0.2),
        ("BUF g clk out", CLOCK + "create_clock -name fast -period 4 -add clk", 0.5),
        ("BUF g clk out", CLOCK + "set_power_activity -global -activity 0.7", 0.2),
        ("DFF g clk a out", CLOCK + "set_power_activity -input -activity 0.5", 0.05),
        # Data that changes more than once a cycle is thinned out by the clock.
        (
            "DFF g clk a out",
            CLOCK + "set_power_activity -input -activity 3 -duty 0.25",
            2 * 0.25 * 0.75 * 0.2,
        ),
        ("LATCH g clk a out", CLOCK + "set_power_activity -input -activity 3", 0.3 * 0.5),
        # A latch passes it for the share of the time that it is open.
        (
            "LATCH g clk a out",
            "create_clock -name clk -period 10 -waveform {0 2} clk; set_power_activity -input -activity 3",
            0.3 * 0.2,
        ),
        ("ICG g clk a out", CLOCK + "set_power_activity -input -activity 0 -duty 0.25", 0.2 * 0.25),
        # With a slew of 2.1 ns, no more transitions than these fit.
        ("DRV g a out", "set_power_activity -input -density 5", 1 / 2.1),
    ],
)
def test_an_output_switches_as_its_inputs_and_its_function_say(tmp_path, circuit, sdc, density):
    found = power(tmp_path, circuit, VIRTUAL + LOADS + sdc).instance("g")
    assert found.switching == pytest.approx(density * PER_TRANSITION)


def test_an_output_shares_its_transitions_among_the_inputs_that_cause_them(tmp_path):
    groups = energy(1, 3, "related_pin : A;") + energy(10, 10, "related_pin : B;")
    found = power(
        tmp_path, "AND2 g a b out", VIRTUAL + A_AND_B, AND2_Y=groups, AND2_A=energy(4, 6, 'when : "!B";')
    )
    by_a, by_b, unseen = 0.04 * 0.75 * 2, 0.02 * 0.25 * 10, 0.04 * 0.25 * 5
    assert found.total.internal == pytest.approx(1e-3 * (by_a + by_b + unseen))


@pytest.mark.parametrize(("edge", "slew"), [("rise", 0.8), ("fall", 0.1)])
def test_an_inverter_switches_at_the_slew_of_its_input_s_other_edge(tmp_path, edge, slew):
    table = f'{edge}_power (by_slew) {{ values ("0, 1"); }}'
    text = library(INV_Y=f"internal_power () {{ related_pin : A; {table} }}")
    template = 'power_lut_template (by_slew) { variable_1 : input_transition_time; index_1 ("0, 1"); }'
    slews = "set_input_transition -rise 0.1 a; set_input_transition -fall 0.8 a"
    with load(
        tmp_path, "INV g a out", VIRTUAL + slews, text.replace("wire_load", template + "wire_load")
    ) as design:
        assert design.power().total.internal == pytest.approx(1e-3 * 0.01 * slew / 2)


@pytest.mark.parametrize(
    ("sdc", "nanowatts"),
    [("", 0.25 * 0.75 * 40 + 0.75 * 8 + 0.25 * 0.25 * 100), ("set_case_analysis 0 a", 8)],
)
def test_leakage_is_that_of_each_state_for_its_share_of_the_time(tmp_path, sdc, nanowatts):
    states = 'leakage_power () { when : "A & B"; value : 40; } leakage_power () { when : "!A"; value : 8; }'
    found = power(
        tmp_path, "AND2 g a b out", VIRTUAL + A_AND_B + sdc, AND2="cell_leakage_power : 100;" + states
    )
    assert found.total.leakage == pytest.approx(1e-9 * nanowatts)


def test_groups_and_hierarchy_add_up(tmp_path):
    netlist = """
    module leaf (input a, output y); BUF b (.A(a), .Y(y)); endmodule
    module pair (input a, output y); wire n; leaf u (a, n); leaf uu (n, y); endmodule
    module top (input clk, a, output out);
      wire ck, m, n;
      INV tree (.A(clk), .Y(ck)); pair p (a, m); leaf pp (m, n); DFF r (.CK(ck), .D(n), .Q(out));
    endmodule
    """
    leaks = {
        cell: f"cell_leakage_power : {value};" for cell, value in (("BUF", 1), ("INV", 10), ("DFF", 100))
    }
    found = power(tmp_path, netlist, CLOCK, **leaks)
    groups = {name: round(each.leakage * 1e9) for name, each in found.groups.items()}
    assert groups == {"sequential": 100, "combinational": 3, "clock": 10, "macro": 0, "pad": 0}
    assert [round(found.instance(name).leakage * 1e9) for name in ("p", "p/u", "p/uu/b", "pp")] == [
        2,
        1,
        1,
        1,
    ]
    assert [*found.highest(1)] == ["tree"] and len(found.highest()) == 5
    assert found.total.total == pytest.approx(sum(each.total for each in found.highest().values()))
    with pytest.raises(api.AtlasError, match="no instance 'q'"):
        found.instance("q")


def test_power_follows_edits(tmp_path):
    with load(tmp_path, "BUF g a n; DRV h n out", VIRTUAL) as design:
        switching = [design.power().instance("g").switching]
        design.swap_cell("h", "DRV2")
        switching.append(design.power().instance("g").switching)
        design.set_load("n", 0.03)
        design.worst_slack()
        switching.append(design.power().instance("g").switching)
    assert switching == pytest.approx([0.01 * pf * PER_TRANSITION for pf in (0.01, 0.02, 0.05)])


def test_what_the_inputs_lack_is_named(tmp_path):
    without_voltage = LIBERTY.replace("voltage : 1;", "")
    with load(tmp_path, "BUF g a out", "", without_voltage) as design:
        messages = " ".join(notice.message for notice in design.power().warnings)
    assert (
        "internal power of BUF" in messages and "supply voltage of BUF" in messages and "no clock" in messages
    )


@pytest.mark.parametrize(
    "change", [os.remove, lambda path: path.write_text(library(BUF="cell_leakage_power : 5;"))]
)
def test_a_library_that_has_changed_since_it_was_read_is_refused(tmp_path, change):
    with load(tmp_path, "BUF g a out", VIRTUAL) as design:
        change(tmp_path / "round.lib")
        with pytest.raises(api.AtlasError, match="no longer the file that was read"):
            design.power()


def test_timing_does_not_read_the_power_tables(tmp_path):
    broken = library(BUF_Y='internal_power () { related_pin : A; rise_power (absent) { values ("1"); } }')
    with load(tmp_path, "BUF g a out", "set_max_delay 5 -to out", broken) as design:
        assert design.worst_slack() == 4
        with pytest.raises(
            api.AtlasError, match=r"round.lib:\d+: there is no power_lut_template named 'absent'"
        ):
            design.power()


def test_a_group_counts_for_the_pins_of_a_bus_but_is_only_named_for_the_bus_itself(tmp_path):
    memory = f"""
    type (two) {{ base_type : array; data_type : bit; bit_width : 2; bit_from : 1; bit_to : 0; }}
    cell (RAM) {{
      bus (A) {{ bus_type : two; direction : input; {energy(100, 100)} }}
      bus (D) {{ bus_type : two; direction : input; pin (D[1:0]) {{ {energy(1, 1)} }} }}
    }}
    """
    netlist = "module top (input [1:0] a); RAM r (.A(a), .D(a)); endmodule"
    with load(tmp_path, netlist, VIRTUAL, library().replace("cell (BUF)", memory + "cell (BUF)")) as design:
        found = design.power()
    assert found.total.internal == pytest.approx(1e-3 * 2 * 0.01)
    assert [notice.code for notice in found.warnings if "whole bus" in notice.message] == ["A0871"]
