"""Which edits are patches. Each is compared with a lowering, and so is its undoing."""

import pytest

from atlas_cli import api
from atlas_cli.workflows.timing.edits import corner
from tests.support.circuits import write
from tests.support.edits import assert_equals_lowering, both, case_sources
from tests.support.round_cells import LIBERTY

pytestmark = pytest.mark.usefixtures("tcl")

CLK = "create_clock -name clk -period 5 clk\n"
PROPAGATED = CLK + "set_propagated_clock clk; set_timing_derate -early 0.5\n"
WIRE_LOAD = CLK + "set_wire_load_model -name tenths\n"
# Two separate paths, and a gate on which to make room for new cells.
PAIR = """DFF a clk in p; DRV g p m; DFF b clk in q; AND2 j m q d; DFF c clk d r;
DFF s clk in u; DRV h u v; DFF t clk v w; DRV spare in x; DFF y clk x z"""
# Data borrows time at `l`, and shares the buffer `k` with its clock.
BORROWING = """DRV k clk ck; DFF a ck in p; DRV g p m; SLOW f m d; LATCHN l ck d q; SLOW e q r; DFF b clk r s;
DFF c clk in u; DRV h u v; DFF t clk v w; DRV spare in x; DFF y clk x z"""
RING = """LATCH l clk d q; DRV g q m; LATCHN n clk m r; SLOW f r d; DRV h r v; DFF t clk v w;
DRV spare in x; DFF y clk x z"""
LOOP = "; DFF e clk in i; AND2 la i lb lc; DRV ld lc lb; DFF le clk lb lq"


def moved(design, pin, net):
    design.disconnect(pin)
    design.connect(pin, net)


def exchanged(design):
    moved(design, "j/A", "q")
    moved(design, "j/B", "m")


def cloned(design):
    design.make_instance("copy", "AND2")
    design.make_net("copied")
    for pin, net in ("copy/A", "m"), ("copy/B", "q"), ("copy/Y", "copied"):
        design.connect(pin, net)
    moved(design, "c/D", "copied")


def buffered(net):
    return lambda design: design.insert_buffer(net, "DRV2")


def loaded(net):
    return lambda design: design.set_load(net, 0.0625)


PATCHED = {
    "data into a latch": (BORROWING, PROPAGATED, loaded("m")),
    "a latch's clock": (BORROWING, PROPAGATED, loaded("ck")),
    "a buffer before a latch": (BORROWING, PROPAGATED, buffered("d")),
    "a buffer on a latch's clock": (BORROWING, PROPAGATED, lambda d: d.insert_buffer("ck", "DRV", "l/G")),
    "a loop of latches": (RING, PROPAGATED, loaded("m")),
    "a buffer under a wire-load model": (PAIR, WIRE_LOAD, buffered("m")),
    "a clone under a wire-load model": (PAIR, WIRE_LOAD, cloned),
    "beside an exception": (PAIR, CLK + "set_multicycle_path 2 -from s -through h/Y -to t/D", exchanged),
    "beside a cut loop": (PAIR + LOOP, CLK, cloned),
    "inputs with unlike tags": (PAIR, CLK + "set_multicycle_path 2 -from b", exchanged),
    "a clone of those": (PAIR, CLK + "set_multicycle_path 2 -from b", cloned),
    "an input with only false paths": (PAIR, CLK + "set_false_path -from b", exchanged),
    "a cell with other arcs": (PAIR, CLK, lambda design: design.swap_cell("j", "XOR2")),
    "a gate's input on no net": (PAIR, CLK, lambda design: design.disconnect("j/A")),
    "an endpoint on no net": (PAIR, WIRE_LOAD, lambda design: design.disconnect("c/D")),
    "a net with no driver": (PAIR, WIRE_LOAD, lambda design: design.delete_instance("g")),
}
LOWERED = {
    # Lowering has dropped the exception's state at `h`, from where no path led to `c`.
    "a new way for an exception": (
        PAIR.replace("DRV g p m", "DRV g p m; AND2 o u m e; DFF f clk e n"),
        CLK + "set_multicycle_path 2 -from s -to {c/D f/D}",
        lambda design: moved(design, "j/A", "v"),
    ),
    "data for a register that had none": (
        PAIR + "; DFF f clk in n",
        CLK,
        lambda design: moved(design, "f/D", "v"),
    ),
    "data for a clock gate that had none": (
        PAIR + "; ICG f clk in gated; DFF e gated v n",
        CLK,
        lambda design: moved(design, "f/EN", "v"),
    ),
    "a loop through a gated register": (
        PAIR + "; DRV en v on; AND2 f clk on gated; DFF e gated v n; DFF o clk n last",
        CLK,
        lambda design: moved(design, "en/A", "n"),
    ),
    "a buffer before a cut loop": (PAIR + LOOP, CLK, buffered("i")),
    "other arcs on a derated gate": (
        PAIR,
        CLK + "set_timing_derate -late 2 j",
        lambda design: design.swap_cell("j", "XOR2"),
    ),
    "latches that share a map": (
        BORROWING + "; LATCHN twin ck d tq; DFF tr clk tq ts",
        PROPAGATED,
        lambda design: design.insert_buffer("ck", "DRV", "l/G"),
    ),
}


def with_room(folder, circuit, sdc, backend="cpu"):
    """Its wire-load model has resistance, so that sinks have nodes of their own."""
    liberty = LIBERTY.replace("resistance : 0;", "resistance : 0.5;")
    design = api.load_design(**write(folder, circuit, sdc, liberty), backend=backend)
    design.insert_buffer("x", "BUF")
    design.pin_slack("y/D")
    return design


def methods_of(folder, circuit, sdc, edit, backend="cpu"):
    """Of the edit and of its undoing."""
    with with_room(folder, circuit, sdc, backend) as design:
        before = both(design)
        with design.trial():
            edit(design)
            method = design.update().method
            assert_equals_lowering(design)
        assert both(design) == before
        assert_equals_lowering(design)
        return method, design.update().method


@pytest.mark.parametrize("name", PATCHED)
def test_an_edit_is_a_patch(tmp_path, name):
    assert methods_of(tmp_path, *PATCHED[name]) == ("cone", "cone")


@pytest.mark.parametrize("name", LOWERED)
def test_an_edit_that_a_patch_could_get_wrong_is_lowered(tmp_path, name):
    assert methods_of(tmp_path, *LOWERED[name])[0] == "lowered"


def with_other_thresholds(folder, sdc):
    """ODD is DRV in a library that measures at other thresholds, so a wire to or from it converts."""
    files = write(folder, PAIR, sdc, LIBERTY.replace("resistance : 0;", "resistance : 0.5;"))
    netlist = files["verilog"]
    netlist.write_text(netlist.read_text().replace("DRV h", "ODD h"))
    odd = LIBERTY.replace("(round)", "(odd)").replace("cell (", "cell (ODD_").replace("ODD_DRV)", "ODD)")
    (folder / "odd.lib").write_text(odd.replace(": 50;", ": 40;").replace(": 80;", ": 90;"))
    design = api.load_design(**files | {"liberty": [files["liberty"], folder / "odd.lib"]})
    design.insert_buffer("x", "BUF")
    design.pin_slack("y/D")
    return design


CONVERTING = {
    "a load on a net that converts": (loaded("v"), "cone"),
    "a buffer like its driver": (lambda design: design.insert_buffer("v", "ODD"), "cone"),
    "a buffer unlike its driver": (lambda design: design.insert_buffer("m", "ODD"), "lowered"),
    "a sink that comes to need a conversion": (lambda design: moved(design, "j/A", "v"), "lowered"),
    "a sink that no longer needs one": (lambda design: moved(design, "t/D", "m"), "lowered"),
    "a swap to other thresholds": (lambda design: design.swap_cell("g", "ODD"), "lowered"),
}


@pytest.mark.parametrize("sdc", [CLK, WIRE_LOAD], ids=["ideal wires", "RC wires"])
@pytest.mark.parametrize(("edit", "method"), CONVERTING.values(), ids=CONVERTING)
def test_an_edit_is_lowered_where_it_changes_a_conversion_of_thresholds(tmp_path, sdc, edit, method):
    with with_other_thresholds(tmp_path, sdc) as design:
        edit(design)
        assert design.update().method == method
        assert_equals_lowering(design)


def patches_on_a_gpu(folder):
    names = "a buffer on a latch's clock", "inputs with unlike tags", "a net with no driver"
    return {method for name in names for method in methods_of(folder, *PATCHED[name], "cuda")}


def test_the_same_are_patches_on_a_gpu(driver, tmp_path):
    assert driver.run(patches_on_a_gpu, tmp_path) == {"cone"}


def test_a_latch_opens_when_its_edited_clock_arrives(tmp_path):
    """The latch fails, so its data goes on at the closing edge, which the load on the clock delays."""
    with with_room(tmp_path, BORROWING, PROPAGATED) as design:
        before = design.slack("b/D")
        design.set_load("ck", 0.0625)
        assert (design.slack("b/D") < before, design.update().method) == (True, "cone")


@pytest.mark.parametrize(("circuit", "sdc"), [(BORROWING, PROPAGATED), (RING, CLK)], ids=["windows", "loop"])
def test_an_edit_that_leads_to_no_latch_times_only_its_cone(tmp_path, circuit, sdc):
    with with_room(tmp_path, circuit, sdc) as design:
        design.set_load("v", 0.0625)
        assert design.update() == api.Update("cone", 1)
        assert_equals_lowering(design)


def test_a_new_way_to_a_latch_is_followed(tmp_path):
    with with_room(tmp_path, BORROWING.replace("DFF c clk", "DFF c ck"), PROPAGATED) as design:
        moved(design, "f/A", "v")
        design.update()
        design.set_load("v", 0.25)
        assert design.update().nodes_evaluated > 3
        assert_equals_lowering(design)


def test_violations_need_no_lowering(tmp_path, monkeypatch):
    rules = "set_max_transition 0.2 [current_design]; set_max_fanout 1 [current_design]"
    with with_room(tmp_path, PAIR, CLK + rules) as design:
        monkeypatch.setattr(corner, "compile_design", None)
        design.insert_buffer("clk", "BUF", "c/CK")
        buffer = design.insert_buffer("m", "DRV")
        design.set_load(design.net_of("j/A"), 0.09)
        moved(design, "j/B", design.net_of("j/A"))
        found = {
            (each.rule, each.pin, round(each.value, 9))
            for each in design.violations()
            if each.pin not in ("in", "clk")
        }
        slews = {("max_transition", pin, 0.32) for pin in (f"{buffer}/Y", "j/A", "j/B")}
        assert found == slews | {("max_fanout", f"{buffer}/Y", 2)}


def test_the_slew_that_an_inout_sends_is_checked_after_a_patch(tmp_path):
    sdc = CLK + "set_driving_cell -lib_cell DRV pad; set_max_transition 0.2 [get_ports pad]"
    with with_room(tmp_path, PAIR + "; BUF k pad out", sdc) as design:
        design.set_load("pad", 0.09)
        for rule in None, "max_transition":
            assert [(each.pin, each.value) for each in design.violations(rule)] == [
                ("pad", pytest.approx(0.3))
            ]
        assert design.update().method == "cone"


def test_a_pulse_at_a_gate_on_an_ideal_clock_follows_its_neighbours(tmp_path):
    """Beside a register it is the ideal one. Behind a buffer that rises slowly, it is shorter."""
    with with_room(tmp_path, PAIR + "; BUF k clk out", CLK + "set_min_pulse_width 2 k/A") as design:
        assert design.violations() == []
        design.insert_buffer("clk", "SLOW", "k/A")
        assert design.update().method == "cone"
        assert_equals_lowering(design)
        assert [(each.pin, each.value) for each in design.violations()] == [("k/A", 1.5)]


def test_sizes_with_other_conditional_arcs_are_patched(shared):
    with api.load_design(**case_sources(shared, "aes_asap7")) as design:
        gates = [name for name in design.instances() if design.cell_of(name).startswith("AOI221")][:3]
        methods = []
        for gate in gates:
            (other,) = set(design.equivalent_cells(gate)) - {design.cell_of(gate)}
            design.swap_cell(gate, other)
            methods.append(design.update().method)
        assert methods == ["lowered", "cone", "cone"]  # the first makes room
        assert_equals_lowering(design)
