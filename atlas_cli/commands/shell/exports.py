"""What a flow keeps: power, SDF and timing models. `set_power_activity` is among the SDC commands."""

from typing import TYPE_CHECKING

from atlas_cli.commands.shell.shell import Shell
from atlas_cli.commands.shell.table import Commands
from atlas_cli.core.timing.sdc.calls import Call
from atlas_cli.core.timing.sdc.objects import CELLS, ObjectKind
from atlas_cli.core.timing.sdc.words import integer, invalid, quoted
from atlas_cli.workflows.timing.shell.corners import Corner
from atlas_cli.workflows.timing.shell.interpreter import Value

if TYPE_CHECKING:
    from atlas_cli.core.timing.exports.power.record import DesignPower, Power

COMMANDS = Commands()
_CORNER = "-corner= -scene="


@COMMANDS.add("report_power", f"-instances= -highest_power_instances= {_CORNER} -digits= -format=")
def report_power(shell: Shell, call: Call) -> None:
    """Print internal, switching and leakage power in watts, by group or by instance."""
    from atlas_cli.render.timing.sta import power as render

    form, digits = call.options.get("-format", "text"), shell.numbers(call).digits
    if form not in ("text", "json"):
        raise invalid(f"-format is text or json, not {quoted(form)}")
    option = call.one_of("-instances", "-highest_power_instances")
    power = _power(shell, shell.corner(call))
    if option is None:
        shell.print((render.groups_json if form == "json" else render.groups_report)(power, digits))
        return
    if option == "-instances":
        found = shell.objects(call.options[option], *CELLS)
        named = power.of_leaves(found[ObjectKind.INSTANCE]) | power.of_scopes(found[ObjectKind.SCOPE])
        chosen = dict(sorted(named.items(), key=lambda item: -item[1].total))
    else:
        chosen = power.highest(integer(call.options[option], option, least=0))
    shell.print((render.instances_json if form == "json" else render.instances_report)(chosen, digits))


@COMMANDS.add("sta::design_power", "corner")
def design_power(shell: Shell, call: Call) -> Value:
    """Internal, switching, leakage and total watts: of the design, and then of each group."""
    power = _power(shell, shell.workspace.corner_named(call.arguments[0]))
    return _listed(power.total, *power.groups.values())


@COMMANDS.add("sta::instance_power", "instance corner")
def instance_power(shell: Shell, call: Call) -> Value:
    """Internal, switching, leakage and total watts."""
    found = shell.one_object(call.arguments[0], *CELLS)
    power = _power(shell, shell.workspace.corner_named(call.arguments[1]))
    design = shell.workspace.design
    names = design.instance_names if found[0] is ObjectKind.INSTANCE else design.hierarchy.scope_names
    return _listed(power.instance(names[found[1]]))


@COMMANDS.add("write_sdf", f"{_CORNER} -divider= -include_typ -digits= -gzip -no_timestamp -no_version file")
def write_sdf(shell: Shell, call: Call) -> None:
    """Write the delays and checks of one corner as SDF."""
    from atlas_cli.core.timing.exports.sdf.style import SdfStyle
    from atlas_cli.workflows.timing.exports import sdf

    digits = integer(call.options.get("-digits", str(SdfStyle.digits)), "-digits", least=0)
    style = SdfStyle(call.options.get("-divider", "/"), "-include_typ" in call, digits)
    path, timer = shell.path(call.arguments[0]), shell.workspace.timer(_only_corner(shell, call))
    dated, versioned = "-no_timestamp" not in call, "-no_version" not in call
    sdf.write_sdf(timer, path, style, gzip="-gzip" in call, dated=dated, versioned=versioned)


@COMMANDS.add("write_timing_model", f"{_CORNER} -library_name= -cell_name= file")
def write_timing_model(shell: Shell, call: Call) -> None:
    """Write the design as one Liberty cell, with the arcs and checks between its ports."""
    from atlas_cli.workflows.timing.exports import model

    path, corner = shell.path(call.arguments[0]), _only_corner(shell, call)
    source = shell.workspace.source(corner)
    corner.forget_timing()  # the model needs a timing of its own, and two at once would double the memory
    names = call.options.get("-library_name"), call.options.get("-cell_name")
    for notice in model.write_timing_model(source, shell.workspace.backend, path, *names):
        shell.workspace.note(notice)


def _only_corner(shell: Shell, call: Call) -> Corner:
    """A file does not say which corner it is of, so among several the script has to."""
    if len(shell.corners(call)) > 1:
        raise invalid("it writes one corner", "name it with -corner")
    return shell.corner(call)


def _power(shell: Shell, corner: Corner) -> "DesignPower":
    from atlas_cli.workflows.timing.exports.power import find_power

    power = find_power(shell.workspace.timer(corner))
    for notice in power.warnings:
        shell.workspace.note(notice)
    return power


def _listed(*powers: "Power") -> list[str]:
    return [repr(watts) for power in powers for watts in power]
