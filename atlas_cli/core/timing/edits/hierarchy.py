"""Taking a net through the hierarchy: new ports where it must enter a module, splitting and joining."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import count

from atlas_cli.core.timing.design.liberty.cell import Direction
from atlas_cli.core.timing.design.netlist.design import NOT_CONSTANT, SegmentForm
from atlas_cli.core.timing.design.netlist.names import DIVIDER
from atlas_cli.core.timing.edits.netlist import EditedNetlist


def parent_of(netlist: EditedNetlist, scope: int) -> int:
    above = netlist.scope_names.path(scope).rpartition(DIVIDER)[0]
    return netlist.scope_names.find(above.replace(DIVIDER, "/")) if above else 0


def lineage(netlist: EditedNetlist, scope: int) -> list[int]:
    """The scopes from the top down to this one."""
    scopes = [scope]
    while scopes[-1]:
        scopes.append(parent_of(netlist, scopes[-1]))
    return scopes[::-1]


def common_scope(netlist: EditedNetlist, scopes: Iterable[int]) -> int:
    """The lowest that holds them all."""
    levels = zip(*(lineage(netlist, scope) for scope in set(scopes)), strict=False)
    return int([level[0] for level in levels if len(set(level)) == 1][-1])


def split_path(netlist: EditedNetlist, path: str) -> tuple[int, str]:
    """The deepest scope that the path begins with, and the rest of it."""
    end = len(path)
    while (end := path.rfind("/", 0, end)) > 0:
        if (scope := netlist.scope_names.find(path[:end])) > 0:
            return scope, path[end + 1 :]
    return 0, path


def is_taken(netlist: EditedNetlist, scope: int, name: str) -> bool:
    """In Verilog, a module's wires and instances share one set of names."""
    path = netlist.path_in(scope, name).replace(DIVIDER, "/")
    tables = netlist.instance_names, netlist.segment_names, netlist.scope_names, netlist.boundary_names
    return any(names.find(path) >= 0 for names in tables)


def free_name(netlist: EditedNetlist, scope: int, stem: str, first: int) -> str:
    return next(name for number in count(first) if not is_taken(netlist, scope, name := f"{stem}{number}"))


def segment_in(netlist: EditedNetlist, net: int, scope: int, *, drives: bool) -> int:
    """A segment of the net in that scope. Modules on the way get a new port if they need one.

    `drives` says that the signal will come from that scope.
    """
    segments = {netlist.segment_scope[each]: each for each in reversed(netlist.segment_net.rows_with(net))}
    if scope in segments:
        return segments[scope]

    def add(owner: int) -> int:
        name = free_name(netlist, owner, "eco_port_", len(netlist.segment_net))
        segments[owner] = netlist.add_segment(owner, name, net)
        return segments[owner]

    way = lineage(netlist, scope)
    highest = min(segments)  # scopes are numbered depth first
    while highest not in way:
        inner, above = segments[highest], parent_of(netlist, highest)
        port = add(highest)
        _join_aliases(netlist, [*_aliases(netlist, inner), port])
        netlist.add_boundary(port, add(above), Direction.INPUT if drives else Direction.OUTPUT)
        highest = above
    for outer, lower in zip(way[way.index(highest) :], way[way.index(highest) + 1 :], strict=False):
        if lower not in segments:
            netlist.add_boundary(add(lower), segments[outer], Direction.OUTPUT if drives else Direction.INPUT)
    return segments[scope]


def split_net(
    netlist: EditedNetlist, net: int, sinks: Collection[int], scope: int, name: str
) -> tuple[int, int]:
    """Puts the sinks, which all lie within `scope`, on a net of their own.

    Returns a segment in that scope for the driver's side and one for the sinks'. The sinks' side gets the
    new `name`, unless the net is named after an output port that is among them.
    """
    other = netlist.add_net(scope, name)
    fresh = netlist.net_segment[other]
    ports = [netlist.pin_segment[pin] for pin in sinks if pin < netlist.port_count]
    if ports:
        before, after = fresh, ports[0]
        _free_ports(netlist, net, ports, fresh)
        netlist.move_segments(ports, other)
        netlist.put(netlist.net_segment, other, after)
    else:
        before, after = segment_in(netlist, net, scope, drives=False), fresh
    _move_whole_branches(netlist, net, set(sinks), after)
    segments: dict[int, int] = {scope: after}
    for pin in sinks:
        if netlist.pin_net[pin] == net:
            if (home := netlist.scope_of(pin)) not in segments:
                segments[home] = segment_in(netlist, other, home, drives=False)
            netlist.attach(pin, segments[home])
    if netlist.segment_net[netlist.net_segment[net]] == other:
        _exchange(netlist, net, other, before)
    return before, after


def join_nets(netlist: EditedNetlist, before: int, after: int) -> int:
    """Joins the nets of two segments of one scope. Returns the one of them that remains."""
    kept, gone = netlist.segment_net[before], netlist.segment_net[after]
    constant = netlist.net_constant[kept]
    if is_plain_wire(netlist, after) and _aliases(netlist, after) == [after]:
        _move_connections(netlist, after, before)
        netlist.delete_name(netlist.segment_names, after)
    elif is_plain_wire(netlist, before) and _aliases(netlist, before) == [before]:
        _move_connections(netlist, before, after)
        netlist.delete_name(netlist.segment_names, before)
    else:
        _join_aliases(netlist, [*_aliases(netlist, before), *_aliases(netlist, after)])
    kept, gone = sorted((kept, gone), key=lambda net: _naming_rank(netlist, netlist.net_segment[net]))
    segments = netlist.segment_net.rows_with(gone)
    netlist.move_segments([each for each in segments if not netlist.segment_names.is_deleted(each)], kept)
    netlist.put(netlist.net_constant, kept, constant)
    netlist.put(netlist.net_constant, gone, NOT_CONSTANT)
    return int(kept)


def is_plain_wire(netlist: EditedNetlist, segment: int) -> bool:
    """Whether its module can do without it: it is no port, bit of a bus or constant."""
    return (
        netlist.segment_form[segment] == SegmentForm.SCALAR
        and netlist.segment_constant[segment] == NOT_CONSTANT
        and not netlist.boundary_inside.rows_with(segment)
        and not _is_top_port(netlist, segment)
    )


def _is_top_port(netlist: EditedNetlist, segment: int) -> bool:
    pins = netlist.pins_on(netlist.segment_net[segment])
    return any(pin < netlist.port_count and netlist.pin_segment[pin] == segment for pin in pins)


def _naming_rank(netlist: EditedNetlist, segment: int) -> tuple[bool, int, bool]:
    depth = len(lineage(netlist, netlist.segment_scope[segment]))
    return netlist.segment_names.is_deleted(segment), depth, not _is_top_port(netlist, segment)


def _aliases(netlist: EditedNetlist, segment: int) -> list[int]:
    """The segments that `assign` joins to this one, and itself."""
    first = netlist.segment_alias[segment]
    on_net = netlist.segment_net.rows_with(netlist.segment_net[segment])
    return [each for each in on_net if netlist.segment_alias[each] == first]


def _join_aliases(netlist: EditedNetlist, segments: Collection[int]) -> None:
    first = min(segments)
    for segment in segments:
        netlist.put(netlist.segment_alias, segment, first)


def _move_connections(netlist: EditedNetlist, old: int, new: int) -> None:
    """Of the cells and the modules that are connected to a segment."""
    for pin in list(netlist.pins_on(netlist.segment_net[old])):
        if pin >= netlist.port_count and netlist.pin_segment[pin] == old:
            netlist.attach(pin, new)
    for boundary in list(netlist.boundary_outside.rows_with(old)):
        netlist.put(netlist.boundary_outside, boundary, new)


def _free_ports(netlist: EditedNetlist, net: int, ports: list[int], stand_in: int) -> None:
    """`stand_in` takes over all that is joined to the segments of these output ports."""
    netlist.move_segments([stand_in], net)
    rest = {alias for port in ports for alias in _aliases(netlist, port)}.difference(ports)
    _join_aliases(netlist, [*rest, stand_in])
    _join_aliases(netlist, ports)
    for port in ports:
        _move_connections(netlist, port, stand_in)
        if netlist.segment_constant[port] != NOT_CONSTANT:
            netlist.put(netlist.segment_constant, stand_in, netlist.segment_constant[port])
            netlist.put(netlist.segment_constant, port, NOT_CONSTANT)


def _move_whole_branches(netlist: EditedNetlist, net: int, sinks: set[int], target: int) -> None:
    """A module's pin with only these sinks behind it moves to `target`, so they need no new port."""
    scope = netlist.segment_scope[target]
    outer = [each for each in netlist.segment_net.rows_with(net) if netlist.segment_scope[each] == scope]
    entries = [boundary for segment in outer for boundary in netlist.boundary_outside.rows_with(segment)]
    if not entries:
        return
    aliases, pins = defaultdict(list), defaultdict(list)
    for segment in netlist.segment_net.rows_with(net):
        aliases[netlist.segment_alias[segment]].append(segment)
    for pin in netlist.pins_on(net):
        pins[netlist.pin_segment[pin]].append(pin)

    def behind(entry: int) -> list[int]:
        """The segments behind a module's pin; none if anything but the sinks needs them."""
        segments, boundaries = [], [entry]
        while boundaries:
            group = aliases[netlist.segment_alias[netlist.boundary_inside[boundaries.pop()]]]
            if sum(len(netlist.boundary_inside.rows_with(each)) for each in group) > 1:
                return []
            segments += group
            boundaries += [inner for each in group for inner in netlist.boundary_outside.rows_with(each)]
        reached = [pin for segment in segments for pin in pins[segment]]
        is_tied = any(netlist.segment_constant[segment] != NOT_CONSTANT for segment in segments)
        return segments if reached and sinks.issuperset(reached) and not is_tied else []

    branches = {entry: segments for entry in entries if (segments := behind(entry))}
    for entry in branches:
        netlist.put(netlist.boundary_outside, entry, target)
    netlist.move_segments((each for some in branches.values() for each in some), netlist.segment_net[target])


def _exchange(netlist: EditedNetlist, net: int, other: int, before: int) -> None:
    """The name of `net` has gone to the sinks' side. Its number follows, and with it its constraints."""
    driving, driven = (list(netlist.segment_net.rows_with(each)) for each in (net, other))
    netlist.move_segments(driving, other)
    netlist.move_segments(driven, net)
    netlist.put(netlist.net_segment, other, before)
    netlist.put(netlist.net_constant, other, netlist.net_constant[net])
    netlist.put(netlist.net_constant, net, NOT_CONSTANT)
