"""`atlas timing sdf`, judged by the programs that read its files: OpenSTA and Icarus Verilog."""

import re
import shutil
import subprocess
from dataclasses import replace
from itertools import pairwise

import pytest

from atlas_cli.core.timing.design.liberty.cell import Direction
from atlas_cli.workflows.timing.design.netlists import link_design
from tests.support.command import atlas, atlas_json
from tests.support.exports import (
    MAC,
    ROUTED,
    Block,
    installed,
    mac_without_derates,
    our_slacks,
    peer_slacks,
    text_of,
)

pytestmark = pytest.mark.usefixtures("tcl")


def simulate(folder, *files):
    installed("iverilog", "iverilog")
    subprocess.run(
        ["iverilog", "-gspecify", "-Ttyp", "-o", "sim", *files], cwd=folder, check=True, timeout=120
    )
    done = subprocess.run(["vvp", "-n", "sim"], cwd=folder, capture_output=True, text=True, timeout=120)
    return done.stdout + done.stderr


@pytest.mark.parametrize("name", ["mac", "gcd_sky130hd", "gcd_nangate45"])
def test_opensta_finds_our_slacks_with_our_delays_in_place_of_the_wires(name, tmp_path, request):
    sta = installed("sta", "opensta")
    block = mac_without_derates(tmp_path)
    if name != "mac":
        case = request.getfixturevalue("shared") / "timing" / name
        # Debian's OpenSTA lacks some options that the original constraints use.
        block = replace(Block.of_case(case), sdc=[case / "expanded.sdc.gz"])
    with block.load() as design:
        design.write_sdf(tmp_path / "ours.sdf", digits=7)
        ours = our_slacks(design)
    theirs = peer_slacks(sta, tmp_path, block.unzipped(tmp_path).script(wires=False) + "read_sdf ours.sdf\n")
    assert len(ours) >= 48 and theirs == pytest.approx(ours, abs=1e-5)


def test_a_simulation_adds_up_and_its_outputs_change_when_atlas_says(tmp_path):
    # Icarus before version 12 takes no wire delays, and no simulator knows of derates.
    block = mac_without_derates(tmp_path)
    options = ["--wires", "lumped", "--include-typ", "--divider", ".", "--merge-edges"]
    atlas("timing", "sdf", *block.options(), *options, "-o", tmp_path / "mac.sdf")
    log = simulate(tmp_path, *(ROUTED / name for name in ("cells.v", "mac.v", "bench.v")))
    assert "ERROR" not in log and "Unable to match" not in log

    changes = [(float(time), int(value)) for time, value in re.findall(r"SUM (\S+) (\d+)", log)]
    settled = {time // 10: value for time, value in changes}
    assert [*settled.values()] == [0, 15, 30, 45, 60, 75]
    last_edge = {}
    for (_, before), (time, after) in pairwise(changes):
        for bit in (bit for bit in range(8) if (before ^ after) >> bit & 1):
            last_edge[f"y[{bit}]", "rise" if after >> bit & 1 else "fall"] = (time - 5) % 10
    atlas("timing", "run", *block.options(), "--wires", "lumped", "--pins", tmp_path / "pins.csv")
    head, *rows = (line.split(",") for line in (tmp_path / "pins.csv").read_text().splitlines())
    pins = {row[0]: dict(zip(head, row, strict=True)) for row in rows}
    arrivals = {(pin, edge): float(pins[pin][f"arrival_max_{edge}"]) for pin, edge in last_edge}
    assert len(last_edge) >= 10 and last_edge == pytest.approx(arrivals, abs=0.0025)  # five delays, to 1 ps


def stub(cell):
    """A module with the cell's ports and paths, and no logic."""
    pins = [pin for pin in cell.pins if pin.direction in (Direction.INPUT, Direction.OUTPUT)]
    ports = ", ".join(f"{pin.direction.name.lower()} {pin.name}" for pin in pins)
    ends = {(cell.pins[arc.source].name, cell.pins[arc.target].name) for arc in cell.arcs if any(arc.delay)}
    drivers = "".join(f"buf ({to}, {start});" for to, start in {to: start for start, to in ends}.items())
    paths = "".join(f"({start} => {to}) = 0;" for start, to in ends)
    return f"module {cell.name} ({ports}); {drivers} specify {paths} endspecify endmodule\n"


@pytest.mark.parametrize("name", ["gcd_sky130hd", "gcd_nangate45"])
def test_icarus_finds_every_instance_and_path_of_a_real_design(name, shared, tmp_path):
    block = Block.of_case(shared / "timing" / name).unzipped(tmp_path)
    with block.load() as design:
        design.write_sdf(tmp_path / "a.sdf", divider=".", include_typ=True, merge_edges=True)
    cells = link_design(block.liberty, block.verilog, block.top)[0].cells
    bench = f'module bench; {block.top} dut (); initial $sdf_annotate("a.sdf", dut);'
    bench += 'initial #1 $display("done"); endmodule'
    (tmp_path / "bench.v").write_text("".join(map(stub, cells)) + bench)
    log = simulate(tmp_path, "bench.v", *block.verilog)
    assert [line for line in log.splitlines() if "not supported" not in line] == ["done"]


def test_the_file_can_be_zipped_or_piped_and_is_the_same_each_time(tmp_path):
    document = atlas_json("timing", "sdf", *MAC.options(), "-o", tmp_path / "mac.sdf.gz")
    assert (document["design"], document["out"]) == ("mac", str(tmp_path / "mac.sdf.gz"))
    assert atlas("timing", "sdf", *MAC.options(), "-o", "-").stdout == text_of(tmp_path / "mac.sdf.gz")


@pytest.mark.parametrize("command", ["sdf", "model"])
def test_an_input_is_never_replaced(command, tmp_path):
    netlist = shutil.copy(MAC.verilog[0], tmp_path)
    done = atlas("timing", command, *replace(MAC, verilog=[netlist]).options(), "-o", netlist, status=2)
    assert "is also an input" in done.stderr
