"""Ports, constants, disabled arcs, derates, and nets and cells out of the ordinary."""

from tests.support.circuits import Case, each

CLK = "create_clock -name clk -period 10 clk\n"
VIRTUAL = "create_clock -name v -period 10\n"
AROUND = VIRTUAL + "set_input_delay 0 -clock v [all_inputs]; set_output_delay 0 -clock v [all_outputs]\n"


def takes(latest, earliest=None):
    """The slacks of an output that data reaches at these times, under AROUND."""
    return {"out": (10 - latest, latest if earliest is None else earliest)}


@each(
    {
        "delays": Case(
            "BUF g in out",
            VIRTUAL + "set_input_delay -max 2 -clock v in; set_input_delay -min 1 -clock v in\n"
            "set_output_delay -max 3 -clock v out; set_output_delay -min -1 -clock v out",
            {"out": (10 - 3 - 3, 2 - 1)},
        ),
        "a delay for setup alone": Case(
            "DFF a clk in q", CLK + "set_input_delay -max 2 -clock clk in", {"a/D": (7.8, None)}
        ),
        "a delay by edge": Case("SLOW g in out", AROUND + "set_input_delay -fall 4 -clock v in", takes(6, 3)),
        "both clock edges": Case(
            "BUF g in out", AROUND + "set_input_delay 1 -clock v -clock_fall -add_delay in", takes(7, 1)
        ),
        "a falling capture": Case(
            "BUF g in out",
            AROUND + "set_output_delay 1 -clock v -clock_fall out",
            {"out": (5 - 1 - 1, 1 + 6)},
        ),
        "latency comes before the delay": Case(
            "DFF a clk in q",
            CLK + "set_clock_latency 1 clk; set_clock_latency -source 2 clk; set_input_delay 4 -clock clk in",
            {"a/D": (13 - 0.2 - 7, 7 - 3.1)},
        ),
        "latency included": Case(
            "DFF a clk in q",
            CLK + "set_clock_latency 1 clk; set_clock_latency -source 2 clk\n"
            "set_input_delay 4 -clock clk -source_latency_included in",
            {"a/D": (13 - 0.2 - 5, 5 - 3.1)},
        ),
        "slew": Case("DRV g in out", AROUND + "set_input_transition -max 0.5 in", takes(1.5, 1)),
        "pin and wire load": Case(
            "DRV g in out", AROUND + "set_load 0.1 out; set_load -wire_load -max 0.2 out", takes(4, 2)
        ),
        "a net's load": Case("DRV g in n; BUF h n out", AROUND + "set_load 0.1 n", takes(1 + 1.1 + 1)),
        "a wire-load model": Case(
            "DRV g in n; BUF h n out; BUF k n spare",
            AROUND + "set_wire_load_model -name tenths",
            takes(1 + 10 * (0.02 + 0.2) + 1),
        ),
        "a net's whole load": Case(
            "DRV g in n; BUF h n out", AROUND + "set_load -subtract_pin_load 0.1 n", takes(1 + 1 + 1)
        ),
        # The outside cell adds only what the load costs it, 10 * 0.01, and gives a slew of 0.12.
        "a driving cell": Case(
            "DRV g in out", AROUND + "set_driving_cell -lib_cell DRV in", takes(0.1 + 1.12)
        ),
        "a driving cell on a clock": Case(
            "DFF a clk in out",
            CLK + "set_propagated_clock clk; set_driving_cell -lib_cell DRV clk\n"
            "set_output_delay 0 -clock clk out",
            takes(0.1 + 0.5 + 0.12),
        ),
        "a drive resistance": Case("BUF g in out", AROUND + "set_drive 50 in", takes(0.5 + 1)),
        "recovery and removal": Case(
            "DFFR a clk in reset q; DFF b clk q r",
            CLK + "set_input_delay 2 -clock clk reset",
            {"a/RN": (10 - 0.3 - 2, 2 - 0.15), "b/D": (9.8 - 0.5, 0.4)},  # the arc from RN to Q is off
        ),
    }
)
def test_ports(case, tcl, tmp_path):
    case.check(tmp_path)


CHOICE = "SLOW s in slow; MUX2 m in slow pick out"


@each(
    {
        "none": Case(CHOICE, AROUND, takes(4, 1)),
        "case analysis": Case(CHOICE, AROUND + "set_case_analysis 1 pick", takes(4, 3)),
        "on an inner pin": Case(CHOICE, AROUND + "set_case_analysis 0 m/S", takes(1)),
        "through logic": Case("INV i mode pick;" + CHOICE, AROUND + "set_case_analysis 1 mode", takes(1)),
        "not through a register": Case(
            "DFF r clk mode pick;" + CHOICE, AROUND + "set_case_analysis 0 mode", takes(4, 1)
        ),
        "a tie cell": Case("TIE0 t pick;" + CHOICE, AROUND, takes(1)),
        "a literal": Case(CHOICE.replace("pick", "1'b0"), AROUND, takes(1)),
        "a constant output": Case("AND2 g in off out", AROUND + "set_case_analysis 0 off", {}),
        # Rise (3) comes out as fall and takes 2 more; without the constant it could take 3.
        "a constant fixes the sense": Case(
            "SLOW s in n; XOR2 x n flip m; SLOW t m out", AROUND + "set_case_analysis 1 flip", takes(6)
        ),
        "a disabled arc": Case(CHOICE, AROUND + "set_disable_timing -from B -to Y m", takes(1)),
        "a disabled arc between queried pins": Case(
            CHOICE, AROUND + "set_disable_timing -from [get_pins m/B] -to [get_lib_pins */MUX2/Y] m", takes(1)
        ),
        "disabled arcs from a list": Case(CHOICE, AROUND + "set_disable_timing -from {A S} m", takes(4, 3)),
        "a disabled cell": Case(CHOICE, AROUND + "set_disable_timing [get_cells s]", takes(1)),
        "a disabled library cell": Case(
            CHOICE, AROUND + "set_disable_timing [get_lib_cells */SLOW]", takes(1)
        ),
        "disabled pins": Case(CHOICE, AROUND + "set_disable_timing {m/A m/S}", takes(4, 3)),
        "a disabled register launches nothing, and is still checked": Case(
            "DFF a clk in p; DFF b clk p q; DFF c clk q r",
            CLK + "set_disable_timing [get_cells b]",
            {"b/D": (10 - 0.2 - 0.5, 0.5 - 0.1)},
        ),
        "a disabled check": Case(
            "DFF a clk in q; DFF b clk q r", CLK + "set_disable_timing -from CK -to D b", {}
        ),
    }
)
def test_constants_and_disabled_arcs(case, tcl, tmp_path):
    case.check(tmp_path)


SKEWED = "BUF t clk late; DFF a clk in q; BUF g q d; DFF b late d r"
PROPAGATED = CLK + "set_propagated_clock clk\n"


@each(
    {
        "delays and not slews": Case(
            "DRV g in n; DRV h n out", AROUND + "set_timing_derate -late 2", takes(2 * 2.22, 2.22)
        ),
        "clock paths": Case(
            SKEWED,
            PROPAGATED + "set_timing_derate -clock -early 0.5; set_timing_derate -data -late 2",
            {"b/D": (10.5 - 0.2 - 3, 1.5 - 1.1)},
        ),
        "checks": Case(
            SKEWED,
            CLK + "set_timing_derate -cell_check -late 2; set_timing_derate -cell_check -early 0.5",
            {"b/D": (10 - 0.4 - 1.5, 1.5 - 0.05)},
        ),
        "one edge": Case("SLOW g in out", AROUND + "set_timing_derate -late -fall 2", takes(4, 2)),
        "one cell": Case(
            "BUF g in n; BUF h n out",
            AROUND + "set_timing_derate -late 2; set_timing_derate -late -cell_delay 3 [get_cells h]",
            takes(2 + 3, 2),
        ),
    }
)
def test_derates(case, tcl, tmp_path):
    case.check(tmp_path)


@each(
    {
        "every mode": Case("MODAL g in m e out", AROUND, takes(3, 1)),
        "a mode by case analysis": Case("MODAL g in m e out", AROUND + "set_case_analysis 1 m", takes(3)),
        "a mode by ties": Case("MODAL g in 1'b0 1'b1 out", AROUND, takes(1)),
        "no mode is known to hold": Case("MODAL g in 1'b0 e out", AROUND, takes(3, 1)),
        "a tristate's enable": Case("TBUF t in on out", AROUND, takes(2, 1)),
        "two tristates": Case("SLOW s in n; TBUF t n on out; TBUF u in off out", AROUND, takes(4, 1)),
        "a tristate that is off": Case(
            "SLOW s in n; TBUF t n on out; TBUF u in off out", AROUND + "set_case_analysis 0 on", takes(2, 1)
        ),
        "no clock passes an enable": Case("TBUF t in clk c; DFF a c in q; DFF b clk q r", CLK, {}),
        "two plain drivers": Case("BUF g in n; SLOW h in n; BUF k n out", AROUND, takes(4, 2)),
        "an inout port": Case(
            "TBUF t in on pad; BUF g pad out",
            AROUND + "set_input_delay 4 -clock v pad; set_false_path -from pad -to pad",
            {"pad": (10 - 2, 1), "out": (10 - 5, 2)},
        ),
        "a loop is cut where it closes": Case(
            "AND2 g in back n; BUF h n back; BUF k n out", AROUND, takes(2)
        ),
        "power pins and assign": Case(
            """module top (in, out, VDD); input in; output out; inout VDD; wire n;
            BUF g (.A(in), .Y(n), .VDD(VDD)); assign out = n; endmodule""",
            AROUND + "set_false_path -to VDD",
            takes(1),
        ),
    }
)
def test_unusual_nets(case, tcl, tmp_path):
    case.check(tmp_path)
