"""The edits. Each one checks all that it needs before it changes anything."""

from collections.abc import Collection
from functools import cache

from atlas_cli.core.codes import USAGE
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.timing.design.liberty.cell import Cell, Direction, Pin
from atlas_cli.core.timing.design.netlist.design import NOT_CONSTANT, UNCONNECTED
from atlas_cli.core.timing.edits import hierarchy, log
from atlas_cli.core.timing.edits.cells import buffer_pins, in_pin_order
from atlas_cli.core.timing.edits.codes import REFUSED_EDIT
from atlas_cli.core.timing.edits.netlist import EditedNetlist

LARGEST_LOAD = 1e15  # pF, as for any number in a constraint file


def swap_cell(netlist: EditedNetlist, instance: int, cell: Cell) -> None:
    """Every pin keeps its number and its net."""
    old = netlist.cell_of(instance)
    new = in_pin_order(cell, old)
    if new is None:
        message = (
            f"{netlist.instance_names[instance]} is a {old.name}, whose pins are not those of {cell.name}"
        )
        has = "is in no library" if old.is_black_box else f"has {' '.join(old.pin_index)}"
        raise AtlasError(USAGE, message, f"{old.name} {has}, and {cell.name} has {' '.join(cell.pin_index)}")
    if new is not old:
        netlist.set_cell(instance, new)
        netlist.record(log.Swapped(instance, new, old))


def set_load(netlist: EditedNetlist, net: int, capacitance: float) -> None:
    if not 0 <= capacitance <= LARGEST_LOAD:
        raise AtlasError(USAGE, f"the load is {capacitance} pF, but must be from 0 to {LARGEST_LOAD:g}")
    netlist.set_load(net, float(capacitance))
    netlist.record(log.Loaded(net, float(capacitance)))


def make_instance(netlist: EditedNetlist, path: str, cell: Cell) -> int:
    """Its pins are on no net. It lies in the deepest module instance that its path begins with."""
    return _add_instance(netlist, *_new_name(netlist, path), cell)


def delete_instance(netlist: EditedNetlist, instance: int) -> None:
    for pin in netlist.pins_of(instance):
        disconnect(netlist, pin)
    cell = netlist.cell_of(instance)
    netlist.set_cell(instance, _remains(tuple(cell.pin_index)))
    netlist.delete_name(netlist.instance_names, instance)
    netlist.record(log.InstanceDeleted(instance, cell))


def make_net(netlist: EditedNetlist, path: str) -> int:
    net = netlist.add_net(*_new_name(netlist, path))
    netlist.record(log.NetMade(net))
    return net


def delete_net(netlist: EditedNetlist, net: int) -> None:
    """It disconnects the net's pins. A wire that a bus or a module's port needs stays declared."""
    pins = list(netlist.pins_on(net))
    if pins and pins[0] < netlist.port_count:
        raise _stays(netlist, pins[0])
    for pin in pins:
        disconnect(netlist, pin)
    netlist.set_load(net, None)
    segments = [
        each for each in netlist.segment_net.rows_with(net) if not netlist.segment_names.is_deleted(each)
    ]
    if all(
        hierarchy.is_plain_wire(netlist, each) and not netlist.boundary_outside.rows_with(each)
        for each in segments
    ):
        for segment in segments:
            netlist.delete_name(netlist.segment_names, segment)
        netlist.record(log.NetDeleted(net))


def connect(netlist: EditedNetlist, pin: int, net: int) -> None:
    """Modules between the pin and the net get a new port."""
    if (old := netlist.pin_net[pin]) == net:
        return
    if pin < netlist.port_count:
        raise _stays(netlist, pin)
    if old != UNCONNECTED:
        message = f"{netlist.pin_name(pin)} is already on the net {netlist.net_name(old)}"
        raise AtlasError(REFUSED_EDIT, message, "disconnect it first")
    if (direction := netlist.direction(pin)) == Direction.INTERNAL:
        raise AtlasError(REFUSED_EDIT, f"{netlist.pin_name(pin)} is internal to its cell, and takes no net")
    drives = direction in (Direction.OUTPUT, Direction.INOUT)
    netlist.attach(pin, hierarchy.segment_in(netlist, net, netlist.scope_of(pin), drives=drives))
    netlist.record(log.Connected(pin, net, drives))


def disconnect(netlist: EditedNetlist, pin: int) -> None:
    if pin < netlist.port_count:
        raise _stays(netlist, pin)
    if (net := netlist.pin_net[pin]) != UNCONNECTED:
        netlist.attach(pin, UNCONNECTED)
        netlist.record(log.Disconnected(pin, net))


def insert_buffer(
    netlist: EditedNetlist,
    net: int,
    cell: Cell,
    sinks: Collection[int] | None = None,
    name: str | None = None,
) -> int:
    """The buffer drives these sinks, or all. It lies in the lowest module that holds them, under `name`."""
    ends = buffer_pins(cell)
    if ends is None:
        raise AtlasError(
            REFUSED_EDIT, f"{cell.name} is not a buffer", "give a cell whose one output repeats its one input"
        )
    moved = _sinks_to_buffer(netlist, net, sinks)
    scope = hierarchy.common_scope(netlist, map(netlist.scope_of, moved))
    if name is None:
        name = hierarchy.free_name(netlist, scope, "eco_buffer_", len(netlist.instance_cell))
    else:
        _require_new(netlist, scope, name)
    instance = _add_instance(netlist, scope, name, cell)
    others = tuple(sorted(set(netlist.pins_on(net)).difference(moved)))
    net_name = hierarchy.free_name(netlist, scope, "eco_net_", len(netlist.net_segment))
    made = len(netlist.segment_net)
    segments = hierarchy.split_net(netlist, net, moved, scope, net_name)
    pins = [netlist.pin_start[instance] + end for end in ends]
    for pin, segment in zip(pins, segments, strict=True):
        netlist.attach(pin, segment)
    before, after = (netlist.pin_net[pin] for pin in pins)
    netlist.record(log.Split(net, before, after, pins[0], pins[1], moved, others, made))
    return instance


def remove_buffer(netlist: EditedNetlist, instance: int) -> None:
    """What drove the buffer now drives its sinks."""
    cell, name = netlist.cell_of(instance), netlist.instance_names[instance]
    ends = buffer_pins(cell)
    if ends is None:
        raise AtlasError(
            REFUSED_EDIT, f"{name} is a {cell.name}, which is not a buffer", "use delete_instance"
        )
    pins = [netlist.pin_start[instance] + end for end in ends]
    before, after = (netlist.pin_net[pin] for pin in pins)
    if UNCONNECTED not in (before, after) and before != after:
        if len(netlist.drivers(after)) > 1 or netlist.net_constant[after] != NOT_CONSTANT:
            message = f"{name} is not the only driver of {netlist.net_name(after)}"
            raise AtlasError(REFUSED_EDIT, message, "use delete_instance")
        segments = [netlist.pin_segment[pin] for pin in pins]
        for pin in pins:
            netlist.attach(pin, UNCONNECTED)
        sinks, others = (tuple(netlist.pins_on(net)) for net in (after, before))
        net = hierarchy.join_nets(netlist, *segments)
        netlist.set_load(after if net == before else before, None)
        netlist.record(log.Merged(net, before, after, pins[0], pins[1], sinks, others))
    delete_instance(netlist, instance)


def _add_instance(netlist: EditedNetlist, scope: int, name: str, cell: Cell) -> int:
    instance = netlist.add_instance(scope, name, cell)
    netlist.record(log.InstanceMade(instance, cell, netlist.pins_of(instance)))
    return instance


def _sinks_to_buffer(netlist: EditedNetlist, net: int, chosen: Collection[int] | None) -> tuple[int, ...]:
    sinks = tuple(netlist.sinks(net) if chosen is None else sorted(set(chosen)))
    for pin in sinks if chosen is not None else ():
        if netlist.pin_net[pin] != net or netlist.direction(pin) != Direction.INPUT:
            raise AtlasError(
                REFUSED_EDIT, f"{netlist.pin_name(pin)} is not a sink of the net {netlist.net_name(net)}"
            )
    if not sinks:
        raise AtlasError(REFUSED_EDIT, f"a buffer on the net {netlist.net_name(net)} would drive no sink")
    return sinks


def _new_name(netlist: EditedNetlist, path: str) -> tuple[int, str]:
    scope, name = hierarchy.split_path(netlist, path)
    _require_new(netlist, scope, name)
    return scope, name


def _require_new(netlist: EditedNetlist, scope: int, name: str) -> None:
    if not (name and name.isascii() and name.isprintable()) or " " in name:
        raise AtlasError(
            REFUSED_EDIT, f"{name!r} cannot be a name in Verilog", "use printable ASCII with no space"
        )
    path = f"{netlist.scope_names[scope]}/{name}" if scope else name
    if hierarchy.is_taken(netlist, scope, name) or path in netlist.bus_names:
        raise AtlasError(
            REFUSED_EDIT,
            f"the name {path!r} is taken",
            "a module's nets and instances all need different names",
        )


def _stays(netlist: EditedNetlist, port: int) -> AtlasError:
    message = f"{netlist.pin_name(port)} is a port, which stays on its own net"
    return AtlasError(REFUSED_EDIT, message, "move the cells' pins instead, or use insert_buffer")


@cache
def _remains(pins: tuple[str, ...]) -> Cell:
    """What stands in for the cell of a deleted instance, so that later pins keep their numbers."""
    return Cell("", tuple(Pin(name, Direction.UNKNOWN) for name in pins), is_black_box=True)
