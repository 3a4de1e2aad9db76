"""Arrivals, required times, slacks and slews at a pin: as reports, and as properties."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from atlas_cli.commands.shell.shell import PORT_PIN, Shell
from atlas_cli.commands.shell.table import Commands
from atlas_cli.core.timing.arrays import NONE, Reals
from atlas_cli.core.timing.problem.record import EARLY, LATE
from atlas_cli.core.timing.sdc import evaluator
from atlas_cli.core.timing.sdc.calls import Call
from atlas_cli.core.timing.sdc.objects import ObjectKind
from atlas_cli.render.timing.sta.numbers import MARKS, fixed
from atlas_cli.workflows.timing.shell import pin_timing
from atlas_cli.workflows.timing.shell.interpreter import Value

COMMANDS = Commands()
_OPTIONS = "-corner= -scenes= -digits= pin"
_TIMES = {
    "report_arrival": pin_timing.arrivals,
    "report_required": pin_timing.required_times,
    "report_slack": pin_timing.slacks,
}
# Such as `slack_max_rise`: the quantity, min or max, and the transitions.
PROPERTIES = {
    f"{quantity}_{side}{suffix}": (quantity, min_max, transitions)
    for quantity in ("slack", "slew")
    for side, min_max in (("min", EARLY), ("max", LATE))
    for suffix, transitions in (("", [0, 1]), ("_rise", [0]), ("_fall", [1]))
}


def _by_transition(times: Reals, text: Callable[[float], str], marks: str) -> str:
    """`r MIN:MAX f MIN:MAX`."""
    pairs = (":".join("---" if math.isnan(time) else text(time) for time in pair) for pair in times.tolist())
    return " ".join(f"{mark} {pair}" for mark, pair in zip(marks, pairs, strict=True))


@COMMANDS.add(" ".join(_TIMES), _OPTIONS)
def report_times(shell: Shell, call: Call) -> None:
    """Print that time at a pin, rising and falling, min and max, for each clock edge that leads to it."""
    _, pin = shell.one_object(call.arguments[0], ObjectKind.PIN, ObjectKind.PORT)
    timer, numbers = shell.workspace.timer(shell.corner(call)), shell.numbers(call)
    assert timer.compiled.signoff
    clocks = timer.compiled.signoff.clocks.names
    for each in _TIMES[shell.command](timer, pin):
        edge = "" if each.clock == NONE else f"({clocks[each.clock]} {MARKS[each.edge]})"
        if not np.isnan(each.times).all():
            shell.print([f"{edge} {_by_transition(each.times, numbers.time, 'rf')}"])


@COMMANDS.add("report_slews", _OPTIONS)
def report_slews(shell: Shell, call: Call) -> None:
    """Print the rising and the falling slew at a pin, min and max."""
    _, pin = shell.one_object(call.arguments[0], ObjectKind.PIN, ObjectKind.PORT)
    timers = map(shell.workspace.timer, shell.corners(call))
    by_corner = np.array([pin_timing.slews(timer, np.array([pin], np.int32))[0] for timer in timers])
    slews = np.stack([by_corner[..., EARLY].min(axis=0), by_corner[..., LATE].max(axis=0)], axis=1)
    text = _by_transition(slews, shell.numbers(call).time, MARKS)
    shell.print([f"{shell.workspace.design.pin_name(pin)} {text}"])


def property_of(shell: Shell, words: Sequence[str]) -> Value:
    """`words` are those of `get_property`. The value is the worst over the corners."""
    call = evaluator.COMMANDS["get_property"].syntax.parse(words)
    quantity, min_max, transitions = PROPERTIES[call.arguments[1]]
    shell.workspace.require_link()
    shell.command = "get_property"
    pins = shell.objects(
        call.arguments[0].replace(PORT_PIN, "port@"), ObjectKind.PIN, ObjectKind.PORT
    ).ports_and_pins
    timers = map(shell.workspace.timer, shell.corners(call))
    if quantity == "slack":
        values = np.array([timer.inspection.pin_slacks().slack[pins] for timer in timers])
    else:
        values = np.array([pin_timing.slews(timer, pins) for timer in timers])
    worst = np.max if (quantity, min_max) == ("slew", LATE) else np.min
    worsts = worst(values[..., transitions, min_max], axis=(0, 2)) / shell.workspace.units.time_ns
    return " ".join(fixed(value, 6) for value in worsts.tolist())
