"""Two -through lists that a path meets on one net."""

import pytest

from atlas_cli import api
from tests.support.circuits import Case, write
from tests.support.shell import timed

CLK = "create_clock -name clk -period 10 clk\n"
# One net runs from a/g/Y up through `a` and down through `b` and `b/c`, to b/c/g/A.
NESTED = """
module leaf (i, o); input i; output o; BUF g (.A(i), .Y(o)); endmodule
module outer (i, o); input i; output o; leaf c (.i(i), .o(o)); endmodule
module top (clk, in); input clk, in; wire q, n, d;
  DFF r (.CK(clk), .D(in), .Q(q)); leaf a (.i(q), .o(n)); outer b (.i(n), .o(d));
  DFF s (.CK(clk), .D(d), .Q());
endmodule"""
ALONG = [
    "get_pins a/g/Y",
    "get_nets a/o",
    "get_pins a/o",
    "get_nets n",
    "get_pins b/i",
    "get_nets b/i",
    "get_pins b/c/i",
    "get_pins b/c/g/A",
]


@pytest.mark.parametrize("first", range(len(ALONG)))
@pytest.mark.parametrize("second", range(len(ALONG)))
def test_they_count_in_the_order_of_the_signal(tcl, tmp_path, first, second):
    sdc = f"{CLK}set_false_path -through [{ALONG[first]}] -through [{ALONG[second]}]"
    with api.load_design(**write(tmp_path, NESTED, sdc)) as design:
        assert ("s/D" not in design.slacks()) == (first <= second)


@pytest.mark.parametrize("start", ["", "-from r/CK"])
def test_a_report_lists_the_paths_that_pass_them_in_that_order(tcl, tmp_path, start):
    search = "puts [llength [find_timing_paths {} -through [{}] -through [{}]]]"
    script = "\n".join(search.format(start, first, second) for first in ALONG for second in ALONG)
    expected = [str(int(first <= second)) for first in range(len(ALONG)) for second in range(len(ALONG))]
    assert timed(tmp_path, script, NESTED, CLK).split() == expected


@pytest.mark.parametrize(
    ("lists", "count"),
    [
        ("{a/i b/c/i} -through b/i", 1),
        ("b/c/i -through {b/i b/o}", 1),
        ("a/i -through b/c/i -through b/i", 0),
    ],
)
def test_a_report_takes_a_list_at_another_of_its_points(tcl, tmp_path, lists, count):
    assert (
        timed(tmp_path, f"puts [llength [find_timing_paths -through {lists}]]", NESTED, CLK) == f"{count}\n"
    )


@pytest.mark.parametrize("lists", ["[get_pins a/*] -through [get_pins b/*]", "a -through b"])
def test_a_false_path_from_one_block_to_another_leaves_the_way_back(tcl, tmp_path, lists):
    blocks = """
    module block (ck, i, o); input ck, i; output o; DFF r (.CK(ck), .D(i), .Q(o)); endmodule
    module top (clk); input clk; wire there, back;
      block a (.ck(clk), .i(back), .o(there)); block b (.ck(clk), .i(there), .o(back));
    endmodule"""
    Case(blocks, f"{CLK}set_false_path -through {lists}", {"a/r/D": (9.8 - 0.5, 0.5 - 0.1)}).check(tmp_path)


def test_a_list_that_comes_too_soon_on_one_net_still_follows_an_earlier_point(tcl, tmp_path):
    sdc = f"{CLK}set_false_path -through [get_pins {{a/i b/c/i}}] -through [get_pins b/i]"
    Case(NESTED, sdc, {}).check(tmp_path)


@pytest.mark.parametrize(
    ("points", "warning"),
    [
        ("-through a/o -through b/i", "together at b/c/g/A, which OpenSTA counts for the first alone"),
        ("-through [get_nets n]", "OpenSTA misses the paths that cross the net n from one block"),
        ("-from r -through a/o -through b/i", None),
        ("-through b/i -through a/o", None),
        ("-through [get_nets {q d b/i}]", None),
    ],
)
def test_where_opensta_would_time_the_path_a_warning_says_so(tcl, tmp_path, points, warning):
    with api.load_design(**write(tmp_path, NESTED, f"{CLK}set_false_path {points}")) as design:
        said = [each.message for each in design.warnings if each.code == "A0457"]
    assert [warning in message for message in said] == [True] * bool(warning)
