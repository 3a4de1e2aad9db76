"""What a script has read, linked and defined so far."""

from collections.abc import Callable, Sequence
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
from atlas_cli.core.timing.edits.min_max import with_min_tables
from atlas_cli.core.timing.edits.netlist import EditedNetlist
from atlas_cli.core.timing.lowering.wires.routing import Routing
from atlas_cli.core.timing.sdc.finder import RegexpSearch
from atlas_cli.core.timing.sdc.words import quoted
from atlas_cli.workflows.timing.design.compiling import Compilation
from atlas_cli.workflows.timing.design.netlists import load_libraries
from atlas_cli.workflows.timing.design.parasitics import SpefFile, load_routing
from atlas_cli.workflows.timing.design.sources import SourceDesign, Sources
from atlas_cli.workflows.timing.edits.corner import EditedCorner
from atlas_cli.workflows.timing.edits.live import LiveTiming
from atlas_cli.workflows.timing.shell import codes
from atlas_cli.workflows.timing.shell.corners import Blocks, Corner, Mode, joined_blocks
from atlas_cli.workflows.timing.shell.files import Netlists, UnchangedFiles, empty_design
from atlas_cli.workflows.timing.shell.lookups import Lookups
from atlas_cli.workflows.timing.timer import Timer

DEFAULT = "default"  # the name of the corner and of the mode that a session begins with
CORNER_HANDLE = "scene@"


class ShellWorkspace:
    def __init__(self, backend: Backend, search: RegexpSearch, warn: Callable[[Notice], None]) -> None:
        self.backend = backend
        self._search, self._print_warning = search, warn
        self._files, self.netlists = UnchangedFiles(), Netlists()
        self.libraries: list[Library] = []
        self._common = Corner("", DEFAULT)  # it holds the libraries that were read for no one corner
        self.named_parasitics: dict[str, Blocks] = {}
        self.wire_model = WireModel.RC
        self.corner = Corner(DEFAULT, DEFAULT)
        self.corners = {DEFAULT: self.corner}
        self.is_linked = False
        self.chosen_top: str | None = None  # by `current_design`, before linking
        self._followed_edits = 0
        self._variables: dict[str, str] = {}
        self._timing_warnings: dict[Notice, bool] = {}  # with whether each has been taken
        self._begin_with(empty_design(), Units())

    def close(self) -> None:
        for corner in self.corners.values():
            corner.forget_timing()

    @property
    def units(self) -> Units:
        return self.mode.draft.units

    def require_link(self) -> None:
        if not self.is_linked:
            raise AtlasError(codes.OUT_OF_ORDER, "no design has been linked", "call link_design first")

    def read_liberty(self, path: Path, corner: Corner | None, *, for_min: bool = False) -> None:
        """With no corner, it is for all of them. As in OpenSTA, the first library sets the units."""
        libraries = self._files.read("liberty", [path], partial(load_libraries, path))
        units = self.units if self.libraries else libraries[0].units
        owner = corner or self._common
        for known in self.libraries, owner.min_libraries if for_min else owner.libraries:
            known += [library for library in libraries if library not in known]
        if self.is_linked:
            listed = tuple(dict.fromkeys([*self.design.libraries, *libraries]))
            self._rebind(replace(self.design, libraries=listed))
            self.catalogue = Catalogue(listed)
            for each in self.corners.values():
                self._start_over(each, keep_wires=True)
        else:
            self._begin_with(replace(self.design, libraries=tuple(self.libraries)), units)

    def link(self, top: str | None) -> None:
        """Constraints, parasitics and edits begin anew."""
        libraries = dict.fromkeys([*self.corner.libraries, *self._common.libraries, *self.libraries])
        design, notices = self.netlists.link(list(libraries), top)
        for corner in self.corners.values():
            corner.forget_timing()
            corner.parasitics, corner.edited = (), None
        self.named_parasitics.clear()
        self.is_linked = True
        self._begin_with(design, self.units)
        for notice in notices:
            self._warn(notice)

    @property
    def design(self) -> Design:
        self.follow_edits()
        return self._design

    def editable(self) -> EditedNetlist:
        """Before the first edit, each corner takes note of the netlist that its parasitics describe."""
        self.require_link()
        for corner in self.corners.values():
            self._edited(corner)
        return self._netlist

    def follow_edits(self) -> None:
        """Let queries and constraints see the edits so far."""
        if self._followed_edits != len(self._netlist.log):
            self._followed_edits = len(self._netlist.log)
            self._rebind(replace(self._netlist.design, libraries=self._design.libraries))

    def _rebind(self, design: Design) -> None:
        """Go on with a design whose objects have kept their numbers."""
        self._design = design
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
        self._start_over(corner, keep_wires=False)

    def set_wire_model(self, model: WireModel) -> None:
        if model is not self.wire_model:
            if self._netlist.log and any(corner.parasitics for corner in self.corners.values()):
                raise AtlasError(
                    codes.OUT_OF_ORDER, "the wires have been edited", "choose it before the edits"
                )
            self.wire_model = model
            for corner in self.corners.values():
                self._start_over(corner, keep_wires=False)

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
        by_handle = dict(zip(self.corner_handles(), self.corners.values(), strict=True))
        corner = self.corners.get(name) or by_handle.get(name)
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
                self.modes[name].set_variable(variable, value)
        return self.modes[name]

    def set_variable(self, name: str, value: str) -> None:
        """One of OpenSTA's switches. It holds for every mode, and outlasts `link_design`."""
        for mode in self.modes.values():
            mode.set_variable(name, value)
        self._variables[name] = value

    def libraries_of(self, corner: Corner) -> list[Library]:
        owners = [corner, self._common][: 1 + corner.takes_common_libraries]
        libraries = list(dict.fromkeys(library for owner in owners for library in owner.libraries))
        if for_min := [library for owner in owners for library in owner.min_libraries]:
            return [with_min_tables(library, for_min) for library in libraries]
        return libraries

    def constraints(self, mode: Mode) -> Constraints:
        return mode.constraints(self.note)

    def current(self, corner: Corner) -> EditedCorner:
        """Up to date with every command so far. It is timed when it is asked a question."""
        self.require_link()
        edited, constraints = self._edited(corner), self.constraints(self.mode_named(corner.mode))
        if corner.constraints is not constraints:
            corner.forget_timing()
            corner.constraints = constraints
            edited.constrain(constraints)
        return edited

    def source(self, corner: Corner) -> SourceDesign:
        """The corner as lowering takes it."""
        return self.current(corner).source()

    def timer(self, corner: Corner) -> Timer:
        """It has its `compilation`."""
        edited = self.current(corner)
        if not self.is_fresh(corner):
            corner.timer = None  # so that the old timing is freed before the new one is made
            corner.timer, corner.timed_edits = edited.timer(), len(self._netlist.log)
            for notice in *repeated_cells(corner.timer.compilation.source.design), *corner.timer.warnings:
                self.note(notice)
        assert corner.timer
        return corner.timer

    def is_fresh(self, corner: Corner) -> bool:
        """Whether the corner's timer has seen every edit."""
        return corner.timer is not None and corner.timed_edits == len(self._netlist.log)

    def for_totals(self, corner: Corner) -> LiveTiming:
        """After edits, the worst and the total slack may need only what those reach to be timed again."""
        edited = self.current(corner)
        if corner.timer is None:
            self.timer(corner)
        return edited.live()

    def _edited(self, corner: Corner) -> EditedCorner:
        if corner.edited is None:
            libraries = self.libraries_of(corner)
            sources = Sources([Path(library.file) for library in libraries], self.netlists.paths)
            design = replace(self._netlist.design, libraries=tuple(libraries))
            source = SourceDesign(sources, design, Constraints(), Routing(corner.parasitics, self.wire_model))
            corner.edited = EditedCorner(self._netlist, source, self.backend, name=corner.name)
            corner.constraints = None
        return corner.edited

    def _start_over(self, corner: Corner, *, keep_wires: bool) -> None:
        """Without `keep_wires`, the corner's parasitics are taken to describe the netlist as it is now."""
        corner.forget_timing()
        earlier, corner.edited = corner.edited, None
        if earlier and keep_wires:
            self._edited(corner).wires = earlier.wires

    def compilation(self, corner: Corner) -> Compilation:
        return self.timer(corner).compilation

    def take_timing_warnings(self) -> list[Notice]:
        """Timing begins inside some report, so its warnings are kept back, and each is given out once."""
        fresh = [notice for notice, is_taken in self._timing_warnings.items() if not is_taken]
        self._timing_warnings = dict.fromkeys(self._timing_warnings, True)
        return fresh

    def note(self, notice: Notice) -> None:
        self._timing_warnings.setdefault(notice, False)

    def _warn(self, notice: Notice) -> None:
        """Libraries that repeat a cell are a fault only within one corner, so `timer` looks for that."""
        if notice.code != REPEATED_CELL.code:
            self._print_warning(notice)

    def _begin_with(self, design: Design, units: Units) -> None:
        self._design, self.port_count = design, design.port_count
        self._netlist = EditedNetlist(design)
        self._followed_edits = 0
        self.catalogue = Catalogue(design.libraries)
        self.modes: dict[str, Mode] = {}
        self.mode = self.mode_named(self.corner.mode)
        self.mode.draft.units = units
        self.lookups = Lookups(self.mode.draft)
