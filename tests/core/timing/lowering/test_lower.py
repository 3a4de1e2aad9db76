"""The corners of the lowering: odd netlists, rare constraints, warnings and limits."""

import pytest

from atlas_cli import api
from atlas_cli.core.timing.lowering.clocking.cycles import Edge, Pairing, closest, common_cycles
from atlas_cli.core.timing.lowering.connecting import nets
from atlas_cli.core.timing.lowering.tagging import arc_rules
from tests.support.circuits import Case, each, write
from tests.support.round_cells import LIBERTY

CLOCK = "create_clock -name c -period 10 clk\n"
PORTS = "create_clock -name c -period 10; set_input_delay 1 -clock c in; set_output_delay 2 -clock c out\n"
LATCH = "LATCHN l clk in q; DFF b clk q r"
PROPAGATED = "set_propagated_clock [all_clocks]\n"
DERATES = "set_timing_derate -clock -early 0.9; set_timing_derate -clock -late 1.1\n"

pytestmark = pytest.mark.usefixtures("tcl")

CASES = {
    "no cells and no ports": Case("module top; endmodule", "create_clock -name c -period 1", {}),
    "an input that is an output": Case(
        "module top (input in, output out); assign out = in; endmodule", PORTS, {"out": (7, 3)}
    ),
    "a clock on a pin of a black box": Case(
        "module top; PLL p (.OUT(k)); DFF a (.CK(k), .D(q), .Q(q)); endmodule",
        "create_clock -period 10 [get_pins p/OUT]",
        {"a/D": (9.3, 0.4)},
    ),
    "a clock tied low launches nothing": Case(
        "DFF a clk in q; DFF b clk q r", CLOCK + "set_case_analysis 0 clk", {}
    ),
    "an exception to a latch means its closing edge": Case(
        LATCH,
        CLOCK + "set_input_delay 2 -clock c in; set_false_path -setup -from in -rise_to [get_clocks c]",
        {"l/D": (None, 1.9), "b/D": (4.3, 5.4)},
    ),
    "the opening edge's uncertainty moves both of a latch's edges": Case(
        LATCH,
        CLOCK + "set_input_delay 11 -clock c in; set_clock_uncertainty -setup -from c -fall_to c 1",
        {"l/D": (-2.2, 10.9), "b/D": (0.6, 5.4)},
    ),
    "a source latency that is set on one side is traced on the other": Case(
        "BUF p clk m; DFF a clk in q; DFF b m q r",
        CLOCK
        + "create_generated_clock -name g -source clk -divide_by 1 p/Y; set_clock_latency -source -late 3 g\n"
        + PROPAGATED,
        {"b/D": (10.3, -2.6)},
    ),
    # The latch closes at 10 + 2.7, or 0.6 later for this path. So its data, at 3.3 + 9.5, goes on whole.
    "a latch's window moves by the pessimism removed": Case(
        "SLOW t clk k; DFF a k in q; SLOW s0 q n0; SLOW s1 n0 n1; SLOW s2 n1 d; LATCHN l k d m; DFF b k m r",
        CLOCK + PROPAGATED + DERATES,
        {"l/D": (0, 6.4), "b/D": (12.7 - 0.2 - 13.2, 5 + 1.8 + 0.5 - 3.3 - 0.1 + 0.4)},
    ),
    # `sel` is timed from the clock that it selects, which makes a loop that no arc can be cut from.
    "an input timed from a generated clock that it feeds": Case(
        "MUX2 m clk other sel out; DFF a clk sel q",
        CLOCK
        + "create_generated_clock -name g -source clk -combinational -divide_by 1 out\n"
        + "set_input_delay 2 -clock g sel\n"
        + PROPAGATED,
        {"a/D": (6.8, 2.9)},
    ),
}


@each(CASES)
def test_slacks(case, tmp_path):
    case.check(tmp_path)


WARNINGS = {
    "A0612": (
        "MUX2 m clk fast s k; DFF a k in q",
        CLOCK + "create_clock -period 4 fast; create_generated_clock -name g -source m/Y -divide_by 2 a/Q",
        "c, fast all reach the source of g; its master is taken to be the fastest, fast",
    ),
    "A0613": (
        "BUF p clk m; BUF b in k; DFF a k in q",
        CLOCK + "create_generated_clock -name g -source clk -divide_by 2 b/Y\n" + PROPAGATED,
        "no path from c through the -source pin makes each edge of g",
    ),
    "A0614": (
        "DFF a clk in q; DFF b other q r",
        CLOCK + "create_clock -period 10.003 other",
        "c and other have no common period within 1,000 cycles",
    ),
    "A0615": (
        "DFF a clk in q; DFF b clk q r",
        CLOCK + "set_false_path -from a/Q",
        "top.sdc:2: no path starts at a/Q",
    ),
    "A0616": (
        "DFF a clk in q; BUF g q d; DFF b clk d r",
        CLOCK + "set_max_delay 2 -to g/Y",
        "top.sdc:2: other paths through g/Y are no longer timed",
    ),
    "A0617": ("BUF a in out; SLOW b in out", "", "top.v:4: unlike cells drive out at once"),
    "A0618": (
        "DFF e clk in en; OR2 g clk en k; DFF a k in q",
        CLOCK,
        "where a gate passes the low phase of c",
    ),
}


@pytest.mark.parametrize("code", WARNINGS)
def test_what_is_assumed_is_said(code, tmp_path):
    circuit, sdc, message = WARNINGS[code]
    with api.load_design(**write(tmp_path, circuit, sdc)) as design:
        assert [message in notice.message for notice in design.warnings if notice.code == code] == [True]


def test_a_warning_that_repeats_is_counted(tmp_path):
    chain = ";".join(f"DFF r{n} clk q{n} q{n + 1}" for n in range(25))
    sdc = CLOCK + "\n".join(f"set_false_path -from r{n}/Q" for n in range(25))
    with api.load_design(**write(tmp_path, chain, sdc)) as design:
        messages = [notice.message for notice in design.warnings if notice.code == "A0615"]
    assert (len(messages), messages[-1]) == (21, "and 5 more warnings of this kind")


def test_a_power_pin_declared_as_an_inout_needs_no_wires(tmp_path, monkeypatch):
    monkeypatch.setattr(nets, "MOST_INOUT_WIRES", 0)
    cells = "".join(f"DFF r{n} (.CK(clk), .D(q), .Q(q{n or ''}), .VDD(vdd));" for n in range(3))
    pins = "pg_pin (VDD) { pg_type : primary_power; }", "pin (VDD) { direction : inout; }"
    files = write(tmp_path, f"module top (input clk, vdd); {cells} endmodule", CLOCK)
    files["liberty"].write_text(LIBERTY.replace(*pins))
    with api.load_design(**files) as design:
        assert design.slacks() == pytest.approx({f"r{n}/D": 9.3 for n in range(3)})
    with pytest.raises(api.AtlasError, match="limit of 0 wires, most of them on pad"):
        api.load_design(**write(tmp_path, "BUF b in pad", ""))


def test_a_margin_can_depend_on_the_load_of_an_output(tmp_path):
    axis = 'variable_1 : related_out_total_output_net_capacitance; index_1 ("0, 1");'
    template = f"lu_table_template (loaded) {{ {axis} }}"
    old = 'setup_rising; rise_constraint (scalar) { values ("0.2"); }'
    new = 'setup_rising; related_output_pin : Q; rise_constraint (loaded) { values ("0.2, 4.2"); }'
    files = write(tmp_path, "DFF a clk in q; DFF b clk q out", CLOCK + "set_load 0.5 out")
    library = LIBERTY[: LIBERTY.index("cell (ICG)")].replace("cell (BUF)", f"{template} cell (BUF)")
    files["liberty"].write_text(library.replace(old, new) + "}")
    with api.load_design(**files) as design:
        assert design.slacks() == pytest.approx({"b/D": 10 - 0.5 - 2.2})


def test_like_drivers_divide_the_delay_of_their_load(tmp_path):
    sdc = PORTS + "set_load 0.2 out"
    Case("DRV a in out; DRV b in out", sdc, {"out": (7 - (1 + 2 / 2), 3 + (1 + 2 / 2))}).check(tmp_path)


def test_a_cut_that_loses_paths_names_a_better_one(tmp_path):
    circuit = "DFF a k zin q; AND2 both q zin en; AND2 gate clk en k"
    with api.load_design(**write(tmp_path, circuit, CLOCK)) as design:
        (notice,) = (notice for notice in design.warnings if notice.code == "A0610")
    assert notice.message.endswith("from both/A to both/Y")
    assert notice.hint.endswith("set_disable_timing from gate/B to gate/Y")


def test_exceptions_that_multiply_paths_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(arc_rules, "MOST_TAGS", 100)
    diamonds = ";".join(f"BUF side{n} n{n} s{n}; AND2 join{n} n{n} s{n} n{n + 1}" for n in range(30))
    sdc = CLOCK + "\n".join(f"set_max_delay {n + 1} -through side{n}/Y" for n in range(30))
    with pytest.raises(api.AtlasError, match="more than the limit of 700 kinds"):
        api.load_design(**write(tmp_path, f"DFF a clk n30 n0; {diamonds}", sdc))


@pytest.mark.parametrize("tied", [False, True])
def test_very_deep_logic(tied, tmp_path):
    depth = 50_000
    chain = ";".join(f"BUF b{n} n{n} n{n + 1}" for n in range(depth))
    sdc = CLOCK + PROPAGATED + DERATES + "set_case_analysis 1 a/Q" * tied
    with api.load_design(**write(tmp_path, f"BUF t clk k; DFF a k n{depth} n0; {chain}", sdc)) as design:
        assert design.slacks() == ({} if tied else {"a/D": pytest.approx(9.3 - depth)})


def test_periods_that_were_rounded_still_coincide():
    fast, slow = Edge(6.6666667, 0, 3.3333333), Edge(25, 0, 12.5)
    assert common_cycles(fast.period, slow.period) == 15
    shift, time = closest(fast, slow, Pairing.SETUP)
    assert (shift, time) == pytest.approx((73.333333, 75))
    assert closest(fast, slow, Pairing.HOLD) == (0, 0)
