"""Seeded sequences of every kind of edit give the slacks of a fresh import of the written files."""

import pytest

from atlas_cli import api
from tests.support.circuits import write
from tests.support.edits import (
    ROUTED,
    RandomEdits,
    assert_equals_fresh_import,
    assert_equals_lowering,
    case_sources,
)

pytestmark = pytest.mark.usefixtures("tcl")

NESTED = r"""
module leaf (ck, a, y, thru); input ck; input [1:0] a; output y; output thru; wire n, m;
  AND2 g (.A(a[0]), .B(a[1]), .Y(n)); DRV d (.A(n), .Y(m)); DFF r (.CK(ck), .D(m), .Q(y));
  assign thru = a[0];
endmodule
module pair (ck, a, y); input ck; input [1:0] a; output [0:1] y; wire t, c;
  DRV tree (.A(ck), .Y(c));
  leaf u0 (.ck(c), .a(a), .y(y[0]), .thru(t)); leaf \u[1] (.ck(c), .a({t, y[0]}), .y(y[1]), .thru());
endmodule
module top (clk, in, out, copy); input clk; input [1:0] in; output [1:0] out; output copy;
  wire [1:0] q; wire \x/y , k, l, m, s, c1, c2, e;
  DRV root (.A(clk), .Y(c1)); DRV2 branch (.A(c1), .Y(c2));
  pair p (.ck(c1), .a(in), .y(q)); pair o (.ck(c2), .a({\x/y , m}), .y(out));
  XOR2 \mix.0 (.A(q[0]), .B(q[1]), .Y(\x/y )); DRV f (.A(\x/y ), .Y(k));
  STORE hold (.CLOCK(c2), .D(k), .Q(l)); DRV2 h (.A(l), .Y(m));
  MUX2 pick (.A(m), .B(out[0]), .S(q[1]), .Y(s)); OR2 tied (.A(s), .B(1'b0), .Y(e));
  DFF2 last (.CK(c1), .D(e), .Q());
  assign copy = out[1];
endmodule
"""
FLOPS, LATCHES = (
    NESTED.replace("STORE", cell).replace("CLOCK", pin) for cell, pin in [("DFF", "CK"), ("LATCH", "G")]
)
IDEAL = """create_clock -name clk -period 4 clk
set_input_delay 0.5 -clock clk in; set_output_delay 0.5 -clock clk {out copy}
set_driving_cell -lib_cell DRV in; set_load 0.02 out
"""
PROPAGATED = IDEAL + "set_propagated_clock clk; set_timing_derate -early 0.9; set_timing_derate -late 1.1\n"
EXCEPTIONS = """set_multicycle_path 2 -from p/u0/r -to last/D; set_false_path -through pick/S
set_max_delay 3 -through f/Y; set_timing_derate -late -clock 1.2; set_timing_derate -late 1.3 h
"""
NAMED = ("p/u0/r", "last", "pick", "f", "h")


def walk(sources, folder, seed, rounds, steps, backend="cpu", **options):
    with api.load_design(**sources, backend=backend) as design:
        edits = RandomEdits(design, seed, **options)
        for _ in range(rounds):
            for _ in range(steps):
                edits.step()
            assert_equals_lowering(design)
        assert_equals_fresh_import(design, sources, folder)
    return (
        sum(count for (_, method), count in edits.methods.items() if method == "cone") / edits.methods.total()
    )


@pytest.mark.parametrize(
    ("circuit", "sdc", "patched"),
    [
        (FLOPS, IDEAL, 0.7),
        (FLOPS, PROPAGATED, 0.7),
        (FLOPS, PROPAGATED + EXCEPTIONS, 0.5),
        (LATCHES, IDEAL + EXCEPTIONS, 0.5),
        (LATCHES, PROPAGATED, 0),
        (FLOPS, IDEAL + "set_wire_load_model -name tenths", 0.1),
    ],
    ids=["ideal", "propagated", "exceptions", "latches", "latch windows", "wire loads"],
)
def test_edits_across_a_hierarchy(tmp_path, circuit, sdc, patched):
    assert walk(write(tmp_path, circuit, sdc), tmp_path, len(sdc), 10, 3, fixed=NAMED) >= patched


def test_edits_that_delete_cells(tmp_path):
    kinds = ("resize", "buffer", "unbuffer", "delete", "trial", "trial")
    assert walk(write(tmp_path, FLOPS, PROPAGATED), tmp_path, 1, 6, 3, kinds=kinds) > 0


@pytest.mark.parametrize("wires", ["rc", "lumped"])
def test_edits_of_a_routed_design(tmp_path, wires):
    assert walk(ROUTED | {"wires": wires}, tmp_path, 2, 8, 5) > 0.7


@pytest.mark.parametrize(("case", "wires"), [("gcd_nangate45", None), ("clocking_sky130hd", "rc")])
def test_edits_of_a_real_design(shared, tmp_path, case, wires):
    assert walk(case_sources(shared, case, wires), tmp_path, 0, 4, 8) > 0.7


def walk_on_a_gpu(folder):
    sources = write(folder, LATCHES, IDEAL + EXCEPTIONS)
    return walk(ROUTED, folder, 3, 3, 6, "cuda"), walk(sources, folder, 4, 2, 6, "cuda", fixed=NAMED)


def test_edits_on_a_gpu(driver, tmp_path):
    assert min(driver.run(walk_on_a_gpu, tmp_path)) >= 0.5
