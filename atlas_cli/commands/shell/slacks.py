"""The worst and the total negative slack."""

import numpy as np

from atlas_cli.commands.shell.shell import Shell
from atlas_cli.commands.shell.table import Commands
from atlas_cli.core.timing.arrays import Ints, Reals
from atlas_cli.core.timing.sdc.calls import Call
from atlas_cli.core.timing.sdc.words import invalid, quoted
from atlas_cli.render.timing.sta.numbers import INFINITY
from atlas_cli.workflows.timing.shell.corners import Corner

COMMANDS = Commands()
_OPTIONS = "-min -max -corner= -scene="


def _endpoint_slacks(shell: Shell, corner: Corner, hold: bool) -> tuple[Ints, Reals]:
    slacks = shell.workspace.timer(corner).inspection.slacks
    return slacks.pins, (slacks.hold if hold else slacks.setup).slack


def _figure(shell: Shell, corners: list[Corner], hold: bool) -> float:
    """The one that the running command's name stands for, in ns, at the worst of the corners."""
    timed = map(shell.workspace.for_totals, corners)
    if "tns" in shell.command or "total" in shell.command:
        return min(each.total_negative_slack(hold) for each in timed)
    worst = min((slack for each in timed if (slack := each.worst_slack(hold)) is not None), default=np.inf)
    return min(worst, 0.0) if "wns" in shell.command or "negative" in shell.command else worst


def _is_hold(word: str) -> bool:
    if word not in ("min", "max"):
        raise invalid(f"it takes min or max, not {quoted(word)}")
    return word == "min"


@COMMANDS.add("report_worst_slack report_wns report_tns", f"{_OPTIONS} -digits=")
def report_figure(shell: Shell, call: Call) -> None:
    """Print the worst slack, the same capped at 0, or the sum of the endpoints' negative slacks."""
    side = call.one_of("-min", "-max") or "-max"
    value = shell.numbers(call).time(_figure(shell, shell.corners(call), side == "-min"))
    shell.print([f"{shell.command.removeprefix('report_').replace('_', ' ')} {side[1:]} {value}"])


@COMMANDS.add("worst_slack worst_negative_slack total_negative_slack", _OPTIONS)
def figure(shell: Shell, call: Call) -> float:
    """Return that figure as a number. With no constrained path, the worst slack is 1e30."""
    value = _figure(shell, shell.corners(call), call.one_of("-min", "-max") == "-min")
    return min(value / shell.workspace.units.time_ns, INFINITY)


@COMMANDS.add("sta::worst_slack_cmd sta::total_negative_slack_cmd", "min_max")
@COMMANDS.add("sta::worst_slack_scene sta::total_negative_slack_scene_cmd", "corner min_max")
def figure_in_seconds(shell: Shell, call: Call) -> float:
    *named, side = call.arguments
    corners = [*map(shell.workspace.corner_named, named)] or shell.corners(call)
    return min(_figure(shell, corners, _is_hold(side)) * 1e-9, INFINITY)


@COMMANDS.add("sta::endpoint_violation_count", "min_max")
def endpoint_violation_count(shell: Shell, call: Call) -> int:
    found = (_endpoint_slacks(shell, corner, _is_hold(call.arguments[0])) for corner in shell.corners(call))
    return len(np.unique(np.concatenate([pins[slack < 0] for pins, slack in found])))
