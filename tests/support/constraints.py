"""A small hierarchical design, and evaluating SDC text against it."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from atlas_cli.core.errors import AtlasError, Notice
from atlas_cli.core.timing.design.constraints import Constraints
from atlas_cli.workflows.timing.design.constraints import read_constraints
from tests.support.netlists import design_from
from tests.support.round_cells import LIBERTY

NETLIST = r"""
module stage (ck, d, q);
  input ck; input [1:0] d; output q;
  wire both;
  AND2 gate (.A(d[0]), .B(d[1]), .Y(both));
  DFF state (.CK(ck), .D(both), .Q(q));
endmodule

module top (clk, clk2, rst, in, out, pad);
  input clk, clk2, rst; input [2:0] in; output [1:0] out; inout pad;
  wire clk_n, mid, held, \flat/net[0] ;
  INV flip (.A(clk), .Y(clk_n));
  stage u1 (.ck(clk), .d(in[1:0]), .q(mid));
  stage u2 (.ck(clk_n), .d({mid, in[0]}), .q(out[0]));
  DFFR \flat/reg[0]  (.CK(clk2), .D(mid), .RN(rst), .Q(\flat/net[0] ));
  LATCH keep (.G(clk2), .D(\flat/net[0] ), .Q(held));
  BUF last (.A(held), .Y(out[1]));
  TBUF talk (.A(held), .EN(in[2]), .Y(pad));
endmodule
"""
CLOCKS = "create_clock -name a -period 10 clk; create_clock -name b -period 4 clk2; "


@cache
def design():
    return design_from(LIBERTY, NETLIST)


def names(pins):
    return [design().pin_name(int(pin)) for pin in pins]


@dataclass
class Read:
    constraints: Constraints
    notices: tuple[Notice, ...]

    def __getattr__(self, field):
        return getattr(self.constraints, field)

    @property
    def warnings(self):
        """(code, message) with the folder left out."""
        return [(notice.code, notice.message.rpartition("/c.sdc:")[2]) for notice in self.notices]


def read(text):
    with TemporaryDirectory() as folder:
        path = Path(folder, "c.sdc")
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return Read(*read_constraints([path], design()))


def refusal(text):
    with pytest.raises(AtlasError) as caught:
        read(text)
    return caught.value


def results(*scripts, setup=CLOCKS):
    """What each script returns, all from one interpreter."""
    joined = " ".join(f"[eval {{{script}}}]" for script in scripts)
    error = refusal(f"{setup}\nerror [join [list {joined}] |]")
    assert error.code == "A0402", error.message
    return error.message.partition(": ")[2].split("|")
