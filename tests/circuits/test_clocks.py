"""Clocks. A slack is written as required less arrival for setup, and arrival less required for hold."""

from tests.support.circuits import Case, each

CLK = "create_clock -name clk -period 10 clk\n"
PROPAGATED = "set_propagated_clock [all_clocks]\n"
DERATED = PROPAGATED + "set_timing_derate -early 0.9; set_timing_derate -late 1.2\n"

# In all of these, data takes 0.5 + 1 from a/CK to b/D.
PIPE = "DFF a clk in q; BUF g q d; DFF b clk d r"
CROSSING = "DFF a clk in q; BUF g q d; DFF b clk2 d r"
SKEWED = "BUF root clk t; BUF leaf t late; DFF a t in q; BUF g q d; DFF b late d r"
DIVIDED = "DFF div clk back half; INV i half back; DFF a clk in q; BUF g q d; DFF b half d r"
MUXED = "MUX2 m clk clk2 pick c; DFF a c in q; BUF g q d; DFF b c d r"

TWO = CLK + "create_clock -name clk2 -period 10 clk2\n"
FAST = CLK + "create_clock -name clk2 -period 4 clk2\n"
HALF = CLK + "create_generated_clock -name half -source clk -divide_by 2 div/Q\n"
PLAIN = {"b/D": (10 - 0.2 - 1.5, 1.5 - 0.1)}
# The divider's Q carries the generated clock, which falls at 10 and comes back to D as data.
TOGGLE = {"div/D": (10 - 0.2 - 0.5, 0.5 - 0.1)}


def captured(setup_edge, hold_edge):
    return {"b/D": (setup_edge - 0.2 - 1.5, 1.5 - 0.1 - hold_edge)}


@each(
    {
        "one clock": Case(PIPE, CLK, PLAIN),
        "an ideal network takes no time": Case(SKEWED, CLK, PLAIN),
        "falling capture": Case(PIPE.replace("DFF b", "DFFN b"), CLK, captured(5, -5)),
        "waveform": Case(
            PIPE.replace("DFF b", "DFFN b"), "create_clock -period 10 -waveform {1 4} clk", captured(3, -7)
        ),
        "inverted": Case("INV i clk n; " + PIPE.replace("b clk", "b n"), CLK, captured(5, -5)),
        "both senses": Case("XOR2 x clk mode n; " + PIPE.replace("b clk", "b n"), CLK, captured(5, 0)),
        "a chosen sense": Case(
            "XOR2 x clk mode n; " + PIPE.replace("b clk", "b n"),
            CLK + "set_sense -type clock -negative x/Y",
            captured(5, -5),
        ),
        "stopped": Case(SKEWED, CLK + "set_sense -type clock -stop_propagation leaf/Y", {}),
        # The closest edges are 10 and 12 for setup, and 0 and 0 for hold.
        "different periods": Case(CROSSING, FAST, captured(2, 0)),
        "shifted": Case(CROSSING, CLK + "create_clock -period 10 -waveform {3 8} clk2", captured(3, -7)),
        "a later waveform": Case(
            CROSSING, CLK + "create_clock -period 10 -waveform {8 13} clk2", captured(8, -2)
        ),
        "on an inner pin": Case(
            SKEWED, "create_clock -name c -period 10 root/Y\n" + PROPAGATED, captured(11, 1)
        ),
        "two on one port": Case(PIPE, CLK + "create_clock -name fast -period 4 -add clk", captured(2, 0)),
        "multiplexed": Case(MUXED, FAST, captured(2, 0)),
        "multiplexed and exclusive": Case(
            MUXED, FAST + "set_clock_groups -logically_exclusive -group clk -group clk2", captured(4, 0)
        ),
        "multiplexed and chosen": Case(MUXED, FAST + "set_case_analysis 0 pick", PLAIN),
        "asynchronous": Case(CROSSING, FAST + "set_clock_groups -asynchronous -group clk", {}),
        "a clock in two groups is not apart from itself": Case(
            PIPE, CLK + "create_clock -name v -period 4; set_clock_groups -async -group * -group clk", PLAIN
        ),
        "units": Case(PIPE, "set_units -time ps\ncreate_clock -period 10000 clk", PLAIN),
    }
)
def test_edges(case, tcl, tmp_path):
    case.check(tmp_path)


@each(
    {
        "network latency": Case(CROSSING, TWO + "set_clock_latency 2 clk2", captured(12, 2)),
        "latency by analysis": Case(
            CROSSING, TWO + "set_clock_latency -min 1 clk2; set_clock_latency -max 2 clk2", captured(11, 2)
        ),
        "latency on a pin": Case(
            PIPE, CLK + "set_clock_latency 1 clk; set_clock_latency 3 b/CK", captured(12, 2)
        ),
        "source latency": Case(
            CROSSING,
            TWO
            + PROPAGATED
            + "set_clock_latency -source -early 1 clk; set_clock_latency -source -late 2 clk",
            captured(10 - 2, 0 - 1),
        ),
        "a source's spread is common to both ends": Case(
            PIPE,
            CLK
            + PROPAGATED
            + "set_clock_latency -source -early 1 clk; set_clock_latency -source -late 2 clk",
            PLAIN,
        ),
        "transition": Case(PIPE, CLK + "set_clock_transition 0.3 clk", captured(10 - 0.3, -0.3)),
        "uncertainty": Case(
            PIPE,
            CLK + "set_clock_uncertainty -setup 1 clk; set_clock_uncertainty -hold 0.5 clk",
            captured(9, 0.5),
        ),
        "the launch clock's uncertainty does not count": Case(
            CROSSING, TWO + "set_clock_uncertainty 1 clk", PLAIN
        ),
        "uncertainty between clocks": Case(
            CROSSING,
            TWO + "set_clock_uncertainty 1 clk2; set_clock_uncertainty -setup -from clk -to clk2 2",
            captured(8, 1),
        ),
        "uncertainty on a pin": Case(
            SKEWED, CLK + "set_clock_uncertainty 1 clk; set_clock_uncertainty 2 leaf/Y", captured(8, 2)
        ),
        "a virtual clock": Case(
            "DFF a clk in out",
            CLK + "create_clock -name v -period 10; set_clock_latency 1 v\n"
            "set_input_delay 2 -clock v in; set_output_delay 3 -clock v out",
            {"a/D": (10 - 0.2 - 3, 3 - 0.1), "out": (11 - 3 - 0.5, 0.5 - (1 - 3))},
        ),
    }
)
def test_ideal_networks(case, tcl, tmp_path):
    case.check(tmp_path)


@each(
    {
        "skew": Case(SKEWED, CLK + PROPAGATED, captured(11, 1)),
        "slew reaches the register": Case(
            "DRV root clk t; DFF a t in q; BUF g q d; DFF b t d r",
            CLK + PROPAGATED + "set_clock_transition 5 clk",
            captured(10 - 0.14, -0.14),  # 0.1 + 2 * 0.02
        ),
        # The root is 0.9 or 1.2, but not both at once.
        "common-path pessimism": Case(
            SKEWED, CLK + DERATED, {"b/D": (10 + 0.9 - 0.2 - 1.5 * 1.2, 1.5 * 0.9 - 0.1 - 1.2)}
        ),
        "a register that feeds itself": Case(
            "BUF root clk t; DFF a t d q; BUF g q d", CLK + DERATED, {"a/D": (10 - 0.2 - 1.8, 1.35 - 0.1)}
        ),
        # `near` is later than `far` by 0.3, but gets back 0.9 where `far` gets 0.3.
        "the worst path changes with its CRPR": Case(
            "BUF root clk t; BUF l1 t u; BUF l2 u v; INV o1 t w; INV o2 w x; INV o3 x y; INV o4 y z;"
            "DFF near v in p; DFF2 far z in q; AND2 g p q d; DFF b v d r",
            CLK + DERATED,
            {"b/D": (10 + 2.7 - 0.2 + 0.3 - (3 + 0.25 + 1) * 1.2, (3 + 0.25 + 1) * 0.9 - 0.1 - 3.6 + 0.3)},
        ),
        "no CRPR between clocks": Case(
            "BUF r1 clk t; BUF r2 clk2 u; DFF a t in q; BUF g q d; DFF b u d r",
            TWO + DERATED,
            {"b/D": (10 + 0.9 - 0.2 - 2.5 * 1.2, 2.5 * 0.9 - 0.1 - 1.2)},
        ),
        "a clock as data": Case("SLOW g clk2 d; DFF b clk d r", TWO, {"b/D": (10 - 0.2 - (5 + 2), 3 - 0.1)}),
    }
)
def test_propagated_networks(case, tcl, tmp_path):
    case.check(tmp_path)


def generated(how):
    return CLK + f"create_generated_clock -name made -source clk {how} pll/Y\n"


FROM_PLL = "BUF pll clk made; " + PIPE.replace("b clk", "b made")


@each(
    {
        "divided": Case(DIVIDED, HALF, TOGGLE | PLAIN),
        "divided and propagated": Case(
            DIVIDED, HALF + PROPAGATED, {"div/D": (10 - 0.2 - 1, 1 - 0.1)} | captured(10.5, 0.5)
        ),
        "multiplied": Case(FROM_PLL, generated("-multiply_by 4"), captured(2.5, 0)),
        "inverted": Case(FROM_PLL, generated("-divide_by 1 -invert"), captured(5, -5)),
        "by edges": Case(FROM_PLL, generated("-edges {1 2 3} -edge_shift {2 2 2}"), captured(2, -8)),
        "combinational": Case(FROM_PLL, generated("-combinational") + PROPAGATED, captured(11, 1)),
        "its own source latency": Case(
            FROM_PLL,
            generated("-divide_by 1") + PROPAGATED + "set_clock_latency -source 3 made",
            captured(13, 3),
        ),
        "a late source latency leaves the early one traced": Case(
            FROM_PLL,
            generated("-divide_by 1") + PROPAGATED + "set_clock_latency -source -late 3 made",
            captured(11, 3),
        ),
        "from a generated clock": Case(
            "BUF pll clk made; BUF next made again; " + PIPE.replace("b clk", "b again"),
            generated("-multiply_by 2")
            + "create_generated_clock -name again -source pll/Y -multiply_by 2 next/Y\n"
            + PROPAGATED,
            captured(2.5 + 2, 2),
        ),
        "shares its master's path": Case(
            "BUF root clk t; BUF pll t made; DFF a t in q; BUF g q d; DFF b made d r",
            generated("-divide_by 1") + DERATED,
            {"b/D": (10 + 0.9 - 0.2 - 1.8, 1.35 - 0.1 - 1.2)},
        ),
        "forwarded with its data": Case(
            "BUF pad clk outclk; DFF a clk in out",
            CLK
            + "create_generated_clock -name sent -source clk -divide_by 1 outclk\n"
            + PROPAGATED
            + "set_output_delay 2 -clock sent out",
            {"out": (10 + 1 - 2 - 0.5, 0.5 - (1 - 2))},
        ),
        "the port that forwards it is no endpoint": Case(
            "BUF pad clk outclk; DFF a clk in out",
            CLK
            + "create_generated_clock -name sent -source clk -divide_by 1 outclk\n"
            + "set_output_delay 2 -clock sent [all_outputs]; set_min_delay 1 -to [all_outputs]",
            {"out": (10 - 2 - 0.5, 0.5 - (1 - 2))},
        ),
    }
)
def test_generated_clocks(case, tcl, tmp_path):
    case.check(tmp_path)


def gated(cell):
    return f"DFF e clk in en; {cell} gate clk en g; DFF b g in r"


@each(
    {
        # The enable may change only while the clock is low at an AND, and high at an OR.
        "and": Case(gated("AND2"), CLK, {"gate/B": (10 - 0.5, 0.5 - 5)}),
        # As in OpenSTA, hold at an OR is checked against the rise that begins the waveform's period.
        "or": Case(gated("OR2"), CLK, {"gate/B": (5 - 0.5, 0.5 + 10)}),
        "margins": Case(
            gated("AND2"),
            CLK + "set_clock_gating_check -setup 1 -hold 0.25",
            {"gate/B": (10 - 1 - 0.5, 0.5 - 5.25)},
        ),
        "a cell's own margins prevail": Case(
            gated("AND2"),
            CLK + "set_clock_gating_check -setup 1 clk; set_clock_gating_check -setup 2 gate",
            {"gate/B": (10 - 2 - 0.5, 0.5 - 5)},
        ),
        "switched off": Case(gated("AND2"), CLK + "set_disable_clock_gating_check gate", {}),
        "none at an exclusive or": Case(gated("XOR2"), CLK, {}),
        "integrated": Case(gated("ICG"), CLK, {"gate/EN": (10 - 0.2 - 0.5, 0.5 - 0.1)}),
    }
)
def test_gating_checks(case, tcl, tmp_path):
    case.check(tmp_path)
