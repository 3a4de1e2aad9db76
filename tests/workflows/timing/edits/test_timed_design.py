"""The design API: questions by name, and edits whose results equal a fresh import."""

import csv

import pytest

from atlas_cli import api
from tests.support.circuits import write
from tests.support.command import atlas
from tests.support.edits import both

pytestmark = pytest.mark.usefixtures("tcl")

CLK = "create_clock -name clk -period 10 clk\n"
PROPAGATED = CLK + "set_propagated_clock clk; set_timing_derate -early 0.9; set_timing_derate -late 1.1\n"
# From a to b: 0.5, then 1 + 0.1 with a slew of 0.12, then 1 + 0.12 + 0.1.
CIRCUIT = (
    "DRV root clk t; DRV2 leaf t u; DFF a t in q; DRV g q m; DRV h m d; DFF b u d r;"
    "DFF2 c t r s; BUF k s v; DFF e u v out"
)


@pytest.fixture
def load(tmp_path):
    def load(circuit=CIRCUIT, sdc=CLK, folder="first"):
        return api.load_design(**write(tmp_path / folder, circuit, sdc))

    return load


def test_slacks_and_paths_are_found_by_name(load):
    with load(sdc="create_clock -period 2 clk") as design:
        assert design.slack("b/D") == design.worst_slack() == pytest.approx(2 - 0.2 - 2.82)
        assert design.slack("b/D", hold=True) == pytest.approx(2.82 - 0.1)
        assert design.total_negative_slack() == design.worst_slack()
        assert design.slack("a/D") is design.slack("g/Y") is design.path("a/D") is None
        assert list(design.slacks()) == ["b/D", "e/D", "c/D"]
        path = design.path()
        assert [point.pin for point in path.points if point.load] == ["a/Q", "g/Y", "h/Y"]
        assert (path.startpoint, path.endpoint, path.slack) == ("a/CK", "b/D", design.worst_slack())
        assert [path.endpoint for path in design.paths(5, starts="c", hold=True)] == ["e/D"]


def test_the_api_agrees_with_the_commands(tmp_path):
    files = write(tmp_path, CIRCUIT, PROPAGATED)
    atlas("timing", "import", *(f"--{key}={path}" for key, path in files.items()), "-o", tmp_path / "p.npz")
    atlas("timing", "run", tmp_path / "p.npz", "--endpoints", tmp_path / "e.csv")
    rows = csv.DictReader((tmp_path / "e.csv").read_text().splitlines())
    with api.load_design(**files) as design:
        assert design.slacks() == pytest.approx({row["pin"]: float(row["setup_slack"]) for row in rows})


def test_a_load_is_a_patch_and_a_cone(load):
    with load() as design:
        everything = design.update().nodes_evaluated
        design.set_load("m", 0.1)
        assert design.slack("b/D") == pytest.approx(9.8 - (0.5 + 2.1 + 1 + 0.32 + 0.1))
        assert design.update().method == "cone"
        assert 0 < design.update().nodes_evaluated <= 3 < everything


def test_a_swap_changes_delays_checks_and_the_load_before_it(load):
    with load() as design:
        design.swap_cell("h", "DRV2")
        design.swap_cell("b", "DFF2")
        assert design.slack("b/D") == pytest.approx(10 - 0.4 - (0.5 + 1.2 + 0.5 + 0.14 + 0.05))
        assert design.update().method == "cone"
        assert design.cell_of("h") == "DRV2"
        assert design.path("b/D").points[-1].cell == "DFF2"


@pytest.mark.parametrize(
    ("circuit", "sdc", "instance", "cell", "method"),
    [
        (CIRCUIT, PROPAGATED, "root", "DRV2", "cone"),
        (CIRCUIT, PROPAGATED, "k", "SLOW", "cone"),
        (CIRCUIT, PROPAGATED + "set_timing_derate -late 2 g", "g", "DRV2", "cone"),
        (CIRCUIT, PROPAGATED + "set_timing_derate -late -cell_check 2", "e", "DFF2", "cone"),
        (CIRCUIT, CLK, "k", "INV", "lowered"),
        (CIRCUIT, CLK, "b", "DFFN", "lowered"),
        (CIRCUIT, CLK + "set_false_path -through [get_cells -filter ref_name==DRV2]", "g", "DRV2", "lowered"),
        (CIRCUIT, CLK + "set_false_path -to [get_cells -filter ref_name==DFF2]", "g", "DRV2", "cone"),
        (CIRCUIT + "; DRV twin q m", CLK, "twin", "DRV2", "lowered"),
        (CIRCUIT.replace("DFF b", "LATCH b"), CLK, "g", "DRV2", "cone"),
        (CIRCUIT.replace("DFF b", "LATCH b"), PROPAGATED, "root", "DRV2", "cone"),
    ],
    ids=[
        "in the clock tree",
        "to a cell not in use",
        "derated",
        "a derated check",
        "other logic",
        "other edge",
        "selected by its cell",
        "not selected by its cell",
        "a shared net",
        "latches",
        "latch windows",
    ],
)
def test_a_swap_equals_a_fresh_import(load, circuit, sdc, instance, cell, method):
    lines = [line.split() for line in circuit.split(";")]
    edited = ";".join(
        " ".join([cell if name == instance else old, name, *nets]) for old, name, *nets in lines
    )
    with load(circuit, sdc) as design, load(edited, sdc + "\nset_load 0.05 [get_nets d]", "second") as fresh:
        before = both(design)
        design.set_load("d", 0.05)
        design.swap_cell(instance, cell)
        assert both(design) == both(fresh) != before
        assert design.paths(9) == fresh.paths(9)
        assert design.update().method == method


def test_a_wrong_edit_is_refused_and_changes_nothing(load):
    with load() as design:
        before = both(design)
        for edit, cause in [
            (lambda: design.swap_cell("g", "AND2"), "g is a DRV, whose pins are not those of AND2"),
            (lambda: design.swap_cell("g", "NAND9"), "no library has a cell 'NAND9'"),
            (lambda: design.swap_cell("gone", "BUF"), "top has no leaf instance 'gone'"),
            (lambda: design.set_load("gone", 1), "top has no net 'gone'"),
            (lambda: design.set_load("m", float("nan")), "the load is nan pF"),
            (lambda: design.slack("b/X"), "top has no pin or port 'b/X'"),
        ]:
            with pytest.raises(api.AtlasError, match=cause):
                edit()
        assert both(design) == before
    with pytest.raises(api.AtlasError, match="the design is closed"):
        design.slacks()
