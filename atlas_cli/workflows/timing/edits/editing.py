"""A design in memory: one netlist, and the corners at which it is timed."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from atlas_cli.backends.backend import Backend
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.progress import Progress
from atlas_cli.core.timing.edits.cells import Catalogue
from atlas_cli.core.timing.edits.codes import CORNERS_DIFFER, NO_SOURCES
from atlas_cli.core.timing.edits.netlist import EditedNetlist
from atlas_cli.workflows.timing.design.constraints import read_constraints
from atlas_cli.workflows.timing.design.netlists import load_libraries
from atlas_cli.workflows.timing.design.parasitics import load_routing
from atlas_cli.workflows.timing.design.shared_files import SharedFiles
from atlas_cli.workflows.timing.design.sources import SourceDesign, Sources, read_sources
from atlas_cli.workflows.timing.edits.corner import Corner, EditedCorner, StoredCorner
from atlas_cli.workflows.timing.phases import Phases
from atlas_cli.workflows.timing.timer import Timer

DEFAULT_CORNER = "default"


@dataclass(eq=False)
class OpenDesign:
    name: str  # of the top module
    corners: Mapping[str, Corner]
    netlist: EditedNetlist | None  # None for a problem file
    files: tuple[Path, ...]  # its inputs, which no output may replace
    is_closed: bool = False

    def close(self) -> None:
        for corner in self.corners.values():
            corner.close()
        self.corners, self.netlist, self.is_closed = {}, None, True


def open_sources(corners: Mapping[str, Sources], backend: Backend, progress: Progress) -> OpenDesign:
    """The first corner's libraries link the netlist, and each file is read once."""
    shared, listed = SharedFiles(), list(corners.values())
    files = tuple(file.absolute() for sources in listed for file in sources.files)
    shared.expect(file for sources in listed[1:] for file in sources.files if file not in sources.verilog)
    first = read_sources(listed[0], Phases(progress), shared)
    netlist, opened = EditedNetlist(first.design), dict[str, Corner]()
    design = OpenDesign(first.design.name, opened, netlist, files)
    try:
        for name, sources in corners.items():
            source = (
                first if sources is first.sources else _another_corner(first, name, sources, shared, progress)
            )
            opened[name] = EditedCorner(netlist, source, backend, progress, name if len(listed) > 1 else "")
            opened[name].update()
    except BaseException:
        design.close()
        raise
    return design


def open_problem_file(path: Path, backend: Backend, progress: Progress) -> OpenDesign:
    timer = Timer.open(path, backend, Phases(progress))
    try:
        if timer.compiled.signoff is None:
            message = f"{path} has no pins or checks, since the importer did not write it"
            raise AtlasError(NO_SOURCES, message, "propagate it with read_problem and a session")
        corner = StoredCorner(timer, progress)
    except BaseException:
        timer.close()
        raise
    return OpenDesign(timer.compiled.signoff.names.top[0], {DEFAULT_CORNER: corner}, None, (path.absolute(),))


def _another_corner(
    first: SourceDesign, name: str, sources: Sources, shared: SharedFiles, progress: Progress
) -> SourceDesign:
    netlists = [{path.resolve() for path in each.verilog} for each in (first.sources, sources)]
    if netlists[0] != netlists[1] or sources.top not in (first.sources.top, first.design.name):
        message = f"the corner {name} has another netlist or top than the first, so they cannot share edits"
        raise AtlasError(CORNERS_DIFFER, message, "give verilog and top once, for all corners")
    progress("reading the libraries", None)
    libraries = [
        library
        for path in sources.liberty
        for library in shared.read("liberty", [path], partial(load_libraries, path))
    ]
    design = Catalogue(libraries, name).rebound(first.design)
    routing = load_routing(design, sources.spef, sources.wires, progress, shared)
    constraints, warnings = read_constraints(sources.sdc, design)
    return SourceDesign(sources, design, constraints, routing, first.netlist_warnings, warnings)
