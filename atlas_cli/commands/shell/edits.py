"""Changing the netlist, and writing it out. Constraints stay on the objects that they named."""

from atlas_cli.commands.shell.shell import Shell
from atlas_cli.commands.shell.table import Commands
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.timing.arrays import NONE
from atlas_cli.core.timing.design.liberty.cell import Cell
from atlas_cli.core.timing.edits import operations
from atlas_cli.core.timing.edits.codes import REFUSED_EDIT
from atlas_cli.core.timing.sdc.calls import Call
from atlas_cli.core.timing.sdc.objects import ObjectKind
from atlas_cli.core.timing.sdc.words import flatten, invalid, quoted, unescaped
from atlas_cli.workflows.timing.shell import codes

COMMANDS = Commands(are_edits=True)


def _existing(shell: Shell, word: str, kind: ObjectKind) -> int:
    """An exact name is looked up in the netlist itself, so that a script of edits never copies the design."""
    netlist, name = shell.workspace.editable(), unescaped(word)
    names = netlist.segment_names if kind is ObjectKind.NET else netlist.instance_names
    if (number := netlist.find_pin(name) if kind is ObjectKind.PIN else names.find(name)) == NONE:
        number = shell.one_object(word, kind, *[ObjectKind.PORT] * (kind is ObjectKind.PIN))[1]
    row = netlist.pin_instance[number] if kind is ObjectKind.PIN else number
    if not name or (row != NONE and names.is_deleted(row)):
        raise AtlasError(codes.UNKNOWN_NAME, f"{quoted(word)} names no {kind.noun}, or one that is deleted")
    return int(netlist.segment_net[number]) if kind is ObjectKind.NET else number


def _cell(shell: Shell, word: str) -> Cell:
    """Each corner takes its own cell of that name."""
    catalogue = shell.workspace.catalogue
    if word not in catalogue:
        word = shell.workspace.mode.draft.finder.library_cell(
            shell.one_object(word, ObjectKind.LIBRARY_CELL)[1]
        ).name
    return catalogue.named(word)


@COMMANDS.add("replace_cell", "instance cell")
def replace_cell(shell: Shell, call: Call) -> int:
    """Give an instance another library cell with the same pins."""
    instance, cell = _existing(shell, call.arguments[0], ObjectKind.INSTANCE), _cell(shell, call.arguments[1])
    operations.swap_cell(shell.workspace.editable(), instance, cell)
    return 1


@COMMANDS.add("make_instance", "path cell")
def make_instance(shell: Shell, call: Call) -> str:
    """Add an instance of a library cell, with its pins unconnected, and return it."""
    netlist, cell = shell.workspace.editable(), _cell(shell, call.arguments[1])
    return f"{ObjectKind.INSTANCE}@{operations.make_instance(netlist, unescaped(call.arguments[0]), cell)}"


@COMMANDS.add("delete_instance", "instance")
def delete_instance(shell: Shell, call: Call) -> None:
    """Remove a leaf instance."""
    operations.delete_instance(
        shell.workspace.editable(), _existing(shell, call.arguments[0], ObjectKind.INSTANCE)
    )


@COMMANDS.add("make_net", "path")
def make_net(shell: Shell, call: Call) -> str:
    """Add a net, and return it."""
    netlist = shell.workspace.editable()
    return (
        f"{ObjectKind.NET}@{netlist.net_segment[operations.make_net(netlist, unescaped(call.arguments[0]))]}"
    )


@COMMANDS.add("delete_net", "net")
def delete_net(shell: Shell, call: Call) -> None:
    """Disconnect a net's pins, and remove it."""
    operations.delete_net(shell.workspace.editable(), _existing(shell, call.arguments[0], ObjectKind.NET))


@COMMANDS.add("connect_pin", "net pin")
def connect_pin(shell: Shell, call: Call) -> int:
    """Put an unconnected pin of a leaf instance on a net."""
    net, pin = (
        _existing(shell, call.arguments[0], ObjectKind.NET),
        _existing(shell, call.arguments[1], ObjectKind.PIN),
    )
    operations.connect(shell.workspace.editable(), pin, net)
    return 1


@COMMANDS.add("disconnect_pin", "-all net [pin]")
def disconnect_pin(shell: Shell, call: Call) -> int:
    """Take a pin off a net, or all the cells' pins."""
    if len(call.arguments) != 2 - ("-all" in call):
        raise invalid("it takes a net, and then either a pin or -all")
    netlist, net = shell.workspace.editable(), _existing(shell, call.arguments[0], ObjectKind.NET)
    pins = [_existing(shell, word, ObjectKind.PIN) for word in call.arguments[1:]]
    if pins and netlist.pin_net[pins[0]] != net:
        raise AtlasError(
            REFUSED_EDIT, f"{netlist.pin_name(pins[0])} is not on the net {netlist.net_name(net)}"
        )
    for pin in pins or [pin for pin in netlist.pins_on(net) if pin >= netlist.port_count]:
        operations.disconnect(netlist, pin)
    return 1


@COMMANDS.add("insert_buffer", "-load_pins= -name= net cell")
def insert_buffer(shell: Shell, call: Call) -> str:
    """Put a buffer before some loads of a net, or before all, and return it."""
    net, cell = _existing(shell, call.arguments[0], ObjectKind.NET), _cell(shell, call.arguments[1])
    loads = None
    if "-load_pins" in call:
        loads = [_existing(shell, word, ObjectKind.PIN) for word in flatten(call.options["-load_pins"])]
    buffer = operations.insert_buffer(shell.workspace.editable(), net, cell, loads, call.options.get("-name"))
    return f"{ObjectKind.INSTANCE}@{buffer}"


@COMMANDS.add("remove_buffer", "instance")
def remove_buffer(shell: Shell, call: Call) -> None:
    """Remove a buffer, and join the nets on its two sides."""
    operations.remove_buffer(
        shell.workspace.editable(), _existing(shell, call.arguments[0], ObjectKind.INSTANCE)
    )


@COMMANDS.add("write_verilog", "-sort file")
def write_verilog(shell: Shell, call: Call) -> None:
    """Write the netlist with its edits, and without power pins. As in OpenSTA, -sort changes nothing."""
    from atlas_cli.workflows.timing.edits import writing

    writing.write_verilog(shell.workspace.editable(), shell.path(call.arguments[0]))
