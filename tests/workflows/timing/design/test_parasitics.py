"""`--spef` and `--wires` through the real command."""

import gzip

import numpy as np
import pytest

from tests.support.circuits import write
from tests.support.command import atlas, atlas_json
from tests.support.reader_samples import BLOCK_SPEF, ROUTED_VERILOG, TOP_SPEF
from tests.support.routed_cases import CASES, our_slacks, slew_errors, stored_slacks

# The worst slack error in ps, and the share of pins whose slews are within 1%. Where that share is under 99%,
# OpenSTA's search for a crossing stops early: see docs/wires.md.
BOUNDS = {
    "clocking_sky130hd": (0.4, 0.975),
    "gcd_sky130hd": (0.6, 1),
    "mockarray_asap7": (1.1, None),
    "pll_sky130hd": (0.4, 0.995),
    "wb_dma_tau15": (0.6, 0.875),
}


@pytest.mark.parametrize("case", CASES)
def test_routed_designs_agree_with_opensta(shared, tmp_path, case):
    folder = shared / "timing" / case
    lumped, rc = (our_slacks(folder, options, tmp_path) for options in (["--wires", "lumped"], []))
    assert lumped == pytest.approx(stored_slacks(folder, "spef_lumped"), abs=1e-5, rel=0)
    picoseconds, share = BOUNDS[case]
    assert rc == pytest.approx(stored_slacks(folder, "spef"), abs=picoseconds / 1000, rel=0)
    if share:
        errors = slew_errors(folder, tmp_path)
        assert np.mean(np.abs(errors) <= 0.01) >= share
        assert np.mean(errors < -0.01) < 0.001  # a faster slew could hide a violation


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
