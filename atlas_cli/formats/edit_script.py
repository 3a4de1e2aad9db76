"""Edits as a Tcl script of the netlist commands that OpenSTA, OpenROAD and `atlas timing shell` share."""

import re
from collections.abc import Iterable, Iterator

from atlas_cli.core.timing.design.netlist.names import DIVIDER
from atlas_cli.core.timing.edits import log
from atlas_cli.core.timing.edits.netlist import EditedNetlist

_ESCAPED_IN_NAMES = re.compile(r"[/\\]")
_ESCAPED_IN_TCL = re.compile(r"[^\w/.]", re.ASCII)


def edit_commands(netlist: EditedNetlist, capacitance_unit: float) -> Iterator[str]:
    """One line for each. The unit, in pF, is that of the first library, in which those tools read a load."""
    writer = _Writer(netlist, capacitance_unit)
    return (line for edit in netlist.log for line in writer.commands(edit))


class _Writer:
    """The script treats a net as one, whatever modules it passes, so it makes no port."""

    def __init__(self, netlist: EditedNetlist, capacitance_unit: float) -> None:
        self._netlist, self._capacitance_unit = netlist, capacitance_unit
        # A net that a split has made may go by a port's name, which the other tool has given to another.
        self._named_by: dict[int, int] = {}

    def commands(self, edit: log.Edit) -> Iterator[str]:
        match edit:
            case log.Swapped():
                yield f"replace_cell {self._instance(edit.instance)} {_word(edit.cell.name)}"
            case log.Loaded(net, capacitance):
                yield f"set_load {capacitance / self._capacitance_unit!r} [get_nets {self._net(net)}]"
            case log.InstanceMade(instance, cell):
                yield f"make_instance {self._instance(instance)} {_word(cell.name)}"
            case log.InstanceDeleted(instance):
                yield f"delete_instance {self._instance(instance)}"
            case log.NetMade(net):
                yield f"make_net {self._net(net)}"
            case log.NetDeleted(net):
                yield f"delete_net {self._net(net)}"
            case log.Connected(pin, net):
                yield self._connect(net, pin)
            case log.Disconnected(pin, net):
                yield self._disconnect(net, pin)
            case log.Split():
                yield from self._split(edit)
            case log.Merged():
                yield from self._merge(edit)

    def _split(self, edit: log.Split) -> Iterator[str]:
        new, moved = (edit.after, edit.sinks) if edit.net == edit.before else (edit.before, edit.others)
        self._named_by[new] = edit.segment
        yield f"make_net {self._net(new)}"
        yield from self._move(moved, edit.net, new)
        yield self._connect(edit.before, edit.input)
        yield self._connect(edit.after, edit.output)

    def _merge(self, edit: log.Merged) -> Iterator[str]:
        gone, moved = (edit.after, edit.sinks) if edit.net == edit.before else (edit.before, edit.others)
        yield self._disconnect(edit.before, edit.input)
        yield self._disconnect(edit.after, edit.output)
        yield from self._move(moved, gone, edit.net)
        if self._netlist.segment_names.is_deleted(self._netlist.net_segment[gone]):
            yield f"delete_net {self._net(gone)}"

    def _move(self, pins: Iterable[int], old: int, new: int) -> Iterator[str]:
        for pin in pins:
            yield self._disconnect(old, pin)
            yield self._connect(new, pin)

    def _connect(self, net: int, pin: int) -> str:
        return f"connect_pin {self._net(net)} {self._pin(pin)}"

    def _disconnect(self, net: int, pin: int) -> str:
        return f"disconnect_pin {self._net(net)} {self._pin(pin)}"

    def _instance(self, instance: int) -> str:
        return _word(_escaped(self._netlist.instance_names.path(instance)))

    def _pin(self, pin: int) -> str:
        netlist = self._netlist
        if pin < netlist.port_count:
            return f"[get_ports {_word(netlist.pin_name(pin))}]"
        owner = netlist.instance_names.path(netlist.pin_instance[pin])
        return _word(f"{_escaped(owner)}/{netlist.cell_pin(pin).name}")

    def _net(self, net: int) -> str:
        segment = self._named_by.get(net, self._netlist.net_segment[net])
        return _word(_escaped(self._netlist.segment_names.path(segment)))


def _escaped(path: str) -> str:
    """Brackets stay as they are: OpenSTA finds them either way, but makes nothing below an escaped one."""
    return _ESCAPED_IN_NAMES.sub(r"\\\g<0>", path).replace(DIVIDER, "/")


def _word(text: str) -> str:
    """One Tcl word that is never evaluated, whatever the name holds."""
    if not _ESCAPED_IN_TCL.search(text):
        return text
    has_braces = "{" in text or "}" in text or text.endswith("\\")
    return _ESCAPED_IN_TCL.sub(r"\\\g<0>", text) if has_braces else f"{{{text}}}"
