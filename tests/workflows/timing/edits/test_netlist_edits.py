"""Questions about the netlist, structural edits, trials and corners, with values worked out by hand."""

import numpy as np
import pytest

from atlas_cli import api
from tests.support.circuits import write
from tests.support.edits import ROUTED, assert_equals_lowering, both, case_sources
from tests.support.round_cells import LIBERTY

pytestmark = pytest.mark.usefixtures("tcl")

CLK = "create_clock -name clk -period 10 clk\n"
# Every input is 0.01 pF, and a DRV takes 1 ns, plus its input's slew, plus 10 ns for each pF.
FORK = "DFF a clk in q; DRV g q m; DFF b clk m r; DFF c clk m s; AND2 j r s out"
SPEF = """*SPEF "1481" *DESIGN "top" *DIVIDER / *DELIMITER : *BUS_DELIMITER [ ]
*T_UNIT 1 NS *C_UNIT 1 PF *R_UNIT 1 KOHM
*D_NET m 0.15 *CONN *I g:Y O *I b:D I *I c:D I
*CAP 1 m:1 0.01 2 b:D 0.02 3 c:D 0.04 4 m:2 0.08
*RES 1 g:Y m:1 1 2 m:1 b:D 1 3 m:1 c:D 1 4 c:D m:2 1 *END
"""


@pytest.fixture
def load(tmp_path):
    def load(circuit=FORK, sdc=CLK, **options):
        return api.load_design(**write(tmp_path, circuit, sdc), **options)

    return load


def state(design):
    pins = {pin: design.net_of(pin) for instance in design.instances() for pin in design.pins_of(instance)}
    return both(design), pins, design.nets(), [*map(design.cell_of, design.instances())]


def test_nets_and_cells_are_found_by_name(load):
    with load() as design:
        assert (design.net_of("b/D"), design.net_of("out")) == ("m", "out")
        assert (design.driver_of("m"), design.sinks_of("m")) == ("g/Y", ["b/D", "c/D"])
        assert (design.driver_of("in"), design.sinks_of("out")) == ("in", ["out"])
        assert design.equivalent_cells("g") == design.buffer_cells() == ["BUF", "DRV", "DRV2", "SLOW"]
        assert (design.equivalent_cells("a"), design.equivalent_cells("j")) == (["DFF", "DFF2"], ["AND2"])
        cell = design.library_cell("DRV2")
        assert (dict(cell.inputs), cell.outputs, cell.is_sequential) == ({"A": 0.02}, ("Y",), False)
        assert cell.delay(0.25, [0.1, 2]) == pytest.approx([0.5 + 0.25 + 0.5, 0.5 + 0.25 + 10])


def test_area_leakage_and_sizes_come_from_the_library(shared):
    with api.load_design(**case_sources(shared, "gcd_nangate45")) as design:
        gate = next(name for name in design.instances() if design.cell_of(name) == "NAND2_X1")
        assert design.equivalent_cells(gate) == ["NAND2_X1", "NAND2_X2", "NAND2_X4"]
        area, leakage = design.area(), design.leakage()
        design.swap_cell(gate, "NAND2_X4")
        assert (design.area(gate), design.area() - area) == pytest.approx((2.394, 2.394 - 0.798))
        assert design.leakage() - leakage == pytest.approx((69.57324 - 17.39336) * 1e-9)


def test_without_functions_a_gate_is_like_those_of_its_name(shared):
    with api.load_design(**case_sources(shared, "wb_dma_tau15")) as design:
        gate = next(name for name in design.instances() if design.cell_of(name) == "NAND2_X1")
        assert design.equivalent_cells(gate) == ["NAND2_X1", "NAND2_X2", "NAND2_X4"]
        assert {name.split("_")[0] for name in design.buffer_cells()} == {"BUF", "CLKBUF"}


def test_violations_follow_edits(load):
    with load(sdc=CLK + "set_max_transition 0.2 [current_design]; set_max_capacitance 0.1 g/Y") as design:
        assert design.violations() == []
        design.set_load("m", 0.18)
        found = [(each.rule, each.pin, round(each.value, 9)) for each in design.violations()]
        slews = [("max_transition", pin, 0.5) for pin in ("g/Y", "b/D", "c/D")]
        assert found == [*slews, ("max_capacitance", "g/Y", 0.2)]
        assert len(design.violations("max_capacitance")) == 1


def test_a_buffer_takes_some_sinks_and_its_removal_gives_them_back(load):
    with load() as design:
        before = both(design)
        buffer = design.insert_buffer("m", "DRV2", ["c/D"])
        assert design.sinks_of("m") == ["b/D", f"{buffer}/A"]
        assert design.slack("b/D") == pytest.approx(9.8 - (0.5 + 1.3))
        assert design.slack("c/D") == pytest.approx(9.8 - (0.5 + 1.3 + 0.5 + 0.16 + 0.05))
        design.insert_buffer("q", "BUF", name="second")
        assert (design.update().method, design.driver_of(design.net_of("g/A"))) == ("cone", "second/Y")
        design.remove_buffer("second")
        design.remove_buffer(buffer)
        assert (both(design), design.update().method) == (before, "cone")
        assert design.instances() == ["a", "g", "b", "c", "j"]


def test_a_buffered_output_keeps_its_name_and_its_load(load):
    with load("DFF a clk in q; DRV g q out", CLK + "set_output_delay 0 -clock clk out") as design:
        design.set_load("out", 0.1)
        buffer = design.insert_buffer("out", "DRV")
        assert design.driver_of("out") == f"{buffer}/Y"
        assert design.slack("out") == pytest.approx(10 - (0.5 + 1.1 + 1 + 0.12 + 1))
        design.remove_buffer(buffer)
        assert design.slack("out") == pytest.approx(10 - (0.5 + 2))


@pytest.mark.parametrize(
    ("sinks", "before", "after"),
    [(None, 0, 0.15), (["c/D"], 0.03, 0.12), (["b/D"], 0.13, 0.02)],
    ids=["at the driver", "with a dead end", "at the fork"],
)
def test_a_split_wire_goes_with_its_sinks(load, tmp_path, sinks, before, after):
    (tmp_path / "top.spef").write_text(SPEF)
    with load(spef=tmp_path / "top.spef", wires="lumped") as design:

        def wire(net):
            pins = design.pin_arrays()
            total = pins.load[pins.name.tolist().index(design.driver_of(net)), 0, 1]
            return total - 0.01 * len(design.sinks_of(net))

        buffer = design.insert_buffer("m", "DRV", sinks)
        assert (wire("m"), wire(design.net_of(f"{buffer}/Y"))) == pytest.approx((before, after))
        design.remove_buffer(buffer)
        design.disconnect("b/D")
        assert wire("m") == pytest.approx(0.15)


def test_removing_a_buffer_joins_the_wires_where_it_stood(load, tmp_path):
    (tmp_path / "top.spef").write_text(SPEF)
    with load(spef=tmp_path / "top.spef") as design:
        before = design.slacks()
        design.remove_buffer(design.insert_buffer("m", "DRV", ["c/D"]))
        assert design.slacks() == pytest.approx(before, abs=2e-5)


def test_a_new_buffer_and_its_wire_each_take_their_own_derate(load, tmp_path):
    (tmp_path / "top.spef").write_text(SPEF)
    derates = "set_timing_derate -late -cell_delay 1.1; set_timing_derate -late -net_delay 2"
    with load(sdc=CLK + derates, spef=tmp_path / "top.spef") as design:
        design.insert_buffer("q", "BUF")
        design.update()
        design.insert_buffer("m", "DRV", ["c/D"])
        assert design.update().method == "cone"
        assert_equals_lowering(design)


def test_trials_nest_and_undo_exactly():
    with api.load_design(**ROUTED) as design:
        first, gate = state(design), design.instances()[20]
        net = design.net_of(design.pins_of(gate)[0])
        with design.trial():
            design.set_load(net, 0.05)
            loaded = state(design)
            with design.trial():
                design.insert_buffer(net, design.buffer_cells()[0])
                design.delete_instance(gate)
                assert state(design) != loaded
            assert state(design) == loaded != first
            with design.trial() as inner:
                design.make_net("kept")
                inner.keep()
            assert "kept" in design.nets()
        assert state(design) == first
        with pytest.raises(KeyError), design.trial() as failing:
            design.set_load(net, 0.05)
            failing.keep()
            raise KeyError
        assert state(design) == first


def test_trials_of_buffers_never_use_up_the_spare_nodes():
    with api.load_design(**ROUTED) as design:
        cell, net = design.buffer_cells()[0], design.net_of(design.pins_of(design.instances()[20])[0])
        methods = []
        for _ in range(60):
            with design.trial():
                design.insert_buffer(net, cell)
                methods.append(design.update().method)
        assert methods == ["lowered"] + ["cone"] * 59
        assert_equals_lowering(design)


def test_with_crpr_a_path_that_is_not_the_latest_can_become_the_worst(load):
    """The path from `far` stays the earlier one at `j`, but shares less of the clock tree with `end`."""
    circuit = "SLOW t clk u; DFF near u in p; DFF far clk in q; DRV g q m; AND2 j p m d; DFF end u d out"
    with load(circuit, CLK + "set_propagated_clock clk; set_timing_derate -early 0.5") as design:
        assert design.path().startpoint == "near/CK"
        before = design.worst_slack()
        design.set_load("m", 0.1)
        assert design.worst_slack() == design.slack("end/D") < before
        assert (design.path().startpoint, design.update().method) == ("far/CK", "cone")


def test_bulk_edits_are_all_or_nothing(load):
    with load() as design:
        before = state(design)
        with pytest.raises(api.AtlasError, match="pins are not those"):
            design.swap_cells(["g", "j"], "DRV2")
        with pytest.raises(api.AtlasError, match="2 names but 1 capacitances"):
            design.set_loads(["m", "q"], [0.1])
        assert state(design) == before
        design.swap_cells(np.array(["g", "b"]), np.array(["DRV2", "DFF2"]))
        design.set_loads(np.array(["m"]), np.array([0.08]))
        assert design.slack("b/D") == pytest.approx(10 - 0.4 - (0.5 + 0.5 + 0.5))


def test_a_refused_edit_changes_nothing(load):
    sdc = CLK + "create_generated_clock -source clk -divide_by 1 k/Y"
    with load(FORK + "; BUF k clk late", sdc) as design:
        before = state(design)
        for edit, cause in [
            (lambda: design.insert_buffer("m", "INV"), "INV is not a buffer"),
            (lambda: design.insert_buffer("m", "BUF", ["g/Y"]), "g/Y is not a sink of the net m"),
            (lambda: design.insert_buffer("late", "BUF"), "would drive no sink"),
            (lambda: design.insert_buffer("m", "BUF", name="q"), "the name 'q' is taken"),
            (lambda: design.remove_buffer("j"), "j is a AND2, which is not a buffer"),
            (lambda: design.remove_buffer("k"), r"top.sdc:2: the clock .* needs a pin of k"),
            (lambda: design.make_instance("two words", "BUF"), "cannot be a name in Verilog"),
            (lambda: design.connect("b/D", "q"), "b/D is already on the net m"),
            (lambda: design.disconnect("out"), "out is a port"),
            (lambda: design.delete_net("in"), "in is a port"),
        ]:
            with pytest.raises(api.AtlasError, match=cause):
                edit()
        assert state(design) == before


def test_constraints_that_select_by_cell_follow_a_trial(load):
    with load(sdc=CLK + "set_false_path -to [get_cells -quiet -filter ref_name==DFF2]") as design:
        before = both(design)
        with design.trial():
            design.swap_cell("b", "DFF2")
            assert design.slack("b/D") is None
        assert both(design) == before


def test_corners_share_their_edits(tmp_path):
    files = write(tmp_path, FORK, CLK + "set_false_path -to b/D")
    (tmp_path / "slow.lib").write_text(LIBERTY.replace('"1ns"', '"2ns"').replace("(SLOW)", "(OTHER)"))
    (tmp_path / "slow.sdc").write_text("create_clock -name clk -period 5 clk")
    (tmp_path / "corners.toml").write_text(
        'verilog = "top.v"\n[corners.fast]\nliberty = "round.lib"\nsdc = "top.sdc"\n'
        '[corners.slow]\nliberty = "slow.lib"\nsdc = "slow.sdc"\n'
    )
    corners = {"fast": {}, "slow": {"liberty": tmp_path / "slow.lib", "sdc": tmp_path / "slow.sdc"}}
    for design in api.load_design(**files, corners=corners), api.load_corners(tmp_path / "corners.toml"):
        with design:
            fast, slow = map(design.corner, design.corners)
            fast.insert_buffer("m", "DRV2", "c/D")
            arrival = 0.5 + 1.3 + 0.5 + 0.16 + 0.05 + 0.2
            assert (fast.slack("c/D"), slow.slack("c/D")) == pytest.approx((10 - arrival, 10 - 2 * arrival))
            assert design.slacks() == slow.slacks() and design.path() == slow.path()
            assert design.worst_slack(hold=True) == fast.worst_slack(hold=True) < slow.worst_slack(hold=True)
            assert "SLOW" not in design.equivalent_cells("g")
            with pytest.raises(api.AtlasError, match="no library of the corner slow has a cell 'SLOW'"):
                design.swap_cell("g", "SLOW")
            with pytest.raises(api.AtlasError, match="differs between the corners fast and slow"):
                design.pin_arrays()
