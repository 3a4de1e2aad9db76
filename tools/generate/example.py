"""examples/circuit.npz: the demo's circuit, imported beforehand for a Python that has no tkinter."""

import shutil
import subprocess
import sys
from contextlib import chdir
from dataclasses import fields
from pathlib import Path

import numpy as np

from atlas_cli.api import AtlasError, run_timing
from atlas_cli.core.timing.analysis.summary.record import Outcome
from atlas_cli.workflows.timing.design.importing import import_to_file
from atlas_cli.workflows.timing.design.sources import Sources

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
EXAMPLE = EXAMPLES / "circuit.npz"


def fresh_import(folder: Path) -> Path:
    maker = [sys.executable, str(EXAMPLES / "make_circuit.py"), str(folder), "--period", "1.0"]
    subprocess.run(maker, check=True, capture_output=True)
    shutil.copy(EXAMPLES / "cells.lib", folder)
    sources = Sources([Path("cells.lib")], [Path("circuit.v")], [Path("circuit.sdc")])
    with chdir(folder):  # the problem records its sources' names, which must not depend on the folder
        import_to_file(sources, Path("circuit.npz"))
    return folder / "circuit.npz"


def reports_the_same(fresh: Path) -> bool:
    try:
        runs = [run_timing(path, worst=sys.maxsize, paths=1) for path in (EXAMPLE, fresh)]
    except AtlasError:
        return False
    return all(getattr(runs[0], field.name) == getattr(runs[1], field.name) for field in fields(Outcome))


def refresh_example(folder: Path) -> None:
    """It is left alone while its report stands, so that the history does not fill with binary files."""
    if not reports_the_same(fresh := fresh_import(folder)):
        with np.load(fresh) as arrays:
            np.savez_compressed(EXAMPLE, **arrays)
