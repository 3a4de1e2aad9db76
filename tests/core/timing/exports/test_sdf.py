"""SDF on the round-number library."""

import re

import pytest

from atlas_cli import api
from tests.support.circuits import write
from tests.support.exports import MAC, mac_without_derates

pytestmark = pytest.mark.usefixtures("tcl")

CLOCK = "create_clock -name clk -period 10 clk\n"


def entries(folder, circuit, sdc="", edit=lambda design: None, **style):
    with api.load_design(**write(folder, circuit, sdc), threads=1) as design:
        edit(design)
        design.write_sdf(folder / "top.sdf", **{"digits": 2} | style)
    return [line.strip() for line in (folder / "top.sdf").read_text().splitlines()]


@pytest.mark.parametrize(
    ("circuit", "sdc", "line"),
    [
        ("SLOW g a out", "set_timing_derate 2", "(IOPATH A Y (3.00::3.00) (2.00::2.00))"),
        (
            "DRV g a out",
            "set_input_transition -min 0.1 a; set_input_transition -max 0.3 a; set_load -max 0.2 out",
            "(IOPATH A Y (1.10::3.30))",
        ),
        ("DRV g a out", "set_input_transition -fall 0.5 a", "(IOPATH A Y (1.00::1.00) (1.50::1.50))"),
        ("BUF g a out", "set_driving_cell -lib_cell DRV a", "(INTERCONNECT a g/A (0.10::0.10))"),
        # An ideal clock has its own slew, whatever drives the register.
        ("DRV t clk c; DFF g c a out", CLOCK + "set_clock_transition 0.3 clk", "(IOPATH CK Q (0.80::0.80))"),
        ("DRV t clk c; DFF g c a out", CLOCK + "set_propagated_clock clk", "(IOPATH CK Q (0.62::0.62))"),
        ("DFFN g clk a out", CLOCK, "(SETUP (posedge D) (negedge CK) (0.20::0.20))"),
        ("LATCH g clk a out", CLOCK, "(HOLD (negedge D) (negedge G) (0.10::0.10))"),
        ("LATCH g clk a out", CLOCK, "(IOPATH D Q (0.40::0.40))"),
        ("DFFR g clk a r out", CLOCK, "(RECOVERY (posedge RN) (posedge CK) (0.30::0.30))"),
        # A simulation needs the arcs that no path is timed through.
        ("DFFR g clk a r out", CLOCK, "(IOPATH RN Q (7.00::7.00))"),
        ("AND2 g a b out", "set_case_analysis 0 b", "(IOPATH A Y (1.00::1.00))"),
        ("MODAL g a m e out", "set_case_analysis 0 m; set_case_analysis 1 e", "(IOPATH A Y (1.00::1.00))"),
        ("MODAL g a m e out", "", "(IOPATH A Y (1.00::3.00))"),
        ("XOR2 g a b out", "", "(IOPATH (negedge A) Y (1.00::1.00))"),
    ],
)
def test_an_entry(tmp_path, circuit, sdc, line):
    assert line in entries(tmp_path, circuit, sdc)


def test_a_tristate_gate_has_a_delay_to_and_from_z(tmp_path):
    (line,) = (line for line in entries(tmp_path, "TBUF g a e out") if line.startswith("(IOPATH EN"))
    assert line == "(IOPATH EN Y () ()" + " (2.00::2.00)" * 4 + ")"


def test_names_are_escaped(tmp_path):
    netlist = r"""
    module part (input a, output y); BUF \b.x[1] (.A(a), .Y(y)); endmodule
    module top (input [1:0] a, output \y$ ); part p (a[1], \y$ ); endmodule
    """
    lines = entries(tmp_path, netlist, divider=".", digits=0)
    assert [line for line in lines if "b\\" in line] == [
        r"(INTERCONNECT a[1] p.b\.x\[1\].A (0::0))",
        r"(INTERCONNECT p.b\.x\[1\].Y y\$ (0::0))",
        r"(INSTANCE p.b\.x\[1\])",
    ]


def test_edits_are_in_the_file(tmp_path):
    def edit(design):
        design.swap_cell("g", "DRV2")
        design.set_load("out", 0.1)
        design.worst_slack()

    lines = entries(tmp_path, "DRV g a out", edit=edit)
    assert '(CELLTYPE "DRV2")' in lines and "(IOPATH A Y (1.00::1.00))" in lines


def routed_sdf(folder, derates):
    with mac_without_derates(folder, derates).load() as design:
        design.write_sdf(folder / "mac.sdf", digits=6)
    return (folder / "mac.sdf").read_text()


def test_derates_stay_out_of_the_delays_of_wires(tmp_path):
    plain = routed_sdf(tmp_path, "")
    assert re.search(r"INTERCONNECT \w+/Y \S+ \(0\.00[1-9]", plain)
    derates = "set_timing_derate -late -clock 2; set_timing_derate -early -net_delay -rise 0.5"
    assert routed_sdf(tmp_path, derates) == plain
    with pytest.raises(api.AtlasError, match="a derate of 0"):
        routed_sdf(tmp_path, "set_timing_derate -early 0")


def test_a_check_is_read_at_the_slews_that_timing_uses(tmp_path):
    """Setup takes the fast clock edge and the slow data, and hold the reverse."""
    (tmp_path / "top.v").write_text("module top (input clk, a); DFF_X1 r (.CK(clk), .D(a)); endmodule")
    slews = "set_input_transition -min 0.01 {clk a}; set_input_transition -max 0.4 {clk a}"
    (tmp_path / "top.sdc").write_text(f"{CLOCK}set_propagated_clock clk; {slews}")
    with api.load_design(MAC.liberty, tmp_path / "top.v", tmp_path / "top.sdc") as design:
        design.write_sdf(tmp_path / "top.sdf")
    checks = re.findall(r"(SETUP|HOLD) \(posedge D.*::(.*)\)\)", (tmp_path / "top.sdf").read_text())
    assert dict(checks) == {"SETUP": "0.113", "HOLD": "0.017"}
