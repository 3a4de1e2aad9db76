"""Switching activities, from which power is estimated. They have no effect on timing."""

from dataclasses import replace

import numpy as np

from atlas_cli.core.timing.design.constraints import Activity
from atlas_cli.core.timing.design.liberty.cell import Direction
from atlas_cli.core.timing.sdc.calls import Call
from atlas_cli.core.timing.sdc.draft import Draft, SdcCommands
from atlas_cli.core.timing.sdc.objects import PINS, ObjectKind
from atlas_cli.core.timing.sdc.words import invalid, number, quoted

_PLACES = "-global -input -input_ports= -pins="

COMMANDS = SdcCommands()


@COMMANDS.add("set_power_activity", f"{_PLACES} -activity= -density= -duty= -clock=")
def set_power_activity(draft: Draft, call: Call) -> None:
    """An -activity counts transitions in a period of -clock, or else of the fastest clock."""
    option = call.one_of("-activity", "-density")
    if option is None:
        raise invalid("-activity or -density is missing")
    rate = number(call.options[option], option, least=0)
    duty = number(call.options.get("-duty", "0.5"), "-duty")
    if not 0 <= duty <= 1:
        raise invalid(f"-duty must be from 0 to 1, not {quoted(call.options['-duty'])}")
    if option == "-density":
        return _assign(draft, call, Activity(rate / draft.units.time_ns, duty))
    if not draft.clock_ids:
        raise invalid("-activity needs a clock", "create one first, or use -density")
    clock = draft.one_clock(call.options["-clock"], "-clock") if "-clock" in call else None
    if clock is None:
        return _assign(draft, call, Activity(rate, duty, is_per_cycle=True))
    if draft.clock(clock).generation:
        raise invalid("-clock cannot be a generated clock", "name its master, or use -density")
    return _assign(draft, call, Activity(rate / draft.clock(clock).period, duty))


@COMMANDS.add("unset_power_activity", f"{_PLACES} -clock=")
def unset_power_activity(draft: Draft, call: Call) -> None:
    _assign(draft, call, None)


def _assign(draft: Draft, call: Call, activity: Activity | None) -> None:
    if not any(option in call for option in _PLACES.replace("=", "").split()):
        raise invalid("-global, -input, -input_ports or -pins is missing")
    ports = draft.objects(call.options.get("-input_ports", ""), ObjectKind.PORT)[ObjectKind.PORT]
    is_output = draft.design.port_direction[ports] == Direction.OUTPUT
    is_clock = np.isin(ports, draft.clock_pins())
    draft.skip(ObjectKind.PORT, ports[is_output], "it is not an input")
    draft.skip(ObjectKind.PORT, ports[is_clock], "a clock's activity follows from its period")
    pins = draft.connections.leaf_pins(draft.objects(call.options.get("-pins", ""), *PINS))
    for pin in [*ports[~is_output & ~is_clock].tolist(), *pins.tolist()]:
        if activity:
            draft.pin_activities[pin] = activity
        else:
            draft.pin_activities.pop(pin, None)
    if "-global" in call:
        draft.activities = replace(draft.activities, everywhere=activity)
    if "-input" in call:
        draft.activities = replace(draft.activities, inputs=activity)
