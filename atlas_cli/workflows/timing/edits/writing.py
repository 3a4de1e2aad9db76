"""Handing an edited design on: its netlist, its wires, its edits and its problem file."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from pathlib import Path

from atlas_cli.core.errors import AtlasError
from atlas_cli.core.timing.edits.codes import NO_SOURCES
from atlas_cli.core.timing.edits.loads import with_net_loads
from atlas_cli.core.timing.edits.netlist import EditedNetlist
from atlas_cli.core.timing.lowering.wires.routing import Routing
from atlas_cli.formats.edit_script import edit_commands
from atlas_cli.formats.spef import read_spef
from atlas_cli.formats.spef_writer import spef_header, spef_nets
from atlas_cli.formats.verilog import VerilogReader
from atlas_cli.formats.verilog_writer import verilog_modules
from atlas_cli.workflows.timing.design.compiling import compile_design
from atlas_cli.workflows.timing.design.constraints import read_constraints
from atlas_cli.workflows.timing.edits.corner import EditedCorner
from atlas_cli.workflows.timing.exports.files import write_pieces
from atlas_cli.workflows.timing.problems import save_design


def write_verilog(netlist: EditedNetlist, path: Path) -> None:
    _write(path, (module + "\n" for module in verilog_modules(netlist.design)))


def write_spef(netlist: EditedNetlist, corner: EditedCorner, path: Path) -> None:
    nets = spef_nets(netlist, corner.wires)
    is_estimated = not corner.wires.are_extracted and corner.constraints.current()[0].wire_load
    if is_estimated or (first := next(nets, None)) is None:
        raise AtlasError(NO_SOURCES, "the design has no parasitics to write", "load it with spef=")
    _write(path, chain([spef_header(netlist.original.name), first], nets))


def write_edits(netlist: EditedNetlist, path: Path) -> None:
    unit = netlist.original.libraries[0].units.capacitance_pf
    _write(path, (f"{command}\n" for command in edit_commands(netlist, unit)))


def write_problem_file(netlist: EditedNetlist, corner: EditedCorner, path: Path) -> None:
    if all(cell.name for cell in netlist.cells):
        save_design(path, corner.timer().compiled)
        return
    # What deleted instances leave behind would show in the file's reports. Linking again drops it.
    source, reader = corner.source(), VerilogReader()
    reader.read("".join(verilog_modules(source.design)).encode(), "the edited netlist")
    design, _ = reader.link(source.design.libraries, source.design.name)
    routing = Routing(model=source.routing.model)
    if corner.wires.are_extracted:
        text = "".join([spef_header(design.name), *spef_nets(netlist, corner.wires)])
        routing = replace(routing, blocks=((read_spef([text.encode()], "the edited parasitics"), 0),))
    constraints, warnings = read_constraints(corner.constraints.files, design)
    loads = {design.find_net(netlist.net_name(net)): load for net, load in netlist.loads.items()}
    loads.pop(-1, None)
    source = replace(
        source,
        design=design,
        routing=routing,
        constraints=with_net_loads(constraints, loads),
        constraint_warnings=warnings,
    )
    save_design(path, compile_design(source).compiled)


def _write(path: Path, parts: Iterable[str]) -> None:
    write_pieces(path, (part.encode() for part in parts))
