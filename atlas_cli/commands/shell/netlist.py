"""Reports on one net or instance."""

from atlas_cli.commands.shell.shell import Shell
from atlas_cli.commands.shell.table import Commands
from atlas_cli.core.timing.sdc.calls import Call
from atlas_cli.core.timing.sdc.objects import CELLS, ObjectKind
from atlas_cli.render.timing.sta.netlist import instance_report, net_report, scope_report

COMMANDS = Commands()


@COMMANDS.add("report_net", "-corner= -scene= -digits= net")
def report_net(shell: Shell, call: Call) -> None:
    """Print a net's capacitance, drivers and loads."""
    _, segment = shell.one_object(call.arguments[0], ObjectKind.NET)
    made = shell.workspace.compilation(shell.corner(call))
    total = made.wired.wiring.total_load[made.source.design.hierarchy.segment_net[segment]]
    shell.print(net_report(made.source, segment, total, shell.numbers(call)))


@COMMANDS.add("report_instance", "instance")
def report_instance(shell: Shell, call: Call) -> None:
    """Print an instance's cell, and the net on each of its pins."""
    kind, number = shell.one_object(call.arguments[0], *CELLS)
    shell.print(
        (instance_report if kind is ObjectKind.INSTANCE else scope_report)(shell.workspace.design, number)
    )
