"""The design API: questions by name, and edits whose results equal a fresh import."""

import csv
import gzip
import random
import re
import tomllib

import pytest

from atlas_cli import api
from tests.support.circuits import write
from tests.support.command import atlas
from tests.support.netlists import case_design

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


def both(design):
    return design.slacks(), design.slacks(hold=True)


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
        (CIRCUIT, PROPAGATED, "k", "SLOW", "full"),
        (CIRCUIT, PROPAGATED + "set_timing_derate -late 2 g", "g", "DRV2", "full"),
        (CIRCUIT, PROPAGATED + "set_timing_derate -late -cell_check 2", "e", "DFF2", "cone"),
        (CIRCUIT, CLK, "k", "INV", "lowered"),
        (CIRCUIT, CLK, "b", "DFFN", "lowered"),
        (CIRCUIT, CLK + "set_false_path -through [get_cells -filter ref_name==DRV2]", "g", "DRV2", "lowered"),
        (CIRCUIT, CLK + "set_false_path -to [get_cells -filter ref_name==DFF2]", "g", "DRV2", "cone"),
        (CIRCUIT + "; DRV twin q m", CLK, "twin", "DRV2", "lowered"),
        (CIRCUIT.replace("DFF b", "LATCH b"), CLK, "g", "DRV2", "cone"),
        (CIRCUIT.replace("DFF b", "LATCH b"), PROPAGATED, "root", "DRV2", "lowered"),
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


def resizings(design):
    """For each cell in use, the cells whose names differ from its only in the drive strength."""
    names = [name for library in design.libraries for name in library.cells]

    def family(name):
        return re.sub(r"_X?\d+$", "", name)

    return {
        cell.name: [name for name in names if family(name) == family(cell.name) and name != cell.name]
        for cell in design.cells
        if not cell.is_black_box
    }


def edit_at_random(shared, folder, case, rounds, wires=None, seed=0):
    """Rounds of edits, each followed by a fresh import of the edited files. Returns how they were applied."""
    source = shared / "timing" / case
    listed = tomllib.loads((source / "case.toml").read_text())
    liberty, sdc = [source / file for file in listed["liberty"]], source / listed["sdc"]
    options = {"top": listed["top"]} | ({"spef": source / listed["spef"], "wires": wires} if wires else {})
    text = gzip.decompress((source / listed["verilog"][0]).read_bytes()).decode()
    linked, chance = case_design(shared, case), random.Random(seed)
    sizes = resizings(linked)
    instances = [k for k in range(linked.instance_count) if sizes.get(linked.cell_of(k).name)]
    loads, methods = "", []
    with api.load_design(liberty, source / listed["verilog"][0], sdc, **options) as design:
        for _ in range(rounds):
            for instance in chance.sample(instances, 4):
                name, cell = (
                    linked.instance_names[instance],
                    chance.choice(sizes[linked.cell_of(instance).name]),
                )
                text, count = re.subn(
                    rf"\b{design.cell_of(name)}(\s+\\?{re.escape(name)}\s*\()", rf"{cell}\1", text
                )
                assert count == 1
                design.swap_cell(name, cell)
            net = linked.net_name(chance.randrange(linked.net_count))
            design.set_load(net, 2**-7)
            loads += f"set_cmd_units -capacitance pF; set_load {2**-7} [get_nets {{{net}}}]\n"
            (folder / "edited.v").write_text(text)
            (folder / "loads.sdc").write_text(loads)
            with api.load_design(
                liberty, folder / "edited.v", [sdc, folder / "loads.sdc"], **options
            ) as fresh:
                assert both(design) == both(fresh)
            methods.append(design.update().method)
    return methods


@pytest.mark.parametrize(
    ("case", "wires", "methods"),
    [
        ("gcd_nangate45", None, {"full", "cone"}),
        ("clocking_sky130hd", None, {"full", "cone"}),
        ("gcd_sky130hd", "lumped", {"full", "cone"}),
        ("gcd_sky130hd", "rc", {"lowered"}),
    ],
)
def test_edits_of_a_real_design_equal_a_fresh_import(shared, tmp_path, case, wires, methods):
    assert set(edit_at_random(shared, tmp_path, case, 2, wires)) <= methods
