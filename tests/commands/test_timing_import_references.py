"""Real designs through `timing import` and `timing run`, against OpenSTA's stored results."""

import csv
import gzip
import tomllib

import numpy as np
import pytest

from tests.support.command import atlas_json
from tests.support.netlists import CASES

# The stored results leave these ports out by name.
POWER_PORTS = {"VPWR", "VGND"}
LATE_ARRIVALS, IDEAL = slice(2, 4), 8
FAULTS = [
    "clock_driving_cell",
    "ideal_network_reset",
    "input_transition_clock",
    "latch_after_failing_latch",
    "logic_outlives_case",
    "macro_clock_tree",
    "max_delay_to_driver",
    "named_constant_nets",
    "propagate_all_clocks",
    "pulsed_latch",
    "reference_pin",
    "retaining_tables",
    "wire_load_port",
]


def table(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", newline="") as file:
        header, *rows = csv.reader(file)
    return header, {name: rest for name, *rest in rows if name not in POWER_PORTS}


def numbers(rows, names, count):
    return np.array([[float(field or "nan") for field in rows[name][:count]] for name in names])


def differs(ours, theirs, scale):
    return (np.isnan(ours) != np.isnan(theirs)) | (np.abs(ours - theirs) > 1e-5 + 1e-5 * np.abs(scale))


@pytest.mark.parametrize("name", [*CASES, "ariane_asap7", *(f"faults/{name}" for name in FAULTS)])
def test_slacks_and_pins_equal_the_reference(name, shared, tcl, tmp_path):
    folder = shared / "timing" / name
    case = tomllib.loads((folder / "case.toml").read_text())
    files = [
        word for key in ("liberty", "verilog") for file in case[key] for word in (f"--{key}", folder / file)
    ]
    problem, ends, pins = (tmp_path / file for file in ("problem.npz", "endpoints.csv", "pins.csv"))
    imported = atlas_json(
        "timing", "import", *files, "--sdc", folder / case["sdc"], "--top", case["top"], "-o", problem
    )
    run = atlas_json("timing", "run", problem, "--endpoints", ends, "--pins", pins, "--worst", "400")

    assert bool(imported["cut_arcs"]) == bool(case["counts"]["loop_edges"])
    pin_header, our_pins = table(pins)
    compare_endpoints(table(ends), table(folder / "ideal/endpoints.csv.gz"), our_pins)
    if (folder / "ideal/pins.csv.gz").exists():
        header, their_pins = table(folder / "ideal/pins.csv.gz")
        assert pin_header == header
        compare_pins(name, our_pins, their_pins, table(ends)[1])
    if name == "ariane_asap7":
        # OpenSTA lists 377, because it takes an excess of less than 1 fF for none.
        (rule,) = (rule for rule in run["rules"] if rule["name"] == "max_capacitance")
        assert (rule["violations"], sum(pin["slack"] < -0.001 for pin in rule["worst_pins"])) == (387, 377)


def compare_endpoints(ours, theirs, pins):
    assert ours[0] == theirs[0]
    (_, ours), (_, theirs) = ours, theirs
    assert {pin: row[2:] for pin, row in ours.items()} == {pin: row[2:] for pin, row in theirs.items()}
    names = list(theirs)
    arrivals = np.nan_to_num(np.abs(numbers(pins, names, 4)))
    behind = np.stack([arrivals[:, 2:].max(axis=1), arrivals[:, :2].max(axis=1)], axis=1)
    wrong = differs(numbers(ours, names, 2), numbers(theirs, names, 2), behind).any(axis=1)
    assert [(names[row], ours[names[row]], theirs[names[row]]) for row in np.flatnonzero(wrong)[:5]] == []


def compare_pins(case, ours, theirs, endpoints):
    assert ours.keys() == theirs.keys()
    names = list(theirs)
    our_values, their_values = numbers(ours, names, 9), numbers(theirs, names, 9)
    assert np.array_equal(our_values[:, IDEAL], their_values[:, IDEAL])
    wrong = differs(our_values, their_values, their_values)
    wrong[their_values[:, IDEAL] == 1] = False
    if case == "pll_sky130hd":
        # Its ring oscillator is one loop with nets of two drivers, and is cut elsewhere than in OpenSTA.
        wrong[["ringosc" in name or name.startswith("clockp") for name in names]] = False
    if case == "riscv_latch_sg13g2":
        # Where data misses a latch's closing edge, OpenSTA lets it go on from that edge less the setup time
        # of the early data slew, though the slack has the late one. Atlas has the late one in both. So a late
        # arrival may differ, but only by just what it does at the output of such a latch.
        failing = {pin.replace("/D", "/Q") for pin, row in endpoints.items() if float(row[0]) < 0}
        gap = (their_values - our_values)[:, LATE_ARRIVALS]
        at_latches = gap[[name in failing for name in names]].ravel()
        wrong[:, LATE_ARRIVALS] &= np.abs(gap[..., None] - at_latches).min(axis=-1) > 1e-5
    rows = np.flatnonzero(wrong.any(axis=1))[:5]
    assert [(names[row], ours[names[row]], theirs[names[row]]) for row in rows] == []
