"""Why a pin has no slack, or has the one that it has."""

import pytest

from atlas_cli import api
from atlas_cli.core.timing.analysis.summary.explanation import CauseKind
from tests.support.circuits import write

pytestmark = pytest.mark.usefixtures("tcl")

CLOCK = "create_clock -name c -period 10 clk\n"
PIPE = "DFF a clk in q; BUF g q n; AND2 h n side d; DFF b clk d out"
BOX = """module top (input clk, input in, output out);
wire q, n, d;
DFF a (.CK(clk), .D(in), .Q(q));
MYSTERY m (.I(q), .O(n));
BUF g (.A(n), .Y(d));
DFF b (.CK(clk), .D(d), .Q(out));
endmodule
"""

# The circuit, the constraints after the clock's line, the pin, and the text of each cause.
CASES = {
    "false path": (
        PIPE,
        "set_false_path -to b/D -hold\nset_false_path -from a/CK",
        "g/Y",
        ["its paths meet the false path (hold) at top.sdc:2", "its paths meet the false path at top.sdc:3"],
    ),
    "only the false path that is met": (
        PIPE,
        "set_false_path -through g/A\nset_false_path -from side -to out",
        "g/Y",
        ["its paths meet the false path at top.sdc:2"],
    ),
    "false for hold alone": (
        PIPE,
        "set_false_path -hold -to c",
        "g/Y",
        ["its paths meet the false path (hold) at top.sdc:2"],
    ),
    "clock groups": (
        "DFF a clk in q; DFF b other q out",
        "create_clock -period 7 other\nset_clock_groups -asynchronous -group c -group other",
        "b/D",
        ["set_clock_groups at top.sdc:3 excuses the paths from c to other"],
    ),
    "a clock that was not defined": (
        "DFF a clk in q; BUF t other k; DFF b k q out",
        "",
        "b/D",
        ["no clock reaches b/CK: it comes from the input other, on which no clock is defined"],
    ),
    "a divider": (
        "DFF a clk in k; DFF b k in q; DFF c clk q out",
        "",
        "c/D",
        ["no clock reaches b/CK: it comes from the register a, whose output has no generated clock"],
    ),
    "a stopped clock": (
        "DFF a clk in q; BUF t clk k; DFF b k q out",
        "set_sense -stop_propagation t/Y",
        "b/D",
        ["no clock reaches b/CK: the clock that is defined at clk is stopped on the way"],
    ),
    "case analysis": (
        PIPE,
        "set_case_analysis 0 side",
        "b/D",
        ["b/D is constant 0, from the 0 that top.sdc:2 sets on side"],
    ),
    "a constant beside the path": (
        PIPE,
        "set_case_analysis 0 side",
        "g/Y",
        ["nothing passes from h/A to h/Y, since h/B is constant 0, from the 0 that top.sdc:2 sets on side"],
    ),
    "a multiplexer that selects the other input": (
        "DFF a clk in q; TIE1 t s; MUX2 m q in s d; DFF b clk d out",
        "",
        "a/Q",
        ["nothing passes from m/A to m/Y, since m/S is constant 1, from the tie cell t (TIE1)"],
    ),
    "a tie in the netlist": (
        "INV g 1'b0 d; DFF b clk d out",
        "",
        "b/D",
        ["b/D is constant 1, from the netlist, which ties g/A to 0"],
    ),
    "a disabled cell": (
        PIPE,
        "set_disable_timing [get_cells g]",
        "a/Q",
        ["set_disable_timing at top.sdc:2 turns off the arcs from g/A"],
    ),
    "a disabled pin": (
        PIPE,
        "set_disable_timing [get_pins g/Y]",
        "h/A",
        ["set_disable_timing turns g/Y off"],
    ),
    "after a black box": (BOX, "", "b/D", ["m/O is a pin of a black box: no library has the cell MYSTERY"]),
    "before a black box": (BOX, "", "a/Q", ["m/I is a pin of a black box: no library has the cell MYSTERY"]),
    "a cut loop": (
        "DFF a clk in q; AND2 g q back d; BUF f d back; DFF b clk d out",
        "",
        "f/Y",
        ["a combinational loop is cut from g/B to g/Y"],
    ),
    "no input delay": (PIPE, "", "h/B", ["the input side has no set_input_delay -clock"]),
    "no output delay": (PIPE, "", "b/Q", ["the output out has no set_output_delay -clock"]),
    "a delay for setup alone": (
        PIPE,
        "set_output_delay -max 1 -clock c out",
        "b/Q",
        ["no hold check or port delay applies to the paths through b/Q"],
    ),
    "a state variable": (PIPE, "", "a/IQ", ["a/IQ is a state inside its cell, and has no arcs"]),
    "not the false path of a side that has a slack": (
        "DFF a clk in q; BUF g q n; DFF b clk n r; DFF c clk n out",
        "set_false_path -hold -from a/CK\nset_false_path -setup -to b/D",
        "g/Y",
        ["its paths meet the false path (hold) at top.sdc:2"],
    ),
    "a dangling net": ("DFF a clk in q; BUF g q n", "", "a/Q", ["nothing reads n, the net of g/Y"]),
    "a path delay that ends before it": (
        PIPE,
        "set_max_delay 3 -to g/A",
        "h/A",
        ["set_max_delay or set_min_delay starts or ends at g/A, so no other path passes it"],
    ),
    "a clock with nothing to launch": (
        "BUF t clk k; DFF b k in out",
        "",
        "t/A",
        ["t/A carries the clock c, and no register beyond it launches a timed setup or hold path"],
    ),
}


def explained(folder, circuit, sdc, pin, **options):
    with api.load_design(**write(folder, circuit, CLOCK + sdc)) as design:
        return design.explain(pin, **options)


@pytest.mark.parametrize(("circuit", "sdc", "pin", "texts"), CASES.values(), ids=CASES)
def test_a_missing_slack_has_its_cause(circuit, sdc, pin, texts, tmp_path):
    found = explained(tmp_path, circuit, sdc, pin)
    assert found.hold is None
    assert sorted(cause.text.replace(f"{tmp_path}/", "") for cause in found.causes) == sorted(texts)
    assert all(cause.place is None or cause.place in cause.text for cause in found.causes)


def test_a_slack_comes_with_its_path_and_exception(tmp_path):
    found = explained(tmp_path, PIPE, "set_multicycle_path 2 -through g/Y", "h/A")
    assert (found.cell, found.net, found.causes) == ("AND2", "n", ())
    assert (found.setup.slack_ns, found.setup.arrival_ns, found.setup.required_ns) == pytest.approx(
        (17.3, 1.5, 18.8)
    )
    assert (found.hold.slack_ns, found.hold.required_ns) == pytest.approx((-7.6, 9.1))
    assert (found.path.slack, found.path.startpoint) == (pytest.approx(17.3), "a/CK")
    assert found.path.exceptions[0].endswith("top.sdc:2")
    assert explained(tmp_path, PIPE, "", "h/A", hold=True).path.check == "hold"


def test_it_says_where_a_pins_slack_is_not_its_paths(tmp_path):
    sdc = "set_input_delay 7 -clock c late; set_input_delay 5 -clock c early"
    found = explained(tmp_path, "AND2 g early late d; LATCHN l clk d q; DFF b clk q out", sdc, "g/A")
    assert (found.setup.slack_ns, found.path.slack, found.causes[0].kind) == (2, 0, CauseKind.LATCH)
    found = explained(tmp_path, "BUF t clk k; DFF a k in q; DFF b k q out", "", "a/CK")
    assert (found.setup.slack_ns, found.path.slack) == pytest.approx((8.3, 9.3))
    assert found.causes[0].kind is CauseKind.CLOCK_NETWORK
