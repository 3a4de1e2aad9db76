"""Latches. With a period of 10, LATCH is open from 0 to 5 and LATCHN from 5 to 10."""

import pytest

from atlas_cli.api import AtlasError, run_timing
from atlas_cli.core.timing.lowering.assembling import windows
from tests.support.circuits import Case, each, write
from tests.support.round_cells import LIBERTY

CLK = "create_clock -name clk -period 10 clk\n"
THROUGH = "LATCHN l clk in q; DFF b clk q r"
# The latch holds against its closing edge at 0. If it does not borrow, its Q changes at 5.5.
B_HOLD = 5.5 - 0.1


def arriving(time, sdc=""):
    return CLK + f"set_input_delay {time} -clock clk in\n{sdc}"


def ring(slow_cells):
    """Two latches that feed each other, with 3 per SLOW from `a` to `b` and 1 back."""
    chain = "".join(f"SLOW s{k} n{k} n{k + 1}; " for k in range(slow_cells))
    return f"LATCH a clk back n0; {chain} LATCHN b clk n{slow_cells} q; BUF g q back"


@each(
    {
        "early data waits for the edge": Case(
            THROUGH, arriving(2), {"l/D": (5 - 2, 2 - 0.1), "b/D": (9.8 - 5.5, B_HOLD)}
        ),
        "late data borrows": Case(THROUGH, arriving(7), {"l/D": (0, 7 - 0.1), "b/D": (9.8 - 7.4, B_HOLD)}),
        # What follows starts from the limit, so that one violation is not counted twice.
        "too late to borrow": Case(
            THROUGH, arriving(11), {"l/D": (9.8 - 11, 11 - 0.1), "b/D": (9.8 - (9.8 + 0.4), B_HOLD)}
        ),
        "a limit on the cell": Case(
            THROUGH,
            arriving(7, "set_max_time_borrow 1 l"),
            {"l/D": (6 - 7, 7 - 0.1), "b/D": (9.8 - 6.4, B_HOLD)},
        ),
        "a pin's limit over the clock's": Case(
            THROUGH,
            arriving(7, "set_max_time_borrow 3 l/D; set_max_time_borrow 1 clk"),
            {"l/D": (0, 7 - 0.1), "b/D": (9.8 - 7.4, B_HOLD)},
        ),
        "the data pin's limit over the enable pin's": Case(
            THROUGH,
            arriving(7, "set_max_time_borrow 1 l/D; set_max_time_borrow 3 l/G"),
            {"l/D": (6 - 7, 7 - 0.1), "b/D": (9.8 - 6.4, B_HOLD)},
        ),
        "a propagated enable": Case(
            "BUF t clk late; LATCHN l late in q; DFF b clk q r",
            arriving(5.5, "set_propagated_clock clk"),
            {"l/D": (6 - 5.5, 5.5 - 1.1), "b/D": (9.8 - 6.5, 6.5 - 0.1)},
        ),
        "a false path does not borrow": Case(
            THROUGH, arriving(7, "set_false_path -to l/D"), {"b/D": (9.8 - 5.5, B_HOLD)}
        ),
        "an edge form means the closing edge": Case(
            THROUGH,
            arriving(7, "set_false_path -setup -rise_to [get_clocks clk] -from in"),
            {"l/D": (None, 6.9), "b/D": (9.8 - 5.5, B_HOLD)},
        ),
        "the opening edge's uncertainty moves the limit": Case(
            THROUGH,
            arriving(11, "set_clock_uncertainty -setup 1 -rise_from clk -fall_to clk"),
            {"l/D": (9.8 - 1 - 11, 11 - 0.1), "b/D": (9.8 - (9.8 - 1 + 0.4), B_HOLD)},
        ),
        "a false path from the latch": Case(
            THROUGH, arriving(7, "set_false_path -from l"), {"l/D": (0, 6.9)}
        ),
        "borrowing twice": Case(
            "LATCHN l clk in q; SLOW s q d; LATCH m clk d r; DFFN b clk r t",
            arriving(8),
            {"l/D": (0, 7.9), "m/D": (0, 7.5 - 5.1), "b/D": (14.8 - (8 + 0.4 + 3 + 0.4), 10.5 - 5.1)},
        ),
        # b borrows 1.5 and passes on 6.9, which is back at a by 7.9.
        "a loop that settles": Case(ring(2), CLK, {"a/D": (10 - 7.9, 6.5 - 5.1), "b/D": (0, 4.5 - 0.1)}),
        # A turn takes 10.8, so each starts later than the last until b reaches its limit of 9.8.
        "a loop that is too long": Case(
            ring(3), CLK, {"a/D": (0, 6.5 - 5.1), "b/D": (9.8 - (9.8 + 0.4 + 1 + 0.4 + 9 - 10), 6.5 - 0.1)}
        ),
        "held open": Case(
            "DFF a clk in d; LATCH l open d q; DFF b clk q r",
            CLK + "set_case_analysis 1 open",
            {"b/D": (9.8 - 0.9, None)},  # D to Q counts for late data only
        ),
    }
)
def test_latches(case, tcl, tmp_path):
    case.check(tmp_path)


def test_a_run_from_sources_times_a_loop_through_latches(tcl, tmp_path):
    run = run_timing(**write(tmp_path, ring(3), CLK))
    assert run.setup.worst_slack_ns == pytest.approx(-0.8) and run.size.passes > 1


@pytest.mark.parametrize(("sense", "warnings"), [("positive_unate", 1), ("negative_unate", 0)])
def test_an_output_whose_sense_is_not_that_of_data_in_warns(tcl, tmp_path, sense, warnings):
    """GF180's latches store !D, and show it inverted again. Here a rise comes at 8 and a fall at 6."""
    arc = '"D"; timing_type : combinational; timing_sense : '
    liberty = LIBERTY.replace('data_in : "D"', 'data_in : "!D"').replace(arc + "positive_unate", arc + sense)
    sdc = arriving(6, "set_input_delay -rise 8 -clock clk in")
    run = run_timing(**write(tmp_path, "LATCHN l clk in q; SLOW s q d; DFF b clk d r", sdc, liberty))
    assert run.setup.worst_slack_ns == pytest.approx(9.8 - 8.4 - (3 if sense == "positive_unate" else 2))
    assert [each.code for each in run.warnings if "LATCHN/Q" in each.message] == ["A0620"] * warnings


def test_windows_that_do_not_converge_fail_strict(tcl, tmp_path, monkeypatch):
    """CRPR moves the window in the first round, and only a second shows that it then stays."""
    sdc = CLK + "set_propagated_clock clk; set_timing_derate -late 1.5"
    files = write(tmp_path, "BUF t clk k; DFF a k q n; LATCHN l k n q", sdc)
    run_timing(**files, strict=True)
    monkeypatch.setattr(windows, "_MOST_ROUNDS", 1)
    with pytest.raises(AtlasError, match="unconverged latches: 1"):
        run_timing(**files, strict=True)
