"""`--spef` and `--wires` through the real command."""

import csv
import gzip
import tomllib

import numpy as np
import pytest

from tests.support.circuits import write
from tests.support.command import atlas, atlas_json
from tests.support.reader_samples import BLOCK_SPEF, ROUTED_VERILOG, TOP_SPEF

CASES = ["clocking_sky130hd", "gcd_sky130hd", "mockarray_asap7", "pll_sky130hd", "wb_dma_tau15"]


def read_slacks(lines):
    rows = csv.DictReader(lines)
    return {
        (row["pin"], key): float(row[key])
        for row in rows
        for key in ("setup_slack", "hold_slack")
        if row[key]
    }


def slacks_of(folder, options, scratch):
    case = tomllib.loads((folder / "case.toml").read_text())
    inputs = [f"--{key}={file}" for key in ("liberty", "verilog") for file in case[key]]
    inputs += [f"--sdc={case['sdc']}", f"--spef={case['spef']}"]
    inputs += [f"--spef={block}={case['block_spef']}" for block in case.get("block_instances", [])]
    summary = atlas_json("timing", "import", *inputs, *options, "-o", scratch / "p.npz", cwd=folder)
    assert summary["wires"]["uncovered_nets"] == []
    atlas("timing", "run", scratch / "p.npz", "--endpoints", scratch / "slacks.csv")
    return read_slacks((scratch / "slacks.csv").read_text().splitlines())


@pytest.mark.parametrize("case", CASES)
def test_routed_designs_agree_with_opensta(shared, tmp_path, case):
    folder = shared / "timing" / case
    lumped, rc = (slacks_of(folder, options, tmp_path) for options in (["--wires", "lumped"], []))
    stored = {}
    for mode in "spef_lumped", "spef":
        with gzip.open(folder / mode / "endpoints.csv.gz", "rt") as lines:
            stored[mode] = read_slacks(lines)
    assert lumped == pytest.approx(stored["spef_lumped"], abs=1e-5, rel=0)
    assert rc.keys() == stored["spef"].keys()

    for check in "setup_slack", "hold_slack":
        errors = [
            [abs(ours[key] - slack) for key, slack in stored["spef"].items() if key[1] == check]
            for ours in (rc, lumped)
        ]
        with_rc, with_lumped = np.percentile(errors, 95, axis=1)
        assert with_rc <= with_lumped / 3, check


@pytest.fixture
def command(tmp_path):
    """The import of the sample, in a folder whose SPEF files have awkward names."""
    (tmp_path / "corner=slow.spef").write_text(TOP_SPEF)
    (tmp_path / "b=1.spef.gz").write_bytes(gzip.compress(BLOCK_SPEF.encode()))
    inputs = [f"--{key}={path}" for key, path in write(tmp_path, ROUTED_VERILOG, "").items()]
    return ["timing", "import", *inputs, "-o", "p.npz"]


def test_a_path_may_hold_an_equals_sign_and_an_instance_may_be_a_pattern(command, tmp_path):
    done = atlas(*command, "--spef", "corner=slow.spef", "--spef", "b*=b=1.spef.gz", cwd=tmp_path)
    assert "rc, with parasitics for 3 of 3 nets" in done.stdout


def test_every_uncovered_net_is_listed(command, tmp_path):
    report = atlas_json(*command, "--spef", "corner=slow.spef", "--wires", "lumped", cwd=tmp_path)
    assert (report["wires"]["model"], report["wires"]["uncovered_nets"]) == ("lumped", ["y", "n"])
    assert "A0370" in [warning["code"] for warning in report["warnings"]]


def test_an_instance_that_is_no_block_is_a_usage_error(command, tmp_path):
    done = atlas(*command, "--spef", "u2=b=1.spef.gz", status=2, cwd=tmp_path)
    assert "'u2' is not an instance of a module with contents" in done.stderr
    assert "b=FILE" in done.stderr
