"""LibreLane's unedited sign-off script, against what it gave under OpenSTA."""

import gzip
import json
import re
import tomllib

import pytest

from tests.conftest import lacking
from tests.support.librelane import INSTALLED, passages, run_librelane, words_and_numbers, wrong_metrics
from tests.support.shell import STA

# Of a slack, in the unit of the case's library: 3 ps with parasitics, and otherwise the precision of floats.
TOLERANCES = {
    "gcd_nangate45": 2e-5,
    "gcd_sky130hd": 3e-3,
    "clocking_sky130hd": 3e-3,
    "wb_dma_tau15": 3.0,
    "ibex_sky130hd": 2e-4,
}


@pytest.fixture(autouse=True)
def librelane(tcl):
    if not (INSTALLED / "librelane").is_dir():
        lacking("`make test` installs LibreLane's scripts")


def stored_metrics(shared, case):
    return json.loads((shared / "timing" / case / "librelane/metrics.json").read_text())


def without_ties(name, text):
    """Either tool may name any of the registers that tie, and list tied rows in any order."""
    text = re.sub(
        r"(?m)(^.*\(VIOLATED\)\n){2,}", lambda rows: "".join(sorted(rows[0].splitlines(True))), text
    )
    return (
        re.sub(r"(0\.000000 +\w+ latency) \S+", r"\1", text) if name.startswith(("skew", "clock")) else text
    )


def assert_same_reports(log, stored, tolerance):
    found, expected = passages(log), passages(stored)
    assert found.keys() == expected.keys()
    for key in expected:
        ours, theirs = (
            words_and_numbers(without_ties(key[0], "".join(each[key]))) for each in (found, expected)
        )
        assert ours[0] == theirs[0], key
        assert ours[1] == pytest.approx(theirs[1], abs=tolerance, rel=0.02 if "power" in key[0] else 5e-3), (
            key
        )
    ours, theirs = ([*map(float, re.findall(r"(\S+)   slack \(", text))] for text in (log, stored))
    assert ours == pytest.approx(theirs, abs=tolerance), "the paths are in another order"


@pytest.mark.parametrize("case", TOLERANCES)
def test_the_metrics_and_reports_are_opensta_s(shared, tmp_path, case):
    run = run_librelane(shared, STA, case, tmp_path)
    assert not wrong_metrics(run.metrics, stored_metrics(shared, case), TOLERANCES[case])
    assert [path.stat().st_size > 1000 for path in sorted(tmp_path.glob("*__nom.*"))] == [True, True]
    if (log := shared / "timing" / case / "librelane/log.txt.gz").exists():
        assert_same_reports(run.log, gzip.decompress(log.read_bytes()).decode(), TOLERANCES[case])


def test_the_parasitics_of_every_block_are_kept(shared, tmp_path):
    """The reference is OpenSTA's with all the files, which it keeps if they are read without -corner."""
    golden = tomllib.loads((shared / "timing/mockarray_asap7/case.toml").read_text())["golden"]["spef"]
    metrics = run_librelane(shared, STA, "mockarray_asap7", tmp_path).metrics
    for check in "setup", "hold":
        slack = float(metrics[f"timing__{check}__ws__corner:nom"])
        assert slack == pytest.approx(1000 * golden[f"{check}_worst_slack"], abs=3)


def test_the_last_block_alone_gives_opensta_s_metrics(shared, tmp_path):
    """In OpenSTA 3.1 each `read_spef -corner` discards the files before it, so it timed only this block."""
    original, case = shared / "timing/mockarray_asap7", tmp_path / "case"
    spec = tomllib.loads((original / "case.toml").read_text())
    case.mkdir()
    top = gzip.decompress((original / spec["spef"]).read_bytes()).decode()
    (case / "one_net.spef").write_text(
        top[: top.index("*END") + 5]
    )  # the script must have a file for the top
    files = {key: [str(original / name) for name in spec[key]] for key in ("liberty", "verilog")}
    files |= {key: str(original / spec[key]) for key in ("sdc", "block_spef")}
    files |= {"top": spec["top"], "spef": "one_net.spef", "block_instances": spec["block_instances"][-1:]}
    (case / "case.toml").write_text("".join(f"{key} = {json.dumps(value)}\n" for key, value in files.items()))
    run = run_librelane(shared, STA, case, tmp_path / "run")
    assert not wrong_metrics(run.metrics, stored_metrics(shared, "mockarray_asap7"), 3.0)
