"""Problem files from small circuits that a test spells out."""

import tomllib
from pathlib import Path

from atlas_cli.workflows.timing.design.importing import import_to_file
from atlas_cli.workflows.timing.design.sources import Sources

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


def imported(folder, verilog, sdc, liberty=None):
    """The problem's path. With no `liberty` text the cells are those of the examples."""
    texts = {"cells.lib": liberty or (EXAMPLES / "cells.lib").read_text(), "top.v": verilog, "top.sdc": sdc}
    for name, text in texts.items():
        (folder / name).write_text(text)
    import_to_file(Sources(*([folder / name] for name in texts)), folder / "top.npz")
    return folder / "top.npz"


def imported_case(case, problem):
    """Import a case of the timing corpus, with ideal wires, and return the problem's path."""
    settings = tomllib.loads((case / "case.toml").read_text())
    files = settings["liberty"], settings["verilog"], [settings["sdc"]]
    import_to_file(
        Sources(*([case / name for name in names] for names in files), top=settings["top"]), problem
    )
    return problem
