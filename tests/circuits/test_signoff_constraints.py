"""Data checks, reference pins, analysis types and OpenSTA's switches. OpenSTA 3.1 agrees with CASES."""

import pytest

from atlas_cli import api
from atlas_cli.core.timing.sweep.variation import Variation
from atlas_cli.workflows.timing.design.importing import import_to_file
from atlas_cli.workflows.timing.design.sources import Sources
from tests.support.circuits import Case, each, write
from tests.support.command import atlas_json
from tests.support.round_cells import LIBERTY
from tests.support.samples import cell_factor

CLOCK = "create_clock -name c -period 10 clk\n"
PROPAGATED = CLOCK + "set_propagated_clock c\n"
DERATES = "set_timing_derate -early 0.5; set_timing_derate -late 1.5\n"
PAIR = "DFF a clk in q; DFF b clk q r"
# Data reaches g/A at 1.5, and g/B at 3.5 rising and 2.5 falling.
RACE = "DFF a clk in q; BUF near q x; SLOW far q y; AND2 g x y n"
SKEWED = "BUF t clk k; BUF u k m; DFF a k in q; DFF b m q r"
AS_BUILT = (11.8 - 1.5, 1.5 - 2.1)  # its slacks with the clock propagated
GATED = "DFF e clk in en; AND2 g clk en k; DFF a k in q"
BEHIND_A_FAILING_LATCH = (
    "LATCHN l clk in a; SLOW s a b; SLOW t b e; SLOW u e d; LATCH m clk d q; DFF z clk q r"
)
UNCERTAIN_SOURCE = (
    PROPAGATED + "set_clock_latency -source -early 1 c; set_clock_latency -source -late 2 c\n"
    "set_input_delay 9 -clock c in\n"
)
MARGINS_BY_CLOCK_SLEW = (
    LIBERTY.replace('(scalar) { values ("0.2")', '(clock) { values ("0.2, 1.2")')
    .replace('(scalar) { values ("0.1")', '(clock) { values ("0.1, 1.1")')
    .replace(
        "cell (BUF)",
        'lu_table_template (clock) { variable_1 : related_pin_transition; index_1 ("0, 1"); } cell (BUF)',
    )
)
MARGINS_BY_LOAD = (
    MARGINS_BY_CLOCK_SLEW.replace("related_pin_transition", "related_out_total_output_net_capacitance")
    .replace("timing_type : setup_", "related_output_pin : Q; timing_type : setup_")
    .replace("timing_type : hold_", "related_output_pin : Q; timing_type : hold_")
)
TWO_INPUTS = """cell (TWO) {
  pin (B) { direction : input; } pin (A) { direction : input; }
  pin (Y) { direction : output;
    timing () { related_pin : "A"; cell_fall (scalar) { values ("1"); }
      fall_transition (scalar) { values ("7"); } }
    timing () { related_pin : "B"; timing_sense : non_unate; cell_fall (scalar) { values ("1"); }
      fall_transition (plane) { values ("0, 0", "1, 1"); } } } }"""

pytestmark = pytest.mark.usefixtures("tcl")

CASES = {
    "a data check takes no cycle for setup, and one for hold": Case(
        RACE, CLOCK + "set_data_check -from g/B -to g/A 0.25", {"g/A": (0.75, 11.5 - 3.5 - 0.25)}
    ),
    # With DERATES, each BUF of a clock's path is 0.5 to 1.5, clock to Q 0.25 to 0.75, and AND2 0.5 to 1.5.
    "a data check gets back what its two launches share": Case(
        "BUF t clk k; BUF u k m; DFF a k in q; DFF b m in p; AND2 g q p n",
        PROPAGATED + DERATES + "set_data_check -from g/B -to g/A 0.25",
        {"g/A": (1.25 - 2.25 - 0.25 + 1, 10.75 - 3.75 - 0.25 + 1)},
    ),
    "a data check is against the launch that is worst after CRPR, not the earliest": Case(
        "BUF t clk k; DFF a k in q; BUF u clk j; INV v j m; DFFN b m in p; AND2 h q p y; AND2 g q y n",
        PROPAGATED + DERATES + "set_data_check -setup -from g/B -to g/A 0.25",
        {"g/A": (1.5 - 2.25 - 0.25, None)},
    ),
    "a wire load with no resistance counts whole at a port with a fanout": Case(
        "DRV d in out",
        "create_clock -name c -period 10; set_input_delay 0 -clock c in; set_output_delay 0 -clock c out\n"
        "set_wire_load_model -name tenths; set_port_fanout_number 9 out",
        {"out": (-1, 11)},
    ),
    "a data check of chosen edges": Case(
        RACE, CLOCK + "set_data_check -setup -rise_from g/A -fall_to g/B 0.25", {"g/B": (-1.25, None)}
    ),
    "a data check for hold in the same cycle": Case(
        RACE,
        CLOCK + "set_data_check -hold -from g/A -to g/B 0.25; set_multicycle_path -1 -hold -to g/B",
        {"g/B": (None, 0.75)},
    ),
    "a data check that is taken back": Case(
        RACE,
        CLOCK + "set_data_check -from g/B -to g/A 0.25; unset_data_check -hold -from g/B -to g/A",
        {"g/A": (0.75, None)},
    ),
    "an input delay from a reference pin": Case(
        "SLOW t clk k; DFF a clk in q; DFF b k q r",
        PROPAGATED + "set_input_delay 1 -clock c -reference_pin b/CK in",
        {"a/D": (9.8 - 4, 3.9), "b/D": (12.3, -2.6)},
    ),
    "an output delay from a reference pin's falling edge": Case(
        "SLOW t clk k; DFF a clk in out; DFF b k in r",
        PROPAGATED + "set_output_delay 1 -clock c -clock_fall -reference_pin b/CK out",
        {"out": (7 - 1 - 0.5, 10.5 - 7 + 1)},
    ),
    "on-chip variation": Case(
        SKEWED, PROPAGATED + DERATES, {"b/D": (10 + 1 - 0.2 - 2.25 + 1, 0.75 - 3 - 0.1 + 1)}
    ),
    "the same without CRPR": Case(
        SKEWED, PROPAGATED + DERATES + "set sta_crpr_enabled 0", {"b/D": (8.55, -2.35)}
    ),
    **{
        f"{kind} analysis takes both clocks from one side": Case(
            SKEWED,
            PROPAGATED + DERATES + f"set_operating_conditions -analysis_type {kind}",
            {"b/D": (10 + 3 - 0.2 - 2.25, 0.75 - 1 - 0.1)},
        )
        for kind in ("single", "bc_wc")
    },
    "a check's derate goes by the transition of its data": Case(
        "DFF a clk in q; SLOW s q d; DFF b clk d r",
        CLOCK + "set_timing_derate -cell_check -late -fall 10",
        {"b/D": (10 - 0.2 * 10 - 2.5, 2.5 - 0.1)},
    ),
    "a check takes the derate of data, not that of clocks": Case(
        PAIR,
        CLOCK + "set_timing_derate -cell_check -late -data 2; set_timing_derate -cell_check -late -clock 5",
        {"b/D": (10 - 0.2 * 2 - 0.5, 0.5 - 0.1)},
    ),
    "a setup time reads the output's max load, and a hold time its min load": Case(
        "DFF a clk in q; DFF b clk q out",
        CLOCK + "set_load -min 0.25 out; set_load -max 1 out",
        {"b/D": (10 - 1.2 - 0.5, 0.5 - 0.35)},
        MARGINS_BY_LOAD,
    ),
    # The clock is at the output from 1 + 1 to 2 + 1, and is due there from 2 to 10 + 1.
    "a clock that leaves through an output gets no CRPR": Case(
        "BUF g clk out",
        PROPAGATED + "set_clock_latency -source -early 1 c; set_clock_latency -source -late 2 c\n"
        "set_output_delay 0 -clock c out",
        {"out": (11 - (5 + 3), 2 - 2)},
    ),
    # The divider's output rises at 0.25 to 0.75, and falls 10 later.
    "nor does a generated one": Case(
        "DFF a clk in q; BUF g q out",
        PROPAGATED + DERATES + "create_generated_clock -name h -source clk -divide_by 2 a/Q\n"
        "set_propagated_clock h; set_output_delay 0 -clock h out",
        {"out": (20.25 - (10.75 + 1.5), 0.25 + 0.5 - 0.75)},
    ),
    "a derate's -fall means the transition into a cell": Case(
        "DFF a clk in q; INV i q n; SLOW s n d; DFF b clk d r",
        CLOCK + "set_timing_derate -fall -late 2",
        {"b/D": (9.8 - 0.5 - 0.5 - 4, 2.9)},
    ),
    "only later clocks are propagated by the switch": Case(
        "BUF t clk k; BUF u clk2 m; DFF a k in q; DFF b m q r",
        CLOCK + "set sta_propagate_all_clocks 1; create_clock -name d -period 10 clk2",
        {"b/D": (10.3, -0.6)},
    ),
    "a gate's level can be named": Case(
        GATED, CLOCK + "set_clock_gating_check -setup 0.25 -hold 0.5 -low [get_cells g]", {"g/B": (4.25, 10)}
    ),
    "gating checks can be switched off": Case(GATED, CLOCK + "set sta_gated_clock_checks_enabled 0", {}),
    "so can recovery and removal": Case(
        "DFF a clk in q; DFFR b clk q q r",
        CLOCK + "set sta_recovery_removal_checks_enabled 0",
        {"b/D": (9.3, 0.4)},
    ),
    "a port has one slew whatever its clock": Case(
        "DRV g in d; DFF a clk d q",
        CLOCK + "set_input_delay 0 -clock c in; set_input_transition -clock c -clock_fall 0.5 in",
        {"a/D": (9.8 - 1.6, 1.5)},
    ),
    # The pin B comes first, and the port's slew is that at B, where only a rise has one.
    "a driving cell takes its first pin, and inverts if it may": Case(
        "DRV g in d; DFF a clk d q",
        CLOCK + "set_input_delay 0 -clock c in; set_driving_cell -lib_cell TWO -input_transition_rise 1 in\n"
        "set_false_path -rise_from in",
        {"a/D": (9.8 - 2.1, 2)},
        LIBERTY.replace("cell (BUF)", f"{TWO_INPUTS} cell (BUF)"),
    ),
    "an ideal network is timed as built": Case(
        "DFF a clk in q; BUF g q d; DFF b clk d r", CLOCK + "set_ideal_network a/Q", {"b/D": (8.3, 1.4)}
    ),
    # The clock bears 0.01 pF, so its driver adds 0.1, derated to 0.05 and 0.15. Its slew is 0.12.
    "a register that feeds itself has no CRPR for the driver of its clock": Case(
        "DFF a clk q q",
        PROPAGATED + DERATES + "set_driving_cell -lib_cell DRV clk",
        {"a/D": (10.05 - 0.2 - (0.15 + 0.62 * 1.5), 0.05 + 0.62 * 0.5 - 0.15 - 0.1)},
    ),
    "a latency on a pin leaves a propagated clock its slew": Case(
        "DRV t clk k; DFF a k in q; DFF b clk q r",
        PROPAGATED + "set_clock_latency 2 [get_pins t/Y]",
        {"b/D": (9.8 - 2.62, 2.52)},
    ),
    "propagating a source pin drops its latency": Case(
        SKEWED,
        CLOCK + "set_clock_latency 3 [get_ports clk]; set_propagated_clock [get_ports clk]",
        {"b/D": AS_BUILT},
    ),
    "a source pin stays propagated whatever its clock is given": Case(
        SKEWED,
        CLOCK + "set_propagated_clock [get_ports clk]; set_clock_latency 3 c; unset_propagated_clock c",
        {"b/D": AS_BUILT},
    ),
    "a clock stays propagated when its source pin no longer is": Case(
        SKEWED, PROPAGATED + "unset_propagated_clock [get_ports clk]", {"b/D": AS_BUILT}
    ),
    "a latency on a propagated source pin makes it ideal again": Case(
        SKEWED,
        CLOCK + "set_propagated_clock [get_ports clk]; set_clock_latency -max 0.25 [get_ports clk]",
        {"b/D": (9.8 - 0.75, 0.5 - 0.25 - 0.1)},
    ),
    "port delays keep the latency of a clock that is propagated by its pin": Case(
        "DFF a clk in q",
        CLOCK + "set_clock_latency 3 c; set_propagated_clock [get_ports clk]; set_input_delay 1 -clock c in",
        {"a/D": (9.8 - 4, 4 - 0.1)},
    ),
    "a pin's latency may come in two halves": Case(
        SKEWED,
        PROPAGATED + "set_clock_latency -max 4 u/Y; set_clock_latency -min 3 -clock c u/Y",
        {"b/D": (13 - 0.2 - 1.5, 1.5 - 4 - 0.1)},
    ),
    "half a latency on a pin leaves an ideal clock its own for the other side": Case(
        SKEWED,
        CLOCK + "set_clock_latency 1 c; set_clock_latency -max 3 u/Y",
        {"b/D": (11 - 0.2 - 1.5, 1.5 - 3 - 0.1)},
    ),
    "a disabled data pin keeps its check": Case(PAIR, CLOCK + "set_disable_timing b/D", {"b/D": (9.3, 0.4)}),
    "case analysis prevails over a logic value": Case(
        "DFF a clk in q; AND2 g q en d; DFF b clk d r",
        CLOCK + "set_case_analysis 1 en; set_logic_zero en",
        {"b/D": (8.3, 1.4)},
    ),
    # OpenSTA takes even this one for a constant, and loses the path.
    "a driven net called zero_ is no constant": Case(
        "DFF a clk in zero_; DFF b clk zero_ r", CLOCK, {"b/D": (9.3, 0.4)}
    ),
    "an undriven one_ is, inside a module too": Case(
        """module part (input q, output d); wire one_; OR2 g (.A(q), .B(one_), .Y(d)); endmodule
        module top (input clk); DFF a (.CK(clk), .D(d), .Q(q)); part u (.q(q), .d(d)); endmodule""",
        CLOCK,
        {},
    ),
    "a path delay with -probe lets other data pass": Case(
        "DFF a clk in q; BUF g q d; DFF b clk d r",
        CLOCK + "set_max_delay 2 -probe -to g/Y",
        {"g/Y": (0.5, None), "b/D": (8.3, 1.4)},
    ),
    "-ignore_clock_latency leaves an ideal clock its source latency": Case(
        PAIR,
        CLOCK + "set_clock_latency -source 1 c; set_clock_latency 2 c\n"
        "set_max_delay 4 -ignore_clock_latency -from a/CK",
        {"b/D": (4 - 0.2 - 1.5, 0.4)},
    ),
    **{
        f"the clock slew that {kind} analysis checks against": Case(
            PAIR,
            CLOCK + f"set_clock_transition -max 1 c; set_operating_conditions -analysis_type {kind}",
            {"b/D": slacks},
            MARGINS_BY_CLOCK_SLEW,
        )
        for kind, slacks in {
            "on_chip_variation": (8.3, -0.6),
            "single": (8.3, 0.4),
            "bc_wc": (7.3, 0.4),
        }.items()
    },
    "bc_wc analysis keeps the early and late source latency of each side": Case(
        PAIR,
        CLOCK + "set_operating_conditions -analysis_type bc_wc\n"
        "set_clock_latency -source -max -early 1 c; set_clock_latency -source -max -late 2 c\n"
        "set_clock_latency -source -min -early 0.25 c; set_clock_latency -source -min -late 0.5 c",
        {"b/D": (11 - 0.2 - 2.5, 0.75 - 0.5 - 0.1)},
    ),
    "an ideal clock has only its source latency at an input's reference pin": Case(
        "DFF a clk in q",
        CLOCK + "set_clock_latency -source 1 c; set_clock_latency 2 c\n"
        "set_input_delay 1 -clock c -reference_pin a/CK in",
        {"a/D": (13 - 0.2 - 2, 2 - 3 - 0.1)},
    ),
    "a multicycle path of 1 gives a data check a cycle": Case(
        RACE,
        CLOCK + "set_data_check -setup -from g/B -to g/A 0.25; set_multicycle_path 1 -setup -to g/A",
        {"g/A": (10.75, None)},
    ),
    "of two min delays that rank alike the longer holds": Case(
        RACE + "; DFF b clk n r",
        CLOCK + "set_min_delay 4 -through near/Y; set_min_delay 2 -through g/A",
        {"b/D": (9.8 - 4.5, 2.5 - 4 - 0.1)},
    ),
    "two ideal clocks at a register give it the worse of their slews": Case(
        PAIR,
        CLOCK
        + "create_clock -name d -period 10 -add clk; set_clock_transition 0.25 c; set_clock_transition 1 d",
        {"b/D": (9.8 - 1.5, 0.75 - 0.1)},
    ),
    "each path is cut off at a borrow limit with its own CRPR": Case(
        BEHIND_A_FAILING_LATCH,
        UNCERTAIN_SOURCE + "set_max_time_borrow 4 [get_cells m]",
        {"l/D": (-0.2, 7.9), "m/D": (15 - 20.2, 6.4), "z/D": (10.8 - 6.4, 0.4)},
    ),
    # The latch m closes at 15 + 1, or at 15 + 2 for data that l's own clock launches. That data, at 16.5,
    # is not the worst. But the worst, which l lets through, has no CRPR and is cut off sooner.
    "each path is cut off at a failing latch with its own CRPR": Case(
        BEHIND_A_FAILING_LATCH,
        UNCERTAIN_SOURCE,
        {"l/D": (-0.2, 7.9), "m/D": (15.8 - 20.2, 6.4), "z/D": (10.8 - 6.9, 0.4)},
    ),
    "a disabled port still gives its slew": Case(
        "DFF a clk in q; AND2 g q en x; DRV h x d; DFF b clk d r",
        CLOCK + "set_input_transition 0.5 en; set_disable_timing en",
        {"b/D": (9.8 - 1.5 - 1.6, 1.5 + 1.1 - 0.1)},
        LIBERTY.replace(
            'transition (plane) { values ("0, 0", "0, 0")', 'transition (plane) { values ("0, 0", "1, 1")'
        ),
    ),
}


@each(CASES)
def test_slacks(case, tmp_path):
    case.check(tmp_path)


LATCHED = "DFF a clk in q; LATCHN l clk2 q m"
TWO_CLOCKS = CLOCK + "create_clock -name d -period 10 clk2\n"


@pytest.mark.parametrize(
    ("circuit", "sdc", "code", "message"),
    [
        (PAIR, CLOCK + "set_ideal_network in", "A0453", "the network of in is timed as built"),
        (PAIR, CLOCK + "set_resistance 1 q", "A0453", "it adds no delay"),
        (PAIR, CLOCK + "set_input_delay 1 -clock c -reference_pin a/D in", "A0621", "reference pin a/D"),
        (RACE, CLOCK + "set_clock_gating_check -setup 1 -high g/A", "A0622", "no check is made at g/A"),
        (PAIR, CLOCK + "set_multicycle_path 2", "A0457", "every path"),
        (
            "DFF a clk in out",
            CLOCK + "set_wire_load_model -name tenths; set_load -wire_load 1 out",
            "A0620",
            "out adds",
        ),
        (GATED, CLOCK + "set_max_delay 2 -to g/B", "A0620", "the enable of a gate"),
        (PAIR, CLOCK + "set_max_delay 20", "A0457", "every path"),
        (RACE, CLOCK + "set_data_check -from g/B -to g/A 0; set_false_path -through g/B", "A0620", "g/B"),
        (LATCHED, TWO_CLOCKS + "set_clock_groups -asynchronous -group c -group d", "A0620", "clock group"),
        (LATCHED, TWO_CLOCKS + "set_multicycle_path 2 -to l/D", "A0620", "the moved edge"),
        (LATCHED, TWO_CLOCKS + "set_false_path -rise_to d", "A0620", "closing edge"),
        (
            "LATCHN m clk late r",
            CLOCK + "set_input_delay 11 -clock c late; set_input_transition -max 1 late",
            "A0620",
            "data misses the closing edge",
        ),
        ("INV t clk k; BUF u k m; DFF a m in q", CLOCK + "set_sense -positive u/Y", "A0620", "inverted"),
        (SKEWED, CLOCK + "set_sense -stop_propagation u/Y", "A0457", "OpenSTA ignores it without -type"),
        (
            "DFFN a clk in q; LATCH l clk q m",
            CLOCK + "set_max_delay 2 -from c",
            "A0620",
            "the launching edge",
        ),
    ],
)
def test_a_departure_from_opensta_or_from_the_constraint_warns(circuit, sdc, code, message, tmp_path):
    with api.load_design(**write(tmp_path, circuit, sdc)) as design:
        assert [message in notice.message for notice in design.warnings if notice.code == code] == [True]


@pytest.mark.parametrize("latency", ["-min 3 u/Y", "-max 3 u/Y", "-max -rise 3 [get_ports clk]"])
def test_half_a_latency_on_a_propagated_clock_is_refused(latency, tmp_path):
    with pytest.raises(api.AtlasError, match=r"top\.sdc:3: set_clock_latency .* only -min or only -max"):
        api.run_timing(**write(tmp_path, SKEWED, PROPAGATED + f"set_clock_latency {latency}"))


@pytest.mark.parametrize("command", ["set_timing_derate -late 0.5", "set_disable_timing"])
def test_a_constraint_on_a_cell_that_another_library_hides_is_refused(command, tmp_path):
    files = write(tmp_path, PAIR, CLOCK + f"{command} [get_lib_cells other/DFF]")
    (tmp_path / "other.lib").write_text(LIBERTY.replace("(round)", "(other)"))
    with pytest.raises(api.AtlasError, match=r"top\.sdc:2: .* another library's DFF"):
        api.run_timing(**files | {"liberty": [files["liberty"], tmp_path / "other.lib"]})


@pytest.mark.parametrize("order", ["round other", "other round"])
def test_each_librarys_cell_may_get_a_constraint_in_turn(order, tmp_path):
    sdc = f"foreach library {{{order}}} {{set_timing_derate -late 3 [get_lib_cells $library/DFF]}}"
    files = write(tmp_path, PAIR, CLOCK + sdc)
    (tmp_path / "other.lib").write_text(LIBERTY.replace("(round)", "(other)"))
    run = api.run_timing(**files | {"liberty": [files["liberty"], tmp_path / "other.lib"]})
    assert run.setup.worst_slack_ns == pytest.approx(9.8 - 1.5)
    assert not [notice for notice in run.warnings if notice.code == "A0457"]


# Data reaches the latch at 6.5. It is open from 5 to 10, and its output changes at 5.5 if it does not borrow.
BORROWING = "DFF a clk in q; SLOW s q e; SLOW t e f; LATCHN l clk2 f m; DFF z clk2 m r"
BORROWS, WAITS = (9.8 - 6.9, 5.4), (9.8 - 5.5, 5.4)


@each(
    {
        "another clock group does not borrow, as a false path does not": Case(
            BORROWING, TWO_CLOCKS + "set_clock_groups -asynchronous -group c -group d", {"z/D": WAITS}
        ),
        "a multicycle path borrows from the moved edge": Case(
            BORROWING.replace("DFF a clk in q", "BUF a in q"),
            TWO_CLOCKS + "set_input_delay 9.5 -clock c in; set_multicycle_path 2 -to l/D",
            {"l/D": (0, 14.5 - 10.1), "z/D": BORROWS},
        ),
        "a path that is false at a latch does not borrow": Case(
            BORROWING, TWO_CLOCKS + "set_false_path -from c -rise_to d", {"z/D": WAITS}
        ),
        "one that is checked there does": Case(
            BORROWING, TWO_CLOCKS + "set_false_path -from c -fall_to d", {"l/D": (0, 4.4), "z/D": BORROWS}
        ),
        "a path delay to a latch counts from a falling launch": Case(
            BORROWING.replace("DFF a", "DFFN a"),
            TWO_CLOCKS + "set_max_delay 1 -to l/D",
            {"l/D": (1 + 4.8 - 6.5, 9.4), "z/D": WAITS},
        ),
        "a path delay to a gate's enable counts the uncertainty, as to an integrated gate's": Case(
            GATED,
            CLOCK + "set_clock_uncertainty 0.25 c; set_max_delay 2 -to g/B; set_min_delay 1 -to g/B",
            {"g/B": (2 - 0.25 - 0.5, 0.5 - 1 - 0.25)},
        ),
        "a clock's sense is relative to its source": Case(
            "INV t clk k; XOR2 u k pick m; DFF a m in q; SLOW s q d; DFF b clk d r",
            CLOCK + "set_sense -type clock -positive u/Y",
            {"b/D": (9.8 - 3.5, 2.5 - 0.1)},
        ),
        **{
            f"a false path through {pin} is no reference for a data check": Case(
                RACE, CLOCK + f"set_data_check -from g/B -to g/A 0; set_false_path -through {pin}", {}
            )
            for pin in ("far/Y", "g/B")
        },
    }
)
def test_where_opensta_differs_the_slacks_follow_the_constraints(case, tmp_path):
    case.check(tmp_path)


def test_a_problem_file_keeps_the_analysis_type_for_slacks_and_samples(tmp_path):
    sdc = PROPAGATED + DERATES + "set_operating_conditions -analysis_type single"
    import_to_file(Sources(*([file] for file in write(tmp_path, SKEWED, sdc).values())), tmp_path / "top.npz")
    result = api.run_timing(tmp_path / "top.npz")
    assert (result.setup.worst_slack_ns, result.hold.worst_slack_ns) == pytest.approx((10.55, -0.35))
    still = "--samples", "4", "--local-sigma", "0", "--global-sigma", "0"
    sampled = atlas_json("timing", "sweep", tmp_path / "top.npz", *still)["monte_carlo"]
    medians = [sampled[side]["quantiles_ns"]["0.5"] for side in ("setup", "hold")]
    assert medians == pytest.approx([10.55, -0.35])


def test_a_driving_cell_that_two_libraries_describe_warns(tmp_path):
    files = write(tmp_path, PAIR, CLOCK + "set_driving_cell -lib_cell DRV in")
    (tmp_path / "more.lib").write_text("library (more) { cell (DRV) { } }")
    with api.load_design(**files | {"liberty": [files["liberty"], tmp_path / "more.lib"]}) as design:
        assert [warning.code for warning in design.warnings] == ["A0334"]


def test_samples_move_a_capturing_clock_that_is_read_on_the_datas_side(tmp_path):
    """The capture comes by a path of 1 or one of 4. Setup takes the 4, so it gains as the cells slow."""
    circuit = "SLOW s clk k; MUX2 x clk k pick m; DFF a clk in q; DFF b m q r"
    sdc = PROPAGATED + "set_operating_conditions -analysis_type bc_wc; set_disable_clock_gating_check x"
    options = [word for name, file in write(tmp_path, circuit, sdc).items() for word in (f"--{name}", file)]
    atlas_json("timing", "import", *options, "-o", tmp_path / "p.npz")
    sweep = atlas_json("timing", "sweep", tmp_path / "p.npz", "--samples", 1, "--local-sigma", 0)
    factor = cell_factor(Variation(1, 0, 0.03, 0), 0, 0)
    assert abs(factor - 1) > 1e-3
    for side, slack in ("setup", 9.8 + 3.5 * factor), ("hold", -0.1 - 0.5 * factor):
        assert min(sweep["monte_carlo"][side]["quantiles_ns"].values()) == pytest.approx(slack)


@pytest.mark.parametrize(("named", "codes"), [("", ["A0457"]), ("set_operating_conditions typical", [])])
def test_a_tree_type_that_only_the_library_chooses_warns(tmp_path, named, codes):
    default = "tree_type : best_case_tree; } default_operating_conditions : typical;"
    liberty = LIBERTY.replace("temperature : 25; }", default).replace("resistance : 0;", "resistance : 1;")
    sdc = CLOCK + f"set_wire_load_model -name tenths; {named}"
    with api.load_design(**write(tmp_path, PAIR, sdc, liberty)) as design:
        assert [warning.code for warning in design.warnings] == codes
