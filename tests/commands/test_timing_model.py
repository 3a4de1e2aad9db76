"""`atlas timing model`, judged by the slacks of a top that uses the model."""

import re
from dataclasses import replace

import pytest

from tests.support.command import atlas_json
from tests.support.exports import MAC, Block, installed, our_slacks, peer_slacks, text_of, top_around
from tests.support.imported import EXAMPLES
from tests.support.shell import run

pytestmark = pytest.mark.usefixtures("tcl")


@pytest.mark.parametrize(
    ("name", "tolerance", "compared"),
    [
        ("gcd_nangate45", 2e-5, "."),
        ("gcd_sky130hd", 1e-3, "."),
        # Here OpenSTA's model holds the loads of the block's outputs, and arcs of -12 ns and of infinity.
        ("clocking_sky130hd", 1e-3, "setup block/|hold block/sel"),
    ],
)
def test_a_top_gets_the_slacks_that_the_model_of_opensta_gives_it(
    name, tolerance, compared, shared, tmp_path
):
    case = shared / "timing" / name
    run(tmp_path, Block.of_case(case).as_librelane_loads_it() + "write_timing_model ours.lib")
    (tmp_path / "theirs.lib").write_text(text_of(case / "librelane" / "model.lib.gz").replace("INF", "0"))
    sta = installed("sta", "opensta")
    found = [peer_slacks(sta, tmp_path, top_around(tmp_path, tmp_path / "theirs.lib").script())]
    top = top_around(tmp_path, tmp_path / "ours.lib")
    with top.load() as design:
        found += [peer_slacks(sta, tmp_path, top.script()), our_slacks(design)]
    wanted, from_opensta, from_atlas = (
        {key: slack for key, slack in slacks.items() if re.match(compared, " ".join(key))} for slacks in found
    )
    assert len(wanted) >= 16
    assert from_opensta == pytest.approx(wanted, abs=tolerance)
    assert from_atlas == pytest.approx(wanted, abs=tolerance)


def test_the_model_gives_the_ports_the_slacks_that_the_netlist_gives_them(tmp_path):
    (tmp_path / "block.sdc").write_text("create_clock -name clk -period 10 clk; set_propagated_clock clk")
    block = replace(MAC, sdc=[tmp_path / "block.sdc"], spef=[])
    names = ["--cell-name", "mac", "--library-name", "macs"]
    document = atlas_json("timing", "model", *block.options(), *names, "-o", tmp_path / "mac.lib.gz")
    assert (document["design"], document["warnings"]) == ("mac", [])
    assert re.match(r'library \("macs"\)', text_of(tmp_path / "mac.lib.gz"))

    top = top_around(tmp_path, tmp_path / "mac.lib.gz")
    flat = replace(top, liberty=MAC.liberty, verilog=[*top.verilog, *MAC.verilog])
    with top.load() as modelled, flat.load() as whole:
        for hold in False, True:
            for port in ["clear", *(f"{bus}_{bit}_" for bus in "ab" for bit in range(4))]:
                ours, wanted = (each.paths(starts=port, hold=hold)[0].slack for each in (modelled, whole))
                assert ours == pytest.approx(wanted, abs=1e-6), port
            for port in (f"y_{bit}_" for bit in range(8)):
                assert modelled.slack(port, hold=hold) == pytest.approx(
                    whole.slack(port, hold=hold), abs=1e-6
                )


def test_an_output_that_a_shorter_path_reaches_is_named(tmp_path):
    (tmp_path / "two.v").write_text(
        "module two(a, y, z); input a; output y, z; wire slow;\n"
        "BUF_X1 late (.A(a), .Y(slow)); NAND2_X1 both (.A(a), .B(slow), .Y(y));\n"
        "BUF_X1 only (.A(a), .Y(z));\n"
        "endmodule\n"
    )
    sources = "--liberty", EXAMPLES / "cells.lib", "--verilog", tmp_path / "two.v"
    (warning,) = atlas_json("timing", "model", *sources, "-o", tmp_path / "two.lib")["warnings"]
    assert warning["code"] == "A0872" and "only the longest paths to y, so hold" in warning["message"]
