"""What lowering remembers: the Liberty group of each arc and check, and the exception that applied."""

from atlas_cli.core.timing.analysis.compiled import CompiledDesign
from atlas_cli.core.timing.analysis.signoff.exceptions import PathPoints
from atlas_cli.core.timing.design.comparison import same_constraints
from tests.support.circuits import compiled, verilog

CLOCK = "create_clock -name clk -period 10 clk\n"
TWO_TO_ONE = "DFF a clk in qa; DFF b clk in qb; AND2 g qa qb d; DFF c clk d out"


def relations_at(made, name):
    signoff = made.compiled.signoff
    endpoint = signoff.endpoint_pin.tolist().index(made.source.design.find_pin(name))
    return signoff.checks.relation[signoff.checks.endpoint == endpoint].tolist()


def test_every_cell_arc_and_check_names_its_timing_group(tmp_path):
    made = compiled(tmp_path, TWO_TO_ONE, CLOCK + "set_timing_derate -late 1.5")
    design, lowered = made.source.design, made.lowered
    for arc, pin in enumerate(lowered.signoff.layout.arc_pin.tolist()):
        recipe = lowered.packed.recipes[lowered.packed.recipe[arc]]
        origin = recipe.kind.origin
        assert (origin is None) == (pin < 0)
        if origin:
            instance = design.pin_instance[pin]
            assert origin.cell is design.cell_of(instance)
            assert origin.arc.source == pin - design.pin_start[instance]
        assert recipe.arc_class(lowered.bank) == lowered.problem.graph.arc_class[arc]
    kinds = {lowered.check_origin(relation).arc.kind for relation in relations_at(made, "c/D")}
    assert kinds == {"setup_rising", "hold_rising"}


def test_a_path_tells_apart_exceptions_that_share_their_arrivals(tmp_path):
    sdc = """set_multicycle_path 2 -from a
    set_multicycle_path 2 -from b
    set_false_path -hold -through g/A
    group_path -name inner -from b -to c"""
    made = compiled(tmp_path, TWO_TO_ONE, CLOCK + sdc)
    stored = CompiledDesign.from_arrays(made.compiled.problem, made.compiled.design_arrays(), "file")
    table, first = stored.signoff.exceptions, CLOCK.count("\n") + 1

    def path(register, gate):
        names = (f"{register}/CK", f"{register}/Q", f"g/{gate}", "g/Y", "c/D")
        return PathPoints([*map(made.source.design.find_pin, names)], [0] * 5, 0, 0, 0, 0)

    def lines(exceptions):
        return [int(each.place.rpartition(":")[2]) - first for each in exceptions]

    relations = relations_at(made, "c/D")
    assert lines(table.applied(relations[0], path("a", "A"))) == [0]
    assert lines(table.applied(relations[0], path("b", "B"))) == [1]
    assert lines(table.met_by(path("a", "A"))) == [0, 2]
    assert lines(table.met_by(path("b", "B"))) == [1, 3]
    assert table.group_names.tolist() == ["inner"]
    assert set(table.relation_group[relations]) == {-1, 0}


def test_constraints_compare_by_value(tmp_path):
    first, again, other = (
        compiled(tmp_path, TWO_TO_ONE, CLOCK + f"set_load -max {load} out").source.constraints
        for load in (1, 1, 2)
    )
    assert same_constraints(first, again)
    assert not same_constraints(first, other)


def test_an_input_on_a_net_that_nothing_drives_is_listed(tmp_path):
    made = compiled(tmp_path, verilog(TWO_TO_ONE).replace(".B(qb)", ".B(typo)"), CLOCK)
    assert made.compiled.gaps.undriven_inputs.tolist() == ["g/B"]
