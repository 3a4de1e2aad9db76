"""False paths, multicycle paths and path delays, and which of them prevails."""

from tests.support.circuits import Case, each

CLK = "create_clock -name clk -period 10 clk\n"

# From a, data reaches b in 0.5 + 1 + 1 by `fast`, and in 0.5 + 3 + 1 (rise) or 0.5 + 2 + 1 (fall) by `slow`.
FORK = "DFF a clk in q; BUF fast q f; SLOW slow q s; AND2 both f s d; DFF b clk d r"
ALL = (10 - 0.2 - 4.5, 2.5 - 0.1)
FAST_ONLY = (10 - 0.2 - 2.5, 2.5 - 0.1)
SLOW_ONLY = (10 - 0.2 - 4.5, 3.5 - 0.1)
NO_SLOW_RISE = (10 - 0.2 - 3.5, 2.5 - 0.1)


def fork(sdc, slacks):
    return Case(FORK, CLK + sdc, {"b/D": slacks} if slacks else {})


# Both a (1.5) and c (4.5 or 3.5) reach b, and c also reaches e.
MERGE = "DFF a clk in p; DFF c clk in q; SLOW slow q s; AND2 both p s d; DFF b clk d r; DFF e clk s t"


@each(
    {
        "none": fork("", ALL),
        "from a cell": fork("set_false_path -from a", None),
        "from a clock pin": fork("set_false_path -from a/CK", None),
        "to a pin": fork("set_false_path -to b/D", None),
        "between clocks": fork("set_false_path -from clk -to clk", None),
        "from the other clock edge": fork("set_false_path -fall_from [get_clocks clk]", ALL),
        "to the other clock edge": fork("set_false_path -fall_to [get_clocks clk]", ALL),
        "setup only": fork("set_false_path -setup -to b", (None, ALL[1])),
        "hold only": fork("set_false_path -hold -through fast/Y", SLOW_ONLY),
        "through a pin": fork("set_false_path -through slow/Y", FAST_ONLY),
        "through a load pin": fork("set_false_path -through slow/A", FAST_ONLY),
        "through a net": fork("set_false_path -through [get_nets f]", SLOW_ONLY),
        "through a cell": fork("set_false_path -through [get_cells slow]", FAST_ONLY),
        "through a register, not to it": fork("set_false_path -through [get_cells b]", ALL),
        "through a register, from it": fork("set_false_path -through [get_cells a]", None),
        "through a cell's edge, which is its output's": Case(
            "DFF a clk in q; SLOW slow q s; INV flip s d; DFF b clk d r",
            CLK + "set_false_path -fall_through [get_cells flip]",
            {"b/D": (10 - 0.2 - 3, 3 - 0.1)},
        ),
        "through either": fork("set_false_path -through {slow/Y fast/Y}", None),
        "through both in order": fork("set_false_path -through slow/Y -through both/Y", FAST_ONLY),
        "through both out of order": fork("set_false_path -through both/Y -through slow/Y", ALL),
        "through an edge": fork("set_false_path -rise_through slow/Y", NO_SLOW_RISE),
        "to an edge": fork("set_false_path -rise_to b/D", NO_SLOW_RISE),
        "ending in an edge": fork("set_false_path -rise -from a", NO_SLOW_RISE),
        "an empty list": fork("set_false_path -from [get_cells gone] -to b", ALL),
        "one pair of several": Case(
            MERGE, CLK + "set_false_path -from c -to b", {"b/D": (9.8 - 1.5, 1.4), "e/D": (9.8 - 3.5, 2.4)}
        ),
        "through a hierarchical pin": Case(
            """module inner (i, o); input i; output o; SLOW slow (.A(i), .Y(o)); endmodule
            module top (clk, in); input clk, in; wire q, f, s, d;
            DFF a (.CK(clk), .D(in), .Q(q)); BUF fast (.A(q), .Y(f)); inner u (.i(q), .o(s));
            AND2 both (.A(f), .B(s), .Y(d)); DFF b (.CK(clk), .D(d), .Q());
            endmodule""",
            CLK + "set_false_path -through u/i -through u/slow/A",
            {"b/D": FAST_ONLY},
        ),
    }
)
def test_false_paths(case, tcl, tmp_path):
    case.check(tmp_path)


def crossing(launch, capture, sdc, setup_edge, hold_edge):
    clocks = f"create_clock -period {launch} clk; create_clock -period {capture} clk2\n"
    slacks = {"b/D": (setup_edge - 0.2 - 1.5, 1.5 - 0.1 - hold_edge)}
    return Case("DFF a clk in q; BUF g q d; DFF b clk2 d r", clocks + sdc, slacks)


@each(
    {
        "hold moves with setup": fork("set_multicycle_path 3 -setup -to b", (ALL[0] + 20, ALL[1] - 20)),
        "setup is the default": fork("set_multicycle_path 3 -to b", (ALL[0] + 20, ALL[1] - 20)),
        "hold moved back": fork(
            "set_multicycle_path 3 -setup -to b; set_multicycle_path 2 -hold -to b", (ALL[0] + 20, ALL[1])
        ),
        "hold alone": fork("set_multicycle_path 1 -hold -from a", (ALL[0], ALL[1] + 10)),
        "zero cycles": fork("set_multicycle_path 0 -setup -from a", (ALL[0] - 10, ALL[1] + 10)),
        "one branch": fork("set_multicycle_path 2 -setup -through slow/Y", (FAST_ONLY[0], SLOW_ONLY[1] - 10)),
        "capture cycles": crossing(12, 4, "set_multicycle_path 3 -setup -from clk", 12, 8),
        "capture cycles and back": crossing(
            12, 4, "set_multicycle_path 3 -setup -from clk; set_multicycle_path 2 -hold -end -from clk", 12, 0
        ),
        "launch cycles and back": crossing(
            4, 12, "set_multicycle_path 3 -setup -start -to clk2; set_multicycle_path 2 -hold -to clk2", 12, 0
        ),
    }
)
def test_multicycle_paths(case, tcl, tmp_path):
    case.check(tmp_path)


SKEWED = "BUF root clk t; SLOW leaf t late; DFF a t in q; BUF g q d; DFF b late d r"
PROPAGATED = CLK + "set_propagated_clock clk\n"


@each(
    {
        "max": fork("set_max_delay 6 -from a -to b", (6 - 0.2 - 4.5, ALL[1])),
        "min": fork("set_min_delay 2 -to b/D", (ALL[0], 2.5 - 2 - 0.1)),
        "one branch": fork("set_max_delay 3 -through fast/Y", (3 - 0.2 - 2.5, ALL[1])),
        "clock latency counts": Case(
            SKEWED, PROPAGATED + "set_max_delay 2 -to b", {"b/D": (2 + 4 - 0.2 - 2.5, 2.5 - 4.1)}
        ),
        "clock latency ignored": Case(
            SKEWED,
            PROPAGATED + "set_max_delay 2 -ignore_clock_latency -from a -to b",
            {"b/D": (2 - 0.2 - 1.5, 2.5 - 4.1)},
        ),
        "from a falling edge": Case(
            "DFFN a clk in q; BUF g q d; DFF b clk d r", CLK + "set_max_delay 2 -from a", {"b/D": (0.3, 6.4)}
        ),
        "between ports with no clock": Case(
            "SLOW g in out",
            "set_max_delay 5 -from in -to out; set_min_delay 1 -to out",
            {"out": (5 - 3, 2 - 1)},
        ),
        "port delays count": Case(
            "SLOW g in out",
            "create_clock -name v -period 10; set_input_delay 1 -clock v in\n"
            "set_output_delay 2 -clock v out; set_max_delay 7 -from in -to out",
            {"out": (7 - 2 - 4, 3 + 2)},
        ),
        "from an inner pin": fork("set_max_delay 2 -from slow/A", (2 - 0.2 - 4, ALL[1])),
        "to an inner pin": Case(
            FORK,
            CLK + "set_max_delay 2 -to slow/Y",
            {"slow/Y": (2 - 3.5, None), "b/D": FAST_ONLY},
        ),
    }
)
def test_path_delays(case, tcl, tmp_path):
    case.check(tmp_path)


def bounded(delay):
    return (delay - 0.2 - 4.5, ALL[1])


@each(
    {
        "false over delay": fork("set_false_path -from clk; set_max_delay 1 -from a -to b", None),
        "delay over multicycle": fork(
            "set_max_delay 6 -from clk; set_multicycle_path 1 -setup -from a -to b", bounded(6)
        ),
        "from a pin over to a pin": fork("set_max_delay 8 -from a; set_max_delay 6 -to b", bounded(8)),
        "to a pin over through": fork("set_max_delay 8 -to b; set_max_delay 6 -through both/Y", bounded(8)),
        "through over a clock": fork(
            "set_max_delay 8 -through both/Y; set_max_delay 6 -from clk", bounded(8)
        ),
        "from a clock over to a clock": Case(
            FORK,
            CLK + "set_max_delay 8 -from clk; set_max_delay 6 -to clk",
            {"b/D": bounded(8), "a/D": (6 - 0.2, None)},  # an input with no delay starts at 0
        ),
        "both ends over one": fork("set_max_delay 8 -from a -to b; set_max_delay 6 -from a", bounded(8)),
        "the tighter of equals": fork(
            "set_max_delay 6 -through a/Q; set_max_delay 8 -through both/Y", bounded(6)
        ),
        "the tighter of equal hold multipliers": fork(
            "set_multicycle_path 1 -hold -through a/Q; set_multicycle_path 2 -hold -through both/Y",
            (ALL[0], ALL[1] + 10),
        ),
        "the later of the same": fork("set_max_delay 6 -from {a b}; set_max_delay 9 -from a", bounded(9)),
        "groups over delay": Case(
            "DFF a clk in q; DFF b clk2 q r",
            CLK + "create_clock -period 4 clk2; set_clock_groups -async -group clk -group clk2\n"
            "set_max_delay 1 -from a -to b",
            {},
        ),
    }
)
def test_priorities(case, tcl, tmp_path):
    case.check(tmp_path)
