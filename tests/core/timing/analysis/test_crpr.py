"""CRPR where very many launching registers compete."""

import numpy as np
import pytest

from atlas_cli import api
from tests.support import butterfly
from tests.support.circuits import write
from tests.support.imported import imported

pytestmark = pytest.mark.usefixtures("tcl")


def test_on_a_butterfly_endpoints_pins_and_paths_agree_with_a_list_of_all_paths(tmp_path):
    """With 256 registers the searches from the endpoints grow dear, and the lists of rivals take over."""
    with api.open_problem(imported(tmp_path, butterfly.butterfly(256), butterfly.SDC)) as design:
        for hold in False, True:
            slacks, pins = design.slacks(hold=hold), design.pin_arrays()
            paths = design.path_arrays(10**9, per_endpoint=10**9, hold=hold)
            assert len(paths.slack) == 256 * 256 * 2
            worst = np.full(len(pins), np.inf)
            np.minimum.at(worst, paths.pin, np.repeat(paths.slack, np.diff(paths.offset)))
            passed = np.isfinite(worst)
            assert pins.slack[passed, :, int(not hold)].min(axis=1) == pytest.approx(worst[passed], abs=1e-9)
            by_name = dict(zip(pins.name.tolist(), worst.tolist(), strict=True))
            assert slacks == pytest.approx({name: by_name[name] for name in slacks}, abs=1e-9)
        assert pins.slack_is_exact.all()


def test_a_slack_that_lacks_some_crpr_is_too_small_and_says_so(tmp_path):
    """Each register is behind a gate where two branches of the clock meet, so none can stand for another."""
    cells = ["SLOW root clk k", "BUF early k j", "BUF other j i", "DFF end k n1 out"]
    for leaf in range(128, 256):
        cells += [f"AND2 m{leaf} j i c{leaf}", f"DFF r{leaf} c{leaf} in n{leaf}"]
    cells += (f"AND2 g{node} n{2 * node} n{2 * node + 1} n{node}" for node in range(1, 128))
    sdc = "create_clock -period 30 clk; set_propagated_clock clk; set_timing_derate -clock -late 2"
    files = write(tmp_path, ";".join(cells), sdc)
    run = api.run_timing(**files, pin_slacks=tmp_path / "slacks.csv", explain=["g1/Y", "g2/Y"])
    assert [notice.code for notice in run.warnings] == ["A0711"] and "g1/Y" in run.warnings[0].message
    crowded, exact = run.explanations
    assert [exact.setup.slack_ns, exact.path.slack] == pytest.approx([run.setup.worst_slack_ns] * 2)
    assert (crowded.path.slack, crowded.setup.slack_ns) == pytest.approx(
        (exact.path.slack, exact.path.slack - 3)
    )
    assert ([cause.kind for cause in crowded.causes], exact.causes) == (["inexact"], ())
    with api.load_design(**files) as design:
        assert (design.pin_slack("g2/Y"), design.warnings) == (exact.setup.slack_ns, ())
        assert design.pin_slack("g1/Y") == crowded.setup.slack_ns
        assert [(notice.code, "g1/Y" in notice.message) for notice in design.warnings] == [("A0711", True)]
