"""False paths, multicycle paths, and limits on a path's delay."""

from dataclasses import replace
from itertools import product

import numpy as np

from atlas_cli.core.timing.arrays import Ints
from atlas_cli.core.timing.design.constraints import BOTH, ExceptionKind, Pair, PathException, Points
from atlas_cli.core.timing.sdc import codes
from atlas_cli.core.timing.sdc.calls import Call
from atlas_cli.core.timing.sdc.commands.clock_network import edge_option, edges_of
from atlas_cli.core.timing.sdc.connections import joined
from atlas_cli.core.timing.sdc.draft import Draft, SdcCommands
from atlas_cli.core.timing.sdc.objects import CELLS, PINS, ObjectKind, Objects
from atlas_cli.core.timing.sdc.through_order import met_out_of_order
from atlas_cli.core.timing.sdc.words import integer, invalid, unsupported

MAX_THROUGHS = 1000
PATH_OPTIONS = (
    "-from= -rise_from= -fall_from= -through=... -rise_through=... -fall_through=... -to= -rise_to= "
    "-fall_to= -rise -fall"
)
_HIERARCHICAL = {ObjectKind.BOUNDARY, ObjectKind.SCOPE, ObjectKind.NET}
_SETTING = f"{PATH_OPTIONS} -reset_path -comment="

COMMANDS = SdcCommands()


@COMMANDS.add("set_false_path", f"{_SETTING} -setup -hold")
def set_false_path(draft: Draft, call: Call) -> None:
    _require_points(call)
    for paths in selected_paths(draft, call, ExceptionKind.FALSE_PATH, call.pair("-hold", "-setup")):
        _add(draft, call, paths)


@COMMANDS.add("set_max_delay set_min_delay", f"{_SETTING} -ignore_clock_latency -probe delay")
def set_path_delay(draft: Draft, call: Call) -> None:
    delay = draft.time(call.arguments[0], "the delay", signed=True)
    is_max = draft.command == "set_max_delay"
    _warn_without_points(draft, call)
    for paths in selected_paths(draft, call, ExceptionKind.PATH_DELAY, (not is_max, is_max)):
        ignores, breaks = "-ignore_clock_latency" in call, "-probe" not in call
        _add(draft, call, replace(paths, value=delay, ignore_clock_latency=ignores, breaks_paths=breaks))


@COMMANDS.add("set_multicycle_path", f"{_SETTING} -setup -hold -start -end multiplier")
def set_multicycle_path(draft: Draft, call: Call) -> None:
    multiplier = integer(call.arguments[0], "the multiplier", least=-(2**31))
    min_max_used = call.pair("-hold", "-setup")
    use_end_clock = (call.one_of("-start", "-end") or ("-end" if min_max_used[1] else "-start")) == "-end"
    _warn_without_points(draft, call)
    for paths in selected_paths(draft, call, ExceptionKind.MULTICYCLE, min_max_used):
        _add(draft, call, replace(paths, value=multiplier, use_end_clock=use_end_clock))


@COMMANDS.add("group_path", f"{PATH_OPTIONS} -name= -default -weight= -critical_range= -comment=")
def group_path(draft: Draft, call: Call) -> None:
    """The weight and the critical range steer an optimiser, and mean nothing to a timer."""
    if call.one_of("-name", "-default") is None:
        raise invalid("it needs -name or -default")
    if not _has_points(call):
        return
    for paths in selected_paths(draft, call, ExceptionKind.GROUP, BOTH):
        draft.exceptions.add(replace(paths, group=call.options.get("-name", "")))


@COMMANDS.add("unset_path_exceptions reset_path", f"{PATH_OPTIONS} -setup -hold")
def unset_path_exceptions(draft: Draft, call: Call) -> None:
    _require_points(call)
    for paths in selected_paths(draft, call, ExceptionKind.FALSE_PATH, call.pair("-hold", "-setup")):
        draft.exceptions.reset(paths)


def _has_points(call: Call) -> bool:
    return bool(call.repeated or edge_option(call, "from") or edge_option(call, "to"))


def _require_points(call: Call) -> None:
    if not _has_points(call):
        raise invalid("it needs -from, -through or -to")


def _warn_without_points(draft: Draft, call: Call) -> None:
    if not _has_points(call):
        message = "with no -from, -through or -to it applies to every path, but OpenSTA ignores it"
        draft.warn(codes.UNLIKE_OPENSTA, message, "name the paths")


def _add(draft: Draft, call: Call, exception: PathException) -> None:
    if "-reset_path" in call:
        is_delay = exception.kind == ExceptionKind.PATH_DELAY
        draft.exceptions.reset(replace(exception, min_max_used=BOTH) if is_delay else exception)
    draft.exceptions.add(exception)


def selected_paths(draft: Draft, call: Call, kind: ExceptionKind, min_max_used: Pair) -> list[PathException]:
    """What -from, -through and -to select. An empty list selects nothing; only a missing one means all."""
    if len(call.repeated) > MAX_THROUGHS:
        raise invalid(f"more than {MAX_THROUGHS:,} -through lists")
    starts, ends = (_terminals(draft, call, name, kind) for name in ("from", "to"))
    throughs = _throughs(draft, call)
    filled = {"-from": starts, "-through": all(len(points.pins) for points in throughs), "-to": ends}
    if empty := [option for option, points in filled.items() if not points]:
        draft.warn(codes.NOT_APPLIED, f"ignored, because its {empty[0]} list is empty")
        return []
    return [
        PathException(kind, min_max_used, start, throughs, end, draft.place, call.transitions)
        for start, end in product(starts, ends)
    ]


def _terminals(draft: Draft, call: Call, name: str, kind: ExceptionKind) -> list[Points | None]:
    """The -from or -to list. Clocks rank below pins and instances, so a list of both becomes two."""
    given = edge_option(call, name)
    if given is None:
        return [None]
    text, edges = given
    found = draft.objects(text, ObjectKind.CLOCK, *CELLS, ObjectKind.PORT, *PINS)
    if ObjectKind.BOUNDARY in found.ids and kind == ExceptionKind.PATH_DELAY:
        pin = draft.finder.full_names(ObjectKind.BOUNDARY, found[ObjectKind.BOUNDARY][:1])[0]
        raise unsupported(
            f"-{name} the hierarchical pin {pin} is not supported", "use -through, or leaf pins"
        )
    for hierarchical in (ObjectKind.SCOPE, ObjectKind.BOUNDARY):
        draft.skip(hierarchical, found[hierarchical], f"no path starts or ends at a {hierarchical.noun}")
    lists: list[Points | None] = []
    if len(pins := found.ports_and_pins) or ObjectKind.INSTANCE in found.ids:
        lists.append(Points(pins, found[ObjectKind.INSTANCE], transitions=edges))
    if ObjectKind.CLOCK in found.ids:
        lists.append(Points(clocks=found[ObjectKind.CLOCK], transitions=edges))
    return lists


def _throughs(draft: Draft, call: Call) -> tuple[Points, ...]:
    lists: list[Points] = []
    before = None
    is_setting = draft.command.startswith("set_")  # and not a report or a group, which change no slack
    for option, text in call.repeated:
        found = draft.objects(text, *CELLS, ObjectKind.PORT, *PINS, ObjectKind.NET)
        points = _through(draft, option, found, is_first=not (lists or edge_option(call, "from")))
        if (
            before
            and not _HIERARCHICAL.isdisjoint(found.ids)
            and len(shared := points.pins[np.isin(points.pins, lists[-1].pins)])
        ):
            points = replace(points, out_of_order=met_out_of_order(draft.connections, before, found, shared))
        lists.append(points)
        before = found
        if is_setting:
            _warn_of_nets_between_blocks(draft, found[ObjectKind.NET])
    if is_setting and len(lists) > 1 and not edge_option(call, "from"):
        _warn_of_one_wire(draft, *lists[:2])
    return tuple(lists)


def _warn_of_one_wire(draft: Draft, first: Points, second: Points) -> None:
    pins = second.pins[np.isin(second.pins, first.pins) & ~np.isin(second.pins, second.out_of_order)]
    if len(pins):
        message = (
            f"a path meets the first two -through lists together at {draft.design.pin_name(int(pins[0]))}, "
            "which OpenSTA counts for the first alone"
        )
        draft.warn(codes.UNLIKE_OPENSTA, message, "add a -from, with which both tools count it for both")


def _warn_of_nets_between_blocks(draft: Draft, segments: Ints) -> None:
    if len(segments) and len(between := segments[draft.connections.joins_blocks[segments]]):
        name = draft.design.hierarchy.segment_names[int(between[0])]
        message = f"OpenSTA misses the paths that cross the net {name} from one block into another"
        draft.warn(codes.UNLIKE_OPENSTA, message, "name the blocks' pins, on which both tools agree")


def _through(draft: Draft, option: str, found: Objects, *, is_first: bool) -> Points:
    """As in OpenSTA, a path that only ends at a cell does not meet the exception's first point there."""
    connections = draft.connections
    _warn_of_clock_pins(draft, found[ObjectKind.PIN])
    if set(found.ids) == {ObjectKind.PIN}:
        return Points(found[ObjectKind.PIN], transitions=edges_of(option, "through"))
    pins = [connections.leaf_pins(found), connections.loads_after(found[ObjectKind.NET])]
    if ObjectKind.INSTANCE in found.ids:
        own = connections.instance_pins(found[ObjectKind.INSTANCE])
        pins.append(own[connections.drives[own] | connections.is_latch_data[own]] if is_first else own)
        draft.depends_on_logic |= bool(connections.is_register_clock[own].any())
    if ObjectKind.SCOPE in found.ids:
        pins.append(connections.loads_beyond(connections.scope_pins(found[ObjectKind.SCOPE])))
    return Points(joined(pins), transitions=edges_of(option, "through"))


def _warn_of_clock_pins(draft: Draft, pins: Ints) -> None:
    """Unless the list goes on to another pin of the same register, as `reg/*` does."""
    is_clock = draft.connections.is_register_clock[pins]
    if is_clock.any():
        instances = draft.design.pin_instance[pins]
        is_alone = ~np.isin(instances, instances[~is_clock])
        draft.skip(
            ObjectKind.PIN, pins[is_alone], "paths start at a register's clock pin, so name it with -from"
        )
