"""Imports point down the list of layers, and start-up stays light."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

from tests.support.command import atlas
from tests.support.imported import EXAMPLES

PACKAGE = Path(__file__).resolve().parents[1] / "atlas_cli"
LAYERS = ["__main__", "app", "api", "commands", "render", "workflows", "backends", "formats", "core"]
OUTSIDE_CORE = {"cuda", "ctypes", "os", "pathlib", "shutil", "socket", "subprocess", "tempfile", "tkinter"}
# The parts of `core`, each importing only those before it. The parts of one group do not import each other.
CORE_ORDER = [
    {"gpu", "timing.problem"},
    {"doctor", "plan", "timing.design"},
    {"timing.analysis"},
    {"timing.lowering"},
    {"timing.sdc"},
    {"timing.edits", "timing.sweep", "timing.exports"},
]
HOMES = {  # the only places that may import each of these
    "cuda": ("backends.cuda",),
    "typer": ("app", "commands"),
    "rich": ("render",),
}


def imported(tree, module):
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = ["atlas_cli", *module.split(".")][: -node.level] if node.level else []
            yield from (".".join(filter(None, [*base, node.module, alias.name])) for alias in node.names)


def called(tree):
    calls = (node.func for node in ast.walk(tree) if isinstance(node, ast.Call))
    return {function.id for function in calls if isinstance(function, ast.Name)}


def core_part(module):
    """Its rank and its name; the modules that lie directly in `core` and `core/timing` come first."""
    parts = ((rank, part) for rank, group in enumerate(CORE_ORDER) for part in group)
    return next(((rank, part) for rank, part in parts if f"{module}.".startswith(f"core.{part}.")), (-1, ""))


def may_import(module, other):
    return core_part(other) == core_part(module) or core_part(other)[0] < core_part(module)[0]


def faults(module, source):
    """What the module, named from below `atlas_cli`, does that its place forbids."""
    tree, layer = ast.parse(source), module.split(".")[0]
    above = LAYERS[: LAYERS.index(layer)]
    for name in imported(tree, module):
        top, below = [*name.split("."), ""][:2]
        if top in ("tests", "tools") or (top == "atlas_cli" and below in above):
            yield f"{module} imports upwards: {name}"
        elif layer == below == "core" and not may_import(module, name.removeprefix("atlas_cli.")):
            yield f"{module} imports a later part of the core: {name}"
        elif not module.startswith(HOMES.get(top, "")) or (layer == "core" and top in OUTSIDE_CORE):
            yield f"{module} imports {name}"
    calls = called(tree)
    if layer == "core" and "open" in calls:
        yield f"{module} opens a file"
    if layer in ("commands", "core", "formats") and "print" in calls:
        yield f"{module} prints"
    if not module.endswith(".codes") and calls & {"ErrorCode", "WarningCode"}:
        yield f"{module} makes a code that the docs would not list"


def sources():
    paths = sorted(set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"})
    return {".".join(path.relative_to(PACKAGE).with_suffix("").parts): path.read_text() for path in paths}


def test_every_module_keeps_to_its_layer():
    assert [fault for name, source in sources().items() for fault in faults(name, source)] == []


def test_every_package_of_the_core_has_its_place():
    folders = [*PACKAGE.glob("core/*/__init__.py"), *PACKAGE.glob("core/timing/*/__init__.py")]
    found = {".".join(path.parent.relative_to(PACKAGE / "core").parts) for path in folders}
    assert found - {"timing"} == set().union(*CORE_ORDER)


def test_no_packages_of_the_core_import_each_other():
    """Where two modules' paths part, the branch of one depends on the branch of the other."""
    needs = TopologicalSorter()
    for module, source in sources().items():
        for name in imported(ast.parse(source), module) if module.startswith("core.") else ():
            ours, theirs = module.split("."), name.split(".")[1:]
            depth = next((n for n, (a, b) in enumerate(zip(ours, theirs, strict=False), 1) if a != b), 0)
            if name.startswith("atlas_cli.") and depth:
                needs.add(".".join(ours[:depth]), ".".join(theirs[:depth]))
    assert "core.timing.lowering" in list(needs.static_order())  # a cycle raises


@pytest.mark.parametrize(
    ("module", "source"),
    [
        ("core.a", "from atlas_cli.formats import b"),
        ("workflows.a", "def f():\n    from atlas_cli import render"),
        ("core.a.b", "from ...backends import c"),
        ("backends.cpu.a", "from cuda.bindings import driver"),
        ("workflows.a", "import rich.table"),
        ("core.a", "import os"),
        ("core.timing.design.a", "from atlas_cli.core.timing.lowering import b"),
        ("core.timing.edits.a", "from atlas_cli.core.timing.sweep.b import c"),
        ("core.gpu.a", "from atlas_cli.core.doctor import b"),
        ("core.a", "open('f')"),
        ("commands.a", "print(1)"),
        ("core.a", "X = WarningCode('A0001', '')"),
    ],
)
def test_a_planted_fault_is_found(module, source):
    assert len(list(faults(module, source))) == 1


def test_start_up_imports_nothing_heavy():
    script = "import sys, typer, atlas_cli.app as a; typer.main.get_command(a.app); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    heavy = {"numpy", "rich", "cuda", "gguf", "pydantic", "distributed", "tkinter", "atlas_cli._native"}
    assert heavy & set(loaded.stdout.split()) == set()


def test_a_run_from_sources_does_without_masked_arrays(tcl):
    files = {"liberty": "cells.lib", "verilog": "pair.v", "sdc": "pair.sdc", "spef": "pair.spef"}
    options = [f"--{kind}={EXAMPLES / name}" for kind, name in files.items()]
    done = atlas("timing", "run", *options, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "numpy.lib" in done.stderr and "numpy.ma.core" not in done.stderr
