import numpy as np
import pytest

from atlas_cli.core.errors import AtlasError
from atlas_cli.core.timing.design.liberty.cell import Direction, Variable
from atlas_cli.core.timing.design.liberty.logic import Sense
from tests.support.mutation import as_saved, mutants, outcomes
from tests.support.netlists import read_liberty
from tests.support.reader_samples import LIBERTY


def read_all(text):
    """Cells are built lazily, so ask for each."""
    return [(library, dict(library.cells)) for library in read_liberty(text, "cells.lib")]


LIBRARY, CELLS = read_all(LIBERTY.encode())[0]


def test_the_header_is_converted_to_ns_and_pf():
    units = LIBRARY.units
    assert (units.time_ns, units.capacitance_pf, units.resistance_kohm) == (1e-3, 1e-3, 1e-3)
    assert LIBRARY.thresholds.slew_lower == (0.1, 0.2)
    assert LIBRARY.thresholds.slew_derate == 0.5
    assert list(LIBRARY.named_conditions) == ["typical"]
    model = LIBRARY.wire_loads["small"]
    assert (model.capacitance, model.resistance) == (0.002, 0.03)
    assert model.length(np.array([0.0, 1, 2, 5])).tolist() == [0, 3, 6, 19]


def test_a_pin_takes_its_most_particular_capacitance():
    a, b, y = CELLS["AND"].pins
    assert a.capacitance == ((0.003, 0.004), (0.001, 0.001))
    assert b.capacitance == ((0.007, 0.007),) * 2
    assert y.capacitance == ((0, 0),) * 2
    assert (a.fanout_load, a.limits.max_transition) == (2, None)
    assert (y.limits.max_transition, y.limits.max_capacitance) == (0.9, 0.06)
    assert CELLS["AND"].power_pins == ("PWR",)


def test_a_table_keeps_the_order_of_its_template():
    first, second = CELLS["AND"].arcs
    assert [(arc.source, arc.target) for arc in (first, second)] == [(0, 2), (1, 2)]
    assert (first.kind, first.sense, first.when.variables) == ("combinational", Sense.POSITIVE, ("A",))
    table, absent = first.delay
    assert absent is None
    assert table.variables == (Variable.LOAD, Variable.INPUT_SLEW)
    assert [axis.tolist() for axis in table.axes] == [[0.005, 0.05], [0.01, 0.02, 0.04]]
    assert table.values == pytest.approx([0.011, 0.012, 0.013, 0.021, 0.022, 0.023])
    assert (first.slew[0].axes, first.slew[0].values.tolist()) == ((), [0.02])


def test_a_register_has_its_state_as_internal_pins():
    flop = CELLS["FLOP"]
    assert [pin.name for pin in flop.pins] == ["CK", "D", "RN", "Q", "IQ", "IQN"]
    assert flop.pins[4].direction == Direction.INTERNAL
    assert flop.storage[0].clear.value({"RN": False}) is True
    clock = flop.pins[0]
    assert clock.is_clock
    assert (clock.limits.min_pulse_width_high, clock.limits.min_pulse_width_low) == (0.07, 0.04)


def test_buses_and_bundles_come_apart_bit_by_bit():
    ram = CELLS["RAM"]
    names = [pin.name for pin in ram.pins]
    assert names == ["D[1]", "D[0]", "ADDR[1]", "ADDR[0]", "Q[1]", "Q[0]"]
    assert [pin.capacitance[0][0] for pin in ram.pins[:2]] == [0.003, 0.004]
    assert ram.pins[5].function.variables == ("D[0]",)
    into_q0 = [names[arc.source] for arc in ram.arcs if names[arc.target] == "Q[0]"]
    assert (into_q0, ram.is_macro) == (["D[0]", "ADDR[1]", "ADDR[0]"], True)
    assert [each.data.variables for each in CELLS["BANK"].storage] == [("D0",), ("D1",)]
    assert CELLS["BANK"].pins[0].clock_gate_role == "clock"


def test_a_bus_may_be_named_in_another_style():
    styled = LIBERTY.replace("D[0]", "D<0>").replace("ADDR[1:0]", "ADDR<1:0>")
    styled = styled.replace("delay_model", 'bus_naming_style : "%s<%d>"; delay_model')
    assert read_all(styled.encode())[0][1]["RAM"].pins == CELLS["RAM"].pins


BLANKS_AFTER_BACKSLASHES = LIBERTY.replace("\\\n", "\\  \r\n").encode()
CAPITALS = LIBERTY.replace("timing (", "Timing (").replace("capacitance :", "CAPACITANCE :").encode()


@pytest.mark.parametrize("text", [*as_saved(LIBERTY), BLANKS_AFTER_BACKSLASHES, CAPITALS], ids=len)
def test_the_way_a_file_was_saved_changes_nothing(text):
    ((library, cells),) = read_all(text)
    assert (library.units, library.thresholds) == (LIBRARY.units, LIBRARY.thresholds)
    assert [cell.pins for cell in cells.values()] == [cell.pins for cell in CELLS.values()]
    assert cells["AND"].arcs[1].delay[0].values.tolist() == CELLS["AND"].arcs[1].delay[0].values.tolist()


@pytest.mark.parametrize(
    ("old", "new", "code", "message"),
    [
        ("table_lookup", "generic_cmos", "A0302", "the delay model 'generic_cmos' is not supported"),
        ("default_fanout_load : 2", "include_file (more.lib)", "A0302", "include_file is not supported"),
        (
            'cell_fall (scalar) { values ("200"); }',
            "output_current_fall () { }",
            "A0302",
            "output_current_fall",
        ),
        ("variable_2 : input_net_transition", "variable_2 : output_net_length", "A0302", "output_net_length"),
        (
            "default_fanout_load : 2",
            "default_operating_conditions : typical; k_volt_cell_rise : -0.4",
            "A0302",
            "the library has no nom_voltage",
        ),
        (
            "cell_rise (load_by_slew)",
            "\u00a0cell_rise (load_by_slew)",
            "A0301",
            "stray character (byte 0xC2)",
        ),
        (
            "cell_rise (load_by_slew)",
            "cell_rise\u200b (load_by_slew)",
            "A0301",
            "stray character (byte 0xE2)",
        ),
        (
            "cell_rise (load_by_slew)",
            "#cell_rise (load_by_slew)",
            "A0301",
            "expected an attribute or a group",
        ),
        ("capacitance : 1;", "capacitance :\u00a01;", "A0301", "stray character"),
        ("pin (B) {", "pin (B\x7f) {", "A0301", "stray character (byte 0x7F)"),
        ("pin (B) {", "pin (B) { clock : yes;", "A0301", "clock needs true or false"),
        ('"1ps"', '"1 jiffy"', "A0301", "time_unit needs a size"),
        ('"11, 12, 13"', '"11, 12"', "A0301", "cell_rise has 5 values, but its axes need 6"),
        ('"11, 12, 13"', '"11, 12", "13"', "A0301", "the rows of cell_rise need 3 values each"),
        ('"11, 12, 13"', '"11, nan, 13"', "A0301", "'nan' is not a finite number"),
        ('"5, 50"', '"5, 5"', "A0301", "the points of index_1 do not increase"),
        ("cell_rise (load_by_slew)", "cell_rise (other)", "A0301", "no lu_table_template named 'other'"),
        ('related_pin : "A B"', 'related_pin : "C"', "A0301", "cell 'AND' has no pin 'C'"),
        ('related_pin : "A B";', "", "A0301", "no related_pin"),
        ('function : "A B"', 'function : "A +"', "A0301", "function 'A +' is not an expression"),
        ("capacitance : 1;", "capacitance : one;", "A0301", "capacitance needs a number, not 'one'"),
        ("capacitance : 1;", "capacitance : 1 clock : true;", "A0301", "expected ';'"),
        ("pin (B) { direction : input; }", "pin (B) { }", "A0301", "pin 'B' needs a direction"),
        ("bit_from : 1", "bit_from : 2000000000", "A0003", "more pins than the limit"),
        ("pin (B) {", "pin (B) {" * 100, "A0003", "nest deeper than the limit"),
        ("pin (B) {", "pin (B) {" * 2, "A0301", "the file ends inside this 'library' group"),
    ],
)
def test_a_fault_is_named_with_its_place(old, new, code, message):
    with pytest.raises(AtlasError, match=r"^cells\.lib:\d+: ") as raised:
        read_all(LIBERTY.replace(old, new).encode())
    assert raised.value.code == code
    assert message in raised.value.message


def test_a_fault_has_the_line_of_its_statement():
    line = LIBERTY[: LIBERTY.index("max_capacitance")].count("\n") + 1
    with pytest.raises(AtlasError, match=f"^cells.lib:{line}: max_capacitance"):
        read_all(LIBERTY.replace("max_capacitance : 60", "max_capacitance : x").encode())


@pytest.mark.parametrize(
    ("text", "message"),
    [(b"", "no library group"), (LIBERTY.encode("utf-16"), "UTF-16")],
    ids=["empty", "wide"],
)
def test_a_file_that_is_no_library_is_refused(text, message):
    with pytest.raises(AtlasError, match=message):
        read_all(text)


def test_a_fault_in_an_unused_cell_does_not_matter():
    (library,) = read_liberty(LIBERTY.replace('"5, 50"', '"5, 5"').encode(), "cells.lib")
    assert library.cells["RAM"].pins == CELLS["RAM"].pins


def test_damaged_files_end_in_a_result_or_a_coded_error():
    assert {"ok", "A0301", "A0302"} <= outcomes(read_all, mutants(LIBERTY.encode(), 1000))
