"""Creating and removing clocks, and the relations between them."""

import math
from dataclasses import replace
from itertools import product

import numpy as np

from atlas_cli.core.errors import AtlasError
from atlas_cli.core.timing.arrays import Ints
from atlas_cli.core.timing.design.constraints import NO_CLOCK, Clock, ClockGroups, Generation
from atlas_cli.core.timing.sdc import codes
from atlas_cli.core.timing.sdc.calls import Call
from atlas_cli.core.timing.sdc.draft import Draft, SdcCommands
from atlas_cli.core.timing.sdc.objects import PINS, ObjectKind, Objects
from atlas_cli.core.timing.sdc.words import flatten, integer, invalid, number, unescaped, unsupported
from atlas_cli.core.words import listed

MAX_CLOCKS = 100_000
_SHORTEST_PERIOD = 1e-6  # ns
_GROUP_KINDS = ("-asynchronous", "-logically_exclusive", "-physically_exclusive")

COMMANDS = SdcCommands()


@COMMANDS.add("create_clock", "-name= -period= -waveform= -add -comment= [sources]")
def create_clock(draft: Draft, call: Call) -> None:
    period = draft.time(call.required("-period"), "-period")
    if period < _SHORTEST_PERIOD:
        raise invalid(f"-period must be at least {_SHORTEST_PERIOD:g} ns")
    edges = _waveform(draft, call.options["-waveform"], period) if "-waveform" in call else (0.0, period / 2)
    sources = draft.objects("".join(call.arguments), ObjectKind.PORT, *PINS, ObjectKind.NET)
    pins = draft.connections.clock_roots(sources)
    if call.arguments and not len(pins):
        draft.warn(codes.NOT_APPLIED, "the clock has no source, so it is virtual and clocks no register")
    _define(draft, call, Clock(_name(draft, call, sources), draft.place, pins, period, edges))


def _waveform(draft: Draft, text: str, period: float) -> tuple[float, float]:
    edges = [draft.time(word, "an edge of -waveform", signed=True) for word in flatten(text)]
    if len(edges) > 2 and len(edges) % 2 == 0:
        raise unsupported(
            "a -waveform of more than one pulse is not supported", "use a clock per pulse, with -add"
        )
    if len(edges) != 2 or not edges[0] < edges[1] < edges[0] + period:
        raise invalid("-waveform must be a rise time and a later fall time, less than a period apart")
    return edges[0], edges[1]


@COMMANDS.add(
    "create_generated_clock",
    "-name= -source= -master_clock= -divide_by= -multiply_by= -duty_cycle= -invert -edges= -edge_shift= "
    "-combinational -add -comment= pins",
)
def create_generated_clock(draft: Draft, call: Call) -> None:
    targets = draft.objects(call.arguments[0], ObjectKind.PORT, *PINS, ObjectKind.NET)
    pins = draft.connections.clock_roots(targets)
    if not len(pins):
        raise invalid("the clock has no pin to begin at", draft.last_miss())
    named = call.options.get("-master_clock")
    master = NO_CLOCK if named is None else draft.one_clock(named, "-master_clock")
    if master is None:
        raise invalid("-master_clock names no clock", "create the master first")
    generation = _generation(draft, call, _source(draft, call.required("-source")), master)
    unknown = (math.nan, math.nan)
    _define(draft, call, Clock(_name(draft, call, targets), draft.place, pins, math.nan, unknown, generation))


def _source(draft: Draft, text: str) -> int:
    found = draft.objects(text, ObjectKind.PORT, *PINS, ObjectKind.NET, ObjectKind.CLOCK)
    pins = list(draft.connections.source_pins(found))
    pins += [pin for clock in found[ObjectKind.CLOCK] for pin in draft.clock(clock).pins]
    if len(pins) != 1:
        raise invalid(
            f"-source must be one pin or port, not {len(pins)}", None if pins else draft.last_miss()
        )
    return int(pins[0])


def _generation(draft: Draft, call: Call, source: int, master: int) -> Generation:
    how = call.one_of("-divide_by", "-multiply_by", "-edges")
    if how is None and "-combinational" not in call:
        raise invalid("one of -divide_by, -multiply_by, -edges and -combinational is needed")
    for option, needs in (("-duty_cycle", "-multiply_by"), ("-edge_shift", "-edges")):
        if option in call and how != needs:
            raise invalid(f"{option} needs {needs}")
    base = Generation(source, master, invert="-invert" in call, combinational="-combinational" in call)
    if how == "-edges":
        edges = tuple(integer(word, "an edge of -edges", least=1) for word in flatten(call.options[how]))
        shift_words = flatten(call.options.get("-edge_shift", ""))
        shifts = tuple(draft.time(word, "-edge_shift", signed=True) for word in shift_words)
        if len(edges) != 3:
            raise unsupported(f"-edges is supported with three edges, not {len(edges)}")
        if list(edges) != sorted(edges) or edges[0] == edges[2] or len(shifts) not in (0, 3):
            raise invalid("-edges must rise from first to last, with one -edge_shift for each")
        return replace(base, edges=edges, edge_shifts=shifts)
    if how == "-multiply_by":
        duty_cycle = number(call.options["-duty_cycle"], "-duty_cycle") if "-duty_cycle" in call else None
        if duty_cycle is not None and not 0 < duty_cycle < 100:
            raise invalid("-duty_cycle must be between 0 and 100")
        return replace(base, multiply_by=integer(call.options[how], how, least=1), duty_cycle=duty_cycle)
    return replace(base, divide_by=integer(call.options.get("-divide_by", "1"), "-divide_by", least=1))


def _name(draft: Draft, call: Call, sources: Objects) -> str:
    if name := unescaped(call.options.get("-name", "").strip()):
        return name
    if "-add" in call or not sources:
        raise invalid("-name is needed with -add, and for a clock with no source", draft.last_miss())
    kind, ids = next(iter(sources.ids.items()))
    return draft.finder.full_names(kind, ids[:1])[0]


def _define(draft: Draft, call: Call, clock: Clock) -> None:
    """A clock that is defined again keeps its id, and with it every constraint that names it."""
    clock_id = draft.clock_ids.setdefault(clock.name, len(draft.clocks))
    if clock_id == len(draft.clocks):
        if clock_id == MAX_CLOCKS:
            raise AtlasError(codes.EXHAUSTED, f"more than {MAX_CLOCKS:,} clocks")
        draft.clocks.append(None)
    propagated = draft.propagates_new_clocks
    if earlier := draft.clocks[clock_id]:
        propagated = earlier.propagated
        if not np.array_equal(earlier.pins, clock.pins):
            draft.propagated_at_source.pop(clock_id, None)
        _leave_pins(draft, clock_id)
    clock = replace(clock, propagated=propagated and len(clock.pins) > 0)
    if "-add" not in call:
        for other_id in sorted({other for pin in clock.pins.tolist() for other in draft.clocks_at[pin]}):
            _displace(draft, other_id, clock)
    draft.clocks[clock_id] = clock
    for pin in clock.pins.tolist():
        draft.clocks_at[pin].add(clock_id)


def _displace(draft: Draft, clock_id: int, newcomer: Clock) -> None:
    clock = draft.clock(clock_id)
    draft.warn(codes.CLOCK_REPLACED, f"{newcomer.name} replaces {clock.name}", "use -add to keep both")
    for pin in newcomer.pins.tolist():
        draft.clocks_at[pin].discard(clock_id)
    draft.clocks[clock_id] = replace(clock, pins=clock.pins[~np.isin(clock.pins, newcomer.pins)])
    if not len(draft.clock(clock_id).pins):
        _remove(draft, clock_id)


def _leave_pins(draft: Draft, clock_id: int) -> None:
    for pin in draft.clock(clock_id).pins.tolist():
        draft.clocks_at[pin].discard(clock_id)


def _remove(draft: Draft, clock_id: int) -> None:
    _leave_pins(draft, clock_id)
    del draft.clock_ids[draft.clock(clock_id).name]
    draft.clocks[clock_id] = None


@COMMANDS.add("delete_clock remove_clock delete_generated_clock", "-all [clocks]")
def delete_clock(draft: Draft, call: Call) -> None:
    if ("-all" in call) == bool(call.arguments):
        raise invalid("give either -all or clocks")
    named = draft.clocks_in(call.arguments[0]).tolist() if call.arguments else [*draft.clock_ids.values()]
    for clock_id in named:
        if draft.clock(clock_id).generation or "generated" not in draft.command:
            _remove(draft, clock_id)


@COMMANDS.add("set_clock_groups", f"-name= {' '.join(_GROUP_KINDS)} -allow_paths -comment= -group=...")
def set_clock_groups(draft: Draft, call: Call) -> None:
    kind = call.one_of(*_GROUP_KINDS)
    if kind is None or not call.repeated:
        raise invalid(f"it needs a -group and one of {', '.join(_GROUP_KINDS)}")
    groups = tuple(clocks for _, text in call.repeated if len(clocks := draft.clocks_in(text)))
    if "-allow_paths" in call:  # then only crosstalk analysis cares
        draft.without_effect["set_clock_groups -allow_paths"] = None
    elif len(groups) < min(len(call.repeated), 2):
        # A group left alone by an empty one must not come to exclude every other clock.
        draft.warn(codes.NOT_APPLIED, "ignored, because a -group holds no clock")
    else:
        _warn_of_overlap(draft, groups)
        draft.clock_groups.append(ClockGroups(kind[1:], groups, draft.place, call.options.get("-name", "")))


def _warn_of_overlap(draft: Draft, groups: tuple[Ints, ...]) -> None:
    clocks, counts = np.unique(np.concatenate(groups), return_counts=True)
    if names := draft.finder.full_names(ObjectKind.CLOCK, clocks[counts > 1]):
        message = f"more than one -group holds {listed(names)}, so even paths within those groups are cut"
        draft.warn(codes.OVERLAPPING_GROUPS, message, "name each clock in one -group")


@COMMANDS.add("unset_clock_groups", f"-name= {' '.join(_GROUP_KINDS)} -all")
def unset_clock_groups(draft: Draft, call: Call) -> None:
    kind = call.one_of(*_GROUP_KINDS)
    if kind is None or call.one_of("-name", "-all") is None:
        raise invalid(f"it needs -name or -all, and one of {', '.join(_GROUP_KINDS)}")
    is_all, names = "-all" in call, flatten(call.options.get("-name", ""))
    draft.clock_groups = [
        each for each in draft.clock_groups if each.kind != kind[1:] or not (is_all or each.name in names)
    ]


@COMMANDS.add("set_sense set_clock_sense", "-type= -positive -negative -stop_propagation -clocks= pins")
def set_sense(draft: Draft, call: Call) -> None:
    if call.options.get("-type", "clock") != "clock":
        raise unsupported("only -type clock is supported")
    sense = call.one_of("-positive", "-negative", "-stop_propagation")
    if sense is None:
        raise invalid("one of -positive, -negative and -stop_propagation is needed")
    if draft.command == "set_sense" and "-type" not in call:
        draft.warn(
            codes.UNLIKE_OPENSTA, "it is applied, but OpenSTA ignores it without -type", "add -type clock"
        )
    clocks = draft.clocks_in(call.options["-clocks"]).tolist() if "-clocks" in call else [NO_CLOCK]
    pins = draft.connections.leaf_pins(draft.objects(call.arguments[0], ObjectKind.PORT, *PINS))
    draft.count(100 * len(pins) * len(clocks))  # each becomes a record, not an element of an array
    draft.clock_senses |= dict.fromkeys(product(pins.tolist(), clocks), sense[1:].partition("_")[0])
