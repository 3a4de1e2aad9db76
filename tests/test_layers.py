"""Imports point down the list of layers, and start-up stays light."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

PACKAGE = Path(__file__).resolve().parents[1] / "atlas_cli"
LAYERS = ["__main__", "app", "api", "commands", "render", "workflows", "backends", "formats", "core"]
OUTSIDE_CORE = {"cuda", "ctypes", "os", "pathlib", "shutil", "socket", "subprocess", "tempfile", "tkinter"}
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


def faults(module, source):
    """What the module, named from below `atlas_cli`, does that its place forbids."""
    tree, layer = ast.parse(source), module.split(".")[0]
    above = LAYERS[: LAYERS.index(layer)]
    for name in imported(tree, module):
        top, below = [*name.split("."), ""][:2]
        if top in ("tests", "tools") or (top == "atlas_cli" and below in above):
            yield f"{module} imports upwards: {name}"
        elif not module.startswith(HOMES.get(top, "")) or (layer == "core" and top in OUTSIDE_CORE):
            yield f"{module} imports {name}"
    calls = called(tree)
    if layer == "core" and "open" in calls:
        yield f"{module} opens a file"
    if layer in ("commands", "core", "formats") and "print" in calls:
        yield f"{module} prints"
    if not module.endswith(".codes") and calls & {"ErrorCode", "WarningCode"}:
        yield f"{module} makes a code that the docs would not list"


def test_every_module_keeps_to_its_layer():
    paths = sorted(set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"})
    modules = {".".join(path.relative_to(PACKAGE).with_suffix("").parts): path for path in paths}
    assert [fault for name, path in modules.items() for fault in faults(name, path.read_text())] == []


@pytest.mark.parametrize(
    ("module", "source"),
    [
        ("core.a", "from atlas_cli.formats import b"),
        ("workflows.a", "def f():\n    from atlas_cli import render"),
        ("core.a.b", "from ...backends import c"),
        ("backends.cpu.a", "from cuda.bindings import driver"),
        ("workflows.a", "import rich.table"),
        ("core.a", "import os"),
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
