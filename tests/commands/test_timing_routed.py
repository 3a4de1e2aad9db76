"""A small routed design of our own against OpenSTA 3.1's slacks, for a clone that has no other data."""

import csv
from pathlib import Path

import pytest

from tests.support.command import atlas
from tests.support.imported import EXAMPLES

FOLDER = Path(__file__).with_name("routed")
SOURCES = ["--liberty", EXAMPLES / "cells.lib", "--verilog", "mac.v", "--sdc", "mac.sdc"]


@pytest.mark.parametrize(
    ("wires", "options", "tolerance"),
    [
        ("ideal", [], 1e-5),
        ("lumped", ["--spef", "mac.spef.gz", "--wires", "lumped"], 1e-5),
        ("rc", ["--spef", "mac.spef.gz"], 2.5e-3),
    ],
)
def test_slacks_equal_those_of_opensta(tcl, wires, options, tolerance):
    done = atlas("timing", "run", *SOURCES, *options, "--endpoints", "-", cwd=FOLDER)
    ours = {
        (check, row["pin"]): float(slack)
        for row in csv.DictReader(done.stdout.splitlines())
        for check in ("setup", "hold")
        if (slack := row[f"{check}_slack"])
    }
    stored = csv.DictReader((FOLDER / "opensta.csv").read_text().splitlines())
    theirs = {(row["check"], row["pin"]): float(row["slack"]) for row in stored if row["wires"] == wires}
    assert (len(theirs), done.stderr) == (48, "")
    assert ours == pytest.approx(theirs, abs=tolerance)
