"""Design rules, and whether the constraints and the parasitics cover the design."""

from atlas_cli.commands.shell.shell import Shell
from atlas_cli.commands.shell.table import Commands
from atlas_cli.core.timing.sdc.calls import Call
from atlas_cli.core.timing.sdc.words import integer
from atlas_cli.render.timing.sta.checks import rule_details, rule_table, setup_finding
from atlas_cli.render.timing.sta.numbers import INFINITY
from atlas_cli.workflows.timing.shell.rules import RuleRows, rule_rows
from atlas_cli.workflows.timing.shell.setup_checks import SETUP_CHECKS

COMMANDS = Commands()
_RULES = {  # by option, in the order of the report
    "-max_slew": "max_transition",
    "-max_fanout": "max_fanout",
    "-max_capacitance": "max_capacitance",
    "-min_capacitance": "min_capacitance",
    "-min_pulse_width": "min_pulse_width",
}
_COUNTED = ("max_slew", "max_fanout", "max_capacitance")


def _rows(shell: Shell, call: Call, option: str, *, violators: bool, count: int | None) -> RuleRows:
    timers = list(map(shell.workspace.timer, shell.corners(call)))
    return rule_rows(timers, _RULES[option], violators=violators, count=count)


@COMMANDS.add(
    "report_check_types",
    f"-violators -verbose {' '.join(_RULES)} -format= -max_count= -corner= -scenes= -digits= -no_line_splits",
)
def report_check_types(shell: Shell, call: Call) -> None:
    """Print the worst case of each kind of check, or all the violators. With no kind named, every kind."""
    chosen = [option for option in _RULES if option in call] or list(_RULES)
    violators, numbers = "-violators" in call, shell.numbers(call)
    count = None if violators else 1
    if "-max_count" in call:
        count = integer(call.options["-max_count"], "-max_count", least=1)
    for option in chosen:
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
