"""Reading libraries, netlists, constraints and parasitics, and defining corners and modes."""

from collections.abc import Sequence
from pathlib import Path

from atlas_cli.commands.shell.shell import Shell
from atlas_cli.commands.shell.table import NULL, Commands
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.timing.design.liberty.library import Library
from atlas_cli.core.timing.design.wire_model import WireModel
from atlas_cli.core.timing.sdc.calls import Call
from atlas_cli.core.timing.sdc.objects import ObjectKind
from atlas_cli.core.timing.sdc.words import integer, invalid, number, quoted, unescaped, unsupported, wildcard
from atlas_cli.workflows.timing.exports.files import write_pieces
from atlas_cli.workflows.timing.shell import codes
from atlas_cli.workflows.timing.shell.corners import Corner, Mode, joined_blocks
from atlas_cli.workflows.timing.shell.interpreter import Value
from atlas_cli.workflows.timing.shell.workspace import DEFAULT

COMMANDS = Commands()
_DELAY_CALCULATORS = {"dmp_ceff_elmore": WireModel.RC, "lumped_cap": WireModel.LUMPED}


@COMMANDS.add("read_liberty", "-corner= -scene= -min -max file")
def read_liberty(shell: Shell, call: Call) -> int:
    """Read a Liberty file, for one corner or for all. With -min, it is for min paths only."""
    corner = shell.corner(call) if call.one_of("-corner", "-scene") else None
    for_min = call.pair("-min", "-max") == (True, False)
    shell.workspace.read_liberty(shell.path(call.arguments[0]), corner, for_min=for_min)
    return 1


@COMMANDS.add("read_verilog", "file")
def read_verilog(shell: Shell, call: Call) -> int:
    """Read a gate-level netlist."""
    shell.workspace.netlists.read(shell.path(call.arguments[0]))
    return 1


@COMMANDS.add("link_design", "[top]")
def link_design(shell: Shell, call: Call) -> int:
    """Link the netlists to the libraries. Constraints and parasitics begin anew."""
    shell.workspace.link("".join(call.arguments) or shell.workspace.chosen_top)
    return 1


@COMMANDS.add_quick("current_design")
def current_design(shell: Shell, words: Sequence[str]) -> Value:
    """Before linking, it chooses the top for a `link_design` that names none."""
    if shell.workspace.is_linked or len(words) != 1:
        return shell.run_sdc("current_design", words)
    shell.workspace.chosen_top = words[0]
    return words[0]


@COMMANDS.add("read_sdc", "-echo -mode= file")
def read_sdc(shell: Shell, call: Call) -> None:
    """Run a file of constraints, in this interpreter."""
    workspace = shell.workspace
    outer = workspace.mode.name
    workspace.set_mode(call.options.get("-mode", outer))
    try:
        shell.include(shell.path(call.arguments[0]), echo="-echo" in call)
    finally:
        if "-mode" in call:
            workspace.set_mode(outer)


@COMMANDS.add("write_sdc", "-mode= -digits= -gzip -no_timestamp file")
def write_sdc(shell: Shell, call: Call) -> None:
    """Write the constraints as they were given, with names in place of variables and queries."""
    integer(call.options.get("-digits", "0"), "-digits", least=0)  # values keep all the digits that they had
    workspace = shell.workspace
    workspace.require_link()
    mode = _mode(shell, call.options.get("-mode", workspace.mode.name))
    lines = mode.journal.lines(lambda value: shell.tcl.call("list", value))
    write_pieces(shell.path(call.arguments[0]), map(str.encode, lines), gzip="-gzip" in call)


def _mode(shell: Shell, name: str) -> Mode:
    if name not in shell.workspace.modes:
        raise AtlasError(codes.UNKNOWN_NAME, f"{quoted(name)} is not a mode", "make it with read_sdc -mode")
    return shell.workspace.modes[name]


@COMMANDS.add(
    "read_spef",
    "-corner= -scene= -name= -path= -reduce -keep_capacitive_coupling -coupling_reduction_factor= file",
)
def read_spef(shell: Shell, call: Call) -> int:
    """Read the parasitics of the top or of one instance, for one corner or for all."""
    # OpenSTA's calculators ground a coupling capacitor whether or not it was kept, as Atlas does.
    if number(call.options.get("-coupling_reduction_factor", "1"), "the factor") != 1:
        raise unsupported("-coupling_reduction_factor is supported only as 1")
    workspace = shell.workspace
    corners = [] if call.one_of("-name", "-corner", "-scene") == "-name" else shell.corners(call)
    instance = unescaped(call.options["-path"]) if "-path" in call else None
    blocks = workspace.read_spef(shell.path(call.arguments[0]), instance)
    for corner in corners:
        workspace.add_parasitics(corner, blocks)
    names = [call.options.get("-name", call.arguments[0])]
    if not call.one_of("-name", "-corner", "-scene"):
        names.append(DEFAULT)  # for a corner that is defined later, with none of its own
    for name in names:
        workspace.named_parasitics[name] = joined_blocks(workspace.named_parasitics.get(name, ()), blocks)
    return 1


@COMMANDS.add("set_delay_calculator", "name")
def set_delay_calculator(shell: Shell, call: Call) -> None:
    """Choose how routed wires are timed: dmp_ceff_elmore, the default, or lumped_cap."""
    if (model := _DELAY_CALCULATORS.get(call.arguments[0])) is None:
        hint = f"use {' or '.join(_DELAY_CALCULATORS)}"
        raise unsupported(f"the calculator {quoted(call.arguments[0])} is not supported", hint)
    shell.workspace.set_wire_model(model)


@COMMANDS.add("define_corners", "names...")
def define_corners(shell: Shell, call: Call) -> None:
    """Name the corners, before their libraries are read."""
    if not call.arguments:
        raise invalid("it needs at least one name")
    shell.workspace.define_corners(call.arguments)


@COMMANDS.add("define_scene", "-liberty= -spef= -mode= name")
def define_scene(shell: Shell, call: Call) -> None:
    """Make a corner from libraries, parasitics and a mode that have been read."""
    workspace = shell.workspace
    libraries = [_library(shell, name) for name in shell.tcl.split(call.required("-liberty"))]
    mode = _mode(shell, call.options.get("-mode", workspace.mode.name)).name
    corner = Corner(call.arguments[0], mode, libraries, takes_common_libraries=False)
    spef = call.options.get("-spef", DEFAULT)
    if spef not in (DEFAULT, *workspace.named_parasitics):
        raise AtlasError(codes.UNKNOWN_NAME, f"no parasitics are named {quoted(spef)}", "use read_spef -name")
    corner.parasitics = workspace.named_parasitics.get(spef, ())
    workspace.add_corner(corner)


def _library(shell: Shell, name: str) -> Library:
    libraries = shell.workspace.libraries
    found = [each for each in libraries if name in (each.name, each.file, Path(each.file).name)]
    if name.startswith(f"{ObjectKind.LIBRARY}@"):
        found = [
            shell.workspace.design.libraries[k]
            for k in shell.objects(name, ObjectKind.LIBRARY)[ObjectKind.LIBRARY]
        ]
    if len(found) != 1:
        message = f"{len(found) or 'no'} libraries are named {quoted(name)}"
        raise AtlasError(codes.UNKNOWN_NAME, message, "give the name or the file of one that has been read")
    return found[0]


@COMMANDS.add("set_mode", "name")
def set_mode(shell: Shell, call: Call) -> None:
    """Send the constraints that follow to this mode."""
    shell.workspace.set_mode(call.arguments[0])


@COMMANDS.add("set_scene sta::set_cmd_scene sta::set_cmd_corner", "corner")
def set_scene(shell: Shell, call: Call) -> None:
    """Choose the corner of the commands that report on only one, and its mode."""
    workspace = shell.workspace
    workspace.corner = workspace.corner_named(call.arguments[0])
    workspace.set_mode(workspace.corner.mode)


@COMMANDS.add("get_scenes sta::scenes sta::corners", "[pattern]")
def get_scenes(shell: Shell, call: Call) -> Value:
    """The corners."""
    matches = wildcard("".join(call.arguments) or "*")
    named = zip(shell.workspace.corners, shell.workspace.corner_handles(), strict=True)
    return [handle for name, handle in named if matches(name)]


@COMMANDS.add("sta::find_scene sta::find_corner sta::cmd_scene", "[name]")
def find_scene(shell: Shell, call: Call) -> str:
    """The corner of that name, or the current one."""
    workspace = shell.workspace
    handles = dict(zip(workspace.corners, workspace.corner_handles(), strict=True))
    return handles.get("".join(call.arguments) or workspace.corner.name, NULL)
