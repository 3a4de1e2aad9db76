"""What a script has read, linked and defined so far."""

import os
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from atlas_cli.backends.backend import Backend
from atlas_cli.core.errors import AtlasError, Notice
from atlas_cli.core.timing.design.constraints import Constraints
from atlas_cli.core.timing.design.liberty.library import Library, Units
from atlas_cli.core.timing.design.netlist.codes import REPEATED_CELL
from atlas_cli.core.timing.design.netlist.design import Design
from atlas_cli.core.timing.design.netlist.review import repeated_cells
from atlas_cli.core.timing.design.wire_model import WireModel
from atlas_cli.core.timing.edits.cells import Catalogue
from atlas_cli.core.timing.lowering.wires.routing import Routing
from atlas_cli.core.timing.sdc.finder import RegexpSearch
from atlas_cli.core.timing.sdc.words import quoted
from atlas_cli.formats import verilog
from atlas_cli.workflows.files import read_input
from atlas_cli.workflows.timing.design.compiling import Compilation, compile_design
from atlas_cli.workflows.timing.design.netlists import label, load_libraries
from atlas_cli.workflows.timing.design.parasitics import SpefFile, load_routing
from atlas_cli.workflows.timing.design.shared_files import Content, SharedFiles
from atlas_cli.workflows.timing.design.sources import SourceDesign, Sources
from atlas_cli.workflows.timing.shell import codes
from atlas_cli.workflows.timing.shell.corners import Blocks, Corner, Mode
from atlas_cli.workflows.timing.shell.lookups import Lookups
from atlas_cli.workflows.timing.timer import Timer

DEFAULT = "default"  # the name of the corner and of the mode that a session begins with
CORNER_HANDLE = "scene@"


class _UnchangedFiles(SharedFiles):
    """Flows read one file for many corners or instances. It is parsed again only if it has changed."""

    def read(self, kind: Hashable, files: Sequence[Path], reader: Callable[[], Content]) -> Content:
        if not all(map(os.path.isfile, files)):
            return reader()
        versions = tuple((status.st_mtime_ns, status.st_size) for status in map(os.stat, files))
        return super().read((kind, versions), files, reader)

    def is_needed_later(self, files: Sequence[Path]) -> bool:
        return True


class Workspace:
    def __init__(self, backend: Backend, search: RegexpSearch, warn: Callable[[Notice], None]) -> None:
        self.backend = backend
        self._search, self._warn = search, warn
        self._files = _UnchangedFiles()
        self._netlists = verilog.VerilogReader()
        self._netlist_paths: list[Path] = []
        self._modules_are_used_up = False
        self.libraries: list[Library] = []
        self._common_libraries: list[Library] = []
        self.named_parasitics: dict[str, Blocks] = {}
        self.wire_model = WireModel.RC
        self.corner = Corner(DEFAULT, DEFAULT)
        self.corners = {DEFAULT: self.corner}
        self.is_linked = False
        self._variables: dict[str, str] = {}
        self._timing_warnings: dict[Notice, bool] = {}  # with whether each has been taken
        self._begin_with(_empty_design(), Units())

    def close(self) -> None:
        for corner in self.corners.values():
            corner.forget_timing()

    @property
    def units(self) -> Units:
        return self.mode.draft.units

    def require_link(self) -> None:
        if not self.is_linked:
            raise AtlasError(codes.OUT_OF_ORDER, "no design has been linked", "call link_design first")

    def read_liberty(self, path: Path, corner: Corner | None) -> None:
        """With no corner, it is for all of them. As in OpenSTA, the first library sets the units."""
        libraries = self._files.read("liberty", [path], partial(load_libraries, path))
        units = self.units if self.libraries else libraries[0].units
        for known in self.libraries, corner.libraries if corner else self._common_libraries:
            known += [library for library in libraries if library not in known]
        design = replace(self.design, libraries=tuple(self.libraries))
        if self.is_linked:
            self.close()
            self.rebind(design)
        else:
            self._begin_with(design, units)

    def read_verilog(self, path: Path) -> None:
        if self._modules_are_used_up:
            self._netlists, self._netlist_paths = verilog.VerilogReader(), []
            self._modules_are_used_up = False
        self._netlists.read(read_input(path, verilog.LARGEST_FILE), label(path))
        self._netlist_paths.append(path)

    def link(self, top: str | None) -> None:
        """Constraints and parasitics begin anew. So do the netlists, with the next `read_verilog`."""
        if not self._netlist_paths:
            raise AtlasError(codes.OUT_OF_ORDER, "no netlist has been read", "call read_verilog first")
        if self._modules_are_used_up:
            for path in list(self._netlist_paths):
                self.read_verilog(path)
        self._modules_are_used_up = True
        libraries = dict.fromkeys([*self.libraries_of(self.corner), *self.libraries])
        design, notices = self._netlists.link(list(libraries), top)
        self.close()
        for corner in self.corners.values():
            corner.parasitics = ()
        self.named_parasitics.clear()
        self.is_linked = True
        self._begin_with(design, self.units)
        for notice in notices:
            if (
                notice.code != REPEATED_CELL.code
            ):  # it is a fault only within one corner, so it is noted later
                self._warn(notice)

    def rebind(self, design: Design) -> None:
        """Go on with a design whose objects have kept their numbers."""
        self.design = design
        for mode in self.modes.values():
            mode.draft.rebind(design)
        self.lookups = Lookups(self.mode.draft)

    def read_spef(self, path: Path, instance: str | None) -> Blocks:
        self.require_link()
        return load_routing(
            self.design, [SpefFile(path, instance)], self.wire_model, shared=self._files
        ).blocks

    def add_parasitics(self, corner: Corner, blocks: Blocks) -> None:
        corner.parasitics = joined_blocks(corner.parasitics, blocks)
        corner.forget_timing()

    def set_wire_model(self, model: WireModel) -> None:
        if model is not self.wire_model:
            self.wire_model = model
            self.close()

    def define_corners(self, names: Sequence[str]) -> None:
        if any(corner.libraries or corner.parasitics for corner in self.corners.values()):
            message = "libraries or parasitics have been read for the earlier corners"
            raise AtlasError(codes.OUT_OF_ORDER, message, "call define_corners first")
        self.close()
        self.corners = {name: Corner(name, self.mode.name) for name in names}
        self.corner = self.corners[names[0]]

    def add_corner(self, corner: Corner) -> None:
        """The first that a script defines takes the place of the default one."""
        for name in DEFAULT, corner.name:
            if replaced := self.corners.pop(name, None):
                replaced.forget_timing()
        self.corner = self.corners[corner.name] = corner

    def corner_named(self, name: str) -> Corner:
        """By its name or its handle."""
        corner = self.corners.get(name) or dict(
            zip(self.corner_handles(), self.corners.values(), strict=True)
        ).get(name)
        if corner is None:
            message = f"{quoted(name)} is not a corner"
            raise AtlasError(codes.UNKNOWN_NAME, message, f"the corners are {' '.join(self.corners)}")
        return corner

    def corner_handles(self) -> list[str]:
        return [f"{CORNER_HANDLE}{index}" for index in range(len(self.corners))]

    def set_mode(self, name: str) -> None:
        """Constraints go to this mode from now on. It is made if it is new."""
        units = self.units
        self.mode = self.mode_named(name)
        self.mode.draft.units = units

    def mode_named(self, name: str) -> Mode:
        if name not in self.modes:
            self.modes[name] = Mode(name, self.design, self._search, self._warn)
            for variable, value in self._variables.items():
                self.modes[name].evaluator.set_variable("", variable, value)
        return self.modes[name]

    def set_variable(self, name: str, value: str) -> None:
        """One of OpenSTA's switches. It holds for every mode, and outlasts `link_design`."""
        for mode in self.modes.values():
            mode.evaluator.set_variable("", name, value)
        self._variables[name] = value

    def libraries_of(self, corner: Corner) -> list[Library]:
        common = self._common_libraries if corner.takes_common_libraries else []
        return list(dict.fromkeys([*corner.libraries, *common]))

    def constraints(self, mode: Mode) -> Constraints:
        return mode.constraints(self.note)

    def source(self, corner: Corner) -> SourceDesign:
        """The corner as lowering takes it."""
        self.require_link()
        libraries = self.libraries_of(corner)
        sources = Sources([Path(library.file) for library in libraries], self._netlist_paths)
        design = Catalogue(libraries, corner.name).rebound(self.design)
        for notice in repeated_cells(design):
            self.note(notice)
        constraints = self.constraints(self.mode_named(corner.mode))
        return SourceDesign(sources, design, constraints, Routing(corner.parasitics, self.wire_model))

    def timer(self, corner: Corner) -> Timer:
        """Up to date with every command so far. It has its `compilation`."""
        self.require_link()
        constraints = self.constraints(self.mode_named(corner.mode))
        made = corner.timer.compilation if corner.timer else None
        if not (corner.timer and made and made.source.constraints is constraints):
            corner.forget_timing()
            del made
            made = compile_design(self.source(corner))
            corner.timer = Timer(made.compiled, self.backend, made)
            for notice in corner.timer.warnings:
                self.note(notice)
        return corner.timer

    def compilation(self, corner: Corner) -> Compilation:
        made = self.timer(corner).compilation
        assert made
        return made

    def take_timing_warnings(self) -> list[Notice]:
        """Timing begins inside some report, so its warnings are kept back, and each is given out once."""
        fresh = [notice for notice, is_taken in self._timing_warnings.items() if not is_taken]
        self._timing_warnings = dict.fromkeys(self._timing_warnings, True)
        return fresh

    def note(self, notice: Notice) -> None:
        self._timing_warnings.setdefault(notice, False)

    def _begin_with(self, design: Design, units: Units) -> None:
        self.design, self.port_count = design, design.port_count
        self.modes: dict[str, Mode] = {}
        self.mode = self.mode_named(self.corner.mode)
        self.mode.draft.units = units
        self.lookups = Lookups(self.mode.draft)


def joined_blocks(earlier: Blocks, later: Blocks) -> Blocks:
    """A file that is read again for the same instance counts once."""
    again = {(parasitics.file, scope) for parasitics, scope in later}
    return (*(block for block in earlier if (block[0].file, block[1]) not in again), *later)


def _empty_design() -> Design:
    """It stands in until `link_design`, so that the libraries can be queried."""
    reader = verilog.VerilogReader()
    reader.read(b"module unlinked(); endmodule", "")
    return reader.link([], None)[0]
