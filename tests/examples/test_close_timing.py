"""The sizing example, run as a user would."""

import subprocess
import sys

import pytest

from atlas_cli import api
from tests.support.edits import ROUTED
from tests.support.imported import EXAMPLES


def test_it_repairs_a_routed_design_within_its_budget(tcl, tmp_path):
    (tmp_path / "tight.sdc").write_text("create_clock -name clk -period 1.9 clk")
    sources = ROUTED | {"sdc": tmp_path / "tight.sdc"}
    command = [
        sys.executable,
        EXAMPLES / "close_timing.py",
        *(f"--{key}={each}" for key, each in sources.items()),
    ]
    done = subprocess.run([*command, "--area=20", "-o", tmp_path / "out.v"], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    written = sources | {"verilog": tmp_path / "out.v", "spef": tmp_path / "out.v.spef"}
    with api.load_design(**sources) as before, api.load_design(**written) as after:
        assert before.total_negative_slack() / 2 < after.total_negative_slack()
        assert after.area() <= 1.2 * before.area()
        reported = float(done.stdout.splitlines()[-1].split()[2])
        assert after.total_negative_slack() == pytest.approx(reported, abs=1e-3)
