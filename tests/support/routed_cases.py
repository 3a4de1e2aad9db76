"""The routed cases of the timing corpus, through the real command."""

import csv
import gzip
import tomllib

import numpy as np

from tests.support.command import atlas, atlas_json

CASES = ["clocking_sky130hd", "gcd_sky130hd", "mockarray_asap7", "pll_sky130hd", "wb_dma_tau15"]
CHECKS = ("setup_slack", "hold_slack")


def _slacks(lines):
    return {
        (row["pin"], check): float(row[check])
        for row in csv.DictReader(lines)
        for check in CHECKS
        if row[check]
    }


def stored_slacks(folder, mode):
    with gzip.open(folder / mode / "endpoints.csv.gz", "rt") as lines:
        return _slacks(lines)


def our_slacks(folder, options, scratch):
    """It leaves `pins.csv` in `scratch`."""
    case = tomllib.loads((folder / "case.toml").read_text())
    inputs = [f"--{key}={file}" for key in ("liberty", "verilog") for file in case[key]]
    inputs += [f"--sdc={case['sdc']}", f"--spef={case['spef']}"]
    inputs += [f"--spef={block}={case['block_spef']}" for block in case.get("block_instances", [])]
    summary = atlas_json("timing", "import", *inputs, *options, "-o", scratch / "p.npz", cwd=folder)
    assert summary["wires"]["uncovered_nets"] == []
    atlas(
        "timing",
        "run",
        scratch / "p.npz",
        "--endpoints",
        scratch / "slacks.csv",
        "--pins",
        scratch / "pins.csv",
    )
    return _slacks((scratch / "slacks.csv").read_text().splitlines())


def error_at(percentile, ours, stored, check):
    return np.percentile(
        [abs(ours[key] - slack) for key, slack in stored.items() if key[1] == check], percentile
    )


def slew_errors(folder, scratch):
    """The largest signed relative error of each pin's slews, or None if the case stores none.

    Slews on an ideal clock are not used, and those in the ring oscillator depend on where it is cut.
    """
    if not (folder / "spef/pins.csv.gz").exists():
        return None
    with gzip.open(folder / "spef/pins.csv.gz", "rt") as lines:
        stored = [row for row in csv.DictReader(lines) if row["ideal_clock"] == "0"]
    stored = [row for row in stored if not row["pin"].startswith("ringosc.")]
    ours = {row["pin"]: row for row in csv.DictReader((scratch / "pins.csv").read_text().splitlines())}
    columns = [column for column in stored[0] if column.startswith("slew")]
    theirs = np.array([[float(row[column]) for column in columns] for row in stored])
    found = np.array([[float(ours[row["pin"]][column]) for column in columns] for row in stored])
    errors = (found - theirs) / np.maximum(theirs, 1e-9)
    errors = np.take_along_axis(errors, np.abs(errors).argmax(axis=1)[:, None], axis=1)[:, 0]
    return errors[theirs.any(axis=1)]
