"""`atlas timing import` on circuits of our own: what it reports, refuses and writes."""

import json
import re

import numpy as np
import pytest

from tests.support.circuits import write
from tests.support.command import atlas, atlas_json
from tests.support.round_cells import LIBERTY

PIPELINE = "DFF a clk in q; BUF b q d; DFF c clk d out"
CLOCK = "create_clock -name c -period 10 clk\n"

pytestmark = pytest.mark.usefixtures("tcl")


def arguments(folder, circuit, sdc):
    files = [word for option, path in write(folder, circuit, sdc).items() for word in (f"--{option}", path)]
    return ["timing", "import", *files, "-o", folder / "top.npz"]


def test_the_report_counts_what_is_timed_and_what_is_not(tmp_path):
    circuit = f"{PIPELINE}; DFF half clk n h; INV i h n; DFF loose other q r"
    sdc = (
        CLOCK
        + "create_generated_clock -name g -source clk -divide_by 2 half/Q\ncreate_clock -name v -period 4"
    )
    report = atlas_json(*arguments(tmp_path, circuit, sdc))
    counts = ("cells", "endpoints", "unconstrained_endpoints", "unclocked_registers")
    assert [report[key] for key in counts] == [6, 2, 3, 1]
    assert report["clocks"] == [
        {"name": "c", "period_ns": 10, "waveform_ns": [0, 5], "network": "ideal", "master": None},
        {"name": "g", "period_ns": 20, "waveform_ns": [0, 10], "network": "ideal", "master": "c"},
        {"name": "v", "period_ns": 4, "waveform_ns": [0, 2], "network": "virtual", "master": None},
    ]
    text = atlas(*arguments(tmp_path, circuit, sdc)).stdout
    assert "3 unconstrained endpoints, 1 unclocked register" in text
    assert "ideal, generated from c" in text


def test_a_loop_is_cut_named_and_written_the_same_each_time(tmp_path):
    command = arguments(tmp_path, "DFF a clk in q; AND2 g q back y; BUF b y back; DFF c clk y out", CLOCK)
    done = atlas(*command, "--json", env={"PYTHONHASHSEED": "1"})
    assert json.loads(done.stdout)["cut_arcs"] == [["g/B", "g/Y"]]
    assert re.search(r"A0610: \S+\.v:\d+: combinational loops were cut, .* from g/B to g/Y", done.stderr)
    first = (tmp_path / "top.npz").read_bytes()
    atlas(*command, env={"PYTHONHASHSEED": "2"})
    assert (tmp_path / "top.npz").read_bytes() == first


def test_a_plain_clock_tree_needs_one_tag_and_no_maps(tmp_path):
    sdc = "create_clock -name c -period 10 root; set_propagated_clock c; set_input_delay 1 -clock c in"
    atlas(*arguments(tmp_path, f"INV t0 root t; INV t1 t clk; {PIPELINE}", sdc))
    with np.load(tmp_path / "top.npz") as arrays:
        assert set(arrays["launch_tag"]) == {0}
        assert not {"arc_map", "wire_delay", "feedback_node"} & set(arrays)
        assert len(arrays["load"]) == 1 + 2 + 5  # the undriven pins, the inputs and the cells


@pytest.mark.parametrize(
    ("sdc", "code", "message"),
    [
        (
            "\ncreate_generated_clock -name g -source clk -divide_by 2 a/Q",
            "A0602",
            "top.sdc:2: no clock reaches the -source pin of the generated clock g",
        ),
        (CLOCK + "set_driving_cell -lib_cell LATCH -from_pin Q in", "A0404", "LATCH has no arc from Q"),
    ],
    ids=["master", "driving cell"],
)
def test_a_constraint_that_cannot_be_applied_is_refused_with_its_line(tmp_path, sdc, code, message):
    (tmp_path / "top.npz").write_text("earlier")
    error = atlas_json(*arguments(tmp_path, PIPELINE, sdc), status=3)["error"]
    assert (error["code"], message in error["message"]) == (code, True), error
    assert (tmp_path / "top.npz").read_text() == "earlier"


@pytest.mark.parametrize(("kind", "status", "code"), [("skew_rising", 0, "A0611"), ("sideways", 3, "A0601")])
def test_a_timing_group_that_is_not_applied_is_named(tmp_path, kind, status, code):
    command = arguments(tmp_path, PIPELINE, CLOCK)
    (tmp_path / "round.lib").write_text(LIBERTY.replace("hold_rising", kind))
    stderr = atlas(*command, status=status).stderr
    assert code in stderr
    assert f"the timing_type {kind} of cell DFF" in stderr
    assert "round.lib:" in stderr


def test_an_input_is_never_the_output(tmp_path):
    command = arguments(tmp_path, PIPELINE, CLOCK)
    atlas(*command[:-1], tmp_path / "top.v", status=2)
    assert "module top" in (tmp_path / "top.v").read_text()
