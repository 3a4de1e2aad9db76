import pytest

from atlas_cli.core.errors import AtlasError
from atlas_cli.core.timing.design.liberty.cell import Direction
from atlas_cli.core.timing.design.netlist.crossings import pins_across
from atlas_cli.formats.verilog import VerilogReader
from tests.support.mutation import as_saved, mutants, outcomes
from tests.support.netlists import design_from, link, read_liberty
from tests.support.reader_samples import LIBERTY, VERILOG

LIBRARIES = read_liberty(LIBERTY.encode(), "cells.lib")


def read(text):
    reader = VerilogReader()
    reader.read(text, "netlist.v")
    return reader.link(LIBRARIES, None)[0]


def nets_of(design):
    """Each net that has pins, as their sorted names, then its constant if it is tied."""
    return {
        " ".join(sorted(map(design.pin_name, design.pins_on(net).tolist())))
        + {-1: "", 0: " =0", 1: " =1"}[level]
        for net, level in enumerate(design.net_constant.tolist())
        if len(design.pins_on(net))
    }


def top(body, ports="input a, input [3:0] v, output y"):
    return f"module top ({ports});\n{body}\nendmodule\n"


SAMPLE_NETS = {
    "bits[0]/CK bits[1]/CK clk left/g/B",
    "in/put ram/D[1]",
    "left/g/A pair[1]",
    "bits[0]/D pair[0]",
    "bits[1]/D left/g/Y right/g/A",
    "out[0] right/g/Y",
    "bits[1]/Q out[1]",
    "bits[0]/Q out[2]",
    "out[3] ram/Q[0]",
    "ram/Q[1]",
    "bits[0]/RN bits[1]/RN =1",
    "ram/ADDR[0] ram/ADDR[1] right/g/B =0",
}


@pytest.mark.parametrize("text", [VERILOG.encode(), *as_saved(VERILOG)], ids=len)
def test_the_sample_flattens_to_the_nets_it_describes(text):
    assert nets_of(read(text)) == SAMPLE_NETS


def test_the_hierarchy_and_the_places_are_kept():
    design = read(VERILOG.encode())
    tree = design.hierarchy
    assert (design.name, tree.scope_names.tolist()) == ("top", ["", "left", "right"])
    assert design.instance_names.tolist() == ["bits[1]", "bits[0]", "ram", "tap", "left/g", "right/g"]
    assert design.instance_scope.tolist() == [0, 0, 0, 0, 1, 2]
    assert design.port_direction.tolist() == [Direction.INPUT] * 4 + [Direction.OUTPUT] * 4
    assert design.place_of(4) == "netlist.v:5"
    assert (
        design.find_net("left/y") == design.find_net("t[3]") == design.pin_net[design.find_pin("right/g/A")]
    )
    assert design.net_name(design.find_net("same")) == "p"
    assert design.net_constant[design.find_net("late")] == 1


@pytest.mark.parametrize(
    ("boundary", "inward", "others"),
    [
        ("left/y", ["left/g/Y"], ["bits[1]/D", "right/g/A"]),
        ("right/a[1]", ["right/g/A"], ["bits[1]/D", "left/g/Y"]),
        ("left/a[0]", ["bits[0]/D"], ["pair[0]"]),  # fed through the scope
        ("right/z", ["pair[0]", "bits[0]/D"], []),
    ],
)
def test_a_boundary_pin_divides_its_net(boundary, inward, others):
    design = read(VERILOG.encode())
    sides = pins_across(design, design.hierarchy.boundary_names.find(boundary))
    assert [[design.pin_name(pin) for pin in side] for side in sides] == [inward, others]


@pytest.mark.parametrize(
    ("value", "levels"),
    [
        ("4'b1_0x1", [1, 0, -1, 1]),
        ("4'hA", [1, 0, 1, 0]),
        ("4'sd6", [0, 1, 1, 0]),
        ("4'o7", [0, 1, 1, 1]),
        ("4'bz1", [-1, -1, -1, 1]),
        ("2'hF", [0, 0, 1, 1]),
        ("5", [0, 1, 0, 1]),
        ("'b11", [0, 0, 1, 1]),
        ("{2{{1'b1, (1'b0)}}}", [1, 0, 1, 0]),
    ],
)
def test_constants_tie_bit_by_bit(value, levels):
    design = design_from(LIBERTY, top(f"assign w = {value};", "output [3:0] w"))
    assert design.net_constant[design.pin_net].tolist() == levels


def test_positions_follow_a_declaration_of_the_cell_or_else_warn():
    body = top("AND g (y, a, v[0]);")
    design, warnings = link(LIBERTY, body + "module AND (Y, A, B); output Y; input A, B; endmodule")
    assert ({"g/Y y", "a g/A", "g/B v[0]"} <= nets_of(design), warnings) == (True, ())
    design, (warning,) = link(LIBERTY, body)
    assert ("g/A y" in nets_of(design), warning.code) == (True, "A0332")


def test_unequal_widths_line_up_at_the_right_and_warn():
    design, warnings = link(LIBERTY, top("RAM r (.D(v), .ADDR(a)); wire [1:0] w = a; AND g (.A(w[1]));"))
    assert {"r/D[0] v[0]", "r/D[1] v[1]", "a r/ADDR[0]", "g/A =0"} <= nets_of(design)
    assert [warning.code for warning in warnings] == ["A0331"] * 3
    assert warnings[1].message == "netlist.v:2: pin 'D' of 'RAM' has a width of 2 but is given 4"


def test_each_kind_of_black_box_warns_once():
    body = "TAP t1 (.VPWR(a)), t2 (); PLL p (.REF(a), .DIV(v)); STUB s (a, v[1:0]); AND g (.A(a), .VSS(y));"
    design, warnings = link(LIBERTY, top(body) + "module STUB (input x, output [2:3] z); endmodule")
    boxes = [(design.cells[box.cell].name, box.count, box.is_connected) for box in design.black_boxes]
    assert boxes == [("TAP", 2, False), ("PLL", 1, True), ("STUB", 1, True)]
    assert {"a g/A p/REF s/x", "p/DIV[1] s/z[2] v[1]", "y"} <= nets_of(design)
    assert [warning.code for warning in warnings] == ["A0330"] * 3
    assert "'PLL' (1 instance); paths to, from and through it are not timed" in warnings[1].message


def test_a_library_cell_wins_over_a_module_and_over_a_later_library():
    _, warnings = link(LIBERTY * 2, top("AND g ();") + "module AND (); FLOP f (); endmodule")
    assert [warning.code for warning in warnings] == ["A0333", "A0334"]


@pytest.mark.parametrize(
    ("body", "code", "message"),
    [
        ("always @(posedge a) y <= 1;", "A0311", "'always' is behavioural Verilog"),
        ("reg r;", "A0311", "'reg' is behavioural Verilog"),
        ("assign y = ~a;", "A0311", "the operator '~' is behavioural Verilog"),
        ("assign y = a ? v[0] : v[1];", "A0311", "the operator '?' is behavioural Verilog"),
        ("nand (y, a, a);", "A0311", "the gate primitive 'nand' is behavioural Verilog"),
        ("wire [W-1:0] w;", "A0311", "the index 'W' is not a number"),
        ("wire w [0:3];", "A0311", "an array of nets"),
        ("AND g (.A(`IN));", "A0311", "the macro 'IN' is not expanded"),
        ('`include "more.v"', "A0311", "`include is not supported"),
        ("AND g (.*);", "A0311", "the connection .* is not supported"),
        ("AND g (.A(a)) AND h ();", "A0310", "expected ';', found 'AND'"),
        ("AND g (.A(2'b12));", "A0310", "'b12' is not a number"),
        ("wire [7:0] v;", "A0310", "'v' was declared differently before"),
        ("wire\u00a0w;", "A0310", "a character outside ASCII"),
        ("/* open", "A0310", "this comment never ends"),
        ("AND g (.C(a));", "A0312", "'AND' has no pin 'C'"),
        ("AND g (.A(a), .A(y));", "A0312", "pin 'A' is connected twice"),
        ("AND g (a, a, y, a);", "A0312", "'AND' has 3 ports but is given more"),
        ("AND g (), g ();", "A0312", "line 2 has an instance 'g' already"),
        ("AND g (.A(v[4]));", "A0312", "[4] is not a part of 'v', declared [3:0]"),
        ("RAM r (.D(v[0:1]));", "A0312", "[0:1] is not a part of 'v'"),
        ("AND g (.A(a[0]));", "A0312", "'a' is indexed but is not declared as a vector"),
        ("AND g [2:0] (.A(v));", "A0312", "fits neither one instance nor the array"),
        ("assign y = 0, y = 1;", "A0312", "net 'y' is tied to both 0 and 1"),
        ("top again ();", "A0312", "module 'top' holds an instance of itself"),
        ("wire [2000000:0] w;", "A0003", "wider than the limit"),
        ("assign y = {1000000{{1000000{a}}}};", "A0003", "replications make more than the limit"),
        ("assign y = " + "{" * 100_000, "A0003", "nests deeper than the limit"),
    ],
    ids=lambda value: value[:30],
)
def test_a_fault_is_named_with_its_line(body, code, message):
    with pytest.raises(AtlasError, match=r"^netlist\.v:2: ") as raised:
        link(LIBERTY, top(body))
    assert raised.value.code == code
    assert message in raised.value.message


@pytest.mark.parametrize(
    ("text", "name", "message"),
    [
        (top("AND g ();") + "module b; AND g (), h (); endmodule", None, "could be the top: 'b', 'top'"),
        (
            top("generate b u (); endgenerate") + "module b; AND g (); endmodule",
            None,
            "not read whole: netlist.v:2: 'generate'",
        ),
        (top("AND g ();"), "Top", "the Verilog has no module 'Top'"),
        (top("AND g ();") * 2, "top", "netlist.v:4: module 'top' is also defined at netlist.v:1"),
        ("module top (a); endmodule", None, "port 'a' has no direction"),
        ('*SPEF "1481"', None, "expected 'module', found"),
        ("// nothing", None, "there is no module"),
        ("module top; AND g (", None, "found the end of the file"),
    ],
)
def test_the_top_must_be_one_whole_module(text, name, message):
    with pytest.raises(AtlasError, match=message):
        link(LIBERTY, text, name)


def refusals(text):
    with pytest.raises(AtlasError) as raised:
        link(LIBERTY, text)
    return raised.value.code, [line.split(":")[1] for line in raised.value.message.splitlines()]


def test_all_that_is_behavioural_is_refused_at_once():
    lines = [
        "always @(posedge a) if (a) begin y <= 1; case (a) 0: y <= 0; endcase end else y <= 0;",
        "inner u (a);",
        "assign y = ~a;",
        "for (i = 0; i < 2; i = i + 1) begin AND g (.A(a)); end",
        "function f; input b; f = b; endfunction",
        "nand n (y, a, a);",
    ]
    others = "module inner (output reg q);\ninitial q = 0; endmodule\nmodule AND; reg r; ] endmodule"
    assert refusals(top("\n".join(lines)) + others) == ("A0311", ["2", "4", "5", "6", "7", "9", "10"])


def test_each_wrong_connection_is_refused_at_once_but_not_its_repeats():
    lines = ["AND g (.P(a));", "AND h (.P(a));", "AND i (.A(v[4]));", "AND j (.Q(a));"]
    assert refusals(top("\n".join(lines))) == ("A0312", ["2", "4", "5"])


def test_an_include_is_refused_after_a_module_that_is_not_used():
    model = "module AND (input A);" + " wire w;" * 60 + " endmodule\n"
    assert refusals(model + '`include "more.v"\n' + top("AND g (.A(a));")) == ("A0311", ["2"])


def nested(depth, copies):
    """Modules that each hold `copies` of the next."""
    instances = ", ".join(f"u{copy} (a)" for copy in range(copies))
    chain = (f"module m{level} (input a); m{level + 1} {instances}; endmodule\n" for level in range(depth))
    return "".join(chain) + f"module m{depth} (input a); AND g (.A(a)); endmodule"


def test_a_deep_hierarchy_needs_no_recursion():
    assert nets_of(design_from(LIBERTY, nested(2000, 1))) == {"a " + "u0/" * 2000 + "g/A"}


@pytest.mark.parametrize(("depth", "copies"), [(200, 2), (60_000, 1)])
def test_a_hierarchy_that_would_explode_is_refused_unexpanded(depth, copies):
    with pytest.raises(AtlasError, match="expands past the limit") as raised:
        link(LIBERTY, nested(depth, copies))
    assert raised.value.code == "A0003"


def test_damaged_files_end_in_a_result_or_a_coded_error():
    assert {"ok", "A0310", "A0311", "A0312"} <= outcomes(read, mutants(VERILOG.encode(), 3000))


def test_a_primitive_is_never_taken_for_the_top():
    primitive = "primitive udp (q, d); output q; input d; table 0 : 1; 1 : 0; endtable endprimitive\n"
    assert design_from(LIBERTY, primitive + top("AND g (y, a, v[0]);")).name == "top"


def long_chain(ending=""):
    """Long enough for its tokens to be cut on another thread, in several lots."""
    cells = (f"AND g{n} (.A(n{n}), .Y(n{n + 1})); // {'-' * 120}" for n in range(30_000))
    return top("\n".join([*cells, ending]), "input n0").encode()


def test_a_long_file_is_read_whole():
    design = read(long_chain())
    assert design.instance_names.tolist() == [f"g{n}" for n in range(30_000)]
    assert design.instance_line.tolist() == list(range(2, 30_002))
    a, y = (design.pin_net[design.pin_start[:-1] + design.cells[0].pin_index[pin]].tolist() for pin in "AY")
    assert (a, y) == (list(range(30_000)), list(range(1, 30_001)))


@pytest.mark.parametrize(
    ("ending", "message"),
    [("/* open", "this comment never ends"), ("AND g7 ();", "line 9 has an instance 'g7' already")],
)
def test_a_fault_late_in_a_long_file_has_its_line(ending, message):
    with pytest.raises(AtlasError, match=f"netlist.v:30002: {message}"):
        read(long_chain(ending))


def test_an_early_fault_in_a_long_file_comes_before_one_that_was_read_ahead():
    text = long_chain().replace(b"g100 ", b"g99 ").replace(b"AND g2000 ", b"`include ")
    with pytest.raises(AtlasError, match="has an instance 'g99' already"):
        read(text)
