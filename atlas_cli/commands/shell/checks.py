"""Design rules, and whether the constraints and the parasitics cover the design."""

import math
import sys

from atlas_cli.commands.shell.paths import path_style, print_paths
from atlas_cli.commands.shell.shell import Shell
from atlas_cli.commands.shell.table import Commands
from atlas_cli.core.timing.analysis.paths.query import PathQuery
from atlas_cli.core.timing.analysis.signoff.record import CheckKind
from atlas_cli.core.timing.sdc.calls import Call
from atlas_cli.core.timing.sdc.words import integer
from atlas_cli.core.words import listed
from atlas_cli.render.timing.sta.checks import annotation_report, rule_details, rule_table, setup_finding
from atlas_cli.render.timing.sta.numbers import INFINITY
from atlas_cli.workflows.timing.shell import codes
from atlas_cli.workflows.timing.shell.annotation import unannotated_drivers
from atlas_cli.workflows.timing.shell.path_groups import Request, find_path_ends
from atlas_cli.workflows.timing.shell.rules import RuleRows, rule_rows
from atlas_cli.workflows.timing.shell.setup_checks import SETUP_CHECKS

COMMANDS = Commands()
_RULES = {  # by option, in the order of the report
    "-max_slew": "max_transition",
    "-max_fanout": "max_fanout",
    "-max_capacitance": "max_capacitance",
    "-min_capacitance": "min_capacitance",
    "-min_pulse_width": "min_pulse_width",
    "-min_period": "min_period",
}
_BY_OPTION = {
    "-recovery": {CheckKind.RECOVERY},
    "-removal": {CheckKind.REMOVAL},
    "-clock_gating_setup": {CheckKind.CLOCK_GATING_SETUP},
    "-clock_gating_hold": {CheckKind.CLOCK_GATING_HOLD},
}
_OTHER_KINDS = set(CheckKind).difference(*_BY_OPTION.values())
_PATH_CHECKS = {
    "-max_delay": {kind for kind in _OTHER_KINDS if kind.is_setup},
    "-min_delay": {kind for kind in _OTHER_KINDS if not kind.is_setup},
    **_BY_OPTION,
}
_LEAST_OVERLOAD = 1e-3  # pF
_COUNTED = ("max_slew", "max_fanout", "max_capacitance")


def _rows(shell: Shell, call: Call, option: str, *, violators: bool, count: int | None) -> RuleRows:
    timers = list(map(shell.workspace.timer, shell.corners(call)))
    rows = rule_rows(timers, _RULES[option], violators=violators)
    if violators and option == "-max_capacitance":
        counted = int((rows.slack <= -_LEAST_OVERLOAD).sum())
        if counted < len(rows.pin):
            pins = listed(rows.pin[counted:].tolist(), 3, shell.workspace.design.pin_name)
            message = f"as in OpenSTA, pins that break max_capacitance by less than 1 fF are left out: {pins}"
            shell.workspace.note(
                codes.SMALL_OVERLOADS.notice(message, "`atlas timing run --check` counts them")
            )
        rows = rows.take(slice(counted))
    return rows.take(slice(count))


@COMMANDS.add(
    "report_check_types",
    f"-violators -verbose {' '.join([*_PATH_CHECKS, *_RULES])} "
    "-format= -max_count= -corner= -scenes= -digits= -no_line_splits",
)
def report_check_types(shell: Shell, call: Call) -> None:
    """Print the worst case of each kind of check, or all the violators. With no kind named, every kind."""
    chosen = [option for option in (*_PATH_CHECKS, *_RULES) if option in call] or [*_PATH_CHECKS, *_RULES]
    violators, numbers = "-violators" in call, shell.numbers(call)
    count = None if violators else 1
    if "-max_count" in call:
        count = integer(call.options["-max_count"], "-max_count", least=1)
    style = path_style(shell, call, "full" if "-verbose" in call else "slack_only")
    if kinds := {kind for option in chosen for kind in _PATH_CHECKS.get(option, ())}:
        query = PathQuery(count or sys.maxsize, slack_max=0.0 if violators else math.inf)
        request = Request(query, holds=(True, False), kinds=kinds)
        print_paths(shell, find_path_ends(shell.workspace, shell.corners(call), request), style)
    for option in filter(_RULES.__contains__, chosen):
        rows = _rows(shell, call, option, violators=violators, count=count)
        if len(rows.pin):
            layout = rule_details if "-verbose" in call else rule_table
            names = shell.workspace.compilation(shell.corners(call)[0]).lowered.signoff.names
            shell.print(layout(rows, names.take(rows.pin).tolist(), numbers))


@COMMANDS.add(" ".join(f"sta::{rule}_violation_count" for rule in _COUNTED), "")
def violation_count(shell: Shell, call: Call) -> int:
    option = "-" + shell.command.removesuffix("_violation_count")
    return len(_rows(shell, call, option, violators=True, count=None).pin)


@COMMANDS.add(
    " ".join(f"sta::{rule}_check_{end}" for rule in _COUNTED for end in ("slack", "limit", "slack_limit")), ""
)
def worst_of_rule(shell: Shell, call: Call) -> float:
    """The worst pin's slack or limit in the script's units, or the one over the other."""
    rule, _, wanted = shell.command.partition("_check_")
    rows, units = _rows(shell, call, f"-{rule}", violators=False, count=1), shell.workspace.units
    if not len(rows.pin):
        return INFINITY
    slack, limit = float(rows.slack[0]), float(rows.limit[0])
    if wanted == "slack_limit":
        return slack / limit if limit else -INFINITY if slack < 0 else 0.0
    unit = {"max_slew": units.time_ns, "max_capacitance": units.capacitance_pf}.get(rule, 1.0)
    return (slack if wanted == "slack" else limit) / unit


@COMMANDS.add("check_setup", f"-verbose {' '.join(SETUP_CHECKS)}")
def check_setup(shell: Shell, call: Call) -> int:
    """Print what the constraints leave untimed, and return 1 if there is nothing."""
    made, is_clean = shell.workspace.compilation(shell.workspace.corner), True
    for option in [option for option in SETUP_CHECKS if option in call] or SETUP_CHECKS:
        if names := SETUP_CHECKS[option](made):
            shell.print(setup_finding(option, names, verbose="-verbose" in call))
            is_clean = False
    return int(is_clean)


@COMMANDS.add("report_parasitic_annotation", "-report_unannotated -corner= -scene=")
def report_parasitic_annotation(shell: Shell, call: Call) -> None:
    """Count the drivers whose nets have no parasitics, or whose parasitics miss a load."""
    bare, partial = unannotated_drivers(shell.workspace.compilation(shell.corner(call)))
    shell.print(annotation_report(bare, partial, listed="-report_unannotated" in call))
