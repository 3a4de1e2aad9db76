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
    case = tomllib.loads((folder / "case.toml").read_text())
    inputs = [f"--{key}={file}" for key in ("liberty", "verilog") for file in case[key]]
    inputs += [f"--sdc={case['sdc']}", f"--spef={case['spef']}"]
    inputs += [f"--spef={block}={case['block_spef']}" for block in case.get("block_instances", [])]
    summary = atlas_json("timing", "import", *inputs, *options, "-o", scratch / "p.npz", cwd=folder)
    assert summary["wires"]["uncovered_nets"] == []
    atlas("timing", "run", scratch / "p.npz", "--endpoints", scratch / "slacks.csv")
    return _slacks((scratch / "slacks.csv").read_text().splitlines())


def error_at(percentile, ours, stored, check):
    return np.percentile(
        [abs(ours[key] - slack) for key, slack in stored.items() if key[1] == check], percentile
    )
