"""Memories, hardened blocks, pulse generators and scaled libraries. The slacks are OpenSTA 3.1's too."""

import pytest

from atlas_cli import api
from atlas_cli.workflows.timing.design.importing import import_to_file
from atlas_cli.workflows.timing.design.sources import Sources
from tests.support.circuits import Case, each, write
from tests.support.round_cells import LIBERTY
from tests.support.round_cells import WITH_SPECIAL_CELLS as CELLS

CLOCK = "create_clock -name c -period 10 clk\n"
PROPAGATED = CLOCK + "set_propagated_clock c\n"
PULSED = "PULSE p clk k; LATCH l k in m; DFF b clk m r"
MACRO = "MACRO m clk q r; DFF b clk r q"

pytestmark = pytest.mark.usefixtures("tcl")


def late_input(time):
    return f"set_input_delay {time} -clock c in"


def scaled(factors, cell=""):
    """The library at 1.5 V and 125 degrees, where its tables are for 1 V and 25."""
    nominal = "nom_process : 1; nom_voltage : 1; nom_temperature : 25; default_operating_conditions : hot;"
    hot = "operating_conditions (hot) { process : 1; voltage : 1.5; temperature : 125; }"
    return LIBERTY.replace("cell (BUF) {", f"{nominal} {hot} {factors} cell (BUF) {{ {cell}")


CASES = {
    "hold takes the time for which a memory keeps its output": Case(
        "RAM m clk in q; DFF b clk q r", CLOCK, {"b/D": (6.8, -0.05)}, CELLS
    ),
    "and the slew that goes with it": Case(
        "RAM m clk in q; DRV g q d; DFF b clk d r",
        CLOCK,
        {"b/D": (9.8 - 3 - (1.1 + 0.4), 0.05 + (1.1 + 0.2) - 0.1)},
        CELLS,
    ),
    "an ideal clock leaves out a block's own clock tree": Case(
        MACRO, CLOCK, {"m/D": (10.5 - 0.75 - 0.5, 0.5 - 1.25 + 1), "b/D": (9.8 - 0.5, 0.75 - 0.1)}, CELLS
    ),
    "without on-chip variation, it is the tree of the data's own side": Case(
        MACRO,
        CLOCK + "set_operating_conditions -analysis_type bc_wc",
        {"m/D": (10.5 - 1 - 0.5, 0.5 - 1.25 + 0.75), "b/D": (9.8 - 0.5, 0.75 - 0.1)},
        CELLS,
    ),
    "a propagated clock keeps it": Case(MACRO, PROPAGATED, {"m/D": (10, -0.75), "b/D": (8.3, 1.4)}, CELLS),
    "so does a cell that is not marked as a block": Case(
        MACRO, CLOCK, {"m/D": (10, -0.75), "b/D": (8.3, 1.4)}, CELLS.replace("is_macro_cell : true;", "")
    ),
    "and a block whose clock tree inverts": Case(
        MACRO,
        CLOCK,
        {"m/D": (10, -0.75), "b/D": (8.3, 1.4)},
        CELLS.replace("tree_path; timing_sense : positive", "tree_path; timing_sense : negative"),
    ),
    "a pulsed latch opens in the next cycle": Case(
        PULSED, PROPAGATED + late_input(4), {"l/D": (6.5, 1.4), "b/D": (8.8, 0.9)}, CELLS
    ),
    "a pulsed latch borrows": Case(
        PULSED, PROPAGATED + late_input(12), {"l/D": (0, 9.4), "b/D": (9.8 - 2.4, 0.9)}, CELLS
    ),
    "until the pulse ends": Case(
        PULSED, PROPAGATED + late_input(13), {"l/D": (-0.7, 10.4), "b/D": (9.8 - 2.7, 0.9)}, CELLS
    ),
    "data in time for an ideal pulse needs no setup time": Case(
        PULSED, CLOCK + late_input(9.9), {"l/D": (0.1, 9.8), "b/D": (9.3, 0.4)}, CELLS
    ),
    "data that misses an ideal pulse does": Case(
        PULSED, CLOCK + late_input(11), {"l/D": (-1.2, 10.9), "b/D": (9.3, 0.4)}, CELLS
    ),
    "so does data that misses it only by the uncertainty": Case(
        PULSED,
        CLOCK + late_input(9.9) + "; set_clock_uncertainty -setup 0.3 c",
        {"l/D": (10 - 0.3 - 0.2 - 9.9, 9.8), "b/D": (9.3 - 0.3, 0.4)},
        CELLS,
    ),
    "k-factors multiply": Case(
        "DFF a clk in q; BUF g q d; DFF b clk d r",
        CLOCK,
        {"b/D": (10 - 1.5 * 2 * 1.5 - 0.2 * 1.5, 1.5 - 0.1 * 2)},
        scaled(
            "k_volt_cell_rise : 1; k_temp_cell_rise : 0.01; k_volt_setup_rise : 1; k_temp_hold_fall : 0.01;"
        ),
    ),
    "a cell's own k-factors replace the library's": Case(
        "DFF a clk in q; BUF g q d; DFF b clk d r",
        CLOCK,
        {"b/D": (9.8 - (0.5 + 3), 0.5 * 1.5 + 1 - 0.1)},
        scaled(
            "k_volt_cell_rise : 1; scaling_factors (own) { k_volt_cell_fall : 4; }", "scaling_factors : own;"
        ),
    ),
    "k-factors scale the capacitance of pins": Case(
        "DFF a clk in q; DRV g q d; DFF b clk d r",
        CLOCK,
        {"b/D": (9.8 - 0.5 - 1.6, 0.5 + 1.6 - 0.1)},
        scaled("k_volt_pin_cap : 10;"),
    ),
}


@each(CASES)
def test_slacks(case, tmp_path):
    case.check(tmp_path)


def test_a_condition_that_would_need_other_tables_is_refused(tmp_path):
    files = write(tmp_path, "BUF g in out", "set_operating_conditions typical", scaled("k_volt_pin_cap : 1;"))
    with pytest.raises(api.AtlasError, match=r"top\.sdc:1: .*tables are not rescaled"):
        api.load_design(**files)


def test_a_cell_that_is_described_again_for_the_default_condition_is_refused(tmp_path):
    files = write(tmp_path, "BUF g in out", "", scaled("scaled_cell (BUF, hot) { area : 1; }"))
    with pytest.raises(api.AtlasError, match=r"round\.lib:\d+: a scaled_cell"):
        api.load_design(**files)


@pytest.mark.parametrize(
    ("before", "group", "named", "pin"),
    [
        ("pin (CK) {", "generated_clock (g) { clock_pin : Q; }", "generated_clock", "a/Q"),
        ("direction : output;", "max_cap (t) { }", "max_cap", "a/Q"),
        ("clock : true;", 'timing () { related_pin : "D"; timing_type : skew_rising; }', "skew", "a/CK"),
        ("clock : true;", 'timing () { related_pin : "D"; timing_type : hold_rising; }', "no table", "a/CK"),
    ],
)
def test_what_a_library_asks_and_atlas_leaves_out_fails_a_strict_run(before, group, named, pin, tmp_path):
    sdc = CLOCK + late_input(1) + "; set_output_delay 1 -clock c out"
    files = write(tmp_path, "DFF a clk in out", sdc, LIBERTY.replace(before, f"{group} {before}"))
    with pytest.raises(api.AtlasError, match="unapplied checks: 1") as caught:
        api.run_timing(**files, strict=True)
    assert caught.value.result.untimed.unapplied_checks.first == (pin,)
    assert [named in each.message for each in caught.value.result.warnings if each.code == "A0611"] == [True]


def breaches(folder, circuit, sdc, limits):
    library = CELLS.replace("clock : true;", f"clock : true; {limits}")
    rules = api.run_timing(**write(folder, circuit, sdc, library)).rules
    return {rule.name: [(each.pin, each.value, each.limit) for each in rule.worst_pins] for rule in rules}


def least_period(when, *values):
    table = f'rise_constraint (plane) {{ values ("{values[0]}, {values[0]}", "{values[1]}, {values[1]}"); }}'
    return f'timing () {{ related_pin : "CK"; timing_type : minimum_period; when : "{when}"; {table} }}'


BY_STATE = least_period("D", 20, 20) + least_period("!D", 8, 12)


@pytest.mark.parametrize(
    ("limits", "sdc", "broken"),
    [
        ("min_period : 10;", "", None),
        ("min_period : 11;", "", (10, 11)),
        ("minimum_period () { constraint : 9; }", "create_clock -name d -period 5 -add clk", (5, 9)),
        (BY_STATE, "", (10, 20)),
        (BY_STATE + "min_period : 11;", "set_case_analysis 0 in", None),
        (BY_STATE, "set_case_analysis 0 in; set_clock_transition 0.75 c", (10, 11)),
    ],
)
def test_the_least_period_is_a_design_rule(limits, sdc, broken, tmp_path):
    found = breaches(tmp_path, "RAM m clk in q", CLOCK + sdc, limits)
    assert found == {"min_period": [("m/CK", *broken)] if broken else []}


def test_the_least_period_is_kept_in_a_problem_file(tmp_path):
    files = write(tmp_path, "RAM m clk in q", CLOCK, CELLS.replace("clock : true;", "min_period : 11;"))
    import_to_file(Sources(*([file] for file in files.values())), tmp_path / "top.npz")
    assert [(rule.name, rule.worst_slack) for rule in api.run_timing(tmp_path / "top.npz").rules] == [
        ("min_period", -1)
    ]


@pytest.mark.parametrize(
    ("limits", "broken"), [("min_pulse_width_high : 3;", (2, 3)), ("min_pulse_width_low : 9;", (8, 9))]
)
def test_the_width_of_a_generated_pulse_is_checked(limits, broken, tmp_path):
    found = breaches(tmp_path, "PULSE p clk k; LATCH l k in m", PROPAGATED, limits)
    assert found == {"min_pulse_width": [("l/G", *broken)]}


def test_the_faults_of_all_the_cells_in_use_come_at_once(tmp_path):
    library = LIBERTY.replace('function : "!A"', 'function : "!"').replace('"A & B"', '"A &"')
    with pytest.raises(api.AtlasError) as caught:
        api.load_design(**write(tmp_path, "INV i in n; AND2 g n in out", "", library))
    assert sorted(line.split("'")[1] for line in caught.value.message.splitlines()) == ["!", "A &"]
