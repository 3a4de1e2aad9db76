"""Seeded sequences of every kind of edit give the slacks of a fresh import of the written files."""

import pytest

from atlas_cli import api
from tests.support.circuits import write
from tests.support.edits import (
    FLOPS,
    IDEAL,
    LATCHES,
    ROUTED,
    RandomEdits,
    assert_equals_fresh_import,
    assert_equals_lowering,
    case_sources,
)

pytestmark = pytest.mark.usefixtures("tcl")

PROPAGATED = IDEAL + "set_propagated_clock clk; set_timing_derate -early 0.9; set_timing_derate -late 1.1\n"
EXCEPTIONS = """set_multicycle_path 2 -from p/u0/r -to last/D; set_false_path -through pick/S
set_max_delay 3 -through f/Y; set_timing_derate -late -clock 1.2; set_timing_derate -late 1.3 h
"""
NAMED = ("p/u0/r", "last", "pick", "f", "h")


def walk(sources, folder, seed, rounds, steps, backend="cpu", **options):
    with api.load_design(**sources, backend=backend) as design:
        edits = RandomEdits(design, seed, **options)
        for _ in range(rounds):
            for _ in range(steps):
                edits.step()
            assert_equals_lowering(design)
        assert_equals_fresh_import(design, sources, folder)
    return (
        sum(count for (_, method), count in edits.methods.items() if method == "cone") / edits.methods.total()
    )


@pytest.mark.parametrize(
    ("circuit", "sdc", "patched"),
    [
        (FLOPS, IDEAL, 0.7),
        (FLOPS, PROPAGATED, 0.7),
        (FLOPS, PROPAGATED + EXCEPTIONS, 0.5),
        (LATCHES, IDEAL + EXCEPTIONS, 0.5),
        (LATCHES, PROPAGATED, 0.6),
        (FLOPS, IDEAL + "set_wire_load_model -name tenths", 0.6),
    ],
    ids=["ideal", "propagated", "exceptions", "latches", "latch windows", "wire loads"],
)
def test_edits_across_a_hierarchy(tmp_path, circuit, sdc, patched):
    assert walk(write(tmp_path, circuit, sdc), tmp_path, len(sdc), 10, 3, fixed=NAMED) >= patched


def test_edits_that_delete_cells(tmp_path):
    kinds = ("resize", "buffer", "unbuffer", "delete", "trial", "trial")
    assert walk(write(tmp_path, FLOPS, PROPAGATED), tmp_path, 1, 6, 3, kinds=kinds) > 0


@pytest.mark.parametrize("sdc", [IDEAL + EXCEPTIONS, PROPAGATED], ids=["exceptions", "latch windows"])
def test_edits_that_move_pins_anywhere(tmp_path, sdc):
    """They close loops, through latches too, and open new ways for exceptions."""
    kinds = ("move", "move", "load", "buffer", "clone", "exchange", "loosen", "trial")
    assert walk(write(tmp_path, LATCHES, sdc), tmp_path, 5, 10, 2, kinds=kinds, fixed=NAMED) > 0.2


@pytest.mark.parametrize("wires", ["rc", "lumped"])
def test_edits_of_a_routed_design(tmp_path, wires):
    assert walk(ROUTED | {"wires": wires}, tmp_path, 2, 6, 5) > 0.5


@pytest.mark.parametrize(("case", "wires"), [("gcd_nangate45", None), ("clocking_sky130hd", "rc")])
def test_edits_of_a_real_design(shared, tmp_path, case, wires):
    assert walk(case_sources(shared, case, wires), tmp_path, 0, 4, 8) > 0.7


def walk_on_a_gpu(folder):
    sources = write(folder, LATCHES, IDEAL + EXCEPTIONS)
    patched = [walk(ROUTED, folder, 3, 3, 4, "cuda"), walk(sources, folder, 4, 2, 5, "cuda", fixed=NAMED)]
    sources = write(folder, LATCHES, PROPAGATED + "set_wire_load_model -name tenths")
    return [*patched, walk(sources, folder, 5, 2, 5, "cuda", fixed=NAMED)]


def test_edits_on_a_gpu(driver, tmp_path):
    assert min(driver.run(walk_on_a_gpu, tmp_path)) >= 0.5
