"""The source files of a design, and the design that is read from them. It is the first step of the flow."""

from collections.abc import Sequence
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from atlas_cli.core.codes import USAGE
from atlas_cli.core.errors import AtlasError, Notice
from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.analysis.provenance import InputFiles
from atlas_cli.core.timing.design.netlist.design import Design
from atlas_cli.core.timing.design.wire_model import WireModel
from atlas_cli.workflows.timing.design.netlists import label, link_design
from atlas_cli.workflows.timing.design.parasitics import SpefFile, load_routing, start_parasitics
from atlas_cli.workflows.timing.design.shared_files import SharedFiles
from atlas_cli.workflows.timing.design.starting import started_readers
from atlas_cli.workflows.timing.file_lists import Files, listed
from atlas_cli.workflows.timing.phases import Phases

if TYPE_CHECKING:
    from atlas_cli.core.timing.design.constraints import Constraints
    from atlas_cli.core.timing.lowering.wires.routing import Routing


@frozen
class Sources:
    liberty: Sequence[Path]
    verilog: Sequence[Path]
    sdc: Sequence[Path] = ()
    top: str | None = None
    spef: Sequence[SpefFile] = ()
    wires: WireModel = WireModel.RC

    @classmethod
    def of(
        cls, liberty: Files, verilog: Files, sdc: Files, top: str | None, spef: Files, wires: str
    ) -> "Sources":
        """From the options of a command or the arguments of a public function."""
        if wires not in tuple(WireModel):
            raise AtlasError(USAGE, f"wires is {wires!r}, but must be {' or '.join(WireModel)}")
        libraries, netlists, constraints = ([*map(Path, listed(each))] for each in (liberty, verilog, sdc))
        if not (libraries and netlists):
            raise AtlasError(USAGE, "a design needs at least one Liberty file and one Verilog file")
        parasitics = [*map(SpefFile.parse, listed(spef))]
        return cls(libraries, netlists, constraints, top, parasitics, WireModel(wires))

    @property
    def files(self) -> list[Path]:
        return [*self.liberty, *self.verilog, *self.sdc, *(file.path for file in self.spef)]

    def labels(self) -> InputFiles:
        spef = (f"{file.instances}={file.path}" if file.instances else file.path for file in self.spef)
        kinds = self.liberty, self.verilog, self.sdc, spef
        return InputFiles(*(tuple(map(label, paths)) for paths in kinds))


@frozen(eq=False)
class SourceDesign:
    """A linked netlist with its constraints and parasitics: everything that lowering takes."""

    sources: Sources
    design: Design
    constraints: "Constraints"
    routing: "Routing"
    netlist_warnings: tuple[Notice, ...] = ()
    constraint_warnings: tuple[Notice, ...] = ()


def read_sources(sources: Sources, phases: Phases, shared: SharedFiles | None = None) -> SourceDesign:
    """All the files are read at once, and Tcl starts meanwhile."""
    with ExitStack() as stack:
        with phases.timed("read", "reading the netlist"):
            readers = started_readers(sources.liberty, sources.verilog, sources.sdc, shared)
            ahead, tcl = stack.enter_context(readers)
            start_parasitics(ahead, sources.spef)
            # The code of the next steps takes as long to load as a small design, so it loads meanwhile too.
            import_module("atlas_cli.core.timing.lowering.lower")
            from atlas_cli.workflows.timing.design.constraints import read_constraints

            design, on_netlist = link_design(
                sources.liberty, sources.verilog, sources.top, phases.progress, ahead
            )
        with phases.timed("constrain", "reading the constraints"):
            constraints, on_constraints = read_constraints(sources.sdc, design, ahead, tcl)
        with phases.timed("read", "reading the parasitics"):
            routing = load_routing(design, sources.spef, sources.wires, phases.progress, ahead)
    return SourceDesign(sources, design, constraints, routing, on_netlist, on_constraints)
