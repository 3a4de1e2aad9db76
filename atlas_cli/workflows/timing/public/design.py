"""`TimedDesign`: a design in memory that Python asks about and edits by name."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from atlas_cli.core.codes import USAGE
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.progress import Progress, silent
from atlas_cli.core.words import listed
from atlas_cli.workflows.timing.backends import open_backend
from atlas_cli.workflows.timing.design.corners_file import read_corners
from atlas_cli.workflows.timing.design.sources import Sources
from atlas_cli.workflows.timing.edits.editing import DEFAULT_CORNER, open_problem_file, open_sources
from atlas_cli.workflows.timing.file_lists import File, Files
from atlas_cli.workflows.timing.file_lists import listed as listed_files
from atlas_cli.workflows.timing.public.editing import Editing
from atlas_cli.workflows.timing.public.exports import Exports
from atlas_cli.workflows.timing.public.questions import Questions
from atlas_cli.workflows.timing.public.slacks import Slacks

_CORNER_KEYS = ("liberty", "sdc", "spef", "wires")


class TimedDesign(Slacks, Questions, Editing, Exports):
    """Made by `load_design`, `load_corners` or `open_problem`. Times are in ns and capacitances in pF.

    Edits take effect, together, at the next question. One thread uses it at a time.
    """


def load_design(
    liberty: Files,
    verilog: Files,
    sdc: Files = (),
    *,
    top: str | None = None,
    spef: Files = (),
    wires: str = "rc",
    corners: Mapping[str, Mapping[str, Any]] | None = None,
    backend: str = "cpu",
    threads: int | None = None,
    progress: Progress = silent,
) -> TimedDesign:
    """Import a design as `atlas timing import` does, and keep it in memory, timed.

    Each of `corners` has a name, and any of `liberty`, `sdc`, `spef` and `wires` to replace those given here.
    """
    common: dict[str, Any] = {"liberty": liberty, "verilog": verilog, "sdc": sdc, "spef": spef}
    common = {key: listed_files(files) for key, files in common.items()} | {"top": top, "wires": wires}
    sources = {}
    for name, own in (corners or {DEFAULT_CORNER: {}}).items():
        if unknown := [key for key in own if key not in _CORNER_KEYS]:
            raise AtlasError(
                USAGE,
                f"the corner {name} has the unknown key {unknown[0]!r}",
                f"the keys are {listed(_CORNER_KEYS)}",
            )
        sources[name] = Sources.of(**common | dict(own))
    return TimedDesign(open_sources(sources, open_backend(backend, threads=threads), progress))


def load_corners(
    file: File, *, backend: str = "cpu", threads: int | None = None, progress: Progress = silent
) -> TimedDesign:
    """`load_design` for the corners file of `atlas timing sweep`."""
    sources = read_corners(Path(file))
    return TimedDesign(open_sources(sources, open_backend(backend, threads=threads), progress))


def open_problem(
    file: File, *, backend: str = "cpu", threads: int | None = None, progress: Progress = silent
) -> TimedDesign:
    """A file of `atlas timing import`, timed. It has no netlist, so it answers questions of timing only."""
    return TimedDesign(open_problem_file(Path(file), open_backend(backend, threads=threads), progress))
