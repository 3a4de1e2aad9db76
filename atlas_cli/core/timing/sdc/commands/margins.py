"""Values that are set on the design, a clock, an instance or a pin: derates, margins and design rules."""

import numpy as np

from atlas_cli.core.timing.arrays import Flags
from atlas_cli.core.timing.sdc.calls import Call, outer
from atlas_cli.core.timing.sdc.draft import Draft, ScopedOverlay, SdcCommands
from atlas_cli.core.timing.sdc.library_cells import instances_of_library_cells
from atlas_cli.core.timing.sdc.objects import ObjectKind, Objects
from atlas_cli.core.timing.sdc.overlays import Overlay, as_ids
from atlas_cli.core.timing.sdc.words import invalid, number, unsupported

_WHOLE_DESIGN = Objects({ObjectKind.DESIGN: as_ids([0])})
# The design comes first, since `current_design` gives its bare name, which a clock or a port may share.
_RULED = (ObjectKind.DESIGN, ObjectKind.PORT, ObjectKind.PIN, ObjectKind.INSTANCE)
_CHECKED = (ObjectKind.DESIGN, ObjectKind.CLOCK, ObjectKind.INSTANCE, ObjectKind.PORT, ObjectKind.PIN)

COMMANDS = SdcCommands()


def _assign(
    draft: Draft, table: ScopedOverlay, found: Objects, value: float, mask: Flags | None = None
) -> None:
    table.design.assign(found[ObjectKind.DESIGN], value, draft.here, mask)
    table.clocks.assign(found[ObjectKind.CLOCK], value, draft.here, mask)
    table.instances.assign(found[ObjectKind.INSTANCE], value, draft.here, mask)
    table.pins.assign(found.ports_and_pins, value, draft.here, mask)
    table.place = draft.place


def _objects_or_design(draft: Draft, words: list[str], *kinds: ObjectKind) -> Objects:
    return draft.objects(words[0], *kinds) if words else _WHOLE_DESIGN


@COMMANDS.add(
    "set_timing_derate",
    "-early -late -rise -fall -clock -data -cell_delay -cell_check -net_delay factor [objects]",
)
def set_timing_derate(draft: Draft, call: Call) -> None:
    factor = number(call.arguments[0], "the factor", least=0)
    found = _objects_or_design(
        draft, call.arguments[1:], ObjectKind.DESIGN, ObjectKind.INSTANCE, ObjectKind.LIBRARY_CELL
    )
    if "-net_delay" in call and set(found.ids) - {ObjectKind.DESIGN}:
        raise unsupported("-net_delay is supported for the whole design only")
    delays = [option in call for option in ("-cell_delay", "-cell_check", "-net_delay")]
    paths = outer(call.pair("-clock", "-data"), call.transitions, call.pair("-early", "-late"))
    mask = np.logical_and.outer(delays if any(delays) else [True, False, True], paths)
    _assign(draft, draft.derates, found, factor, mask)
    instances = instances_of_library_cells(draft, call, found[ObjectKind.LIBRARY_CELL])
    draft.count(len(instances))
    draft.cell_derates.assign(instances, factor, draft.here, mask)


@COMMANDS.add("unset_timing_derate reset_timing_derate", "")
def unset_timing_derate(draft: Draft, call: Call) -> None:
    draft.derates, draft.cell_derates = ScopedOverlay(3, 2, 2, 2), Overlay(3, 2, 2, 2)


@COMMANDS.add("set_clock_gating_check", "-setup= -hold= -rise -fall -high -low [objects]")
def set_clock_gating_check(draft: Draft, call: Call) -> None:
    if "-setup" not in call and "-hold" not in call:
        raise invalid("it needs -setup or -hold")
    found = _objects_or_design(draft, call.arguments, *_CHECKED)
    level = call.one_of("-high", "-low")
    if level and (ObjectKind.DESIGN in found.ids or ObjectKind.CLOCK in found.ids):
        raise invalid(f"{level} goes with cells and pins, not with clocks or the design")
    _assign(draft, draft.gating_levels, found, {"-high": 1, "-low": 0, None: -1}[level])
    for option, min_max_used in (("-hold", (True, False)), ("-setup", (False, True))):
        if option in call:
            margin = draft.time(call.options[option], option, signed=True)
            _assign(draft, draft.gating_margins, found, margin, outer(call.transitions, min_max_used))


@COMMANDS.add("set_max_time_borrow", "limit objects")
@COMMANDS.add("unset_max_time_borrow", "objects")
def set_max_time_borrow(draft: Draft, call: Call) -> None:
    found = draft.objects(call.arguments[-1], ObjectKind.CLOCK, ObjectKind.INSTANCE, ObjectKind.PIN)
    _assign(draft, draft.borrow_limits, found, draft.time_or_unset(call, "the limit"))


@COMMANDS.add("set_max_transition", "-clock_path -data_path -rise -fall limit objects")
def set_max_transition(draft: Draft, call: Call) -> None:
    found = draft.objects(call.arguments[1], ObjectKind.DESIGN, ObjectKind.CLOCK, *_RULED[1:])
    if call.options and set(found.ids) - {ObjectKind.CLOCK}:
        raise unsupported(f"{next(iter(call.options))} is supported on clocks only")
    mask = outer(call.pair("-clock_path", "-data_path"), call.transitions)
    _assign(draft, draft.max_transition, found, draft.time(call.arguments[0], "the limit"), mask)


@COMMANDS.add("set_max_capacitance set_min_capacitance", "limit objects")
def set_capacitance_limit(draft: Draft, call: Call) -> None:
    table = draft.max_capacitance if draft.command == "set_max_capacitance" else draft.min_capacitance
    limit = draft.capacitance(call.arguments[0], "the limit")
    _assign(draft, table, draft.objects(call.arguments[1], *_RULED), limit)


@COMMANDS.add("set_max_fanout", "limit objects")
def set_max_fanout(draft: Draft, call: Call) -> None:
    limit = number(call.arguments[0], "the limit", least=0)
    _assign(draft, draft.max_fanout, draft.objects(call.arguments[1], *_RULED), limit)


@COMMANDS.add("set_min_pulse_width", "-high -low width [objects]")
def set_min_pulse_width(draft: Draft, call: Call) -> None:
    found = _objects_or_design(draft, call.arguments[1:], *_CHECKED)
    width = draft.time(call.arguments[0], "the width")
    _assign(draft, draft.min_pulse_width, found, width, outer(call.pair("-high", "-low")))
