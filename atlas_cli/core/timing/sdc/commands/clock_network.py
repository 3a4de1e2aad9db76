"""What a clock is like on its way to the registers: latency, slew, uncertainty and propagation."""

import math
from dataclasses import replace

import numpy as np

from atlas_cli.core.timing.arrays import Ints
from atlas_cli.core.timing.design.constraints import BOTH, NO_CLOCK, Pair
from atlas_cli.core.timing.sdc.calls import Call, outer
from atlas_cli.core.timing.sdc.draft import Draft, SdcCommands
from atlas_cli.core.timing.sdc.objects import PINS, ObjectKind
from atlas_cli.core.timing.sdc.overlays import Overlay, as_ids
from atlas_cli.core.timing.sdc.words import invalid, unsupported

_EDGES: dict[str, Pair] = {"": BOTH, "rise_": (True, False), "fall_": (False, True)}
_BETWEEN = "-from= -rise_from= -fall_from= -to= -rise_to= -fall_to= -rise -fall -setup -hold"

COMMANDS = SdcCommands()


def edge_option(call: Call, name: str) -> tuple[str, Pair] | None:
    """The value of `-name`, `-rise_name` or `-fall_name`, with the edges that it means."""
    option = call.one_of(*(f"-{edge}{name}" for edge in _EDGES))
    return None if option is None else (call.options[option], edges_of(option, name))


def edges_of(option: str, name: str) -> Pair:
    return _EDGES[option[1:].removesuffix(name)]


def _real_clocks(draft: Draft, clocks: Ints) -> Ints:
    virtual = [clock for clock in clocks.tolist() if not len(draft.clock(clock).pins)]
    draft.skip(ObjectKind.CLOCK, as_ids(virtual), "a virtual clock has no network")
    return as_ids([clock for clock in clocks.tolist() if len(draft.clock(clock).pins)])


def _propagate(draft: Draft, clocks: Ints, propagated: bool) -> None:
    for clock in clocks.tolist():
        draft.clocks[clock] = replace(draft.clock(clock), propagated=propagated)


def _clocks_wholly_at(draft: Draft, pins: Ints) -> set[int]:
    listed = set(pins.tolist())
    clocks = {clock for pin in listed for clock in draft.clocks_at.get(pin, ())}
    return {clock for clock in clocks if listed.issuperset(draft.clock(clock).pins.tolist())}


def _clocks_and_sources(draft: Draft, text: str) -> tuple[Ints, Ints]:
    """As in OpenSTA, a clock and its source are propagated apart, and either makes its network so."""
    found = draft.objects(text, ObjectKind.CLOCK, ObjectKind.PORT, *PINS)
    pins = draft.connections.clock_roots(found)
    whole = _clocks_wholly_at(draft, pins)
    for pin in pins.tolist():
        if not draft.clocks_at[pin] or not draft.clocks_at[pin] <= whole:
            message = f"{draft.design.pin_name(pin)} is not the whole source of a clock"
            raise unsupported(
                f"{message}, and part of a network cannot be propagated", "name the clock instead"
            )
    return found[ObjectKind.CLOCK], pins


def _unpropagate_sources(draft: Draft, pins: Ints) -> None:
    for clock in _clocks_wholly_at(draft, pins):
        draft.propagated_at_source.pop(clock, None)


@COMMANDS.add("set_propagated_clock", "clocks")
def set_propagated_clock(draft: Draft, call: Call) -> None:
    """Each object that is named loses its own estimate of the network."""
    clocks, pins = _clocks_and_sources(draft, call.arguments[0])
    clocks = _real_clocks(draft, clocks)
    _propagate(draft, clocks, True)
    draft.clock_latency.assign(clocks, math.nan, draft.here)
    draft.propagated_at_source |= dict.fromkeys(sorted(_clocks_wholly_at(draft, pins)), draft.place)
    if overlays := draft.pin_latencies.get(NO_CLOCK):
        overlays[0].assign(pins, math.nan, draft.here)


@COMMANDS.add("unset_propagated_clock remove_propagated_clock", "clocks")
def unset_propagated_clock(draft: Draft, call: Call) -> None:
    clocks, pins = _clocks_and_sources(draft, call.arguments[0])
    _propagate(draft, clocks, False)
    _unpropagate_sources(draft, pins)


@COMMANDS.add("set_clock_latency", "-source -clock= -rise -fall -min -max -early -late latency objects")
@COMMANDS.add("unset_clock_latency", "-source -clock= objects")
def set_clock_latency(draft: Draft, call: Call) -> None:
    if "-source" not in call and ("-early" in call or "-late" in call):
        raise invalid("-early and -late need -source", "use -min and -max")
    latency = draft.time_or_unset(call, "the latency", signed=True)
    found = draft.objects(call.arguments[-1], ObjectKind.CLOCK, ObjectKind.PORT, *PINS)
    is_source = "-source" in call
    if is_source:
        mask = outer(call.transitions, call.pair("-min", "-max"), call.pair("-early", "-late"))
        pins = draft.connections.clock_roots(found)
        if stray := [pin for pin in pins.tolist() if not draft.clocks_at[pin]]:
            raise invalid(
                f"-source needs a clock or its source, which {draft.design.pin_name(stray[0])} is not"
            )
        draft.source_latency.assign(found[ObjectKind.CLOCK], latency, draft.here, mask)
    else:
        mask, pins = call.lanes, draft.connections.leaf_pins(found)
        draft.clock_latency.assign(found[ObjectKind.CLOCK], latency, draft.here, mask)
        if draft.is_setting:  # an estimate of the network makes the clock ideal again
            _propagate(draft, found[ObjectKind.CLOCK], False)
            _unpropagate_sources(draft, pins)
    for clock in draft.clocks_in(call.options["-clock"]).tolist() if "-clock" in call else [NO_CLOCK]:
        overlays = draft.pin_latencies.setdefault(clock, (Overlay(2, 2), Overlay(2, 2, 2)))
        overlays[is_source].assign(pins, latency, draft.here, mask)


@COMMANDS.add("set_clock_transition", "-rise -fall -min -max transition clocks")
def set_clock_transition(draft: Draft, call: Call) -> None:
    slew = draft.time(call.arguments[0], "the transition")
    clocks = _real_clocks(draft, draft.clocks_in(call.arguments[1]))
    draft.clock_transition.assign(clocks, slew, draft.here, call.lanes)


@COMMANDS.add("unset_clock_transition", "clocks")
def unset_clock_transition(draft: Draft, call: Call) -> None:
    draft.clock_transition.assign(draft.clocks_in(call.arguments[0]), math.nan, draft.here)


@COMMANDS.add("set_clock_uncertainty", f"{_BETWEEN} uncertainty [objects]")
@COMMANDS.add("unset_clock_uncertainty", f"{_BETWEEN} [objects]")
def set_clock_uncertainty(draft: Draft, call: Call) -> None:
    value = draft.time_or_unset(call, "the uncertainty", signed=True)
    objects = call.arguments[1:] if draft.is_setting else call.arguments
    min_max_used = call.pair("-hold", "-setup")
    start, end = edge_option(call, "from"), edge_option(call, "to")
    if start and end and not objects:
        mask = outer(start[1], end[1] if "-to" not in call else call.transitions, min_max_used)
        captures, pairs = draft.clocks_in(end[0]).tolist(), draft.inter_clock_uncertainties
        for launch in draft.clocks_in(start[0]).tolist():
            draft.count(100 * len(captures))  # each becomes a record, not an element of an array
            for capture in captures:
                pairs[launch, capture] = np.where(mask, value, pairs.get((launch, capture), math.nan))
    elif objects and not (start or end or "-rise" in call or "-fall" in call):
        found = draft.objects(objects[0], ObjectKind.CLOCK, ObjectKind.PORT, *PINS)
        draft.clock_uncertainty.assign(found[ObjectKind.CLOCK], value, draft.here, outer(min_max_used))
        draft.pin_uncertainty.assign(
            draft.connections.leaf_pins(found), value, draft.here, outer(min_max_used)
        )
    else:
        raise invalid("it needs either objects, or both -from and -to; -rise and -fall go with the latter")


@COMMANDS.add("set_ideal_network set_ideal_net", "-no_propagate -no_propagation objects")
def set_ideal_network(draft: Draft, call: Call) -> None:
    """As in OpenSTA, the network is timed as built. That earns a warning, unless it is an ideal clock's."""
    found = draft.objects(call.arguments[0], ObjectKind.PORT, *PINS, ObjectKind.NET)
    draft.ideal_networks.append((draft.connections.clock_roots(found), draft.place))
    draft.without_effect[draft.command] = None
