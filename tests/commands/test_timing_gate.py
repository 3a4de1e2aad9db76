"""`--check`, `--strict` and `--waive`, in a run and in a sweep, and what a report says was timed."""

import re

import pytest

from atlas_cli.api import AtlasError, run_timing
from tests.support.command import atlas, atlas_json
from tests.support.imported import EXAMPLES, imported

pytestmark = pytest.mark.usefixtures("tcl")

NETLIST = """module top (input k, input a, output y);
  DFF_X1 r (.CK(k), .D(a), .Q(q)); INV_X1 i (.A(q), .Y(late));
  NAND2_X1 g (.A(q), .B(late), .Y(y));
endmodule"""
SDC = "create_clock -period 1 k; set_input_delay 0.1 -clock k a; set_output_delay 0.1 -clock k y\n"
PAIR = {
    name: EXAMPLES / f"pair.{ending}" for name, ending in (("verilog", "v"), ("sdc", "sdc"), ("spef", "spef"))
}


def problem(folder, name, netlist=NETLIST, sdc=SDC, liberty=None):
    (folder / name).mkdir()
    return imported(folder / name, netlist, sdc, liberty).rename(folder / f"{name}.npz")


def failure(*arguments, **options):
    with pytest.raises(AtlasError) as caught:
        run_timing(*arguments, **options)
    return caught.value


def test_check_fails_when_nothing_is_timed(tmp_path):
    empty = problem(tmp_path, "empty", sdc="")
    assert atlas("timing", "run", empty).stdout.startswith("top is not timed")
    assert atlas_json("timing", "run", empty, "--check", status=6)["error"]["code"] == "A0730"
    assert failure(empty, strict=True, waive="unconstrained_endpoints").code == "A0730"


@pytest.mark.parametrize("sdc", ["set_max_delay 9 -to y", "set_min_delay 0 -to y"])
def test_check_passes_when_only_setup_or_only_hold_is_timed(tmp_path, sdc):
    run = run_timing(problem(tmp_path, "one_side", sdc=sdc), check=True)
    assert sum(side.endpoints for side in (run.setup, run.hold) if side) == 1


def test_one_unclocked_corner_fails_a_sweep_and_its_yield(tmp_path):
    corners = problem(tmp_path, "good"), problem(tmp_path, "empty", sdc="")
    text = atlas("timing", "sweep", *corners).stdout
    assert text.startswith("top is not timed at 1 of 2 corners")
    assert re.search(r"Not timed  at empty\n +2  unconstrained endpoints", text)
    sweep = atlas_json("timing", "sweep", *corners, "--check", "--samples", 20, status=6)
    assert sweep["error"]["message"] == "no endpoint of empty has a slack"
    assert sweep["monte_carlo"]["timing_yield"] == 0
    assert sweep["monte_carlo"]["corner_yields"] == {"good": 1, "empty": 0}


def test_a_misspelt_net_fails_strict_in_a_run_and_a_sweep(tmp_path):
    good, typo = problem(tmp_path, "good"), problem(tmp_path, "typo", NETLIST.replace(".B(late)", ".B(lat)"))
    run_timing(good, strict=True)
    assert run_timing(typo, check=True).untimed.undriven_inputs.first == ("g/B",)
    assert failure(typo, strict=True).message == "in top not all is timed: undriven inputs: 1"
    error = atlas_json("timing", "sweep", good, typo, "--strict", status=6)["error"]
    assert (error["code"], error["message"]) == ("A0702", "in typo not all is timed: undriven inputs: 1")
    atlas("timing", "sweep", good, typo, "--strict", "--waive", "undriven inputs")


@pytest.mark.parametrize("connection", [", .B()", "", ", .B(1'bz)"])
def test_an_open_input_fails_strict_unless_its_cell_is_a_spare(tmp_path, connection):
    netlist = NETLIST.replace(", .B(late)", connection).replace("endmodule", "INV_X1 spare (); endmodule")
    error = failure(problem(tmp_path, "open", netlist), strict=True)
    assert error.result.untimed.undriven_inputs.first == ("g/B",)


@pytest.mark.parametrize("group", ["cell_rise", "fall_transition", "timing ("])
def test_an_arc_or_a_table_that_is_misspelt_fails_strict(tmp_path, group):
    before, inverter, after = (EXAMPLES / "cells.lib").read_text().partition("INV_X1")
    liberty = before + inverter + after.replace(group, "x" + group, 1)
    error = failure(problem(tmp_path, "p", liberty=liberty), strict=True)
    assert error.result.untimed.arcs_without_delay.first == ("i/Y",)


def test_nets_that_the_spef_lacks_fail_strict(tmp_path):
    head, *nets = PAIR["spef"].read_text().split("*D_NET")
    (tmp_path / "part.spef").write_text(head + "*D_NET" + nets[0])
    sources = PAIR | {"liberty": EXAMPLES / "cells.lib", "spef": tmp_path / "part.spef"}
    run = run_timing(**sources, check=True)
    assert (run.provenance.wires.covered_nets, run.provenance.wires.nets) == (1, 3)
    assert "nets without parasitics: 2" in failure(**sources, strict=True).message


def test_a_waiver_excuses_only_its_own_kind_and_is_shown(tmp_path):
    file = problem(tmp_path, "p", sdc=SDC + "set_max_fanout 1 [current_design]")
    assert "max fanout" in failure(file, check=True, waive=["max_transition"]).message
    text = atlas("timing", "run", file, "--strict", "--waive", "Max-Fanout,max_transition").stdout
    assert text.startswith("top meets timing, with waivers")
    assert "Waived\n  1  max fanout\n  0  max transition\n" in text
    run = atlas_json("timing", "run", file, "--check", "--waive", "max_fanout")
    assert run["waived"] == [{"name": "max_fanout", "count": 1}]
    assert [rule["violations"] for rule in run["rules"] if rule["name"] == "max_fanout"] == [1]
    assert failure(EXAMPLES / "circuit.npz", check=True, waive="max_fanout").code == "A0701"
    assert failure(file, waive="setup").kind == "INVALID_ARGUMENT"
    assert "min_period, unconstrained_endpoints" in failure(file, waive="inouts").hint


def test_strict_says_what_a_released_file_did_not_record(shared):
    try:
        run = run_timing(shared / "released/d090dcd/routed.npz", strict=True)
    except AtlasError as error:
        run = error.result
    assert (run.provenance, run.untimed.undriven_inputs) == (None, None)
    assert "A0731" in [warning.code for warning in run.warnings]


def test_sources_and_their_problem_file_give_one_report_that_names_them(tmp_path):
    (tmp_path / "more.sdc").write_text("set_false_path -to [get_ports nowhere]")
    sources = PAIR | {"liberty": EXAMPLES / "cells.lib"}
    options = [word for name, file in sources.items() for word in (f"--{name}", file)]
    options += ["--sdc", tmp_path / "more.sdc", "--wires", "lumped"]
    atlas("timing", "import", *options, "-o", tmp_path / "p.npz")
    direct, by_file = (
        atlas_json("timing", "run", *each, "--paths", 1) for each in (options, [tmp_path / "p.npz"])
    )
    assert direct | {"seconds": None} == by_file | {"seconds": None}
    assert direct["provenance"]["files"]["sdc"] == [str(PAIR["sdc"]), str(tmp_path / "more.sdc")]
    assert any("nowhere" in warning["message"] for warning in by_file["warnings"])
    for command in "run", "sweep":
        text = atlas("timing", command, tmp_path / "p.npz").stdout
        assert re.search(rf"spef +{re.escape(str(PAIR['spef']))}\n +wires +lumped, with parasitics for", text)
    assert "cannot change" in failure(tmp_path / "p.npz", sdc=PAIR["sdc"]).message
