"""Object queries as flows write them."""

import pytest

from tests.support.circuits import compiled
from tests.support.constraints import CLOCKS, read, results

pytestmark = pytest.mark.usefixtures("tcl")

INPUTS = "clk clk2 rst in[2] in[1] in[0] pad"
QUERIES = {
    "patterns": {
        "get_ports in": "in[2] in[1] in[0]",
        "get_ports in[1]": "in[1]",
        "get_ports in[0:1]": "in[1] in[0]",
        "get_pins {u?/d[9:1]}": "u1/d[1] u2/d[1]",
        "get_ports in[*]": "in[2] in[1] in[0]",
        r"get_ports {in\[1\] clk?}": "in[1] clk2",
        'get_ports {"in[0]" {} {{rst}}}': "in[0] rst",
        "get_ports {clk clk*}": "clk clk2",
        "get_port -nocase RST": "rst",
        r"get_ports -regexp {in\[[01]\]}": "in[1] in[0]",
        "get_ports -regexp {o.t|pad}": "out[1] out[0] pad",
        "get_ports [get_ports rst]": "rst",
        "get_ports -quiet nothing": "",
        "all_inputs": INPUTS,
        "all_inputs -no_clocks": "rst in[2] in[1] in[0] pad",
        "all_inputs -exclude_clock_ports": "rst in[2] in[1] in[0] pad",
        "all_output": "out[1] out[0] pad",
        "all_clocks": "a b",
        "get_lib_cells round/DFF?": "round/DFF2 round/DFFN round/DFFR",
        "get_lib_pins */INV/*": "round/INV/A round/INV/Y",
        "get_libs": "round",
    },
    "fan-in": {
        "get_fanin -to u2/state/D": "u2/gate/A u2/gate/B u2/gate/Y u2/state/D",
        "get_fanin -to out[1]": "keep/G keep/Q last/A last/Y out[1]",
        "all_fanin -flat -startpoints_only -to u2/state/D": "in[0] u1/state/CK",
        "get_fanin -flat -only_cells -to u2/state/D": "u1/state u2/gate u2/state",
        "get_fanin -flat -levels 1 -to u2/state/D": "u2/gate/A u2/gate/B u2/gate/Y u2/state/D",
        "get_fanin -flat -pin_levels 1 -to u2/state/D": "u2/gate/Y u2/state/D",
        "get_fanin -flat -to [get_nets held]": "keep/G keep/Q",
    },
    "fan-out": {
        "get_fanout -from clk": "clk flip/A flip/Y",
        "all_fanout -flat -endpoints_only -from clk": "u1/state/CK u2/state/CK",
        "get_fanout -flat -endpoints_only -from keep/Q": "out[1] pad",
        "get_fanout -flat -from rst": "flat/reg[0]/RN rst",
        "set_disable_timing last; get_fanout -only_cells -from keep/Q": "keep last talk",
        "get_fanout -from last/A": "last/A",
        "get_fanout -trace_arcs all -from last/A": "last/A last/Y out[1]",
    },
    "hierarchy": {
        "get_cells *": "flip flat/reg[0] keep last talk u1 u2",
        "get_cells u?/state": "u1/state u2/state",
        "get_cells -quiet *state": "",
        "get_cells -hier state": "u1/state u2/state",
        r"get_cells {flat\/reg\[0\]}": "flat/reg[0]",
        "get_cells -hsc @ u1@gate": "u1/gate",
        "get_cells -regexp {u1/.*}": "u1/gate u1/state",
        "get_cells -hier -regexp {g.te}": "u1/gate u2/gate",
        "get_pins u1/*": "u1/ck u1/d[1] u1/d[0] u1/q",
        "get_pins u1/d": "u1/d[1] u1/d[0]",
        "get_pins flat/reg[0]/Q": "flat/reg[0]/Q",
        "get_pins -hierarchical */CK": "u1/state/CK u2/state/CK flat/reg[0]/CK",
        "get_pins -hierarchical ga*Y": "u1/gate/Y u2/gate/Y",
        "get_pins -regexp {u2/state/[DQ]}": "u2/state/D u2/state/Q",
        "get_nets -hier both": "u1/both u2/both",
    },
    "relations": {
        "get_pins -of_objects mid": "flat/reg[0]/D u1/q u2/d[1]",
        "get_pins -leaf -of_objects [get_nets mid]": "u1/state/Q u2/gate/B flat/reg[0]/D",
        "get_pins -of_objects held -filter lib_pin_name==Q": "keep/Q",
        "get_pins -of [get_cells last]": "last/A last/Y",
        "get_cells -of_objects [get_nets held]": "keep last talk",
        "get_cells -of_objects [get_pins {u1/q last/A}]": "last u1",
        "get_nets -of_objects [get_pins u1/gate/Y]": "u1/both",
        "get_ports -of_objects [get_nets -of_objects last]": "out[1]",
        "get_lib_cells -of_objects flip": "round/INV",
        "get_lib_pins -of_objects [get_lib_cells INV]": "round/INV/A round/INV/Y",
        "get_clocks -of_objects [get_pins u2/state/CK]": "a",
        "get_clocks -of_objects [get_nets {clk2 mid}]": "b",
        "get_property [get_pins {keep/G keep/D}] clocks": "b",
    },
    "filters": {
        'get_cells -hier -filter "ref_name =~ DFF*"': "u1/state u2/state flat/reg[0]",
        "get_cells -filter is_hierarchical": "u1 u2",
        "get_cells -filter {ref_name == stage && name != u1}": "u2",
        "get_cells -filter {is_buffer || is_inverter && name !~ l*}": "flip last",
        "get_cells -filter {(is_buffer or is_inverter) and !(name =~ l*)}": "flip",
        'get_cells -filter {@full_name == "flat/reg[0]" && is_sequential == true}': "flat/reg[0]",
        "get_pins keep/* -filter {direction == output}": "keep/Q",
        "get_pins keep/* -filter is_clock_pin": "keep/G",
        "get_ports -filter {direction == inout}": "pad",
        "get_clocks -filter {period > 5}": "a",
    },
    "registers": {
        "all_registers": "u1/state u2/state flat/reg[0] keep",
        "all_registers -level_sensitive -data_pins": "keep/D",
        "all_registers -clock b -data_pins -async_pins": "flat/reg[0]/D flat/reg[0]/RN keep/D",
        "all_registers -edge_triggered -clock b -data_pins": "flat/reg[0]/D flat/reg[0]/RN",
        "all_registers -edge_triggered -clock b": "flat/reg[0]",
        "all_registers -clock a -clock_pins": "u1/state/CK u2/state/CK",
        "all_registers -rise_clock a -output_pins": "u1/state/Q",
        "all_registers -fall_clock a": "u2/state",
        "all_registers -async_pins": "flat/reg[0]/RN",
        "set_disable_timing flip; all_registers -clock a": "u1/state",
        "set_case_analysis 0 u1/ck; all_registers -clock a": "",
    },
    "collections": {
        "lsearch -inline -all -not -exact [get_ports in] [get_ports in[1]]": "in[2] in[0]",
        "lreplace [get_ports in] [set i [lsearch [get_ports in] [get_port in[0]]]] $i {}": "in[2] in[1]",
        "remove_from_collection [all_inputs] {in* clk*}": "rst pad",
        "delete_from_list [all_outputs] [get_ports out]": "pad",
        "add_to_collection [get_ports rst] [get_ports {rst clk}]": "rst clk",
        "append_to_collection all [get_ports rst]; append_to_collection all -unique clk": "rst clk",
        "foreach_in_collection p [get_ports out] {lappend seen $p}; set seen": "out[1] out[0]",
        "filter_collection [get_cells] {ref_name == LATCH}": "keep",
        "index_collection [get_ports in] 1": "in[1]",
        "get_property [get_clocks b] sources": "clk2",
    },
}


@pytest.mark.parametrize("subject", QUERIES)
def test_a_query_finds_exactly_its_objects(subject):
    queries = QUERIES[subject]
    found = results(*(f"get_full_name [{query}]" for query in queries))
    assert {query: sorted(text.split()) for query, text in zip(queries, found, strict=True)} == {
        query: sorted(text.split()) for query, text in queries.items()
    }


def test_a_pin_that_few_cells_have_is_found_among_many(tmp_path):
    chain = ";".join(f"BUF b{n} n{n} n{n + 1}" for n in range(100))
    circuit = f"DFF first clk n100 n0; {chain}; DFF last clk n0 q; DFF other clk n0 r"
    made = compiled(tmp_path, circuit, "set_case_analysis 0 [get_pins -hierarchical *st/D]").source
    assert [*map(made.design.pin_name, made.constraints.constants.ids)] == ["first/D", "last/D"]


def test_exact_names_that_are_looked_up_ahead_give_the_same_objects():
    names = [
        "clk",
        "in[1]",
        "in",
        "last",
        "u1",
        "u1/gate",
        "flat/reg[0]",
        "keep/Q",
        "u1/q",
        "u1/both",
        "gone",
    ]
    queries = [(f"get_{kind}", name) for kind in ("ports", "pins", "cells", "nets") for name in names]
    ahead = results(*(f"format %s [{command} {{{name}}}]" for command, name in queries))
    assert ahead == results(*(f"{command} -quiet {{{name}}}" for command, name in queries))
    assert sum(map(bool, ahead)) == 3 + 2 + 4 + 5


def test_properties_are_read_in_the_files_units():
    assert results(
        "get_property [get_clocks a] period",
        "get_property [get_clocks half] period",
        "get_attribute [get_cells keep] ref_name",
        "get_name [get_pins u1/gate/Y]",
        "sizeof_collection [get_ports in]",
        "current_design",
        "get_attribute [get_lib_pins round/DRV2/A] capacitance",
        setup=CLOCKS + "create_generated_clock -name half -source clk -divide_by 2 u1/state/Q",
    ) == ["10.0", "20.0", "LATCH", "Y", "3", "top", "0.02"]


def test_each_pattern_that_matches_nothing_warns_with_its_own_line():
    done = read(
        "set_load 1 [get_ports {out gone}]\n"
        "foreach name {x y} {\n"
        "  get_pins $name/A\n"
        "}\n"
        "get_cells -filter {ref_name == NAND9}\n"
        "get_cells -quiet gone\n"
    )
    assert done.warnings == [
        ("A0451", "1: get_ports: no port matches 'gone'"),
        ("A0451", "3: get_pins: no pin matches 'x/A'"),
        ("A0451", "3: get_pins: no pin matches 'y/A'"),
        ("A0451", "5: get_cells: no cell passes the filter 'ref_name == NAND9'"),
    ]
    assert len(done.empty_patterns) == 4


def test_one_miss_counts_once():
    done = read(
        "set_false_path -to [get_pins -of_objects [get_cells gone]]\n"
        "get_nets -of_objects lost\n"
        "get_ports -of_objects held"
    )
    assert [pattern.rpartition("c.sdc:")[2] for pattern in done.empty_patterns] == [
        "1: no cell matches 'gone'",
        "2: no cell or port or pin matches 'lost'",
        "3: -of_objects leads to no port",
    ]


def test_a_flood_of_warnings_is_counted_and_not_printed():
    done = read("for {set i 0} {$i < 130} {incr i} {get_ports gone$i}")
    assert (len(done.notices), done.notices[-1].message) == (101, "and 30 more warnings of this kind")
    assert len(done.empty_patterns) == 130


def test_a_query_that_asks_for_a_cells_kind_is_noted():
    assert not read("get_pins -of_objects held -filter lib_pin_name==Q").depends_on_cells
    assert read("get_cells -filter {ref_name==BUF || name==last}").depends_on_cells
    assert read("get_cells -filter ref_name==BUF").cell_filters == ("ref_name==BUF",)
