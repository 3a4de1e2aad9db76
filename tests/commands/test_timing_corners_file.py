"""`atlas timing sweep --corners`."""

import re
import shlex
import shutil
from collections import Counter
from pathlib import Path

import pytest

from atlas_cli.core.errors import AtlasError
from atlas_cli.core.progress import silent
from atlas_cli.core.timing.analysis.summary.verdict import Gate
from atlas_cli.core.timing.sweep import tally
from atlas_cli.core.timing.sweep.variation import Variation
from atlas_cli.workflows.timing.sweep import runners
from atlas_cli.workflows.timing.sweep.run import sweep_timing
from tests.support.command import atlas, atlas_json
from tests.support.imported import EXAMPLES, imported

pytestmark = pytest.mark.usefixtures("tcl")

CORNERS = """\
verilog = ["pair.v"]
sdc = "pair.sdc"
liberty = ["cells.lib"]
[corners.typical]
spef = ["pair.spef"]
[corners."slow 125C"]
liberty = ["slow.lib"]
spef = ["pair.spef"]
wires = "Lumped"
[corners.ideal]
"""


@pytest.fixture
def corners(tmp_path):
    for name in "pair.v", "pair.sdc", "pair.spef", "cells.lib":
        shutil.copy(EXAMPLES / name, tmp_path)
    slower = re.sub(
        r"values .*", lambda table: table[0].replace("0.0", "0.1"), (EXAMPLES / "cells.lib").read_text()
    )
    (tmp_path / "slow.lib").write_text(slower)
    (tmp_path / "corners.toml").write_bytes(CORNERS.replace("\n", "\r\n").encode("utf-8-sig"))
    return tmp_path / "corners.toml"


def sweep(file, samples=0):
    options = {"backend": "cpu", "threads": 1, "scheduler": None, "worst": 5, "endpoints": None}
    return sweep_timing(
        [], Variation(samples, 0, 0.3, 0.1), corners_file=file, gate=Gate(), progress=silent, **options
    )


def test_a_corners_file_gives_the_sweep_of_its_imports(corners):
    own = {
        "typical": ["--liberty", "cells.lib", "--spef", "pair.spef"],
        "slow 125C": ["--liberty", "slow.lib", "--spef", "pair.spef", "--wires", "lumped"],
        "ideal": ["--liberty", "cells.lib"],
    }
    for name, options in own.items():
        atlas(
            "timing",
            "import",
            "--verilog",
            "pair.v",
            "--sdc",
            "pair.sdc",
            *options,
            "-o",
            f"{name}.npz",
            cwd=corners.parent,
        )
    by_file, direct = (
        atlas_json("timing", "sweep", *given, "--samples", 100, cwd=corners.parent)
        for given in ([f"{name}.npz" for name in own], ["--corners", corners.name])
    )
    assert [corner | {"file": ""} for corner in by_file["corners"]] == direct["corners"]
    assert [by_file[key] for key in ("setup", "hold", "monte_carlo")] == [
        direct[key] for key in ("setup", "hold", "monte_carlo")
    ]
    assert len({corner["setup"]["worst_slack_ns"] for corner in direct["corners"]}) == 3


def test_each_file_is_read_once(corners, monkeypatch):
    opened, open_file = Counter(), Path.open

    def counting(path, *arguments, **options):
        opened[path.name] += path.parent == corners.parent
        return open_file(path, *arguments, **options)

    monkeypatch.setattr(Path, "open", counting)
    sweep(corners, samples=8)
    assert +opened == {file.name: 1 for file in corners.parent.iterdir()}


def test_samples_in_several_rounds_give_the_same_result(corners, monkeypatch):
    whole = sweep(corners, samples=500).monte_carlo
    for module in tally, runners:
        monkeypatch.setattr(module, "ROUND", 64)
    assert sweep(corners, samples=500).monte_carlo == whole
    assert 0 < whole.timing_yield < 1


def test_a_problem_that_is_overwritten_between_rounds_is_a_coded_error(tmp_path, monkeypatch):
    for module in tally, runners:
        monkeypatch.setattr(module, "ROUND", 64)
    file = imported(tmp_path, (EXAMPLES / "pair.v").read_text(), (EXAMPLES / "pair.sdc").read_text(), None)

    def overwrite(phase, _):
        if phase == "sampling":
            file.write_bytes((EXAMPLES / "circuit.npz").read_bytes())

    options = {"backend": "cpu", "threads": 1, "scheduler": None, "worst": 1, "endpoints": None}
    with pytest.raises(AtlasError, match="was changed during the run"):
        sweep_timing([file], Variation(200, 0, 0.03, 0.05), gate=Gate(), progress=overwrite, **options)


def test_constraints_that_two_corners_read_in_other_units_warn(tmp_path):
    (tmp_path / "ps.lib").write_text((EXAMPLES / "cells.lib").read_text().replace('"1ns"', '"1ps"'))
    for name in "cells.lib", "pair.v", "pair.sdc":
        shutil.copy(EXAMPLES / name, tmp_path)
    tables = 'corners.a.liberty = "ps.lib"\ncorners.b.liberty = "cells.lib"'
    (tmp_path / "c.toml").write_text(f'verilog = "pair.v"\nsdc = "pair.sdc"\n{tables}')
    (warning,) = sweep(tmp_path / "c.toml").warnings
    assert "a period of 0.0005 ns at a, but 0.5 ns at b" in warning.message
    (tmp_path / "pair.sdc").write_text("set_cmd_units -time ns\n" + (EXAMPLES / "pair.sdc").read_text())
    assert sweep(tmp_path / "c.toml").warnings == ()


def test_the_hint_of_a_failing_corner_is_a_command_that_shows_its_path(corners):
    (corners.parent / "pair.sdc").write_text((EXAMPLES / "pair.sdc").read_text().replace("0.5", "0.25"))
    error = atlas_json("timing", "sweep", "--corners", corners, "--check", status=6)["error"]
    assert error["message"].startswith("slow 125C fails setup")
    run = atlas_json(*shlex.split(error["hint"].split("`")[1])[1:])
    assert f"{run['paths'][0]['slack_ns']:.4g} ns" in error["message"]


@pytest.mark.parametrize(
    ("old", "new", "message", "hint"),
    [
        (
            'liberty = ["slow',
            'libery = ["slow',
            ":7: corner 'slow 125C': unknown key 'libery'",
            "did you mean liberty?",
        ),
        ("sdc =", "SDC =", ":2: unknown key 'SDC'", "did you mean sdc?"),
        ("slow.lib", "ss.lib", ":7: corner 'slow 125C': .*ss.lib does not exist", "relative to"),
        ('["pair.spef"]\nwires', '["u*=no.spef"]\nwires', ":8: .*no.spef does not exist", "relative to"),
        ('verilog = ["pair.v"]', "", ":4: corner 'typical': verilog names no file", "at the top"),
        ('"Lumped"', '"pi"', ":9: .* must be rc or lumped", ""),
        ('"pair.sdc"', "[1]", ":2: sdc must be a file's path", ""),
        ("[corners.ideal]", "[corner.ideal]", ":10: unknown key 'corner'", "did you mean corners?"),
        ("[corners.ideal]", "[corners.typical]", "not valid TOML: .*line 10", ""),
        (CORNERS[CORNERS.index("[corners") :], "", "there is no corner", "[corners.slow]"),
        ('["slow.lib"]', '["pair.v"]', r"corner 'slow 125C': .*pair\.v", ""),
    ],
)
def test_a_fault_is_named_with_its_line(corners, old, new, message, hint):
    corners.write_text(CORNERS.replace(old, new))
    with pytest.raises(AtlasError, match=message) as caught:
        sweep(corners)
    assert (caught.value.kind, hint in (caught.value.hint or "")) == ("INPUT_REJECTED", True)


@pytest.mark.parametrize("given", [[], ["a.npz", "--corners", "c.toml"]])
def test_a_sweep_takes_problems_or_a_corners_file(given):
    assert "either a PROBLEM" in atlas_json("timing", "sweep", *given, status=2)["error"]["hint"]
