import csv
from statistics import NormalDist

import numpy as np
import pytest

from tests.support.circuits import verilog
from tests.support.command import atlas, atlas_json
from tests.support.imported import imported, imported_case
from tests.support.random_problems import chain
from tests.support.round_cells import LIBERTY

CORNERS = ("gcd_nangate45_slow", "gcd_nangate45", "gcd_nangate45_fast")


@pytest.fixture(scope="module")
def corners(shared, tcl, tmp_path_factory):
    folder = tmp_path_factory.mktemp("corners")
    return [imported_case(shared / "timing" / case, folder / f"{case}.npz") for case in CORNERS]


def table(path):
    with path.open() as stream:
        return {row["pin"]: row for row in csv.DictReader(stream)}


def results(document):
    return {key: document[key] for key in ("corners", "setup", "hold", "monte_carlo")}


def test_corners_equal_their_runs_and_each_endpoint_gets_its_worst(corners, tmp_path):
    sweep = atlas_json("timing", "sweep", *corners, "--endpoints", tmp_path / "all.csv")
    tables = {}
    for file, corner in zip(corners, sweep["corners"], strict=True):
        run = atlas_json("timing", "run", file, "--endpoints", tmp_path / "one.csv")
        assert (corner["setup"], corner["hold"], corner["rules"]) == (run["setup"], run["hold"], run["rules"])
        tables[corner["name"]] = table(tmp_path / "one.csv")
    merged = table(tmp_path / "all.csv")
    assert len(merged) == 53
    for pin, row in merged.items():
        for side in ("setup", "hold"):
            worst = min(tables, key=lambda name: float(tables[name][pin][f"{side}_slack"]))
            assert (row[f"{side}_corner"], row[f"{side}_slack"]) == (
                worst,
                tables[worst][pin][f"{side}_slack"],
            )
    assert sweep["setup"]["worst_endpoints"][0]["corner"] == "gcd_nangate45_slow"
    assert sweep["hold"]["worst_endpoints"][0]["corner"] == "gcd_nangate45_fast"
    assert sweep["monte_carlo"] is None


def test_check_names_the_corners_that_fail(corners):
    error = atlas_json("timing", "sweep", *corners, "--check", status=6)["error"]
    assert error["message"].startswith("gcd_nangate45_slow fails setup")
    assert "fast" not in error["message"]


@pytest.mark.parametrize(
    ("case", "approximated"),
    [("gcd_sky130hd", False), ("clocking_sky130hd", True), ("riscv_latch_sg13g2", False)],
)
def test_zero_sigma_equals_run_and_an_approximation_is_said(shared, tcl, tmp_path, case, approximated):
    problem = imported_case(shared / "timing" / case, tmp_path / "p.npz")
    still = atlas_json("timing", "sweep", problem, "--samples", 3, "--global-sigma", 0, "--local-sigma", 0)
    run = atlas_json("timing", "run", problem)
    for side in ("setup", "hold"):
        assert set(still["monte_carlo"][side]["quantiles_ns"].values()) == {run[side]["worst_slack_ns"]}
    assert not still["monte_carlo"]["approximated_pessimism"]
    varied = atlas_json("timing", "sweep", problem, "--samples", 16)
    assert varied["monte_carlo"]["approximated_pessimism"] == approximated
    assert ("A0902" in [warning["code"] for warning in varied["warnings"]]) == approximated


def test_the_spread_of_a_chain_of_buffers_is_the_one_worked_out(tcl, tmp_path):
    """Sixteen 1 ns buffers in a row, in 16.5 ns."""
    tables = " ".join(
        f'{name}(scalar) {{ values("1"); }}'
        for name in ("cell_rise", "cell_fall", "rise_transition", "fall_transition")
    )
    (tmp_path / "c.lib").write_text(
        'library(l) { time_unit: "1ns"; capacitive_load_unit(1, pf); cell(B) { pin(A) { direction: input; }'
        f' pin(Y) {{ direction: output; function: "A"; timing() {{ related_pin: A; {tables} }} }} }} }}'
    )
    buffers = "".join(f"B b{n} (.A(n{n}), .Y(n{n + 1}));\n" for n in range(16))
    (tmp_path / "c.v").write_text(f"module top (input n0, output n16);\n{buffers}endmodule")
    (tmp_path / "c.sdc").write_text(
        "create_clock -name c -period 16.5\nset_input_delay 0 -clock c n0\nset_output_delay 0 -clock c n16"
    )
    atlas(
        "timing",
        "import",
        "--liberty",
        "c.lib",
        "--verilog",
        "c.v",
        "--sdc",
        "c.sdc",
        "-o",
        "c.npz",
        cwd=tmp_path,
    )
    for global_sigma, local_sigma, sigma in ((0.03, 0, 16 * 0.03), (0, 0.1, 4 * 0.1)):
        options = ["--samples", 200_000, "--global-sigma", global_sigma, "--local-sigma", local_sigma]
        sampled = atlas_json("timing", "sweep", tmp_path / "c.npz", *options)["monte_carlo"]
        slack = NormalDist(0.5, sigma)
        assert sampled["timing_yield"] == pytest.approx(1 - slack.cdf(0), abs=0.003)
        for level in ("0.01", "0.5", "0.95"):
            assert sampled["setup"]["quantiles_ns"][level] == pytest.approx(
                slack.inv_cdf(float(level)), abs=0.015
            )
        assert sampled["setup"]["critical_endpoints"] == [{"pin": "n16", "samples": 200_000}]
        assert sum(each["count"] for each in sampled["setup"]["histogram"]) == 200_000
        assert not sampled["exact_quantiles"]


def test_only_the_seed_changes_the_bits(corners, tmp_path):
    def sweep(*options, env=None):
        return results(atlas_json("timing", "sweep", *corners, "--samples", 300, *options, env=env))

    first = sweep("--threads", 1, "--endpoints", tmp_path / "all.csv")
    assert sweep("--threads", 3, env={"ATLAS_CPU_PATH": "portable"}) == first
    assert sweep("--seed", 1)["monte_carlo"]["setup"] != first["monte_carlo"]["setup"]
    counts = {pin: int(row["setup_worst_samples"]) for pin, row in table(tmp_path / "all.csv").items()}
    assert sum(counts.values()) == 300
    assert all(
        counts[each["pin"]] == each["samples"] for each in first["monte_carlo"]["setup"]["critical_endpoints"]
    )


def test_cuda_gives_the_same_sweep(corners, standin):
    arguments = "timing", "sweep", *corners[:2], "--samples", 40
    on_gpu = atlas_json(*arguments, "--backend", "cuda", env=standin().env)
    assert on_gpu["backend"] == "cuda"
    assert results(on_gpu) == results(atlas_json(*arguments))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--local-sigma", "5"], "--local-sigma is 5.0, but must be from 0 to 0.5"),
        (["--global-sigma", "nan"], "--global-sigma is nan"),
        (["--samples", "-1"], "--samples is -1"),
        (["bare.npz"], "a problem is listed twice"),
        ([], "bare.npz has a timing graph but no design"),
    ],
)
def test_wrong_arguments(tmp_path, options, message):
    np.savez(tmp_path / "bare.npz", **chain(2))
    assert (
        message
        in atlas_json("timing", "sweep", "bare.npz", *options, status=2, cwd=tmp_path)["error"]["message"]
    )


def test_a_check_that_has_a_clock_pin_but_no_clock_arrival_is_sampled(tcl, tmp_path):
    netlist = "module top (input k, input a, output y); DFF_X1 r (.CK(k), .D(a), .Q(y)); endmodule"
    sdc = "create_clock -period 1 k; set_max_delay 0.5 -ignore_clock_latency -from a -to r/D"
    still = ["--samples", 2, "--global-sigma", 0, "--local-sigma", 0]
    sweep = atlas_json("timing", "sweep", imported(tmp_path, netlist, sdc), *still)
    assert sweep["setup"]["worst_slack_ns"] == pytest.approx(0.5 - 0.044, abs=2e-3)
    assert sweep["monte_carlo"]["setup"]["quantiles_ns"]["0"] == sweep["setup"]["worst_slack_ns"]


def test_a_window_on_a_propagated_clock_is_said_to_be_approximated_even_with_no_crpr(tcl, tmp_path):
    sdc = """create_clock -period 10 clk; set_propagated_clock clk; create_clock -name far -period 10
        set_input_delay 7 -clock far in; set_output_delay 1 -clock far out"""
    problem = imported(tmp_path, verilog("SLOW t clk k; LATCHN l k in out"), sdc, LIBERTY)
    assert atlas_json("timing", "sweep", problem, "--samples", 2)["monte_carlo"]["approximated_pessimism"]
