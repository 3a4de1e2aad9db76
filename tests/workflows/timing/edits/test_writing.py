"""What an edited design writes, as Atlas, OpenSTA and Yosys read it."""

import shutil
import subprocess

import pytest

from atlas_cli import api
from tests.conftest import lacking
from tests.support.circuits import write
from tests.support.command import atlas
from tests.support.edits import FLOPS, IDEAL, ROUTED, RandomEdits, both, case_sources, opensta_reads

pytestmark = pytest.mark.usefixtures("tcl")

SAME_LOGIC = ("resize", "buffer", "buffer", "unbuffer", "by_hand", "trial")
ODD = r"""
module stub (a, y); input [2:0] a; output y; endmodule
module inner (.p({l, r}), .q(w)); input l, r; output w; AND2 \and (.A(l), .B(r), .Y(w)); endmodule
module top (clk, \in[0] , bus, out, zero); input clk, \in[0] ; input [-1:0] bus;
  output [3:3] out; output zero;
  wire \a/b , \1st , \[exit] ;
  inner i (.p(bus), .q(\a/b )); stub s (.a({\in[0] , 1'b1, \1st }), .y());
  DRV \$g{ (.A(\a/b ), .Y(\1st )); DRV \g[exit] (.A(\1st ), .Y(\[exit] ));
  DFF r (.CK(clk), .D(\[exit] ), .Q(out[3]));
  assign zero = 1'b0;
endmodule
"""
ODD_SDC = "create_clock -name clk -period 9 clk; set_input_delay 1 -clock clk bus"


def program(name):
    if not (found := shutil.which(name)):
        lacking(f"{name} is not installed")
    return found


def edited(sources, steps, seed=0, kinds=SAME_LOGIC):
    design = api.load_design(**sources)
    edits = RandomEdits(design, seed, kinds)
    for _ in range(steps):
        edits.step()
    return design


def connections(design):
    cells = {name: design.cell_of(name) for name in design.instances()}
    return cells, {pin: net for name in cells for pin in design.pins_of(name) if (net := design.net_of(pin))}


def worst_slack_of_opensta(folder, commands):
    (folder / "run.tcl").write_text(f"{commands}\nreport_worst_slack -digits 6\n")
    done = subprocess.run(
        [program("sta"), "-no_splash", "-exit", folder / "run.tcl"],
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert "Error" not in done.stdout + done.stderr
    return float(done.stdout.split()[-1])


def test_names_buses_and_ports_survive(tmp_path):
    sources = write(tmp_path, ODD, ODD_SDC)
    with api.load_design(**sources) as design:
        for net in "a/b", "out[3]", "zero", "bus[-1]":
            design.insert_buffer(net, "BUF")
        design.write_verilog(tmp_path / "out.v.gz")
        with api.load_design(**sources | {"verilog": tmp_path / "out.v.gz"}) as again:
            assert connections(again) == connections(design)
            assert both(again) == both(design)
        with pytest.raises(api.AtlasError, match="is also an input"):
            design.write_verilog(sources["verilog"])


def test_only_the_edited_instance_of_a_module_gets_a_copy(tmp_path):
    with api.load_design(**write(tmp_path, FLOPS, IDEAL)) as design:

        def modules():
            design.write_verilog(tmp_path / "out.v")
            lines = (tmp_path / "out.v").read_text().splitlines()
            return [line.split()[1] for line in lines if line.startswith("module")]

        assert modules() == ["leaf", "pair", "top"]
        design.insert_buffer("c1", "BUF", ["p/tree/A", "last/CK"])
        assert modules() == ["leaf", "pair", "top"]
        design.swap_cell("o/u0/d", "DRV2")
        assert modules() == ["leaf", "pair", "leaf_eco1", "pair_eco1", "top"]


def test_yosys_proves_sizing_and_buffering_equivalent(tmp_path):
    sources = write(tmp_path, FLOPS, IDEAL)
    with edited(sources, 25) as design:
        design.write_verilog(tmp_path / "out.v")
    text = (tmp_path / "out.v").read_text()
    assert "eco_port" in text and "eco_buffer" in text
    (tmp_path / "wrong.v").write_text(text.replace("XOR2", "OR2"))

    def proves(netlist):
        read = "read_liberty round.lib; read_verilog {}; hierarchy -check -top top; flatten; "
        read += "rename top {}; design -stash {}; "
        script = "".join(
            read.format(file, side, side) for file, side in [("top.v", "gold"), (netlist, "gate")]
        )
        script += "design -copy-from gold gold; design -copy-from gate gate; equiv_make gold gate both; "
        script += "hierarchy -top both; equiv_simple -seq 2; equiv_induct; equiv_status -assert"
        return (
            subprocess.run(
                [program("yosys"), "-q", "-p", script], cwd=tmp_path, capture_output=True
            ).returncode
            == 0
        )

    assert (proves("out.v"), proves("wrong.v")) == (True, False)


def test_opensta_agrees_with_the_written_files_and_with_the_script(tmp_path):
    ideal = {key: value for key, value in ROUTED.items() if key != "spef"}
    with edited(ideal, 20) as design:
        design.write_edits(tmp_path / "edits.tcl")
        replayed = worst_slack_of_opensta(
            tmp_path, f"{opensta_reads(ideal)}\nsource {tmp_path / 'edits.tcl'}"
        )
        assert replayed == pytest.approx(design.worst_slack(), abs=1e-5)
    with edited(ROUTED | {"wires": "lumped"}, 20, kinds=(*SAME_LOGIC, "load")) as design:
        written = ROUTED | {"verilog": tmp_path / "out.v", "spef": tmp_path / "out.spef"}
        design.write_verilog(written["verilog"])
        design.write_spef(written["spef"])
        with api.load_design(**written, wires="lumped") as again:
            assert again.slacks() == pytest.approx(design.slacks(), abs=1e-9)
        found = worst_slack_of_opensta(tmp_path, f"set_delay_calculator lumped_cap\n{opensta_reads(written)}")
        assert found == pytest.approx(design.worst_slack(), abs=1e-4)


def test_the_script_gives_no_new_net_the_name_of_a_port(tmp_path):
    with api.load_design(**write(tmp_path, FLOPS, IDEAL)) as design:
        design.insert_buffer("copy", "DRV", ["copy"])
        design.write_edits(tmp_path / "edits.tcl")
    assert "make_net eco_net_" in (tmp_path / "edits.tcl").read_text()


def test_the_script_never_runs_a_name(tmp_path):
    sources = write(tmp_path, ODD, ODD_SDC)
    with api.load_design(**sources) as design:
        design.swap_cells(["$g{", "g[exit]"], "DRV2")
        design.set_load("[exit]", 0.25)
        design.write_edits(tmp_path / "edits.tcl")
    assert (tmp_path / "edits.tcl").read_text().splitlines() == [
        r"replace_cell \$g\{ DRV2",
        "replace_cell {g[exit]} DRV2",
        "set_load 0.25 [get_nets {[exit]}]",
    ]


def test_the_blocks_of_a_routed_hierarchy_become_one_file(shared, tmp_path):
    sources = case_sources(shared, "mockarray_asap7", "rc")
    with api.load_design(**sources) as design:
        for point in design.path().points[1:-1:2]:
            if net := design.net_of(point.pin):
                design.insert_buffer(net, "BUFx2_ASAP7_75t_R")
        design.write_verilog(tmp_path / "out.v")
        design.write_spef(tmp_path / "out.spef")
        with api.load_design(
            **sources | {"verilog": tmp_path / "out.v", "spef": tmp_path / "out.spef"}
        ) as again:
            assert again.slacks() == pytest.approx(design.slacks(), abs=2e-5)


@pytest.mark.parametrize("kinds", [("resize", "buffer"), ("buffer", "unbuffer", "load")])
def test_the_problem_file_answers_as_the_design_does(tmp_path, kinds):
    with edited(ROUTED, 10, kinds=kinds) as design:
        design.write_problem(tmp_path / "p.npz")
        with api.open_problem(tmp_path / "p.npz") as stored:
            assert stored.slacks() == pytest.approx(design.slacks(), abs=2e-5)
            endpoint = design.path().endpoint
            assert stored.slack(endpoint) == stored.worst_slack() == stored.path().slack
            assert stored.pin_arrays().instance_name.tolist() == design.instances()
            with pytest.raises(api.AtlasError, match="has no netlist"):
                stored.swap_cell("any", "BUF")
    assert atlas("timing", "run", tmp_path / "p.npz").returncode == 0
